// dxc: vs -T vs_6_0 -E place
// dxc: ps -T ps_6_0 -E describe
// dxc: cs -T cs_6_5 -E light

struct Surface {
    float4 clip : SV_Position;
    float3 position : POSITION;
};

// The camera is at (0, 5, -9), and looks a little downwards.
Surface place(float3 position : POSITION)
{
    float3 from_eye = position - float3(0, 5, -9), forward = normalize(float3(0, -0.5, 1));
    float3 view = float3(from_eye.x, dot(from_eye, cross(forward, float3(1, 0, 0))), dot(from_eye, forward));
    Surface surface = { float4(2 * view.xy, view.z - 0.1, view.z), position };
    return surface;
}

void describe(Surface surface, out float4 position : SV_Target0, out float4 normal : SV_Target1)
{
    position = float4(surface.position, 1);
    normal = float4(normalize(cross(ddx(surface.position), ddy(surface.position))), 0);
}

RaytracingAccelerationStructure scene : register(t0);
Texture2D<float4> positions : register(t1);
Texture2D<float4> normals : register(t2);
RWByteAddressBuffer picture : register(u0);

[numthreads(8, 8, 1)] void light(uint2 pixel : SV_DispatchThreadID)
{
    const float3 sun = normalize(float3(-0.7, 0.8, -0.3));
    float4 position = positions[pixel];
    float3 normal = normals[pixel].xyz, color = float3(0.4, 0.6, 0.9);
    if (position.w) {
        RayQuery<RAY_FLAG_FORCE_OPAQUE | RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH> shadow;
        RayDesc ray = { position.xyz + 0.01 * normal, 0, sun, 100 };
        shadow.TraceRayInline(scene, 0, 0xff, ray);
        shadow.Proceed();
        float lit = shadow.CommittedStatus() == COMMITTED_NOTHING ? saturate(dot(normal, sun)) : 0;
        color = 0.2 * color + lit * float3(0.9, 0.8, 0.6);
    }
    uint width, height;
    positions.GetDimensions(width, height);
    uint3 bytes = 255 * sqrt(saturate(color));
    picture.Store(4 * (pixel.y * width + pixel.x), bytes.r | bytes.g << 8 | bytes.b << 16);
}
