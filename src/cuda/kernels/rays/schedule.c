/* Runs a thread of a pipeline whose hit or miss shaders trace rays.
 *
 * If they called the search, a warp's lanes would enter it a few at a time, from each shader and each depth. So they
 * return to this loop instead (cuda/suspend.h), and all the lanes search together. */
#include "cuda/kernels/rays/trace.h"
#include "cuda/kernels/warp.h"

/* cuda/ray_link.c writes it. */
void resume_shader(uint64_t shader, const struct launch *launch, struct trace *trace, void *payload,
                   struct continuation *continuation);

/* The start of the stack. It stands for the caller of ray generation. */
struct ground {
    struct continuation continuation;
    struct trace trace;
};

INLINE uint32_t place_of(uint32_t level)
{
    uint32_t above = kernel_constants.first_continuation_bytes + (level - 2) * kernel_constants.continuation_bytes;
    return level ? sizeof(struct ground) + (level > 1 ? above : 0) : 0;
}

INLINE struct continuation *continuation_at(uint8_t *stack, uint32_t level)
{
    return (void *)(stack + place_of(level));
}
INLINE struct trace *trace_of(struct continuation *at) { return (void *)((uint8_t *)at + at->trace); }
INLINE void *payload_of(struct continuation *at) { return (uint8_t *)at + at->payload; }

/* What a lane does next at its level. The lanes that are deepest go first, and among those the ones that are latest in
 * this list. So they stay in step, as if all were in one shader: their rays are alike, and so are their addresses. */
enum step { SEARCH, SEARCH_FOR_ANY_HIT, RESUME, STEP_COUNT };

/* Ray generation is level 1. TraceRay's own check keeps a ray from the level past the last. */
void schedule_kernel(const struct launch *launch, const struct trace *first, void *shader_number, void *unused)
{
    uint8_t *stack = lane_allocate(place_of(kernel_constants.max_recursion + 2) / sizeof(uint32_t));
    struct ground *ground = (struct ground *)stack;
    ground->continuation = (struct continuation){ .trace = offsetof(struct ground, trace) };
    __builtin_memcpy(ground->trace.thread, first->thread, sizeof first->thread);
    *continuation_at(stack, 1) = (struct continuation){ (uintptr_t)shader_number };
    uint32_t level = 1, step = RESUME;
    for (bool has_turn = true; level;) {
        struct continuation *at = continuation_at(stack, level), *caller = continuation_at(stack, level - 1);
        if (has_turn && step == RESUME) {
            resume_shader(at->shader, launch, trace_of(caller), payload_of(caller), at);
            if (at->resume)
                step = trace_of(at)->ray.flags & RAY_ACCEPT_FIRST_HIT ? SEARCH_FOR_ANY_HIT : SEARCH;
            else
                level--;
        } else if (has_turn) {
            uint32_t shader = trace_ray(launch, trace_of(at), payload_of(at));
            if (shader)
                *continuation_at(stack, ++level) = (struct continuation){ shader };
            step = RESUME;
        }
        /* Only the lanes that are here: others may be waiting for these in a shader's wave operation. */
        uint32_t rank = level * STEP_COUNT + step;
        has_turn = rank == converged_reduce_i32(__nvvm_activemask(), rank, WAVE_UMAX);
    }
}
