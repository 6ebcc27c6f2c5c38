// dxc: -T lib_6_3
// A path tracer: four diffuse surfaces, and a shadow ray from each. embree/trace.c has the same in C.
#include "tracing.hlsli"

StructuredBuffer<float3> positions : register(t2);
StructuredBuffer<uint3> triangles : register(t3);

struct Surface {
    float distance;
    float3 normal;
};

float random(inout uint state)
{
    state = state * 747796405 + 2891336453;
    uint bits = (state ^ state >> 16) * 277803737;
    return (bits >> 8) / 16777216.0;
}

float3 sphere_point(float u, float v)
{
    float y = 1 - 2 * u, radius = sqrt(1 - y * y);
    return float3(radius * cos(6.2831853 * v), y, radius * sin(6.2831853 * v));
}

[shader("raygeneration")] void generate()
{
    uint index = pixel_index(DispatchRaysIndex().xy), state = index, count = 0;
    RayDesc ray = rays[index];
    float radiance = 0, weight = 1;
    for (int bounce = 0; bounce < 4; bounce++) {
        Surface surface = (Surface)0;
        TraceRay(scene, RAY_FLAG_NONE, 0xff, 0, 0, 0, ray, surface);
        count++;
        if (surface.distance == MISS) {
            radiance += weight;
            break;
        }
        float3 normal = dot(surface.normal, ray.Direction) < 0 ? surface.normal : -surface.normal;
        ray.Origin += surface.distance * ray.Direction + epsilon * normal;
        weight *= 0.7;

        RayDesc shadow = { ray.Origin, 0, light - ray.Origin, 1 };
        float cosine = dot(normal, normalize(shadow.Direction));
        if (cosine > 0) {
            Surface blocker = (Surface)0;
            TraceRay(scene, FIRST_HIT, 0xff, 0, 0, 0, shadow, blocker);
            count++;
            if (blocker.distance == MISS)
                radiance += weight * cosine;
        }
        float u = random(state), v = random(state);
        ray.Direction = normalize(normal + 0.999 * sphere_point(u, v));
    }
    Hit result = { radiance, count };
    hits[index] = result;
}

[shader("miss")] void miss(inout Surface surface) { surface.distance = MISS; }

[shader("closesthit")] void closest_hit(inout Surface surface, BuiltInTriangleIntersectionAttributes attributes)
{
    uint3 corners = triangles[PrimitiveIndex()];
    float3 a = positions[corners.x];
    surface.distance = RayTCurrent();
    surface.normal = normalize(cross(positions[corners.y] - a, positions[corners.z] - a));
}
