/* RayQuery (Raytracing.md, "RayQuery intrinsics"). What is asked of a hit that does not exist is zero. */
#include "device/trace.h"

enum { CANDIDATE_TRIANGLE, CANDIDATE_PROCEDURAL };

struct query {
    struct ray ray;
    uint32_t template_flags;
};

void queries_allocate(struct invocation *in)
{
    in->queries = lane_allocate(shader_constants.queries * sizeof(struct query) / 4);
    in->query_memory = lane_allocate(shader_constants.queries * ray_memory_words());
}

INLINE uint32_t checked(uint32_t number) { return MIN(number, shader_constants.queries - 1); }
INLINE struct query *query_of(const struct invocation *in, uint32_t number)
{
    return (struct query *)in->queries + checked(number);
}
INLINE struct ray *ray_of(const struct invocation *in, uint32_t number) { return &query_of(in, number)->ray; }

uint32_t op_AllocateRayQuery(struct invocation *in, uint32_t flags, uint32_t number)
{
    struct query *query = query_of(in, number);
    query->template_flags = flags;
    query->ray.status = RAY_DONE;
    query->ray.committed.type = query->ray.candidate.type = HIT_NONE;
    return number;
}

void op_RayQuery_TraceRayInline(struct invocation *in, uint32_t number, const struct view *structure, uint32_t flags,
                                uint32_t mask, float x, float y, float z, float t_min, float dx, float dy, float dz,
                                float t_max)
{
    ray_begin(in, ray_of(in, number), structure, flags | query_of(in, number)->template_flags, mask,
              (float[]){ x, y, z }, t_min, (float[]){ dx, dy, dz }, t_max);
}

bool op_RayQuery_Proceed(struct invocation *in, uint32_t number)
{
    struct ray *ray = ray_of(in, number);
    if (ray->status != RAY_DONE)
        ray_advance(in->launch, ray, (uint32_t *)in->query_memory + checked(number) * ray_memory_words());
    return ray->status != RAY_DONE;
}

void op_RayQuery_Abort(struct invocation *in, uint32_t number) { ray_of(in, number)->status = RAY_DONE; }

void op_RayQuery_CommitNonOpaqueTriangleHit(struct invocation *in, uint32_t number)
{
    if (ray_of(in, number)->candidate.type == HIT_TRIANGLE)
        ray_commit(ray_of(in, number), false);
}

void op_RayQuery_CommitProceduralPrimitiveHit(struct invocation *in, uint32_t number, float t)
{
    struct ray *ray = ray_of(in, number);
    if (ray->candidate.type < HIT_PROCEDURAL)
        return;
    ray->candidate.t = t;
    ray_commit(ray, false);
}

uint32_t op_RayQuery_CommittedStatus(struct invocation *in, uint32_t number)
{
    return ray_of(in, number)->committed.type;
}

uint32_t op_RayQuery_CandidateType(struct invocation *in, uint32_t number)
{
    return ray_of(in, number)->candidate.type == HIT_TRIANGLE ? CANDIDATE_TRIANGLE : CANDIDATE_PROCEDURAL;
}

bool op_RayQuery_CandidateProceduralPrimitiveNonOpaque(struct invocation *in, uint32_t number)
{
    return ray_of(in, number)->candidate.type == HIT_PROCEDURAL;
}

uint32_t op_RayQuery_RayFlags(struct invocation *in, uint32_t number) { return ray_of(in, number)->flags; }
float op_RayQuery_RayTMin(struct invocation *in, uint32_t number) { return ray_of(in, number)->t_min; }
float op_RayQuery_CandidateTriangleRayT(struct invocation *in, uint32_t number)
{
    return ray_of(in, number)->candidate.t;
}
float op_RayQuery_CommittedRayT(struct invocation *in, uint32_t number) { return ray_of(in, number)->committed.t; }
float op_RayQuery_WorldRayOrigin(struct invocation *in, uint32_t number, uint8_t axis)
{
    return ray_of(in, number)->origin[axis % 3];
}
float op_RayQuery_WorldRayDirection(struct invocation *in, uint32_t number, uint8_t axis)
{
    return ray_of(in, number)->direction[axis % 3];
}

/* One operation for the candidate and one for the committed hit. `value` may use `ray`, `hit` and the parameters. */
#define FOR_HIT(Which, which, T, name, value, ...)                                     \
    T op_RayQuery_##Which##name(struct invocation *in, uint32_t number, ##__VA_ARGS__) \
    {                                                                                  \
        const struct ray *ray = ray_of(in, number);                                    \
        const struct hit *hit = &ray->which;                                           \
        return hit->type == HIT_NONE ? 0 : (value);                                    \
    }
#define FOR_BOTH(...) FOR_HIT(Candidate, candidate, __VA_ARGS__) FOR_HIT(Committed, committed, __VA_ARGS__)
#define INSTANCE ray_instance(ray, hit->instance)

FOR_BOTH(uint32_t, InstanceIndex, hit->instance)
FOR_BOTH(uint32_t, InstanceID, instance_id(INSTANCE))
FOR_BOTH(uint32_t, InstanceContributionToHitGroupIndex, instance_contribution(INSTANCE))
FOR_BOTH(uint32_t, GeometryIndex, hit->geometry)
FOR_BOTH(uint32_t, PrimitiveIndex, hit->primitive)
FOR_BOTH(bool, TriangleFrontFace, hit->kind == HIT_KIND_FRONT)
FOR_BOTH(float, TriangleBarycentrics, hit->barycentrics[axis % 2], uint8_t axis)
FOR_BOTH(float, ObjectRayOrigin, ray_object_origin(ray, hit, axis), uint8_t axis)
FOR_BOTH(float, ObjectRayDirection, ray_object_direction(ray, hit, axis), uint8_t axis)
FOR_BOTH(float, ObjectToWorld3x4, matrix_element(INSTANCE->object_to_world, row, column), uint32_t row, uint8_t column)
FOR_BOTH(float, WorldToObject3x4, matrix_element(INSTANCE->world_to_object, row, column), uint32_t row, uint8_t column)
