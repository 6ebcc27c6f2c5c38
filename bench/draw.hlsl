// dxc: vs -T vs_6_0 -E vertex
// dxc: ps -T ps_6_0 -E pixel
// A textured surface under four point lights.

cbuffer Frame : register(b0)
{
    row_major float4x4 view_projection;
    float4 eye;
    float4 lights[4]; // w is the square of the distance at which one falls to half.
};
cbuffer Object : register(b1) { float4 tint; };
Texture2D<float4> pattern : register(t0);
SamplerState trilinear : register(s0);

struct Surface {
    float4 clip : SV_Position;
    float3 position : POSITION;
    float3 normal : NORMAL;
    float2 uv : TEXCOORD;
};

Surface vertex(float3 position : POSITION, float3 normal : NORMAL, float2 uv : TEXCOORD)
{
    Surface surface = { mul(view_projection, float4(position, 1)), position, normal, uv };
    return surface;
}

float4 pixel(Surface surface) : SV_Target
{
    float3 albedo = pattern.Sample(trilinear, surface.uv).rgb * tint.rgb;
    float3 normal = normalize(surface.normal), view = normalize(eye.xyz - surface.position);
    float3 color = 0.1 * albedo;
    for (int i = 0; i < 4; i++) {
        float3 to_light = lights[i].xyz - surface.position, light = normalize(to_light);
        float strength = 0.5 * lights[i].w / (lights[i].w + dot(to_light, to_light));
        float shine = pow(abs(dot(normal, normalize(light + view))), 32);
        color += strength * (albedo * abs(dot(normal, light)) + 0.3 * shine);
    }
    return float4(color, 1);
}
