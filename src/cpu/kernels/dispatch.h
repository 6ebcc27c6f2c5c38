/* What the dispatcher tells a kernel about the wave that it runs. */
#pragma once

#include "util/base.h"

struct wave_place {
    uint32_t at[3]; /* The thread group. */
    uint32_t wave;  /* Within the group. */
};
