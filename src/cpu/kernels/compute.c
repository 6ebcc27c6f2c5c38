/* A wave of a compute shader, and the barriers between waves. */
#include "device/compute.h"

#include "cpu/kernels/compute.h"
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
    const uint32_t *size = shader_constants.group_size;
    uint32_t threads = size[0] * size[1] * size[2], waves = divide_up(threads, wave_size());
    uint32_t group[3] = { constant_u32(&place->at[0]), constant_u32(&place->at[1]), constant_u32(&place->at[2]) };
    /* The mask changes nothing, but tells the optimiser the range. */
    uint32_t wave = constant_u32(&place->wave) & (waves > 1 ? UINT32_MAX >> __builtin_clz(waves - 1) : 0);
    uint32_t position = wave * wave_size() + wave_lane();
    if (groups_in_wave(threads, wave_size(), shader_constants.sociable || shader_constants.group_bytes) > 1) {
        group[0] += position / threads;
        position %= threads;
    }
    wave_assume_full(threads % wave_size() == 0);
    compute_thread(launch, group, position, group_memory);
}
