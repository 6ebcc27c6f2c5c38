// dxc: -T cs_6_0 -E main
// Moves values between typed views, and past their ends.
RWBuffer<float4> source : register(u0);
RWTexture2DArray<float4> picture : register(u1);
RWTexture3D<uint> counts : register(u2);
RWBuffer<int> sizes : register(u3);

[numthreads(8, 8, 1)]
void main(uint2 id : SV_DispatchThreadID, uint index : SV_GroupIndex)
{
    picture[uint3(id, 1)] = source[index].wzyx;
    InterlockedAdd(counts[uint3(id / 2, 1)], 1);
    uint length;
    source.GetDimensions(length);
    sizes[index] = -(int)length * (int)index;
}
