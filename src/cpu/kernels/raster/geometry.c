/* The kernel of every stage before the rasteriser. */
#include "cpu/kernels/raster/kernels.h"

void geometry_kernel(const struct launch *launch, const struct stage_work *work, void *first, void *unused)
{
    run_invocation(launch, constant_pointer(&work->draw), work, (uint32_t)(uintptr_t)first + wave_lane());
}
