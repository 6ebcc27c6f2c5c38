// dxc: -T lib_6_3
// Shoots a closed mesh from inside, mostly at its vertices and edges, and counts the rays that do not cross it once.
RaytracingAccelerationStructure scene : register(t0);
StructuredBuffer<float3> corners : register(t1); // Three for each triangle.
RWStructuredBuffer<uint> counts : register(u0);  // Of leaks, double hits, and the rest.

cbuffer Constants : register(b0)
{
    float3 centre; // From anywhere in this box, every ray crosses the mesh once.
    uint triangle_count;
    float3 radius;
    uint flags;
};

struct Payload {
    uint crossings;
};

uint next(inout uint state)
{
    state = state * 747796405 + 2891336453;
    uint bits = (state ^ state >> 16) * 277803737;
    return bits ^ bits >> 15;
}

float fraction(inout uint state) { return (next(state) >> 8) / 16777216.0; }

[shader("raygeneration")] void generate()
{
    // In every other run of 256, the rays start at one point and aim at one triangle.
    uint index = DispatchRaysIndex().x, own = index * 2654435761, common = index & 256 ? own : index / 256;
    uint first = next(common) % triangle_count * 3, corner = next(own) % 3, aim = next(own) % 4;
    float3 offset = float3(fraction(common), fraction(common), fraction(common)) * 2 - 1;
    float3 a = corners[first + corner], b = corners[first + (corner + 1) % 3], c = corners[first + (corner + 2) % 3];
    float3 target = aim == 0 ? a : lerp(a, b, aim == 1 ? 0.5 : fraction(own));
    target = aim == 3 ? lerp(target, c, fraction(own)) : target;
    RayDesc ray = { centre + (next(common) % 4 ? radius * offset : 0), 0, float3(0, 0, 0), 100 };
    ray.Direction = target - ray.Origin;

    Payload payload = { 0 };
    TraceRay(scene, flags, 0xff, 0, 0, 0, ray, payload);
    uint leaks = WaveActiveCountBits(payload.crossings == 0), doubles = WaveActiveCountBits(payload.crossings > 1);
    uint good = WaveActiveCountBits(payload.crossings == 1);
    if (WaveIsFirstLane()) {
        InterlockedAdd(counts[0], leaks);
        InterlockedAdd(counts[1], doubles);
        InterlockedAdd(counts[2], good);
    }
}

[shader("miss")] void miss(inout Payload payload) {}

[shader("closesthit")] void closest_hit(inout Payload payload, BuiltInTriangleIntersectionAttributes attributes)
{
    payload.crossings++;
}

[shader("anyhit")] void any_hit(inout Payload payload, BuiltInTriangleIntersectionAttributes attributes)
{
    payload.crossings++;
    IgnoreHit();
}
