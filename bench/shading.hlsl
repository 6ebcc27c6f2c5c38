// dxc: one -T lib_6_3 -D SHADERS=ONE(00)
// dxc: many -T lib_6_3 -D SHADERS=EIGHT(0)EIGHT(1)
// dxc: shadows -T lib_6_3 -D SHADERS=EIGHT(0)EIGHT(1) -D SHADOWS
// dxc: deep -T lib_6_3 -D SHADERS=ONE(00) -D DEEP
// A recursive ray tracer as engines write one: hit shaders fetch their own vertices and textures by index, light them
// with a shadow ray, and trace a rough reflection. DEEP has mirrors, and a payload of 128 bytes.
// SHADOWS has no reflections.
struct Vertex {
    float3 position, normal;
    float2 uv;
    uint unused;
};
RaytracingAccelerationStructure scene : register(t0);
RWStructuredBuffer<float3> picture : register(u0);
Texture2D textures[256] : register(t0, space1);
StructuredBuffer<Vertex> vertex_buffers[4] : register(t0, space2);
ByteAddressBuffer index_buffers[4] : register(t0, space3);
SamplerState trilinear : register(s0);

#ifdef DEEP
static const uint DEPTH = 16;
static const float ROUGHNESS = 0;
#else
static const uint DEPTH = 3;
static const float ROUGHNESS = 0.6;
#endif
static const float3 LAMP = float3(0, 3.5, 0);

struct Payload {
    float3 color;
    uint depth, seed;
#ifdef DEEP
    float spectrum[27];
#endif
};
struct Shadow {
    float light;
};

float random(inout uint seed)
{
    seed = seed * 747796405 + 2891336453;
    return ((seed >> (seed >> 28) + 4 ^ seed) * 277803737 >> 8) / 16777216.0;
}

void trace(float3 origin, float3 direction, inout Payload payload)
{
    RayDesc ray = { origin, 0.002, direction, 100 };
    TraceRay(scene, RAY_FLAG_NONE, 0xff, 0, 0, 0, ray, payload);
}

[shader("raygeneration")] void generate()
{
    uint2 pixel = DispatchRaysIndex().xy, size = DispatchRaysDimensions().xy;
    float2 screen = (2 * float2(pixel) + 1 - size) / size.y;
    Payload payload = (Payload)0;
    payload.seed = pixel.y * size.x + pixel.x;
    trace(float3(0.2, 2.8, -7.5), normalize(float3(screen.x, -0.7 - screen.y, 1.8)), payload);
#ifdef DEEP
    payload.color += payload.spectrum[pixel.x % 27];
#endif
    picture[pixel.y * size.x + pixel.x] = payload.color;
}

[shader("miss")] void sky(inout Payload payload) { payload.color = 0.5; }
[shader("miss")] void unshadowed(inout Shadow shadow) { shadow.light = 1; }

// `kind` is a constant, and makes each shader's code its own.
void shade(inout Payload payload, float2 weights, uint kind)
{
    uint mesh = InstanceID() % 4, first = InstanceID() / 4 % 128 * 2;
    uint3 corners = index_buffers[NonUniformResourceIndex(mesh)].Load3(12 * PrimitiveIndex());
    StructuredBuffer<Vertex> vertices = vertex_buffers[NonUniformResourceIndex(mesh)];
    Vertex a = vertices[corners.x], b = vertices[corners.y], c = vertices[corners.z];
    float2 uv = (1 + kind % 3) * (a.uv + weights.x * (b.uv - a.uv) + weights.y * (c.uv - a.uv));
    float3 normal = a.normal + weights.x * (b.normal - a.normal) + weights.y * (c.normal - a.normal);
    normal = normalize(mul((float3x3)ObjectToWorld3x4(), normal));
    float3 position = WorldRayOrigin() + RayTCurrent() * WorldRayDirection(), view = -WorldRayDirection();
    normal = dot(normal, view) < 0 ? -normal : normal;

    float level = log2(0.5 + RayTCurrent() / 2) + payload.depth;
    float3 color = textures[NonUniformResourceIndex(first)].SampleLevel(trilinear, uv, level).rgb;
    float2 finish = textures[NonUniformResourceIndex(first + 1)].SampleLevel(trilinear, uv, level).rg;
    if (kind % 2)
        color *= 0.8 + 0.2 * sin(kind * position.x + 3 * cos(kind * position.z));

    float3 toward = normalize(LAMP - position), halfway = normalize(toward + view);
    float cosine = dot(normal, toward), alpha = 0.1 + kind / 100.0 + 0.5 * finish.x;
    float3 result = 0, fresnel = lerp(lerp(0.04, color, finish.y), 1, pow(1 - saturate(dot(view, halfway)), 5));
    if (cosine > 0) {
        RayDesc ray = { position, 0.002, toward, distance(LAMP, position) };
        Shadow shadow = { 0 };
        TraceRay(scene, RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH | RAY_FLAG_SKIP_CLOSEST_HIT_SHADER, 0xff, 0, 0, 1, ray,
                 shadow);
        float spread = lerp(1, alpha * alpha, pow(saturate(dot(normal, halfway)), 2));
        result = shadow.light * cosine * (color * (1 - finish.y) + fresnel * alpha * alpha / (4 * spread * spread));
    }
    payload.color = 0;
#ifdef DEEP
    [unroll] for (uint i = 0; i < 27; i++) payload.spectrum[i] += result[i % 3] / (9 + i);
#endif
#ifndef SHADOWS
    if (++payload.depth < DEPTH) {
        float3 jitter = float3(random(payload.seed), random(payload.seed), random(payload.seed)) - 0.5;
        trace(position, normalize(reflect(-view, normal) + 2 * ROUGHNESS * jitter), payload);
    }
#endif
    payload.color = result + 0.6 * color * payload.color;
}

#define ONE(number)                                                                                          \
    [shader("closesthit")] void hit_##number(inout Payload payload, BuiltInTriangleIntersectionAttributes at) \
    {                                                                                                        \
        shade(payload, at.barycentrics, number);                                                                \
    }                                                                                                        \
    TriangleHitGroup group_##number = { "", NAME(hit_##number) };
#define NAME(text) #text
#define FOUR(high, a, b, c, d) ONE(high##a) ONE(high##b) ONE(high##c) ONE(high##d)
#define EIGHT(high) FOUR(high, 0, 1, 2, 3) FOUR(high, 4, 5, 6, 7)
SHADERS
