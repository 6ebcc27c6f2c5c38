/* What happens between a TraceRay call and its return (Raytracing.md, "TraceRay control flow"). Any-hit and
 * intersection shaders run inside the search's loop, so a ray that meets one does not wait for its whole warp. */
#include "cuda/kernels/rays/trace.h"

#include "cuda/kernels/rays/search.h"

INLINE const struct shader_group *hit_group(const struct launch *launch, struct trace *trace, const struct hit *hit)
{
    uint32_t index = HIT_GROUP_INDEX(trace->contribution, trace->multiplier, hit->geometry,
                                     instance_contribution(ray_instance(&trace->ray, hit->instance)));
    return select_record(launch, trace, STAGE_CLOSEST_HIT, index);
}

/* A box whose hit group has no intersection shader is not hit. */
INLINE void consider_candidate(const struct launch *launch, struct trace *trace, void *payload)
{
    const struct shader_group *group = hit_group(launch, trace, &trace->ray.candidate);
    uint64_t any_hit = kernel_constants.has_any_hit ? constant_u64(&group->shaders[SHADER_ANY_HIT]) : 0;
    if (!kernel_constants.has_intersection || trace->ray.candidate.type == HIT_TRIANGLE) {
        judge_candidate(launch, trace, any_hit, payload);
        return;
    }
    uint64_t intersection = constant_u64(&group->shaders[SHADER_INTERSECTION]);
    words_split(trace->any_hit, trace->ray.candidate.type == HIT_PROCEDURAL_OPAQUE ? 0 : any_hit);
    UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
        trace->object_origin[axis] = ray_object_origin(&trace->ray, &trace->ray.candidate, axis);
        trace->object_direction[axis] = ray_object_direction(&trace->ray, &trace->ray.candidate, axis);
    }
    if (intersection)
        call_shader(intersection, STAGE_INTERSECTION, launch, trace, payload);
}

INLINE bool asks_about_triangles(void) { return kernel_constants.has_any_hit; }

INLINE bool meet_candidate(const struct launch *launch, struct ray *ray, void *payload)
{
    consider_candidate(launch, (struct trace *)ray, payload);
    return true;
}

/* On a copy, which stays in registers even where the caller's is in memory. */
INLINE void search_ray(const struct launch *launch, struct trace *given, void *payload)
{
    struct trace trace = *given;
    struct group stack[STACK_SIZE];
    struct position at;
    struct frame frame = { 0 };
    trace.ray.committed = (struct hit){ HIT_NONE, trace.ray.committed.t };
    trace.ray.flags |= kernel_constants.has_intersection ? 0 : RAY_SKIP_PROCEDURAL;
    search_begin(&at, &frame, &trace.ray);
    if (trace.ray.status == RAY_RUNNING)
        search(&at, stack, &frame, launch, &trace.ray, payload);
    /* Otherwise each way out of the loop leads straight to its shader, and lanes run that a few at a time. */
    __asm__ volatile("mov.u32 %0, %0;" : "+r"(trace.ray.committed.type));
    given->ray.committed = trace.ray.committed;
    if (kernel_constants.has_intersection)
        __builtin_memcpy(given->committed_attributes, trace.committed_attributes, sizeof trace.committed_attributes);
}

INLINE uint32_t run_group(const struct shader_group *group, enum shader_stage stage, const struct launch *launch,
                          struct trace *trace, void *payload)
{
    uint64_t shader = constant_u64(&group->shaders[SHADER_MAIN]);
    if (kernel_constants.first_resumable && shader >= kernel_constants.first_resumable)
        return shader;
    if (shader)
        call_shader(shader, stage, launch, trace, payload);
    return 0;
}

uint32_t trace_ray(const struct launch *launch, struct trace *trace, void *payload)
{
    if (trace->ray.status == RAY_NEW)
        search_ray(launch, trace, payload);
    if (trace->ray.committed.type == HIT_NONE)
        return run_group(select_record(launch, trace, STAGE_MISS, trace->miss_index), STAGE_MISS, launch, trace,
                         payload);
    if (trace->ray.flags & RAY_SKIP_CLOSEST_HIT)
        return 0;
    return run_group(hit_group(launch, trace, &trace->ray.committed), STAGE_CLOSEST_HIT, launch, trace, payload);
}

void search_kernel(const struct launch *launch, struct trace *trace, void *payload, void *unused)
{
    trace_ray(launch, trace, payload);
}
