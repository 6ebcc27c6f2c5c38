/* A thread at the start of DispatchRays. */
#include "cuda/kernels/warp.h"
#include "device/trace.h"

#define PLACE(axis, first)                                                                \
    ((first) + __nvvm_read_ptx_sreg_ctaid_##axis() * __nvvm_read_ptx_sreg_ntid_##axis() + \
     __nvvm_read_ptx_sreg_tid_##axis())

void ray_launch_kernel(const struct ray_launch *rays)
{
    const struct launch *launch = &rays->launch;
    uint32_t x = PLACE(x, rays->first[0]), y = PLACE(y, rays->first[1]), z = PLACE(z, rays->first[2]);
    if (x < launch->grid[0] && y < launch->grid[1] && z < launch->grid[2])
        generate_ray(launch, x, y, z);
}
