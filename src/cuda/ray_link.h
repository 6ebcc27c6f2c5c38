/* Links a ray tracing pipeline's shaders and the traversal into one kernel. A shader is called by its place in the
 * list, counted from 1, through a switch over the shaders of its stage. */
#pragma once

#include "cuda/ptx.h"

enum { RAY_BLOCK_BITS = 6, RAY_BLOCK_THREADS = 1 << RAY_BLOCK_BITS };

/* A shader inside its kernel, as bitcode. */
struct ray_bitcode {
    uint32_t stage;
    uint32_t instructions;
    uint32_t traces, calls; /* Its places that call TraceRay and CallShader. */
    bool keeps_denormals;
    size_t size;
    char bytes[];
};

/* Whether it has to be resumable in a pipeline that recurses (cuda/suspend.h). */
INLINE bool may_suspend(const struct ray_bitcode *shader)
{
    return shader->traces || shader->stage == STAGE_RAY_GENERATION;
}

struct ray_link {
    uint32_t count;
    const struct ray_bitcode *const *shaders; /* Those that may suspend come last. */
    uint32_t max_recursion;
};

/* The caller frees the results. */
HRESULT ray_bitcode_write(const struct program_desc *desc, struct ray_bitcode **out);
HRESULT ray_link_write(const struct ray_link *link, uint32_t capability, struct ptx **out);
