/* What happens between a TraceRay call and its return (Raytracing.md, "TraceRay control flow"). trace_kernel is
 * compiled once, not into every shader that traces. */
#include "device/trace.h"

#include "device/shader_group.h"

static const struct shader_group no_group;

PER_LANE static void bad_record(const struct launch *launch, enum shader_stage stage, uint32_t index, uint32_t x,
                                uint32_t y, uint32_t z)
{
    const struct shader_table *table = table_of_stage(launch, stage);
    bool past = index >= table->count;
#define FOR_TABLE(name)                                                             \
    (past ? "record %llu of the " name " table is needed, but the table holds %llu" \
          : "record %llu of the " name " table does not begin with the identifier of such a shader in this pipeline")
    const char *format = stage == STAGE_RAY_GENERATION ? FOR_TABLE("ray generation shader")
                         : stage == STAGE_MISS         ? FOR_TABLE("miss shader")
                         : stage == STAGE_CALLABLE     ? FOR_TABLE("callable shader")
                                                       : FOR_TABLE("hit group");
    fault_raise_in_shader(launch->fault, "", 0, x, y, z, format, index, table->count, 0);
}

const struct shader_group *select_record(const struct launch *launch, struct trace *trace, enum shader_stage stage,
                                         uint32_t index)
{
    const struct shader_table *table = table_of_stage(launch, stage);
    enum group_kind kind = stage == STAGE_RAY_GENERATION ? GROUP_RAY_GENERATION
                           : stage == STAGE_MISS         ? GROUP_MISS
                           : stage == STAGE_CALLABLE     ? GROUP_CALLABLE
                                                         : GROUP_TRIANGLES;
    if (LIKELY(index < constant_u32(&table->count))) {
        uint32_t record = trace->record = index * constant_u32(&table->stride);
        u32x2 identifier = *(const u32x2 *)constant_memory((const uint8_t *)constant_pointer(&table->records) + record);
        uint32_t number = MIN(identifier.x, constant_u32(&launch->group_count) - 1);
        const uint8_t *groups = constant_pointer(&launch->groups);
        const struct shader_group *group = (const void *)(groups + number * (uint32_t)sizeof *group);
        u32x2 found = *(const u32x2 *)constant_memory(group);
        if (LIKELY((found.x == identifier.y) & (MIN(found.y, GROUP_TRIANGLES) == kind)))
            return group;
        if (!(identifier.x | identifier.y))
            return &no_group;
    }
    bad_record(launch, stage, index, trace->thread[0], trace->thread[1], trace->thread[2]);
    return &no_group;
}

INLINE const struct shader_group *select_hit_group(const struct launch *launch, struct trace *trace,
                                                   const struct hit *hit)
{
    uint32_t index = trace->contribution + trace->multiplier * hit->geometry +
                     instance_contribution(ray_instance(&trace->ray, hit->instance));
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
    ray->status = end_search || ray->flags & RAY_ACCEPT_FIRST_HIT ? RAY_DONE : ray->status;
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
    words_split(trace->any_hit, trace->ray.candidate.type == HIT_PROCEDURAL_OPAQUE ? 0 : any_hit);
    if (intersection)
        call_shader(intersection, STAGE_INTERSECTION, launch, trace, payload);
}

void trace_kernel(const struct launch *launch, void *trace_block, void *payload_block, void *unused)
{
    struct trace *trace = lane_memory(trace_block);
    void *payload = lane_memory(payload_block), *memory = lane_allocate(ray_memory_words());
    while (trace->ray.status != RAY_DONE) {
        ray_advance(launch, &trace->ray, memory, true);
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
