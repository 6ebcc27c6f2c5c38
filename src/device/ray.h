/* A ray in flight, as RayQuery and TraceRay both see it. All members are words, so that the lanes of a wave
 * interleave into one array for each. */
#pragma once

#include "device/launch.h"

enum ray_flag {
    RAY_FORCE_OPAQUE = 0x1,
    RAY_FORCE_NON_OPAQUE = 0x2,
    RAY_ACCEPT_FIRST_HIT = 0x4,
    RAY_SKIP_CLOSEST_HIT = 0x8,
    RAY_CULL_BACK_FACING = 0x10,
    RAY_CULL_FRONT_FACING = 0x20,
    RAY_CULL_OPAQUE = 0x40,
    RAY_CULL_NON_OPAQUE = 0x80,
    RAY_SKIP_TRIANGLES = 0x100,
    RAY_SKIP_PROCEDURAL = 0x200,
};

enum hit_type { HIT_NONE, HIT_TRIANGLE, HIT_PROCEDURAL, HIT_PROCEDURAL_OPAQUE /* Candidates only. */ };
enum { HIT_KIND_FRONT = 254, HIT_KIND_BACK = 255 };

struct hit {
    uint32_t type;
    float t;
    uint32_t instance, geometry, primitive;
    uint32_t kind;
    float barycentrics[2];
};

enum ray_status { RAY_NEW, RAY_RUNNING, RAY_DONE };

struct ray {
    uint32_t status;
    uint32_t structure[2]; /* Pointer to the top level, whose header has been checked; low word first. */
    uint32_t flags, instance_mask;
    float origin[3], direction[3], t_min;
    struct hit committed; /* Its t starts as TMax. */
    struct hit candidate;
};

#ifdef WEFT_BITCODE

/* Each back end's kernels define this. It goes on until the ray is RAY_DONE or meets a candidate: a triangle that is
 * not opaque, or a box. It applies the masks and the culling flags, commits opaque triangles itself, and ends the
 * search at one under RAY_ACCEPT_FIRST_HIT. Between calls the caller may commit a hit, which shortens committed.t.
 *
 * `memory` is the back end's own: ray_memory_words() of lane memory, kept from the first call to the last. */
void ray_advance(const struct launch *launch, struct ray *ray, void *memory);
uint32_t ray_memory_words(void);

#endif
