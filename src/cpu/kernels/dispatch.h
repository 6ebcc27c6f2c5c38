/* What the dispatchers tell a kernel about the wave that it runs. */
#pragma once

#include "util/base.h"

struct wave_place {
    uint32_t at[3]; /* The thread group, or the first ray. */
    uint32_t wave;  /* Within the group. */
    /* A wave of rays is a box, with 2^width_bits lanes along x and 2^height_bits along y. */
    uint32_t width_bits, height_bits;
};
