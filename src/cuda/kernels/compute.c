/* A thread of a compute shader. A group is a block. */
#include "device/compute.h"

#include "cuda/kernels/warp.h"

void group_barrier(void) { block_sync(); }

void memory_fence(bool whole_device)
{
    if (whole_device)
        gpu_fence();
    else
        __nvvm_membar_cta();
}

void compute_kernel(const struct launch *launch)
{
    uint32_t group[3] = { __nvvm_read_ptx_sreg_ctaid_x(), __nvvm_read_ptx_sreg_ctaid_y(),
                          __nvvm_read_ptx_sreg_ctaid_z() };
    compute_thread(launch, group, thread_in_block(), (uint8_t *)dynamic_shared);
}
