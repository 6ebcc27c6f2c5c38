/* Shared by the files that call Embree. */
#pragma once

#include "embree.h"

#include <embree4/rtcore.h>

#define INLINE static inline __attribute__((always_inline))

struct embree_scene {
    RTCScene handle;
    struct embree_scene *older;
};

/* The fields of RTCRayHitN. Field f of ray i is word f * width + i, which for a width of 1 is RTCRayHit. */
// clang-format off
enum field {
    ORIGIN, NEAR = 3, DIRECTION, TIME = 7, FAR, MASK, RAY_ID, RAY_FLAGS,
    NORMAL, HIT_U = NORMAL + 3, HIT_V, PRIMITIVE, GEOMETRY, FIELD_COUNT = 32
};
// clang-format on
#define REAL(packet, field, width) ((float *)(packet) + (field) * (width))
#define WORD(packet, field, width) ((uint32_t *)(packet) + (field) * (width))

/* Calls `job` for each index below `count`, on that many threads. */
void run_jobs(uint32_t threads, uint32_t count, void (*job)(void *context, uint32_t index), void *context);
