/* The floating-point mode that shaders run in. pool_for() carries it to the workers. */
#pragma once

#include "util/base.h"

#include <xmmintrin.h>

/* Rounds to nearest with no traps, and flushes denormals unless they are to be kept. Gives the mode before. */
INLINE uint32_t float_mode_enter(bool keep_denormals)
{
    enum { DENORMALS_ARE_ZERO = 0x40 };
    uint32_t before = _mm_getcsr();
    _mm_setcsr(_MM_MASK_MASK | (keep_denormals ? 0 : _MM_FLUSH_ZERO_ON | DENORMALS_ARE_ZERO));
    return before;
}

INLINE void float_mode_leave(uint32_t before) { _mm_setcsr(before); }
