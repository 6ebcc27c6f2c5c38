/* How a shader on a GPU reaches the texture routine. */
#include "device/textures/routine.h"

#include "cuda/kernels/warp.h"

OUT_OF_LINE static void run_routine(uint32_t key_low, uint32_t key_high, const struct launch *launch,
                                    const struct descriptor *view, const struct descriptor *sampler,
                                    struct request *request)
{
    routine_run((uint64_t)key_high << 32 | key_low, launch, view, sampler, request);
}

void routine_call(uint32_t key_low, uint32_t key_high, const struct launch *launch, const struct descriptor *view,
                  const struct descriptor *sampler, struct request *request)
{
    run_routine(key_low, key_high, launch, view, sampler, request);
}
