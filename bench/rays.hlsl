// dxc: closest -T lib_6_3 -D FLAGS=RAY_FLAG_NONE
// dxc: any_hit -T lib_6_3 -D FLAGS=RAY_FLAG_FORCE_NON_OPAQUE -D ANY_HIT
// dxc: spheres -T lib_6_3 -D FLAGS=RAY_FLAG_NONE -D SPHERES
// dxc: occlusion -T lib_6_3 -D FLAGS=FIRST_HIT
// dxc: query -T cs_6_5 -E query -D QUERY
// Traces one ray from a buffer for each pixel.
#include "tracing.hlsli"

#ifdef QUERY
[numthreads(8, 8, 1)] void query(uint2 pixel : SV_DispatchThreadID)
{
    if (any(pixel >= size))
        return;
    RayQuery<RAY_FLAG_FORCE_OPAQUE | RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES> search;
    search.TraceRayInline(scene, RAY_FLAG_NONE, 0xff, rays[pixel_index(pixel)]);
    search.Proceed();
    Hit hit = { MISS, 0 };
    if (search.CommittedStatus() == COMMITTED_TRIANGLE_HIT) {
        hit.distance = search.CommittedRayT();
        hit.primitive = search.CommittedPrimitiveIndex();
    }
    hits[pixel_index(pixel)] = hit;
}
#else
[shader("raygeneration")] void generate()
{
    uint index = pixel_index(DispatchRaysIndex().xy);
    Hit hit = { 0, 0 };
    TraceRay(scene, FLAGS, 0xff, 0, 0, 0, rays[index], hit);
    hits[index] = hit;
}

[shader("miss")] void miss(inout Hit hit) { hit.distance = MISS; }

[shader("closesthit")] void closest_hit(inout Hit hit, BuiltInTriangleIntersectionAttributes attributes)
{
    hit.distance = RayTCurrent();
    hit.primitive = PrimitiveIndex();
}
#endif

#ifdef ANY_HIT
[shader("anyhit")] void any_hit(inout Hit hit, BuiltInTriangleIntersectionAttributes attributes)
{
    if (attributes.barycentrics.x > attributes.barycentrics.y)
        IgnoreHit();
}
#endif

#ifdef SPHERES
StructuredBuffer<float4> spheres : register(t2);

[shader("intersection")] void intersect()
{
    float4 sphere = spheres[PrimitiveIndex()];
    float3 offset = sphere.xyz - ObjectRayOrigin();
    float middle = dot(offset, ObjectRayDirection());
    float3 nearest = offset - middle * ObjectRayDirection();
    float square = sphere.w * sphere.w - dot(nearest, nearest);
    if (square > 0)
        ReportHit(middle - sqrt(square), 0, (BuiltInTriangleIntersectionAttributes)0);
}
#endif
