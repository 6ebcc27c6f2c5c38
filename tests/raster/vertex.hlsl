// dxc: -T vs_6_0 -E plain
// dxc: clipped -T vs_6_0 -E clipped
// dxc: routed -T vs_6_0 -E routed
// dxc: numbered -T vs_6_0 -E numbered
// dxc: viewed -T vs_6_1 -E viewed
// dxc: scattered -T vs_6_0 -E scattered
// dxc: traced -T vs_6_5 -E traced
#include "trace.hlsli"

Point plain(float4 position : POSITION, float4 color : COLOR)
{
    Point result = { position, color };
    return result;
}

void clipped(float4 position : POSITION, float4 color : COLOR, out Point result, out float2 clip : SV_ClipDistance,
             out float cull : SV_CullDistance)
{
    result = plain(position, 1);
    clip = color.xy;
    cull = color.z;
}

void routed(float4 position : POSITION, float4 color : COLOR, out Point result,
            out uint layer : SV_RenderTargetArrayIndex, out uint viewport : SV_ViewportArrayIndex)
{
    result = plain(position, color);
    layer = color.y;
    viewport = color.z;
}

Point numbered(float4 position : POSITION, float4 color : COLOR, uint vertex : SV_VertexID, uint instance : SV_InstanceID)
{
    return plain(position, float4(vertex, instance, color.xy));
}

Point viewed(float4 position : POSITION, uint view : SV_ViewID) { return plain(position, view + 1); }

// Triangle i covers the centre of pixel i % 65536 of a 256 x 256 target, and no other.
Point scattered(uint vertex : SV_VertexID)
{
    uint pixel = vertex / 3, corner = vertex % 3;
    float2 place = float2(pixel & 255, pixel >> 8 & 255) + 0.25 + 0.75 * float2(corner == 1, corner == 2);
    return plain(float4(place / 128 - 1, 0, 1), 1);
}

#if __SHADER_TARGET_MINOR >= 5
Point traced(float4 position : POSITION, float4 color : COLOR) { return plain(position, distance_from(color.xy)); }
#endif
