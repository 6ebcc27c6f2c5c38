// dxc: -T lib_6_3
// A small recursive ray tracer of eight shaders, for the compile rows.
RaytracingAccelerationStructure scene : register(t0);
RWStructuredBuffer<float3> picture : register(u0);

typedef BuiltInTriangleIntersectionAttributes Attributes;
struct Payload {
    float3 color;
    uint depth;
};
static const float3 SUN = float3(0.48, 0.8, -0.36);

float3 trace(float3 origin, float3 direction, uint flags, uint miss, uint depth)
{
    RayDesc ray = { origin, 0.001, direction, 100 };
    Payload payload = { float3(0, 0, 0), depth };
    TraceRay(scene, flags, 0xff, 0, 1, miss, ray, payload);
    return payload.color;
}

float3 hit_point() { return WorldRayOrigin() + RayTCurrent() * WorldRayDirection(); }

float3 lit(float3 color, float3 normal, float gloss)
{
    float3 sun = trace(hit_point(), SUN, RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH | RAY_FLAG_SKIP_CLOSEST_HIT_SHADER, 1, 0);
    float highlight = pow(saturate(dot(normal, normalize(SUN - WorldRayDirection()))), gloss);
    return 0.1 * color + sun * (color * saturate(dot(normal, SUN)) + highlight);
}

[shader("raygeneration")] void generate()
{
    uint2 pixel = DispatchRaysIndex().xy, size = DispatchRaysDimensions().xy;
    float2 screen = (2 * float2(pixel) + 1) / size - 1;
    float3 color = trace(float3(0, 1, -4), normalize(float3(screen.x, -screen.y, 1.5)), RAY_FLAG_NONE, 0, 0);
    picture[pixel.y * size.x + pixel.x] = pow(color / (1 + color), 1 / 2.2);
}

[shader("miss")] void sky(inout Payload payload)
{
    payload.color = lerp(float3(0.9, 0.9, 0.8), float3(0.2, 0.4, 0.9), saturate(WorldRayDirection().y));
}

[shader("miss")] void unshadowed(inout Payload payload) { payload.color = 1; }

[shader("closesthit")] void marble(inout Payload payload, Attributes attributes)
{
    float3 p = hit_point();
    float veins = 0;
    for (float scale = 1; scale < 30; scale *= 2.1)
        veins += sin(scale * p.x + 2 * cos(scale * p.z)) / scale;
    payload.color = lit(0.6 + 0.2 * veins, float3(0, 1, 0), 40);
}

[shader("closesthit")] void paint(inout Payload payload, Attributes attributes)
{
    float3 normal = normalize(mul((float3x3)ObjectToWorld3x4(), float3(0, 0, -1)));
    payload.color = lit(float3(attributes.barycentrics, 0.3), normal, 10);
}

[shader("anyhit")] void holes(inout Payload payload, Attributes attributes)
{
    if (length(frac(4 * attributes.barycentrics) - 0.5) < 0.3)
        IgnoreHit();
}

[shader("intersection")] void ball()
{
    float3 offset = float3(0, 1, 0) - ObjectRayOrigin();
    float middle = dot(offset, ObjectRayDirection()), square = 1 - dot(offset, offset) + middle * middle;
    if (square > 0)
        ReportHit(middle - sqrt(square), 0, (Attributes)0);
}

[shader("closesthit")] void mirror(inout Payload payload, Attributes attributes)
{
    float3 normal = normalize(hit_point() - float3(0, 1, 0));
    float fresnel = 0.5 + 0.5 * pow(1 - abs(dot(normal, WorldRayDirection())), 5);
    payload.color = lit(0.1, normal, 200);
    if (payload.depth == 0)
        payload.color += fresnel * trace(hit_point(), reflect(WorldRayDirection(), normal), RAY_FLAG_NONE, 0, 1);
}
