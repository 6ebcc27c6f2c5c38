// How surfaces reflect: a diffuse base under a GGX lobe. Directions are in the surface's frame, with z outward.
struct Reflector {
    float3 view, diffuse, specular;
    float alpha, specular_chance;

    float masking(float z) { return 1 / (z + sqrt(lerp(z * z, 1, alpha * alpha))); }

    // The reflectance times the cosine, and in w the density with which choose() gives that direction.
    float4 evaluate(float3 light)
    {
        if (light.z <= 0)
            return 0;
        float3 halfway = normalize(view + light);
        float spread = dot(halfway.xy, halfway.xy) / alpha + halfway.z * halfway.z * alpha;
        float visible = masking(view.z) / (PI * spread * spread);
        float3 fresnel = lerp(specular, 1, pow(saturate(1 - dot(view, halfway)), 5));
        return float4((diffuse / PI + fresnel * visible * masking(light.z)) * light.z,
                      lerp(light.z / PI, visible / 2, specular_chance));
    }

    // Visible normals by spherical caps (Dupuy and Benyoub, 2023).
    float3 choose(float2 random, float lobe)
    {
        if (lobe >= specular_chance)
            return float3(sqrt(random.x) * circle_point(random.y), sqrt(1 - random.x));
        float3 stretch = float3(alpha, alpha, 1), stretched = normalize(view * stretch);
        return reflect(-view, normalize((cap_point(random, -stretched.z) + stretched) * stretch));
    }
};

Reflector reflector(float3 color, Material material, float3 view)
{
    float coat = lerp(0.04, 1 - material.roughness, pow(saturate(1 - view.z), 5));
    Reflector result;
    result.view = float3(view.xy, max(view.z, 1e-4));
    result.diffuse = color * (1 - material.metallic) * (1 - coat);
    result.specular = lerp(0.04, color, material.metallic);
    result.alpha = max(material.roughness * material.roughness, 0.002);
    result.specular_chance = lerp(max(coat, 0.2), 1, material.metallic);
    return result;
}

// Smooth glass reflects or refracts, by Fresnel's odds. `normal` faces the ray.
float3 through_glass(float3 direction, float3 normal, bool entering, float random)
{
    float3 refracted = refract(direction, normal, entering ? 1 / 1.5 : 1.5);
    float outer_cosine = abs(dot(entering ? direction : refracted, normal));
    return random < lerp(0.04, 1, pow(saturate(1 - outer_cosine), 5)) ? reflect(direction, normal) : refracted;
}
