/* Links a ray tracing pipeline's shaders and the traversal into one kernel. A shader is called by its place in the
 * list, counted from 1, through a switch over the shaders of its stage. */
#pragma once

#include "cuda/ray_bitcode.h"

enum { RAY_BLOCK_BITS = 6, RAY_BLOCK_THREADS = 1 << RAY_BLOCK_BITS };

struct ray_link {
    uint32_t count;
    const struct ray_bitcode *const *shaders; /* Those that may suspend come last. */
    uint32_t max_recursion;
};

/* The caller frees the result. */
HRESULT ray_link_write(const struct ray_link *link, uint32_t capability, struct ptx **out);
