// Where light comes from: the sky, the sun, a lamp near the camera, and emitting triangles.
static const float SUN_COSINE = 0.99, SUN_DENSITY = 1 / (2 * PI * (1 - SUN_COSINE));
static const float3 SUNLIGHT = float3(3.6, 3.0, 2.3) * SUN_DENSITY;

float3 skylight(float3 direction)
{
    return lerp(float3(0.62, 0.58, 0.56), float3(0.2, 0.32, 0.58), sqrt(saturate(direction.y)));
}

// The density, over directions, with which a point of an emitting triangle is chosen.
float emitter_density(Surface surface, float3 direction, float distance)
{
    float per_area = light_area_scale * dot(surface.material.emission, 1);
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
    float2 weights = random.x + random.y > 1 ? 1 - random : random;
    Surface surface = surface_at(lights[low].object, lights[low].primitive, weights);
    Arrival arrival;
    arrival.distance = length(surface.position - position);
    arrival.direction = (surface.position - position) / arrival.distance;
    arrival.radiance = emission_of(surface) * opacity_of(surface);
    arrival.density = emitter_density(surface, arrival.direction, arrival.distance);
    arrival.is_point = false;
    return arrival;
}

enum Kind { KIND_SUN, KIND_LAMP, KIND_EMITTER, KIND_COUNT };

bool is_present(uint kind) { return kind == KIND_LAMP ? lamp_power > 0 : kind != KIND_EMITTER || light_count > 0; }

Arrival sample_light(uint kind, float3 position, float choice, float2 random)
{
    if (kind == KIND_EMITTER)
        return from_emitter(position, choice, random);
    if (kind == KIND_LAMP) {
        float3 offset = lamp + 0.04 * focus_distance * cap_point(random, -1) - position;
        float soft = 0.35 * focus_distance; // Keeps the lamp from burning out what is near it.
        float3 radiance = lamp_power * float3(1, 0.93, 0.82) / (dot(offset, offset) + soft * soft);
        Arrival arrival = { normalize(offset), radiance, length(offset), 1, true };
        return arrival;
    }
    Arrival arrival = { mul(cap_point(random, SUN_COSINE), frame_around(sun)), SUNLIGHT, 1e30, SUN_DENSITY, false };
    return arrival;
}
