/* Meta commands on CUDA. cuBLAS and cuDNN do the products; a tensor that they cannot use where it lies passes through
 * scratch memory, and a kernel of ours adds C or the bias and applies the activation. */
#pragma once

#include "core/meta.h"
#include "cuda/code.h"
#include "cuda/kernels/meta.h"

/* A library that is loaded on first use, with one handle for each GPU. Like the GPU's context, those are never freed.
 */
struct gpu_library {
    const char *name, *files[4];
    const char *const *symbols; /* Ends with NULL. Where it has handles, the first two create one and set its stream. */
    void **functions;           /* One for each symbol. */
    pthread_mutex_t lock;
    bool loaded;
    struct gpu_handle *handles;
};

HRESULT gpu_library_load(struct gpu_library *library);
/* Locks the library, and gives a handle that works in the stream. Only after a success must it be left. */
HRESULT gpu_library_enter(struct gpu_library *library, struct stream *stream, void **handle);
void gpu_library_leave(struct gpu_library *library);
HRESULT gpu_library_check(const struct gpu_library *library, int status, const char *call);

/* A tensor as the library sees it: the program's own, or a copy. */
struct staged {
    struct tensor tensor;
    uint64_t bytes; /* Of scratch memory; 0 for the program's own. */
};

/* A dense copy of that shape. */
struct staged staged_copy(const uint32_t size[4], bool half, bool channels_last);
/* Gives the copies their memory, and `extra` bytes more. */
HRESULT staged_place(struct stream *stream, struct staged staged[3], uint64_t extra, void **extra_memory);
/* Does nothing when `to` and `from` are one tensor and there is nothing to apply. */
HRESULT move_tensor(struct stream *stream, const struct tensor_move *move);
static const struct activation no_activation = { ACTIVATION_IDENTITY };

extern struct gpu_library cublas_library, cudnn_library, graph_library;
typedef HRESULT gpu_work(struct stream *stream, const void *arguments);
gpu_work cuda_gemm, cuda_convolve; /* Of a struct gemm, and of a struct convolution. */

/* The work must launch the same things whenever its arguments and the stream's scratch memory are the same. */
HRESULT run_or_replay(struct stream *stream, gpu_work *work, const void *arguments, size_t size);
