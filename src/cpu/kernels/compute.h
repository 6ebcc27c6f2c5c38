/* What the compute dispatcher and its kernel must agree on. */
#pragma once

#include "util/base.h"

/* The wave that a kernel is to run. It calls next_wave() for another, until there is none. */
struct wave_place {
    uint32_t at[3]; /* The thread group. */
    uint32_t wave;  /* Within the group. */
    uint32_t lanes; /* Those below this number have threads. 0 at the end. */
};

/* Small groups that follow each other along x share a wave, unless the shader could tell. */
INLINE uint32_t groups_in_wave(uint32_t threads, uint32_t lanes, bool could_tell)
{
    return could_tell || threads > lanes ? 1 : lanes / threads;
}
