/* A thread of a compute shader. A group is a block. */
#include "device/compute.h"

#include "cuda/kernels/warp.h"

void group_barrier(void) { block_sync(); }

void memory_fence(bool whole_device)
{
    if (whole_device)
        __nvvm_membar_gl();
    else
        __nvvm_membar_cta();
}

void compute_kernel(const struct launch *launch)
{
    uint32_t group[3] = { __nvvm_read_ptx_sreg_ctaid_x(), __nvvm_read_ptx_sreg_ctaid_y(),
                          __nvvm_read_ptx_sreg_ctaid_z() };
    const uint32_t *size = shader_constants.group_size;
    uint32_t thread = thread_in_block();
    __builtin_assume(thread < size[0] * size[1] * size[2]);
    /* This never runs. But where the first access to memory is under a branch that lanes may take apart, as after
     * `if (outside) return`, NVIDIA's assembler spends two registers and an instruction or two on every access. */
    if (constant_u32(&launch->zero))
        (void)*GLOBAL(volatile uint32_t, constant_pointer(&launch->fault));
    compute_thread(launch, group, thread, (uint8_t *)dynamic_shared);
}
