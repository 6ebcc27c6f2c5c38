// dxc: sprite -T vs_6_1 -E sprite
// dxc: centre -T vs_6_0 -E centre
// dxc: expand -T gs_6_0 -E expand
// dxc: hull -T hs_6_0 -E hull
// dxc: domain -T ds_6_0 -E domain
// dxc: pixel -T ps_6_0 -E pixel
// dxc: cut -T ps_6_0 -E cut
// dxc: ordered -T ps_6_0 -E ordered
// Squares at random places, made in each of the ways that a pipeline can make them.

cbuffer Constants : register(b0)
{
    float2 size; // Of a square, in clip space.
    uint width, first;
};
RasterizerOrderedByteAddressBuffer history : register(u0);

struct Corner {
    float4 position : SV_Position;
    float4 color : COLOR;
};

Corner centre(uint square : SV_VertexID)
{
    uint3 hash = (first + square) * uint3(0x9e3779b1, 0xc13fa9a9, 0x91e10da5);
    float3 random = (hash >> 8) / 16777216.0;
    Corner result = { float4(2 * random.xy - 1, random.z, 1), float4(random, 0.5) };
    return result;
}

Corner moved(Corner middle, float2 place)
{
    middle.position.xy += size * (place - 0.5);
    middle.color.rg = lerp(middle.color.rg, place, 0.5);
    return middle;
}

Corner sprite(uint corner : SV_VertexID, uint square : SV_InstanceID) { return moved(centre(square), float2(corner & 1, corner >> 1)); }

[maxvertexcount(4)] void expand(point Corner middle[1], inout TriangleStream<Corner> stream)
{
    for (uint i = 0; i < 4; i++)
        stream.Append(moved(middle[0], float2(i & 1, i >> 1)));
}

struct Factors {
    float edges[4] : SV_TessFactor;
    float inside[2] : SV_InsideTessFactor;
};

Factors factors(InputPatch<Corner, 1> patch)
{
    float factor = 4 + 8 * patch[0].color.r;
    Factors result = { { factor, factor, factor, factor }, { factor, factor } };
    return result;
}

[domain("quad")][partitioning("fractional_odd")][outputtopology("triangle_cw")][outputcontrolpoints(1)]
[patchconstantfunc("factors")] Corner hull(InputPatch<Corner, 1> patch) { return patch[0]; }

[domain("quad")] Corner domain(Factors unused, OutputPatch<Corner, 1> patch, float2 place : SV_DomainLocation)
{
    return moved(patch[0], place);
}

float4 pixel(Corner corner) : SV_Target { return corner.color; }

float4 cut(Corner corner) : SV_Target
{
    clip(corner.color.r + corner.color.g - 0.9);
    return corner.color;
}

float4 ordered(Corner corner) : SV_Target
{
    uint address = 4 * (uint(corner.position.y) * width + uint(corner.position.x));
    history.Store(address, history.Load(address) / 2 + uint(255 * corner.color.b));
    return corner.color;
}
