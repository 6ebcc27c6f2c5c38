// dxc: -T lib_6_5
// dxc: query -T cs_6_5 -E query_main -D QUERY
// Traces the rays of a buffer, and reports all that the shaders can see. probe.h has the same structs.

struct Probe {
    float3 origin;
    float t_min;
    float3 direction;
    float t_max;
    uint flags, mask, contribution, multiplier, miss;
};

struct Report {
    uint stage, record, any_hits, flags;
    float t_min, t;
    float3 origin, direction;
    uint instance, id, geometry, primitive, kind;
    float2 attributes;
    float3 object_origin, object_direction;
    float4 to_world[3], to_object[3];
};

struct Attributes {
    float2 values;
};

enum { NO_SHADER, MISS, HIT };
enum { ACCEPT, IGNORE, END_SEARCH };
static const uint BOX_KIND = 77;

RaytracingAccelerationStructure scene : register(t0);
StructuredBuffer<Probe> probes : register(t1);
RWStructuredBuffer<Report> reports : register(u0);

RayDesc ray_of(Probe probe)
{
    RayDesc ray = { probe.origin, probe.t_min, probe.direction, probe.t_max };
    return ray;
}

// Each box holds a plane, at the z of its geometry's index.
float plane_distance(uint geometry, float3 origin, float3 direction) { return (geometry - origin.z) / direction.z; }

void note_matrices(inout Report report, float3x4 to_world, float3x4 to_object)
{
    [unroll] for (int row = 0; row < 3; row++) {
        report.to_world[row] = to_world[row];
        report.to_object[row] = to_object[row];
    }
}

// Does with a query what the hit groups do, in which the record's index modulo 3 is its any-hit shader's verdict.
Report query(Probe probe)
{
    Report report = (Report)0;
    RayQuery<RAY_FLAG_NONE> q;
    q.TraceRayInline(scene, probe.flags, probe.mask, ray_of(probe));
    while (q.Proceed()) {
        bool is_box = q.CandidateType() == CANDIDATE_PROCEDURAL_PRIMITIVE;
        float t = plane_distance(q.CandidateGeometryIndex(), q.CandidateObjectRayOrigin(), q.CandidateObjectRayDirection());
        if (is_box && !(t >= q.RayTMin() && t <= q.CommittedRayT()))
            continue;
        uint verdict = ACCEPT;
        if (!is_box || q.CandidateProceduralPrimitiveNonOpaque()) {
            verdict = (probe.contribution % 16 + probe.multiplier % 16 * q.CandidateGeometryIndex() +
                       q.CandidateInstanceContributionToHitGroupIndex()) % 3;
            report.any_hits++;
        }
        if (verdict == IGNORE)
            continue;
        if (is_box)
            q.CommitProceduralPrimitiveHit(t);
        else
            q.CommitNonOpaqueTriangleHit();
        if (verdict == END_SEARCH)
            q.Abort();
    }
    report.flags = q.RayFlags();
    report.t_min = q.RayTMin();
    report.t = q.CommittedRayT();
    report.origin = q.WorldRayOrigin();
    report.direction = q.WorldRayDirection();
    report.stage = q.CommittedStatus() == COMMITTED_NOTHING ? MISS : HIT;
    report.record = probe.miss % 65536;
    if (report.stage == MISS)
        return report;

    report.instance = q.CommittedInstanceIndex();
    report.id = q.CommittedInstanceID();
    report.geometry = q.CommittedGeometryIndex();
    report.primitive = q.CommittedPrimitiveIndex();
    report.record = probe.contribution % 16 + probe.multiplier % 16 * report.geometry +
                    q.CommittedInstanceContributionToHitGroupIndex();
    report.object_origin = q.CommittedObjectRayOrigin();
    report.object_direction = q.CommittedObjectRayDirection();
    note_matrices(report, q.CommittedObjectToWorld3x4(), q.CommittedWorldToObject3x4());
    if (q.CommittedStatus() == COMMITTED_TRIANGLE_HIT) {
        report.kind = q.CommittedTriangleFrontFace() ? HIT_KIND_TRIANGLE_FRONT_FACE : HIT_KIND_TRIANGLE_BACK_FACE;
        report.attributes = q.CommittedTriangleBarycentrics();
    } else {
        report.kind = BOX_KIND;
        report.attributes = float2(report.t, report.instance);
    }
    return report;
}

#ifdef QUERY

cbuffer Count : register(b1) { uint count; };

[numthreads(32, 1, 1)] void query_main(uint index : SV_DispatchThreadID)
{
    if (index < count)
        reports[index] = query(probes[index]);
}

#else

cbuffer Record : register(b0) { uint record; };

[shader("raygeneration")] void trace()
{
    Probe probe = probes[DispatchRaysIndex().x];
    Report report = (Report)0;
    TraceRay(scene, probe.flags, probe.mask, probe.contribution, probe.multiplier, probe.miss, ray_of(probe), report);
    reports[DispatchRaysIndex().x] = report;
}

[shader("raygeneration")] void trace_inline() { reports[DispatchRaysIndex().x] = query(probes[DispatchRaysIndex().x]); }

void note_ray(inout Report report, uint stage)
{
    report.stage = stage;
    report.record = record;
    report.flags = RayFlags();
    report.t_min = RayTMin();
    report.t = RayTCurrent();
    report.origin = WorldRayOrigin();
    report.direction = WorldRayDirection();
}

[shader("miss")] void miss(inout Report report) { note_ray(report, MISS); }

[shader("closesthit")] void closest(inout Report report, Attributes attributes)
{
    note_ray(report, HIT);
    report.instance = InstanceIndex();
    report.id = InstanceID();
    report.geometry = GeometryIndex();
    report.primitive = PrimitiveIndex();
    report.kind = HitKind();
    report.attributes = attributes.values;
    report.object_origin = ObjectRayOrigin();
    report.object_direction = ObjectRayDirection();
    note_matrices(report, ObjectToWorld3x4(), transpose(WorldToObject4x3()));
}

[shader("anyhit")] void any_hit(inout Report report, Attributes attributes)
{
    report.any_hits++;
    if (record % 3 == IGNORE)
        IgnoreHit();
    if (record % 3 == END_SEARCH)
        AcceptHitAndEndSearch();
}

[shader("intersection")] void plane()
{
    float t = plane_distance(GeometryIndex(), ObjectRayOrigin(), ObjectRayDirection());
    Attributes attributes = { float2(t, InstanceIndex()) };
    ReportHit(t, BOX_KIND, attributes);
}

#endif
