// dxc: -T lib_6_5
// dxc: query -T cs_6_5 -E query -D QUERY
// dxc: wide -T cs_6_6 -E query -D QUERY -D WIDE
// Traces rays from a buffer, and reports each one's hit and the order of its candidates. Candidates with an odd
// primitive index are ignored. tracer.h has the same structs.
struct Ray {
    RayDesc desc;
    uint flags, mask;
};

struct Outcome {
    float t;
    uint instance, geometry, primitive, kind;
    float2 barycentrics;
    uint candidates, order;
};

RaytracingAccelerationStructure scene : register(t0);
StructuredBuffer<Ray> rays : register(t1);
StructuredBuffer<float4> spheres : register(t2);
RWStructuredBuffer<Outcome> outcomes : register(u0);
cbuffer Constants : register(b0) { uint count; };

static const uint SPHERE_KIND = 1;

bool accepts(inout Outcome outcome, uint instance, uint geometry, uint primitive)
{
    outcome.candidates++;
    outcome.order = ((outcome.order * 31 + instance) * 31 + geometry) * 2654435761 + primitive;
    return primitive % 2 == 0;
}

// Negative for a miss.
float sphere_distance(uint index, float3 origin, float3 direction)
{
    precise float3 offset = spheres[index].xyz - origin;
    precise float square = direction.x * direction.x + direction.y * direction.y + direction.z * direction.z;
    precise float middle = (offset.x * direction.x + offset.y * direction.y + offset.z * direction.z) / square;
    precise float3 gap = offset - middle * direction;
    precise float depth = spheres[index].w * spheres[index].w - gap.x * gap.x - gap.y * gap.y - gap.z * gap.z;
    precise float t = middle - sqrt(depth / square);
    return depth > 0 ? t : -1;
}

#ifdef QUERY
#ifdef WIDE
[WaveSize(32)]
#endif
[numthreads(64, 1, 1)] void query(uint index : SV_DispatchThreadID)
{
    if (index >= count)
        return;
    Outcome outcome = (Outcome)0;
    RayQuery<RAY_FLAG_NONE> search;
    RayDesc desc = rays[index].desc; // DXC drops a call that is given it straight from the buffer.
    search.TraceRayInline(scene, rays[index].flags, rays[index].mask, desc);
    while (search.Proceed()) {
        uint instance = search.CandidateInstanceIndex(), geometry = search.CandidateGeometryIndex();
        uint primitive = search.CandidatePrimitiveIndex();
        if (search.CandidateType() == CANDIDATE_NON_OPAQUE_TRIANGLE) {
            if (accepts(outcome, instance, geometry, primitive))
                search.CommitNonOpaqueTriangleHit();
            continue;
        }
        float t = sphere_distance(primitive, search.CandidateObjectRayOrigin(), search.CandidateObjectRayDirection());
        if (!(t >= search.RayTMin() && t <= search.CommittedRayT()))
            continue;
        if (search.CandidateProceduralPrimitiveNonOpaque())
            if (!accepts(outcome, instance, geometry, primitive))
                continue;
        search.CommitProceduralPrimitiveHit(t);
    }
    if (search.CommittedStatus() != COMMITTED_NOTHING) {
        outcome.t = search.CommittedRayT();
        outcome.instance = search.CommittedInstanceIndex();
        outcome.geometry = search.CommittedGeometryIndex();
        outcome.primitive = search.CommittedPrimitiveIndex();
        outcome.kind = SPHERE_KIND;
    }
    if (search.CommittedStatus() == COMMITTED_TRIANGLE_HIT) {
        outcome.kind = search.CommittedTriangleFrontFace() ? HIT_KIND_TRIANGLE_FRONT_FACE : HIT_KIND_TRIANGLE_BACK_FACE;
        outcome.barycentrics = search.CommittedTriangleBarycentrics();
    }
    outcomes[index] = outcome;
}
#else
[shader("raygeneration")] void generate()
{
    uint index = DispatchRaysIndex().x;
    Outcome outcome = (Outcome)0;
    TraceRay(scene, rays[index].flags, rays[index].mask, 0, 0, 0, rays[index].desc, outcome);
    outcomes[index] = outcome;
}

[shader("miss")] void miss(inout Outcome outcome) {}

[shader("closesthit")] void closest_hit(inout Outcome outcome, BuiltInTriangleIntersectionAttributes attributes)
{
    outcome.t = RayTCurrent();
    outcome.instance = InstanceIndex();
    outcome.geometry = GeometryIndex();
    outcome.primitive = PrimitiveIndex();
    outcome.kind = HitKind();
    outcome.barycentrics = attributes.barycentrics;
}

[shader("anyhit")] void any_hit(inout Outcome outcome, BuiltInTriangleIntersectionAttributes attributes)
{
    if (!accepts(outcome, InstanceIndex(), GeometryIndex(), PrimitiveIndex()))
        IgnoreHit();
}

[shader("intersection")] void sphere()
{
    ReportHit(sphere_distance(PrimitiveIndex(), ObjectRayOrigin(), ObjectRayDirection()), SPHERE_KIND,
              (BuiltInTriangleIntersectionAttributes)0);
}
#endif
