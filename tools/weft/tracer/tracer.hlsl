// dxc: -T lib_6_3
// The path tracer of `weft render`, with light sampling and multiple importance sampling.
#include "scene.hlsli"
#include "sampling.hlsli"
#include "reflection.hlsli"
#include "lighting.hlsli"

// Limits what one bounced sample adds, trading a little energy for no fireflies.
static const float BRIGHTEST_BOUNCE = 12;
static const uint NOTHING = ~0u;

struct Hit {
    uint object, primitive;
    float2 weights;
    uint seed;
};

[shader("miss")] void miss(inout Hit hit) { hit.object = NOTHING; }

[shader("closesthit")] void closest_hit(inout Hit hit, BuiltInTriangleIntersectionAttributes attributes)
{
    hit.object = InstanceIndex();
    hit.primitive = PrimitiveIndex();
    hit.weights = attributes.barycentrics;
}

// The random number depends on the triangle, so a repeated call gives the same answer.
[shader("anyhit")] void any_hit(inout Hit hit, BuiltInTriangleIntersectionAttributes attributes)
{
    float random = (hash(hit.seed + hash(InstanceIndex()) + PrimitiveIndex()) >> 8) / 16777216.0;
    if (random >= opacity_of(surface_at(InstanceIndex(), PrimitiveIndex(), attributes.barycentrics)))
        IgnoreHit();
}

struct Path {
    Sampler random;
    float3 origin, direction, weight, radiance;
    float density; // Of `direction`, or 0 if light sampling could not have found it.
    uint bounce, ray_count;

    Hit cast(float3 toward, float distance, uint flags)
    {
        RayDesc ray = { origin, 0, toward, distance };
        Hit hit = { 0, 0, float2(0, 0), hash(random.seed + random.reversed_index + flags) };
        TraceRay(structure, flags, 0xff, 0, 0, 0, ray, hit);
        ray_count++;
        return hit;
    }

    void add(float3 light)
    {
        light *= weight;
        float peak = max(light.r, max(light.g, light.b));
        if (all(light >= 0) && peak < 1e30)
            radiance += bounce > 0 ? light * min(1, BRIGHTEST_BOUNCE / peak) : light;
    }

    void add_found(float3 light, float light_density)
    {
        add(density > 0 ? light * share(density, light_density) : light);
    }

    void add_sampled(Reflector surface, float3x3 frame, Arrival arrival)
    {
        float4 reflected = surface.evaluate(mul(frame, arrival.direction));
        float3 light = reflected.rgb * arrival.radiance / arrival.density;
        if (!any(light > 0))
            return;
        uint flags = RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH | RAY_FLAG_SKIP_CLOSEST_HIT_SHADER;
        if (cast(arrival.direction, 0.999 * arrival.distance, flags).object == NOTHING)
            add(arrival.is_point ? light : light * share(arrival.density, reflected.w));
    }

    void scatter(Surface surface)
    {
        bool entering = dot(surface.face_normal, direction) < 0;
        float3 outward = entering ? surface.face_normal : -surface.face_normal;
        float3 normal = dot(surface.normal, outward) < 0 ? -surface.normal : surface.normal;
        normal = dot(normal, direction) < 0 ? normal : outward;
        float3 color = color_of(surface).rgb, margin = epsilon * surface.reach * outward;
        float2 choices = random.next();
        if (surface.material.glass > 0) {
            direction = through_glass(direction, normal, entering, choices.x);
            origin = surface.position + (dot(direction, outward) > 0 ? margin : -margin);
            weight *= entering ? 1 : color;
            density = 0;
            return;
        }
        origin = surface.position + margin;
        float3x3 frame = frame_around(normal);
        Reflector layers = reflector(color, surface.material, mul(frame, -direction));
        [loop] for (uint kind = 0; kind < KIND_COUNT; kind++)
            if (is_present(kind))
                add_sampled(layers, frame, sample_light(kind, origin, choices.y, random.next()));
        float3 chosen = layers.choose(random.next(), choices.x);
        float4 reflected = layers.evaluate(chosen);
        direction = mul(chosen, frame);
        density = reflected.w;
        weight *= density > 0 && dot(direction, outward) > 0 ? reflected.rgb / density : 0;
    }

    // Returns whether the path goes on.
    bool advance()
    {
        Hit hit = cast(direction, 1e30, RAY_FLAG_NONE);
        if (hit.object == NOTHING) {
            add(skylight(direction));
            if (dot(direction, sun) > SUN_COSINE)
                add_found(SUNLIGHT, SUN_DENSITY);
            return false;
        }
        Surface surface = surface_at(hit.object, hit.primitive, hit.weights);
        if (any(surface.material.emission > 0))
            add_found(emission_of(surface), emitter_density(surface, direction, length(surface.position - origin)));
        if (bounce == bounces)
            return false;
        scatter(surface);
        float survival = saturate(max(weight.r, max(weight.g, weight.b)) * (bounce++ < 1 ? 1e6 : 4));
        weight /= survival;
        return random.next().x < survival;
    }
};

Path from_camera(uint2 pixel, uint2 size, uint index)
{
    Path path = (Path)0;
    path.random.reversed_index = reversebits(index);
    path.random.seed = hash(pixel.y * size.x + pixel.x);
    float2 screen = 2 * (pixel + path.random.next()) / size - 1, random = path.random.next();
    float2 lens = lens_radius * sqrt(random.x) * circle_point(random.y);
    float3 offset = lens.x * normalize(right) + lens.y * normalize(up);
    path.origin = eye + offset;
    path.direction = normalize(focus_distance * (forward + screen.x * right - screen.y * up) - offset);
    path.weight = 1;
    return path;
}

[shader("raygeneration")] void trace()
{
    uint2 pixel = DispatchRaysIndex().xy, size = DispatchRaysDimensions().xy;
    float3 sum = film[pixel.y * size.x + pixel.x];
    uint ray_count = 0;
    for (uint i = 0; i < sample_count; i++) {
        Path path = from_camera(pixel, size, first_sample + i);
        while (path.advance()) {
        }
        sum += path.radiance;
        ray_count += path.ray_count;
    }
    film[pixel.y * size.x + pixel.x] = sum;
    InterlockedAdd(row_ray_counts[pixel.y], ray_count);
}

// Tone maps with Narkowicz's fit of the ACES curve, and encodes as sRGB.
[shader("raygeneration")] void develop()
{
    uint index = DispatchRaysIndex().y * DispatchRaysDimensions().x + DispatchRaysIndex().x;
    float3 x = min(0.6 * exposure * film[index] / first_sample, 100);
    x = saturate(x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14));
    uint3 bytes = 255 * select(x < 0.0031308, 12.92 * x, 1.055 * pow(x, 1 / 2.4) - 0.055) + 0.5;
    picture[index] = bytes.r | bytes.g << 8 | bytes.b << 16 | 0xff000000;
}
