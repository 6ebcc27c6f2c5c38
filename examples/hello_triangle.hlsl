// dxc: -T lib_6_3
// The shaders of hello_triangle.c. The root signature and the rest of the pipeline are declared here too.
GlobalRootSignature root = { "SRV(t0), UAV(u0)" };
TriangleHitGroup group = { "", "closest_hit" };
RaytracingShaderConfig sizes = { 12, 8 };
RaytracingPipelineConfig recursion = { 1 };

RaytracingAccelerationStructure scene : register(t0);
RWStructuredBuffer<float3> picture : register(u0);

struct Payload {
    float3 color;
};

[shader("raygeneration")] void generate()
{
    uint2 pixel = DispatchRaysIndex().xy, size = DispatchRaysDimensions().xy;
    float2 screen = 2 * (pixel + 0.5) / size - 1;
    RayDesc ray = { float3(screen.x, -screen.y, -1), 0, float3(0, 0, 1), 10 };
    Payload payload;
    TraceRay(scene, RAY_FLAG_NONE, 0xff, 0, 0, 0, ray, payload);
    picture[pixel.y * size.x + pixel.x] = payload.color;
}

[shader("miss")] void miss(inout Payload payload) { payload.color = 0.1; }

[shader("closesthit")] void closest_hit(inout Payload payload, BuiltInTriangleIntersectionAttributes hit)
{
    payload.color = float3(1 - hit.barycentrics.x - hit.barycentrics.y, hit.barycentrics);
}
