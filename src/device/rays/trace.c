/* What happens between a TraceRay call and its return (Raytracing.md, "TraceRay control flow"). trace_kernel
 * schedules it for one ray; the CPU does so for a whole wave, in cpu/trace/shade.isa.c. */
#include "device/trace.h"

const struct shader_group *select_record(const struct launch *launch, struct trace *trace, enum shader_stage stage,
                                         uint32_t index)
{
    trace->record = index * constant_u32(&table_of_stage(launch, stage)->stride);
    return record_group(launch, stage, index, trace->thread[0], trace->thread[1], trace->thread[2]);
}

INLINE const struct shader_group *select_hit_group(const struct launch *launch, struct trace *trace,
                                                   const struct hit *hit)
{
    uint32_t index = HIT_GROUP_INDEX(trace->contribution, trace->multiplier, hit->geometry,
                                     instance_contribution(ray_instance(&trace->ray, hit->instance)));
    return select_record(launch, trace, STAGE_CLOSEST_HIT, index);
}

void ray_commit(struct ray *ray, bool end_search)
{
    const struct hit *candidate = &ray->candidate;
    ray->committed.type = MIN(candidate->type, HIT_PROCEDURAL);
    ray->committed.t = candidate->t;
    ray->committed.instance = candidate->instance;
    ray->committed.geometry = candidate->geometry;
    ray->committed.primitive = candidate->primitive;
    ray->committed.kind = candidate->kind;
    ray->committed.barycentrics[0] = candidate->barycentrics[0];
    ray->committed.barycentrics[1] = candidate->barycentrics[1];
    ray->status = ENDS_SEARCH(end_search, ray->flags) ? RAY_DONE : ray->status;
}

bool judge_candidate(const struct launch *launch, struct trace *trace, uint64_t any_hit, void *payload)
{
    trace->verdict = VERDICT_ACCEPT;
    if (any_hit)
        call_shader(any_hit, STAGE_ANY_HIT, launch, trace, payload);
    if (trace->verdict == VERDICT_IGNORE)
        return false;
    ray_commit(&trace->ray, trace->verdict == VERDICT_END_SEARCH);
    return true;
}

/* A box whose hit group has no intersection shader is not hit. */
INLINE void consider_candidate(const struct launch *launch, struct trace *trace, void *payload)
{
    const struct shader_group *group = select_hit_group(launch, trace, &trace->ray.candidate);
    uint64_t any_hit = constant_u64(&group->shaders[SHADER_ANY_HIT]);
    if (trace->ray.candidate.type == HIT_TRIANGLE) {
        judge_candidate(launch, trace, any_hit, payload);
        return;
    }
    uint64_t intersection = constant_u64(&group->shaders[SHADER_INTERSECTION]);
    UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
        trace->object_origin[axis] = ray_object_origin(&trace->ray, &trace->ray.candidate, axis);
        trace->object_direction[axis] = ray_object_direction(&trace->ray, &trace->ray.candidate, axis);
    }
    words_split(trace->any_hit, trace->ray.candidate.type == HIT_PROCEDURAL_OPAQUE ? 0 : any_hit);
    if (intersection)
        call_shader(intersection, STAGE_INTERSECTION, launch, trace, payload);
}

void trace_kernel(const struct launch *launch, void *trace_block, void *payload_block, void *unused)
{
    struct trace *trace = lane_memory(trace_block);
    void *payload = lane_memory(payload_block), *memory = lane_allocate(ray_memory_words());
    while (trace->ray.status != RAY_DONE) {
        ray_advance(launch, &trace->ray, memory);
        if (trace->ray.candidate.type != HIT_NONE)
            consider_candidate(launch, trace, payload);
    }

    if (trace->ray.committed.type == HIT_NONE) {
        uint64_t miss =
            constant_u64(&select_record(launch, trace, STAGE_MISS, trace->miss_index)->shaders[SHADER_MAIN]);
        if (miss)
            call_shader(miss, STAGE_MISS, launch, trace, payload);
    } else if (!(trace->ray.flags & RAY_SKIP_CLOSEST_HIT)) {
        uint64_t hit = constant_u64(&select_hit_group(launch, trace, &trace->ray.committed)->shaders[SHADER_MAIN]);
        if (hit)
            call_shader(hit, STAGE_CLOSEST_HIT, launch, trace, payload);
    }
}
