#include "point.hlsli"

#if __SHADER_TARGET_MINOR >= 5
RaytracingAccelerationStructure scene : register(t0);

// Along z, from z = 0. A miss gives 0.
float distance_from(float2 place)
{
    RayQuery<RAY_FLAG_FORCE_OPAQUE> query;
    RayDesc ray = { float3(place, 0), 0, float3(0, 0, 1), 100 };
    query.TraceRayInline(scene, 0, 0xff, ray);
    query.Proceed();
    return query.CommittedStatus() == COMMITTED_TRIANGLE_HIT ? query.CommittedRayT() : 0;
}
#endif
