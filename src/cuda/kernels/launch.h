/* What the host and the kernels of this back end both know. */
#pragma once

#include "device/fault.h"
#include "device/resolved.h"

enum { WARP_LANES = 32 };

/* In pinned memory, one for each stream. */
struct stream_status {
    struct fault faults[FAULT_COUNT];
    uint32_t timeout_seconds;
    uint32_t hung;
};

INLINE struct stream_status *stream_status(struct fault *faults) { return (struct stream_status *)faults; }

/* The constants of search_kernel and schedule_kernel. */
struct search_constants {
    uint32_t has_any_hit, has_intersection; /* Whether the pipeline has such a shader. */
    /* The rest are 0 for search_kernel. */
    uint32_t first_resumable; /* The shaders from this number on are. */
    uint32_t max_recursion;
    uint32_t first_continuation_bytes, continuation_bytes; /* For ray generation, and for any other shader. */
};

/* A resumable shader that has begun. What it keeps follows. */
struct continuation {
    _Alignas(16) uint32_t shader;
    uint32_t resume; /* Which of its TraceRay calls it waits at, from 1; or 0 before its start and after its end. */
    int32_t trace, payload; /* That call's, in bytes from here. */
};

/* A grid may be higher or deeper than one launch can be. */
struct ray_launch {
    struct resolved_launch resolved;
    uint32_t first[3];
};
