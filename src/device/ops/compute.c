/* A compute thread's place, and barriers. */
#include "device/compute.h"

enum { BARRIER_SYNC = 1, BARRIER_DEVICE_FENCE = 2 };

uint32_t op_ThreadId(struct invocation *in, uint32_t axis) { return in->thread[axis % 3]; }
uint32_t op_GroupId(struct invocation *in, uint32_t axis) { return in->group[axis % 3]; }
uint32_t op_ThreadIdInGroup(struct invocation *in, uint32_t axis) { return in->thread_in_group[axis % 3]; }
uint32_t op_FlattenedThreadIdInGroup(struct invocation *in) { return in->flat_thread_in_group; }

void op_Barrier(struct invocation *in, uint32_t mode)
{
    if (mode & BARRIER_DEVICE_FENCE || !(mode & BARRIER_SYNC))
        memory_fence(mode & BARRIER_DEVICE_FENCE);
    if (mode & BARRIER_SYNC)
        group_barrier();
}
