// dxc: -T cs_6_0 -E main
// Thread i loads sample i of the texel (5, 2) in slice 1, and asks where that sample is.
RWStructuredBuffer<float4> results : register(u0);
Texture2DMSArray<float> image : register(t0, space1);

[numthreads(16, 1, 1)]
void main(uint id : SV_DispatchThreadID)
{
    uint width, height, slices, samples;
    image.GetDimensions(width, height, slices, samples);
    results[id] = float4(image.Load(int3(5, 2, 1), id), image.GetSamplePosition(id) * 16, samples);
}
