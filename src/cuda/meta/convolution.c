/* Convolution on cuDNN, through the calls that its versions 8 and 9 share. It names the tensors of the forward form x,
 * w and y in either direction, and pads both ends of x alike; any other padding is put into a copy of x. */
#include "cuda/meta/meta.h"
#include "util/holdings.h"
#include "util/log.h"
#include "util/table.h"

enum {
    CUDNN_DATA_FLOAT = 0,
    CUDNN_DATA_HALF = 2,
    CUDNN_CROSS_CORRELATION = 1,
    CUDNN_TENSOR_OP_MATH = 1,
    CUDNN_FMA_MATH = 3
};
enum { ALGORITHMS_MAX = 16, PLANS_MAX = 4096, WORKSPACE_MAX = 1 << 30, TENSOR_ALIGNMENT = 16 };
enum { X, W, Y };

struct performance {
    int algorithm, status;
    float time;
    size_t memory;
    int determinism, math, reserved[3];
};

/* In both directions the descriptors come in this order: two operands, the convolution, the result. */
struct direction {
    int (*rank)(void *handle, void *first, void *second, void *convolution, void *result, int room, int *count,
                struct performance *out);
    int (*measure)(void *handle, void *first, void *second, void *convolution, void *result, int algorithm,
                   size_t *bytes);
    int (*run)(void *handle, const float *alpha, void *first, const void *first_data, void *second,
               const void *second_data, void *convolution, int algorithm, void *workspace, size_t bytes,
               const float *beta, void *result, void *result_data);
};

static const char *const symbols[] = {
    "cudnnCreate",
    "cudnnSetStream",
    "cudnnCreateTensorDescriptor",
    "cudnnCreateFilterDescriptor",
    "cudnnCreateConvolutionDescriptor",
    "cudnnSetTensor4dDescriptor",
    "cudnnSetFilter4dDescriptor",
    "cudnnSetConvolution2dDescriptor",
    "cudnnSetConvolutionGroupCount",
    "cudnnSetConvolutionMathType",
    "cudnnGetConvolutionForwardAlgorithm_v7",
    "cudnnGetConvolutionForwardWorkspaceSize",
    "cudnnConvolutionForward",
    "cudnnGetConvolutionBackwardDataAlgorithm_v7",
    "cudnnGetConvolutionBackwardDataWorkspaceSize",
    "cudnnConvolutionBackwardData",
    NULL,
};
static struct {
    void *create, *set_stream;
    int (*create_tensor)(void **out), (*create_filter)(void **out), (*create_convolution)(void **out);
    int (*set_tensor)(void *tensor, int channels_last, int type, int n, int c, int h, int w);
    int (*set_filter)(void *filter, int type, int channels_last, int k, int c, int h, int w);
    int (*set_convolution)(void *convolution, int pad_h, int pad_w, int stride_h, int stride_w, int dilation_h,
                           int dilation_w, int mode, int type);
    int (*set_groups)(void *convolution, int count), (*set_math)(void *convolution, int math);
    struct direction directions[2];
} cudnn;
struct gpu_library cudnn_library = {
    "cuDNN", { "libcudnn.so.9", "libcudnn.so.8" }, symbols, (void **)&cudnn, PTHREAD_MUTEX_INITIALIZER
};

/* Without padding, since it is a key. */
struct problem {
    void *handle;
    uint32_t sizes[3][4], stride[2], dilation[2], padding[2];
    uint32_t groups, backward, half, channels_last;
};

struct plan {
    struct problem problem;
    int algorithm;
    size_t workspace;
};

/* Under the library's lock. Choosing an algorithm takes longer than a small convolution does, so choices are kept. */
static void *descriptors[3], *convolution_descriptor;
static struct table plans;
static struct holdings plan_memory;

/* Gives cuDNN's status. */
static int describe(const struct problem *p)
{
    int type = p->half ? CUDNN_DATA_HALF : CUDNN_DATA_FLOAT,
        status = convolution_descriptor ? 0 : cudnn.create_convolution(&convolution_descriptor);
    for (int i = X; i <= Y && !status; i++) {
        const uint32_t *size = p->sizes[i];
        status = descriptors[i] ? 0 : (i == W ? cudnn.create_filter : cudnn.create_tensor)(&descriptors[i]);
        status = status
                     ?: i == W
                        ? cudnn.set_filter(descriptors[i], type, p->channels_last, size[0], size[1], size[2], size[3])
                        : cudnn.set_tensor(descriptors[i], p->channels_last, type, size[0], size[1], size[2], size[3]);
    }
    status =
        status
            ?: cudnn.set_convolution(convolution_descriptor, p->padding[0], p->padding[1], p->stride[0], p->stride[1],
                                     p->dilation[0], p->dilation[1], CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT);
    status = status ?: cudnn.set_groups(convolution_descriptor, p->groups);
    /* Left to itself, cuDNN would round f32 operands to 10 bits. */
    return status ?: cudnn.set_math(convolution_descriptor, p->half ? CUDNN_TENSOR_OP_MATH : CUDNN_FMA_MATH);
}

/* Which of X, W and Y are the first operand, the second and the result. */
static const int roles[2][3] = { { X, W, Y }, { W, Y, X } };

static HRESULT choose_algorithm(struct plan *plan)
{
    const struct direction *direction = &cudnn.directions[plan->problem.backward];
    const int *role = roles[plan->problem.backward];
    void *handle = plan->problem.handle, *first = descriptors[role[0]], *second = descriptors[role[1]],
         *result = descriptors[role[2]];
    struct performance ranked[ALGORITHMS_MAX];
    int count = 0,
        status = direction->rank(handle, first, second, convolution_descriptor, result, ALGORITHMS_MAX, &count, ranked);
    for (int i = 0; i < count && !status; i++) {
        plan->algorithm = ranked[i].algorithm;
        if (!ranked[i].status &&
            !direction->measure(handle, first, second, convolution_descriptor, result, plan->algorithm,
                                &plan->workspace) &&
            plan->workspace <= WORKSPACE_MAX)
            return S_OK;
    }
    return FAIL(DXGI_ERROR_UNSUPPORTED, "ExecuteMetaCommand: cuDNN has no algorithm for this convolution (status %d)",
                status);
}

static HRESULT find_plan(struct plan *plan)
{
    const struct plan *known = table_get(&plans, &plan->problem, sizeof plan->problem);
    HRESULT hr = gpu_library_check(&cudnn_library, describe(&plan->problem), "description");
    if (known)
        *plan = *known;
    if (FAILED(hr) || known || FAILED(hr = choose_algorithm(plan)))
        return hr;
    if (plans.count == PLANS_MAX) {
        table_free(&plans);
        holdings_free(&plan_memory);
    }
    struct plan *kept = holdings_alloc(&plan_memory, sizeof *kept);
    if (!kept || !table_set(&plans, memcpy(kept, plan, sizeof *kept), sizeof kept->problem, kept))
        return FAIL(E_OUTOFMEMORY, "ExecuteMetaCommand: no memory for the convolution's plan");
    return S_OK;
}

static struct staged stage(const struct tensor *tensor, const uint32_t size[4], bool half, bool channels_last)
{
    struct staged copy = staged_copy(size, half, channels_last);
    bool same = tensor->half == half && (uintptr_t)tensor->data % TENSOR_ALIGNMENT == 0;
    for (int i = 0; i < 4; i++)
        same &= tensor->size[i] == size[i] && (size[i] == 1 || tensor->stride[i] == copy.tensor.stride[i]);
    return same ? (struct staged){ *tensor } : copy;
}

static struct problem pose(const struct convolution *c, const struct tensor *const tensors[3])
{
    struct problem p = { .groups = c->groups,
                         .backward = c->backward,
                         .half = c->input.half && c->filter.half && c->out.half };
    /* cuDNN has every kind of convolution with channels first, but only the usual kinds with channels last. */
    p.channels_last =
        c->input.stride[1] == 1 && !c->backward && c->groups == 1 && c->dilation[0] == 1 && c->dilation[1] == 1;
    for (int i = X; i <= Y; i++)
        memcpy(p.sizes[i], tensors[i]->size, sizeof p.sizes[i]);
    for (int axis = 0; axis < 2; axis++) {
        uint64_t stride = p.stride[axis] = c->stride[axis], padding = c->padding[axis];
        uint64_t reach = (p.sizes[W][2 + axis] - 1ull) * (p.dilation[axis] = c->dilation[axis]) + 1;
        uint64_t needed = (p.sizes[Y][2 + axis] - 1) * stride + reach, padded = p.sizes[X][2 + axis] + 2 * padding;
        if (padding < reach && padded >= needed && padded < needed + stride)
            p.padding[axis] = padding;
        else
            p.sizes[X][2 + axis] = needed;
    }
    return p;
}

static HRESULT run_plan(struct stream *stream, const struct convolution *c, const struct tensor *const tensors[3],
                        const struct plan *plan)
{
    const struct problem *p = &plan->problem;
    const int *role = roles[c->backward];
    const int32_t shift[2] = { c->padding[0] - p->padding[0], c->padding[1] - p->padding[1] }; /* From x to its copy. */
    struct staged staged[3];
    for (int i = X; i <= Y; i++)
        staged[i] = i == X && (shift[0] || shift[1]) ? staged_copy(p->sizes[i], p->half, p->channels_last)
                                                     : stage(tensors[i], p->sizes[i], p->half, p->channels_last);
    void *workspace;
    HRESULT hr = staged_place(stream, staged, plan->workspace, &workspace);
    for (int i = 0; i < 2 && SUCCEEDED(hr); i++) {
        int sign = -(role[i] == X);
        hr = move_tensor(stream, &(struct tensor_move){ staged[role[i]].tensor, *tensors[role[i]],
                                                        .shift = { sign * shift[0], sign * shift[1] },
                                                        .activation = no_activation });
    }
    if (FAILED(hr))
        return hr;
    int status = cudnn.directions[c->backward].run(
        p->handle, &(float){ 1 }, descriptors[role[0]], staged[role[0]].tensor.data, descriptors[role[1]],
        staged[role[1]].tensor.data, convolution_descriptor, plan->algorithm, workspace, plan->workspace, &(float){ 0 },
        descriptors[role[2]], staged[role[2]].tensor.data);
    struct tensor_move finish = { c->out,  staged[role[2]].tensor,
                                  c->bias, { c->backward * shift[0], c->backward * shift[1] },
                                  1,       c->activation };
    return status ? gpu_library_check(&cudnn_library, status, "convolution") : move_tensor(stream, &finish);
}

HRESULT cuda_convolve(struct stream *stream, const void *arguments)
{
    const struct convolution *convolution = arguments;
    const struct tensor *const tensors[] = { convolution->backward ? &convolution->out : &convolution->input,
                                             &convolution->filter,
                                             convolution->backward ? &convolution->input : &convolution->out };
    struct plan plan = { pose(convolution, tensors) };
    HRESULT hr = gpu_library_enter(&cudnn_library, stream, &plan.problem.handle);
    if (FAILED(hr))
        return hr;
    if (SUCCEEDED(hr = find_plan(&plan)))
        hr = run_plan(stream, convolution, tensors, &plan);
    gpu_library_leave(&cudnn_library);
    return hr;
}
