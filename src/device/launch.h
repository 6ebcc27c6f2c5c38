/* What all the lanes of one dispatch or draw share. It does not change while they run. */
#pragma once

#include "device/address.h"

/* Root arguments are packed as in a shader record: constants take 4 bytes each, and a root descriptor (its GPU
 * address) or a table (its GPU handle, which is the GPU address of its first descriptor) takes 8, aligned to 8. */
enum { ROOT_WORDS = 128 };

struct shader_table {
    const uint8_t *records;
    uint32_t stride;
    uint32_t size; /* Bytes that can be read. */
};

struct launch {
    const struct allocation *allocations;
    struct fault *fault;
    void *backend;                        /* For the back end's own kernels. */
    uint64_t resource_heap, sampler_heap; /* GPU addresses of the bound heaps, or 0. */
    uint32_t grid[3];                     /* Thread groups or rays. */

    uint32_t max_recursion;
    uint32_t pipeline_ray_flags;
    uint32_t group_count;
    const struct shader_group *groups;
    struct shader_table ray_generation, miss, hit_groups, callable;

    _Alignas(8) uint32_t root[ROOT_WORDS];
};
