/* GEMM and convolution with the library called directly. */
#pragma once

#include "bench.h"

#include <stdlib.h>
#include <string.h>

static inline bool bench_on_gpu(void) { return !strncmp(getenv("WEFT_ADAPTER") ?: "", "cuda", 4); }

/* Dense tensors: A, B and the output; or the input, the filter and the output of a convolution that keeps the size. */
struct product {
    bool convolution, half;
    uint32_t sizes[3][4];
    uint32_t passes; /* In one timed run. */
    float *floats[2];
    _Float16 *halves[2]; /* The same values. */
};

static inline size_t product_elements(const struct product *product, int tensor)
{
    const uint32_t *size = product->sizes[tensor];
    return (size_t)size[0] * size[1] * size[2] * size[3];
}

/* Fills up to two trials and gives their count, which is 0 when the library is absent. Each run leaves its result in
 * `output`. */
typedef uint32_t product_peer(struct bench *bench, const struct product *product, float *output, struct trial *trials);
product_peer nvidia_trials;
__attribute__((weak)) product_peer onednn_trials;
