/* One thread of a compute shader, for both back ends' kernels. */
#pragma once

#include "device/invocation.h"

/* Each back end's kernels define these. A fence orders this lane's accesses as others in its group, or anywhere on
 * the device, see them. */
void group_barrier(void);
void memory_fence(bool whole_device);

/* `position` counts lanes from the group's first. Lanes take threads in rising order, except that derivatives in a
 * group of two or more rows need each quad to be a square (HLSL_SM_6_6_Derivatives.md). */
INLINE void compute_thread(const struct launch *launch, const uint32_t group[3], uint32_t position, void *group_memory)
{
    const uint32_t *size = shader_constants.group_size;
    uint32_t x = position % size[0], row = position / size[0];
    if (shader_constants.uses_quads && size[0] % 2 == 0 && size[1] % 2 == 0) {
        x = position / 4 % (size[0] / 2) * 2 + (position & 1);
        row = position / 4 / (size[0] / 2) * 2 + (position >> 1 & 1);
        position = row * size[0] + x;
    }
    struct invocation in = {
        .launch = launch,
        .group_memory = group_memory,
        .thread_in_group = { size[1] * size[2] == 1 ? position : x, size[2] == 1 ? row : row % size[1],
                             size[2] == 1 ? 0 : row / size[1] },
        .flat_thread_in_group = position,
    };
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        in.thread_in_group[axis] = size[axis] == 1 ? 0 : in.thread_in_group[axis];
        in.group[axis] = group[axis];
        in.thread[axis] = group[axis] * size[axis] + in.thread_in_group[axis];
    }
    shader_main(&in);
}
