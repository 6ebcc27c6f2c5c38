// The path tracer's bindings, and the surface at a point of a triangle. The host has the same structs.
struct Object {
    float4 rows[3];
    uint first_vertex, first_triangle, material;
};
struct Vertex {
    float3 position, normal;
    float2 uv;
    uint dimming;

    float3 tint()
    {
        float3 color = 1 - (dimming >> uint3(0, 8, 16) & 255) / 255.0;
        return color * color;
    }
};
struct Material {
    float4 color;
    float3 emission;
    float cutoff, metallic, roughness, glass;
    int color_texture, emission_texture;
};
struct Light {
    uint object, primitive;
    float cumulative_share;
};

cbuffer Constants : register(b0)
{
    float3 eye;
    float lens_radius;
    float3 forward;
    float focus_distance;
    float3 right;
    float epsilon;
    float3 up;
    float exposure;
    float3 sun;
    float lamp_power;
    float3 lamp;
    float light_area_scale;
    uint light_count, bounces, first_sample, sample_count;
};
RaytracingAccelerationStructure structure : register(t0);
StructuredBuffer<Object> objects : register(t1);
StructuredBuffer<Vertex> vertices : register(t2);
StructuredBuffer<uint3> triangles : register(t3);
StructuredBuffer<Material> materials : register(t4);
StructuredBuffer<Light> lights : register(t5);
Texture2D textures[] : register(t0, space1);
SamplerState bilinear : register(s0);
RWStructuredBuffer<float3> film : register(u0);
RWStructuredBuffer<uint> picture : register(u1);
RWStructuredBuffer<uint> row_ray_counts : register(u2);

struct Surface {
    float3 position, face_normal, normal;
    float2 uv;
    float reach; // The largest coordinate that went into `position`, which sets its rounding error.
    Material material;
};

#define INTERPOLATE(field) (a.field + weights.x * (b.field - a.field) + weights.y * (c.field - a.field))

Surface surface_at(uint object_index, uint primitive, float2 weights)
{
    Object object = objects[object_index];
    uint3 corners = object.first_vertex + triangles[object.first_triangle + primitive];
    Vertex a = vertices[corners.x], b = vertices[corners.y], c = vertices[corners.z];
    float3x4 transform = float3x4(object.rows[0], object.rows[1], object.rows[2]);
    float3 x = object.rows[0].xyz, y = object.rows[1].xyz, z = object.rows[2].xyz;
    float3x3 cofactors = float3x3(cross(y, z), cross(z, x), cross(x, y));
    float3 normal = INTERPOLATE(normal), edge1 = b.position - a.position, edge2 = c.position - a.position;

    Surface surface;
    surface.position = mul(transform, float4(INTERPOLATE(position), 1));
    surface.face_normal = normalize(mul(cofactors, cross(edge1, edge2)));
    surface.normal = any(normal != 0) ? normalize(mul(cofactors, normal)) : surface.face_normal;
    surface.uv = INTERPOLATE(uv);
    float3 reach = mul(abs(transform), float4(abs(a.position) + abs(edge1) + abs(edge2), 1));
    surface.reach = max(reach.x, max(reach.y, reach.z));
    surface.material = materials[object.material];
    surface.material.color.rgb *= INTERPOLATE(tint());
    return surface;
}

float4 texel(int index, float2 uv)
{
    if (index < 0)
        return 1;
    return textures[NonUniformResourceIndex(index)].SampleLevel(bilinear, uv, 0);
}

float4 color_of(Surface surface) { return surface.material.color * texel(surface.material.color_texture, surface.uv); }

float3 emission_of(Surface surface)
{
    return surface.material.emission * texel(surface.material.emission_texture, surface.uv).rgb;
}

// The chance that a ray stops at the surface.
float opacity_of(Surface surface)
{
    if (surface.material.cutoff == 0)
        return 1;
    float alpha = color_of(surface).a;
    return surface.material.cutoff < 0 ? alpha : alpha >= surface.material.cutoff;
}
