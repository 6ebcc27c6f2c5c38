/* What the compute dispatcher and its kernel must agree on. */
#pragma once

#include "util/base.h"

/* Small groups that follow each other along x share a wave, unless the shader could tell. */
INLINE uint32_t groups_in_wave(uint32_t threads, uint32_t lanes, bool could_tell)
{
    return could_tell || threads > lanes ? 1 : lanes / threads;
}
