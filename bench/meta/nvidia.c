/* cuBLAS and cuDNN on the first GPU, summing in f32, with the algorithm that cuDNN finds fastest by trying them. */
#include "meta/peer.h"

#include <dlfcn.h>

enum { DRIVER, BLAS, DNN };
static void *libraries[3];

/* Every parameter is an integer or a pointer, which x86-64 passes to a variadic function as to any other. */
#define CALL(client, library, name, ...)                                                                          \
    (((int (*)(void *, ...))dlsym(libraries[library], #name))(__VA_ARGS__) ? client_fail(client, #name " failed") \
                                                                           : (void)0)

struct job {
    struct client *client;
    const struct product *product;
    float *output;
    void *handle, *memory[3], *descriptors[3], *convolution, *workspace;
    struct {
        int algorithm, status;
        float time;
        size_t bytes;
        int determinism, math, reserved[3];
    } choice;
};

static void launch(const struct job *job)
{
    static const float one = 1, zero = 0;
    const uint32_t(*sizes)[4] = job->product->sizes;
    int m = sizes[2][2], n = sizes[2][3], k = sizes[0][3], type = job->product->half ? 2 : 0;
    enum { NO_TRANSPOSE = 0, COMPUTE_32F = 68, DEFAULT_ALGORITHM = -1 };
    if (job->product->convolution)
        CALL(job->client, DNN, cudnnConvolutionForward, job->handle, &one, job->descriptors[0], job->memory[0],
             job->descriptors[1], job->memory[1], job->convolution, job->choice.algorithm, job->workspace,
             job->choice.bytes, &zero, job->descriptors[2], job->memory[2]);
    else
        CALL(job->client, BLAS, cublasGemmStridedBatchedEx, job->handle, NO_TRANSPOSE, NO_TRANSPOSE, n, m, k, &one,
             job->memory[1], type, n, (int64_t)k * n, job->memory[0], type, k, (int64_t)m * k, &zero, job->memory[2],
             type, n, (int64_t)m * n, sizes[2][0], COMPUTE_32F, DEFAULT_ALGORITHM);
}

static double run_job(void *context)
{
    const struct job *job = context;
    double start = client_seconds();
    for (uint32_t i = 0; i < job->product->passes; i++)
        launch(job);
    CALL(job->client, DRIVER, cuStreamSynchronize, NULL);
    double seconds = client_seconds() - start;

    size_t count = product_elements(job->product, 2);
    CALL(job->client, DRIVER, cuMemcpyDtoH_v2, job->output, job->memory[2], count * (job->product->half ? 2 : 4));
    while (job->product->half && count--)
        job->output[count] = (float)((const _Float16 *)job->output)[count];
    return seconds;
}

static void plan_convolution(struct job *job)
{
    enum { NCHW = 0, FLOAT32 = 0, FLOAT16 = 2, CROSS_CORRELATION = 1, TENSOR_OP_MATH = 1, FMA_MATH = 3 };
    const struct product *product = job->product;
    int type = product->half ? FLOAT16 : FLOAT32, found;
    CALL(job->client, DNN, cudnnCreate, &job->handle);
    for (int i = 0; i < 3; i++) {
        const uint32_t *size = product->sizes[i];
        if (i == 1) {
            CALL(job->client, DNN, cudnnCreateFilterDescriptor, &job->descriptors[i]);
            CALL(job->client, DNN, cudnnSetFilter4dDescriptor, job->descriptors[i], type, NCHW, size[0], size[1],
                 size[2], size[3]);
        } else {
            CALL(job->client, DNN, cudnnCreateTensorDescriptor, &job->descriptors[i]);
            CALL(job->client, DNN, cudnnSetTensor4dDescriptor, job->descriptors[i], NCHW, type, size[0], size[1],
                 size[2], size[3]);
        }
    }
    CALL(job->client, DNN, cudnnCreateConvolutionDescriptor, &job->convolution);
    CALL(job->client, DNN, cudnnSetConvolution2dDescriptor, job->convolution, product->sizes[1][2] / 2,
         product->sizes[1][3] / 2, 1, 1, 1, 1, CROSS_CORRELATION, FLOAT32);
    CALL(job->client, DNN, cudnnSetConvolutionMathType, job->convolution, product->half ? TENSOR_OP_MATH : FMA_MATH);
    CALL(job->client, DNN, cudnnFindConvolutionForwardAlgorithm, job->handle, job->descriptors[0], job->descriptors[1],
         job->convolution, job->descriptors[2], 1, &found, &job->choice);
    CALL(job->client, DNN, cudnnGetConvolutionForwardWorkspaceSize, job->handle, job->descriptors[0],
         job->descriptors[1], job->convolution, job->descriptors[2], job->choice.algorithm, &job->choice.bytes);
    CALL(job->client, DRIVER, cuMemAlloc_v2, &job->workspace, job->choice.bytes + 1);
}

uint32_t nvidia_trials(struct bench *bench, const struct product *product, float *output, struct trial *trials)
{
    libraries[DRIVER] = dlopen("libcuda.so.1", RTLD_LAZY);
    libraries[BLAS] = dlopen("libcublas.so.13", RTLD_LAZY) ?: dlopen("libcublas.so.12", RTLD_LAZY);
    libraries[DNN] = dlopen("libcudnn.so.9", RTLD_LAZY);
    if (!libraries[DRIVER] || !libraries[product->convolution ? DNN : BLAS])
        return 0;
    struct job *job = client_alloc(bench->clients, sizeof *job);
    *job = (struct job){ bench->clients, product, output };
    void *context;
    CALL(job->client, DRIVER, cuDevicePrimaryCtxRetain, &context, 0);
    CALL(job->client, DRIVER, cuCtxSetCurrent, context);
    for (int i = 0; i < 3; i++) {
        size_t bytes = product_elements(product, i) * (product->half ? 2 : 4);
        CALL(job->client, DRIVER, cuMemAlloc_v2, &job->memory[i], bytes);
        if (i < 2)
            CALL(job->client, DRIVER, cuMemcpyHtoD_v2, job->memory[i],
                 product->half ? (void *)product->halves[i] : product->floats[i], bytes);
    }
    if (product->convolution)
        plan_convolution(job);
    else
        CALL(job->client, BLAS, cublasCreate_v2, &job->handle);
    trials[0] = (struct trial){ SIDE_NATIVE, run_job, job };
    return 1;
}
