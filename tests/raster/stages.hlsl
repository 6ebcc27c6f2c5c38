// dxc: sprite -T gs_6_0 -E sprite
// dxc: adjacent -T gs_6_0 -E adjacent
// dxc: streams -T gs_6_0 -E streams
// dxc: quad_integer -T hs_6_0 -E hull -D DOMAIN="quad" -D EDGES=4 -D PARTITIONING="integer"
// dxc: quad_odd -T hs_6_0 -E hull -D DOMAIN="quad" -D EDGES=4 -D PARTITIONING="fractional_odd"
// dxc: triangle_integer -T hs_6_0 -E hull -D DOMAIN="tri" -D EDGES=3 -D PARTITIONING="integer"
// dxc: triangle_even -T hs_6_0 -E hull -D DOMAIN="tri" -D EDGES=3 -D PARTITIONING="fractional_even"
// dxc: quad -T ds_6_0 -E domain -D DOMAIN="quad" -D EDGES=4
// dxc: triangle -T ds_6_0 -E domain -D DOMAIN="tri" -D EDGES=3
#include "point.hlsli"

struct Layered {
    Point p;
    uint layer : SV_RenderTargetArrayIndex;
};

// A square of side constant.x in clip space, for each instance in its own layer.
[maxvertexcount(4)][instance(2)] void sprite(point Point centre[1], uint instance : SV_GSInstanceID,
                                             inout TriangleStream<Layered> stream)
{
    for (uint i = 0; i < 4; i++) {
        Layered corner = { centre[0], instance };
        corner.p.position.xy += constant.x * (float2(i & 1, i >> 1) - 0.5);
        corner.p.color += instance;
        stream.Append(corner);
    }
}

[maxvertexcount(6)] void adjacent(triangleadj Point corners[6], inout PointStream<Point> stream)
{
    for (uint i = 0; i < 6; i++)
        stream.Append(corners[i]);
}

[maxvertexcount(3)] void streams(point Point p[1], uint id : SV_PrimitiveID, inout PointStream<Point> all,
                                 inout PointStream<Point> odd)
{
    all.Append(p[0]);
    if (id % 2)
        odd.Append(p[0]);
}

#ifdef DOMAIN
struct Factors {
    float edges[EDGES] : SV_TessFactor;
    float inside[EDGES - 2] : SV_InsideTessFactor;
};

// The patch's one control point holds the edge factors as its position, and the inside ones as its colour.
Factors factors(InputPatch<Point, 1> patch)
{
    Factors result;
    for (uint i = 0; i < EDGES; i++)
        result.edges[i] = patch[0].position[i];
    for (uint k = 0; k < EDGES - 2; k++)
        result.inside[k] = patch[0].color[k];
    return result;
}

#ifdef PARTITIONING
[domain(DOMAIN)][partitioning(PARTITIONING)][outputtopology("triangle_cw")][outputcontrolpoints(2)]
[patchconstantfunc("factors")] Point hull(InputPatch<Point, 1> patch, uint index : SV_OutputControlPointID)
{
    Point result = { patch[0].position, patch[0].color + index };
    return result;
}
#endif

[domain(DOMAIN)] Point domain(Factors factors, OutputPatch<Point, 2> patch, vector<float, 6 - EDGES> place : SV_DomainLocation,
                              uint id : SV_PrimitiveID)
{
    Point result = { float4(2 * place.x - 1, 1 - 2 * place.y, 0, 1), float4(place.xy, id, patch[1].color.w) };
    return result;
}
#endif
