// Where light comes from: the sky, the sun, a lamp near the camera, and emitting triangles.
static const float SUN_COSINE = 0.99, SUN_DENSITY = 1 / (2 * PI * (1 - SUN_COSINE));
static const float3 SUNLIGHT = float3(3.6, 3.0, 2.3) * SUN_DENSITY;

float3 skylight(float3 direction)
{
    return lerp(float3(0.62, 0.58, 0.56), float3(0.2, 0.32, 0.58), sqrt(saturate(direction.y)));
}

// Each bounce samples one kind of light, and each kind present is equally likely.
float kind_chance() { return 1.0 / (1 + (lamp_power > 0) + (light_count > 0)); }

// The density, over directions, with which a point of an emitting triangle is chosen.
float emitter_density(Surface surface, float3 direction, float distance)
{
    float per_area = kind_chance() * light_area_scale * dot(surface.material.emission, 1);
    return per_area * distance * distance / max(abs(dot(surface.face_normal, direction)), 1e-6);
}

struct Arrival {
    float3 direction, radiance;
    float distance, density;
    bool is_point; // No other ray can find it.
};

Arrival from_emitter(float3 position, float choice, float2 random)
{
    uint low = 0;
    for (uint high = light_count - 1; low < high;) {
        uint middle = (low + high) / 2;
        if (lights[middle].cumulative_share <= choice)
            low = middle + 1;
        else
            high = middle;
    }
    Surface surface = surface_at(lights[low].object, lights[low].primitive, random.x + random.y > 1 ? 1 - random : random);
    Arrival arrival;
    arrival.distance = length(surface.position - position);
    arrival.direction = (surface.position - position) / arrival.distance;
    arrival.radiance = emission_of(surface) * opacity_of(surface);
    arrival.density = emitter_density(surface, arrival.direction, arrival.distance);
    arrival.is_point = false;
    return arrival;
}

Arrival choose_light(float3 position, float choice, float2 random)
{
    float kind = choice / kind_chance();
    if (light_count > 0 && kind >= 1 + (lamp_power > 0))
        return from_emitter(position, frac(kind), random);
    if (kind >= 1) {
        float3 offset = lamp + 0.04 * focus_distance * cap_point(random, -1) - position;
        Arrival arrival = { normalize(offset), lamp_power * float3(1, 0.93, 0.82) / dot(offset, offset), length(offset), kind_chance(), true };
        return arrival;
    }
    Arrival arrival = { mul(cap_point(random, SUN_COSINE), frame_around(sun)), SUNLIGHT, 1e30, kind_chance() * SUN_DENSITY, false };
    return arrival;
}
