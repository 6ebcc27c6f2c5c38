// dxc: 1d -T cs_6_6 -E main -D TEXTURE=Texture1DArray -D AXES=1 -D COORDINATES=2
// dxc: 2d -T cs_6_6 -E main -D TEXTURE=Texture2D -D AXES=2 -D COORDINATES=2
// dxc: array -T cs_6_6 -E main -D TEXTURE=Texture2DArray -D AXES=2 -D COORDINATES=3
// dxc: 3d -T cs_6_6 -E main -D TEXTURE=Texture3D -D AXES=3 -D COORDINATES=3
// dxc: cube -T cs_6_6 -E main -D TEXTURE=TextureCubeArray -D AXES=3 -D COORDINATES=4 -D CUBE
// dxc: wide -T cs_6_6 -E main -D TEXTURE=Texture2D -D AXES=2 -D COORDINATES=2 -D WIDE
// Each thread makes one query (query.h) of one of the textures.
struct Query {
    float4 at;
    float3 dx, dy;
    float lod, reference;
    int2 offset;
    uint view;
};

cbuffer Constants : register(b0) { uint operation, count; }
StructuredBuffer<Query> queries : register(t0);
RWStructuredBuffer<float4> results : register(u0);
TEXTURE<float4> textures[] : register(t0, space1);
SamplerState plain : register(s0);
SamplerComparisonState comparing : register(s1);

#ifdef WIDE
[WaveSize(64)] [numthreads(40, 1, 1)]
#else
[numthreads(16, 1, 1)]
#endif
void main(uint id : SV_DispatchThreadID)
{
    Query q = queries[id %= count];
    TEXTURE<float4> image = textures[NonUniformResourceIndex(q.view)];
    vector<float, COORDINATES> at = (vector<float, COORDINATES>)q.at;
    float4 result = 0;
    switch (operation) {
    case 0: result = image.SampleLevel(plain, at, q.lod); break;
    case 1: result = image.SampleGrad(plain, at, (vector<float, AXES>)q.dx, (vector<float, AXES>)q.dy); break;
    case 2: result = image.SampleBias(plain, at, q.lod); break;
#ifdef CUBE
    case 3: result = image.GatherGreen(plain, at); break;
#else
#if AXES == 2
    case 3: result = image.GatherGreen(plain, at, q.offset); break;
#endif
    case 5: result = image.Load(vector<int, COORDINATES + 1>(at, q.lod)); break;
    case 6: result = image.SampleLevel(plain, at, q.lod, (vector<int, AXES>)int3(-8, 7, 3)); break;
#endif
#if AXES != 3 || defined(CUBE)
    case 4: result = image.SampleCmpLevelZero(comparing, at, q.reference); break;
#endif
    case 7:
#if AXES == 1
        image.GetDimensions(q.lod, result.x, result.y, result.w);
#elif COORDINATES == 2
        image.GetDimensions(q.lod, result.x, result.y, result.w);
#else
        image.GetDimensions(q.lod, result.x, result.y, result.z, result.w);
#endif
        break;
    case 8:
        result.x = image.CalculateLevelOfDetail(plain, (vector<float, AXES>)q.at);
        result.y = image.CalculateLevelOfDetailUnclamped(plain, (vector<float, AXES>)q.at);
        break;
    }
    results[id] = result;
}
