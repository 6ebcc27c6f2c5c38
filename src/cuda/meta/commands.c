/* Copies of tensors in scratch memory, the launch of the GDeflate kernel, and the table of CUDA's meta commands. */
#include "cuda/kernels/launch.h"
#include "cuda/meta/meta.h"
#include "util/log.h"

enum { SCRATCH_ALIGNMENT = 256, BLOCK_THREADS = 256 };

struct staged staged_copy(const uint32_t size[4], bool half, bool channels_last)
{
    static const int orders[2][4] = { { 3, 2, 1, 0 }, { 1, 3, 2, 0 } };
    struct staged staged = { { .half = half }, 1 };
    for (int i = 0; i < 4; i++) {
        int dimension = orders[channels_last][i];
        staged.tensor.size[dimension] = size[dimension];
        staged.tensor.stride[dimension] = staged.bytes;
        staged.bytes = MIN(staged.bytes * size[dimension], UINT32_MAX);
    }
    staged.bytes = align_up(staged.bytes * (half ? 2 : 4), SCRATCH_ALIGNMENT);
    return staged;
}

HRESULT staged_place(struct stream *stream, struct staged staged[3], uint64_t extra, void **extra_memory)
{
    uint64_t total = extra;
    for (int i = 0; i < 3; i++) {
        if (staged[i].bytes / (staged[i].tensor.half ? 2 : 4) > INT32_MAX)
            return FAIL(E_OUTOFMEMORY,
                        "ExecuteMetaCommand: a padded copy of a tensor would have 2^31 elements or more");
        total += staged[i].bytes;
    }
    uint8_t *memory;
    HRESULT hr = cuda_scratch(stream, total, (void **)&memory);
    for (int i = 0; i < 3 && SUCCEEDED(hr); i++) {
        if (staged[i].bytes) {
            staged[i].tensor.data = memory;
            memory += staged[i].bytes;
        }
    }
    *extra_memory = memory;
    return hr;
}

HRESULT move_tensor(struct stream *stream, const struct tensor_move *move)
{
    if (move->to.data == move->from.data && !move->addend.data && move->activation.kind == ACTIVATION_IDENTITY)
        return S_OK;
    const uint32_t *size = move->to.size;
    return cuda_run(stream, "tensor_kernel", cuda_threads(size[0] * size[1] * size[2] * size[3], BLOCK_THREADS), move,
                    sizeof *move);
}

static HRESULT cuda_read_heads(struct stream *stream, const struct gdeflate_heads *heads)
{
    struct gdeflate_heads on_gpu = *heads;
    uint32_t bytes = heads->count * GDEFLATE_HEAD_BYTES;
    HRESULT hr = cuda_scratch(stream, bytes, (void **)&on_gpu.out);
    if (SUCCEEDED(hr))
        hr = cuda_run(stream, "stream_heads_kernel", cuda_threads(bytes, GDEFLATE_HEAD_BYTES), &on_gpu, sizeof on_gpu);
    return FAILED(hr) ? hr : stream->device->backend->read(stream, heads->out, on_gpu.out, bytes);
}

static HRESULT cuda_inflate(struct stream *stream, const struct gdeflate_tile *tiles, uint32_t count, uint32_t *corrupt)
{
    const struct backend *backend = stream->device->backend;
    struct gdeflate_tile *copy;
    HRESULT hr = cuda_scratch(stream, count * sizeof *tiles + sizeof *corrupt, (void **)&copy);
    if (FAILED(hr))
        return hr;
    struct inflation inflation = { copy, (uint32_t *)(copy + count), count };
    if (SUCCEEDED(hr = backend->write(stream, copy, tiles, count * sizeof *tiles)) &&
        SUCCEEDED(hr = backend->write(stream, inflation.corrupt, &count, sizeof count)))
        hr = cuda_run(stream, "inflate_kernel", cuda_threads(count * WARP_LANES, INFLATE_WARPS * WARP_LANES),
                      &inflation, sizeof inflation);
    return FAILED(hr) ? hr : backend->read(stream, corrupt, inflation.corrupt, sizeof *corrupt);
}

static HRESULT load(struct weft_device *device, bool convolution)
{
    HRESULT hr = gpu_library_load(convolution ? &cudnn_library : &cublas_library);
    return FAILED(hr) ? hr : gpu_library_load(&graph_library);
}

static HRESULT gemm(struct stream *stream, const struct gemm *arguments)
{
    return run_or_replay(stream, cuda_gemm, arguments, sizeof *arguments);
}

static HRESULT convolve(struct stream *stream, const struct convolution *arguments)
{
    return run_or_replay(stream, cuda_convolve, arguments, sizeof *arguments);
}

const struct meta_ops cuda_meta = { load, gemm, convolve, cuda_read_heads, cuda_inflate };
