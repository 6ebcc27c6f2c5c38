/* A wave of a compute shader, and the barriers between waves. */
#include "device/compute.h"

#include "cpu/kernels/dispatch.h"

wave_function park_at_barrier;

void group_barrier(void)
{
    const uint32_t *size = shader_constants.group_size;
    if (size[0] * size[1] * size[2] > wave_size())
        wave_call(park_at_barrier, NULL, NULL, NULL, NULL);
    else
        memory_fence(false);
}

/* A group runs on one thread. */
void memory_fence(bool whole_device)
{
    if (whole_device)
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
    else
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

void compute_kernel(const struct launch *launch, const struct wave_place *place, void *group_memory, void *unused)
{
    uint32_t group[3] = { constant_u32(&place->at[0]), constant_u32(&place->at[1]), constant_u32(&place->at[2]) };
    compute_thread(launch, group, constant_u32(&place->wave) * wave_size() + wave_lane(), group_memory);
}
