/* A GPU thread's place, and how it works with its warp and its block. For kernels only. */
#pragma once

#include "cuda/kernels/launch.h"
#include "device/builtins.h"

#define FULL_WARP 0xffffffffu
/* For a variable that a block shares, at file scope. */
#define SHARED static __attribute__((address_space(3), loader_uninitialized))
/* A pointer that is known to be to neither local nor shared memory, which makes its accesses cheaper. */
#define GLOBAL(type, pointer) ((__attribute__((address_space(1))) type *)(pointer))
/* Stays a function of its own. Unlike PER_LANE, it may be hot. */
#define OUT_OF_LINE __attribute__((noinline))

/* The block's cuda_grid.shared_bytes, aligned to 16. */
extern __attribute__((address_space(3), aligned(16))) uint8_t dynamic_shared[];

/* The major compute capability that the code is for: 7, or 8 for all later GPUs. It becomes a constant. */
PURE_BUILTIN uint32_t gpu_capability(void);

INLINE uint32_t thread_in_block(void) { return __nvvm_read_ptx_sreg_tid_x(); }
INLINE uint32_t block_threads(void) { return __nvvm_read_ptx_sreg_ntid_x(); }
INLINE uint32_t block_in_grid(void) { return __nvvm_read_ptx_sreg_ctaid_x(); }
INLINE uint32_t grid_blocks(void) { return __nvvm_read_ptx_sreg_nctaid_x(); }
INLINE uint32_t thread_in_grid(void) { return block_in_grid() * block_threads() + thread_in_block(); }
INLINE uint32_t lane_in_warp(void) { return __nvvm_read_ptx_sreg_laneid(); }

/* Every lane in `mask` that has not returned must make the same call. */
INLINE uint32_t warp_ballot(uint32_t mask, bool condition) { return __nvvm_vote_ballot_sync(mask, condition); }
INLINE uint32_t warp_read(uint32_t mask, uint32_t value, uint32_t lane)
{
    return __nvvm_shfl_sync_idx_i32(mask, (int)value, (int)lane, WARP_LANES - 1);
}
INLINE float warp_read_float(uint32_t mask, float value, uint32_t lane)
{
    return bits_float(warp_read(mask, float_bits(value), lane));
}
/* The lanes that hold the same value. */
INLINE uint32_t warp_match(uint32_t mask, uint32_t value) { return __nvvm_match_any_sync_i32(mask, value); }
/* In cuda/kernels/wave.c. */
uint32_t converged_reduce_i32(uint32_t mask, uint32_t value, enum wave_operation operation);
INLINE void warp_sync(uint32_t mask) { __nvvm_bar_warp_sync(mask); }
INLINE void block_sync(void) { __nvvm_bar_sync(0); }
/* This thread's earlier writes reach the whole GPU before its later ones. */
INLINE void gpu_fence(void) { __asm__ volatile("fence.acq_rel.gpu;" ::: "memory"); }

INLINE uint64_t gpu_nanoseconds(void)
{
    uint64_t now;
    __asm__ volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}
