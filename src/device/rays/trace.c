/* The steps of TraceRay for one ray (Raytracing.md, "TraceRay control flow"). A back end's search schedules them. */
#include "device/trace.h"

const struct shader_group *select_record(const struct launch *launch, struct trace *trace, enum shader_stage stage,
                                         uint32_t index)
{
    trace->record = index * constant_u32(&table_of_stage(launch, stage)->stride);
    return record_group(launch, stage, index, trace->thread[0], trace->thread[1], trace->thread[2]);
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
