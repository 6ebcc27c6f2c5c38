/* GEMM on cuBLAS. Its matrices are stored by columns, so it is asked for the transposed product, b^T a^T. */
#include "cuda/meta/meta.h"

enum { CUDA_R_32F = 0, CUDA_R_16F = 2, CUBLAS_COMPUTE_32F = 68, CUBLAS_GEMM_DEFAULT = -1 };
enum { CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16 };
enum { WORKSPACE_BYTES = 32 << 20 }; /* Without one of ours, a graph would allocate at each launch. */

static const char *const symbols[] = { "cublasCreate_v2",       "cublasSetStream_v2",         "cublasSetMathMode",
                                       "cublasSetWorkspace_v2", "cublasGemmStridedBatchedEx", NULL };
static struct {
    void *create, *set_stream;
    int (*set_math)(void *handle, int mode);
    int (*set_workspace)(void *handle, void *memory, size_t bytes);
    int (*gemm)(void *handle, int transpose_a, int transpose_b, int m, int n, int k, const float *alpha, const void *a,
                int a_type, int a_pitch, long long a_stride, const void *b, int b_type, int b_pitch, long long b_stride,
                const float *beta, void *c, int c_type, int c_pitch, long long c_stride, int batches, int compute_type,
                int algorithm);
} cublas;
struct gpu_library cublas_library = { "cuBLAS",
                                      { "libcublas.so.13", "libcublas.so.12", "libcublas.so.11" },
                                      symbols,
                                      (void **)&cublas,
                                      PTHREAD_MUTEX_INITIALIZER };

/* The copy of a broadcast batch holds it once. */
static struct staged stage_input(const struct tensor *input, bool half)
{
    if (input->half == half && (tensor_pitch(input, 3) || tensor_pitch(input, 2)))
        return (struct staged){ *input };
    const uint32_t size[4] = { input->stride[0] ? input->size[0] : 1, input->stride[1] ? input->size[1] : 1,
                               input->size[2], input->size[3] };
    struct staged staged = staged_copy(size, half, false);
    for (int i = 0; i < 2; i++)
        staged.tensor.stride[i] *= size[i] > 1;
    return staged;
}

/* Sums that are still to be added to or activated are kept as f32, so that they are rounded once. */
static struct staged stage_output(const struct gemm *gemm, bool half)
{
    const struct tensor *out = &gemm->out;
    bool finished = !gemm->c.data && gemm->activation.kind == ACTIVATION_IDENTITY;
    bool batches_apart = true; /* cuBLAS does not promise to write matrices that interleave. */
    for (int i = 0; i < 2; i++)
        batches_apart &= out->size[i] == 1 || out->stride[i] >= MAX(out->stride[2], out->stride[3]);
    if (tensor_pitch(out, 3) && batches_apart && (out->half ? half && finished : !gemm->c.data))
        return (struct staged){ *out };
    return staged_copy(out->size, false, false);
}

static int type_of(const struct tensor *tensor) { return tensor->half ? CUDA_R_16F : CUDA_R_32F; }
static int is_transposed(const struct tensor *tensor) { return !tensor_pitch(tensor, 3); }
static int pitch_of(const struct tensor *tensor) { return tensor_pitch(tensor, 3 - is_transposed(tensor)); }

/* One call covers the longer of the two batch dimensions. */
static HRESULT multiply(void *handle, const struct gemm *gemm, const struct staged staged[3], void *workspace)
{
    const struct tensor *a = &staged[0].tensor, *b = &staged[1].tensor, *c = &staged[2].tensor;
    const uint32_t *size = gemm->out.size;
    int along = size[1] > size[0], status = cublas.set_math(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
    status = status ?: cublas.set_workspace(handle, workspace, WORKSPACE_BYTES);
    for (uint32_t i = 0; i < size[!along] && !status; i++) {
        uint32_t outer = along ? i : 0, inner = along ? 0 : i;
        status = cublas.gemm(handle, is_transposed(b), is_transposed(a), size[3], size[2], gemm->a.size[3],
                             &gemm->alpha, tensor_at(b, outer, inner, 0, 0), type_of(b), pitch_of(b), b->stride[along],
                             tensor_at(a, outer, inner, 0, 0), type_of(a), pitch_of(a), a->stride[along], &(float){ 0 },
                             tensor_at(c, outer, inner, 0, 0), type_of(c), pitch_of(c), c->stride[along], size[along],
                             CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    }
    return gpu_library_check(&cublas_library, status, "product");
}

HRESULT cuda_gemm(struct stream *stream, const void *arguments)
{
    const struct gemm *gemm = arguments;
    bool half = gemm->a.half && gemm->b.half;
    struct staged staged[] = { stage_input(&gemm->a, half), stage_input(&gemm->b, half), stage_output(gemm, half) };
    void *workspace, *handle;
    HRESULT hr = staged_place(stream, staged, WORKSPACE_BYTES, &workspace);
    for (int i = 0; i < 2 && SUCCEEDED(hr); i++)
        hr = move_tensor(stream,
                         &(struct tensor_move){ staged[i].tensor, i ? gemm->b : gemm->a, .activation = no_activation });
    if (FAILED(hr) || FAILED(hr = gpu_library_enter(&cublas_library, stream, &handle)))
        return hr;
    hr = multiply(handle, gemm, staged, workspace);
    gpu_library_leave(&cublas_library);
    struct tensor_move finish = { gemm->out, staged[2].tensor, gemm->c, .beta = gemm->beta, gemm->activation };
    return FAILED(hr) ? hr : move_tensor(stream, &finish);
}
