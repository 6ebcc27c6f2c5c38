/* The depth bounds, stencil and depth tests.
 *
 * A depth's code is the bits that its format stores. Depths are never negative, so codes compare as signed integers
 * in every format. */
#pragma once

#include "device/draw.h"

/* As D3D12_STENCIL_OP numbers them. */
enum stencil_operation {
    STENCIL_KEEP = 1,
    STENCIL_ZERO,
    STENCIL_REPLACE,
    STENCIL_INCREASE_CLAMPED,
    STENCIL_DECREASE_CLAMPED,
    STENCIL_INVERT,
    STENCIL_INCREASE,
    STENCIL_DECREASE,
};

/* Both are not zero where they hold. For scalars and vectors. */
#define COMPARE(comparison, a, b) \
    ((((a) < (b)) & (comparison).less) | (((a) == (b)) & (comparison).equal) | (((a) > (b)) & (comparison).greater))

#define IN_BOUNDS(bounds, stored) (((stored) >= (bounds)[0]) & ((stored) <= (bounds)[1]))

/* NaN and -0 become `low`. */
INLINE float depth_clamp(float depth, float low, float high)
{
    depth = depth > low ? depth : low;
    return depth < high ? depth : high;
}

INLINE int32_t depth_code(float depth, float scale)
{
    return scale != 0 ? (int32_t)__builtin_rintf(depth * scale) : (int32_t)float_bits(depth);
}

INLINE int32_t stencil_result(uint32_t operation, int32_t value, int32_t reference)
{
    int32_t up = (operation == STENCIL_INCREASE) | ((operation == STENCIL_INCREASE_CLAMPED) & (value < 255));
    int32_t down = (operation == STENCIL_DECREASE) | ((operation == STENCIL_DECREASE_CLAMPED) & (value > 0));
    int32_t result = operation == STENCIL_INVERT ? ~value : value + up - down;
    result = operation == STENCIL_REPLACE ? reference : result;
    return operation == STENCIL_ZERO ? 0 : result;
}

/* Runs the stencil test on a sample that has reached it, given the depth test's outcome, and updates the value. */
INLINE bool stencil_test(const struct stencil_face *face, int32_t reference, bool depth_passes, int32_t *stencil)
{
    int32_t old = *stencil, mask = face->read_mask;
    bool passes = COMPARE(face->comparison, reference & mask, old & mask) != 0;
    uint32_t on_pass = face->pass, on_depth_fail = face->depth_fail, on_fail = face->fail;
    uint32_t operation = !passes ? on_fail : depth_passes ? on_pass : on_depth_fail;
    *stencil = old ^ ((old ^ stencil_result(operation, old, reference)) & face->write_mask);
    return passes;
}

/* A draw whose tests follow its shader can still be tested for depth first, without writing, when that only takes out
 * samples that would fail later too. */
INLINE bool can_cull_early(const struct graphics_state *state, const struct depth_stencil *tests)
{
    bool only_tightens = !tests->writes_depth || !(tests->depth.less && tests->depth.greater);
    return tests->tests_depth && only_tightens && !tests->writes_stencil && !state->writes_tested_values &&
           !state->writes_memory;
}
