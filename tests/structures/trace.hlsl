// dxc: -T cs_6_5 -E main
// Traces rays from a buffer. It accepts no candidate, but counts them and sums their names.
struct Ray {
    float3 origin, direction;
};

struct Hit {
    float t;
    uint instance, geometry, primitive;
    float2 barycentrics;
    uint front, id;
    uint candidates, candidate_sum;
};

RaytracingAccelerationStructure scene : register(t0);
StructuredBuffer<Ray> rays : register(t1);
RWStructuredBuffer<Hit> hits : register(u0);

[numthreads(16, 1, 1)]
void main(uint index : SV_DispatchThreadID)
{
    RayDesc ray = { rays[index].origin, 0, rays[index].direction, 1e30 };
    RayQuery<RAY_FLAG_NONE> query;
    query.TraceRayInline(scene, RAY_FLAG_NONE, 0xff, ray);
    Hit hit = (Hit)0;
    hit.t = -1;
    while (query.Proceed()) {
        hit.candidates++;
        hit.candidate_sum += 65536 * query.CandidateGeometryIndex() + query.CandidatePrimitiveIndex();
    }
    if (query.CommittedStatus() == COMMITTED_TRIANGLE_HIT) {
        hit.t = query.CommittedRayT();
        hit.instance = query.CommittedInstanceIndex();
        hit.geometry = query.CommittedGeometryIndex();
        hit.primitive = query.CommittedPrimitiveIndex();
        hit.barycentrics = query.CommittedTriangleBarycentrics();
        hit.front = query.CommittedTriangleFrontFace();
        hit.id = query.CommittedInstanceID();
    }
    hits[index] = hit;
}
