/* RayQuery hands the wave's rays to native code (cpu/trace/). */
#include "cpu/trace/trace.h"

wave_function trace_wave;

/* With room to align the block, which for a wave of one lane is not aligned already. */
uint32_t ray_memory_words(void) { return (TRACE_RAY_BYTES + 64) / 4; }

void ray_advance(const struct launch *launch, struct ray *ray, void *memory)
{
    wave_call(trace_wave, (void *)launch, ray, memory, (void *)(uintptr_t)wave_size());
}
