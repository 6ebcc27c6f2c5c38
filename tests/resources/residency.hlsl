// dxc: -T cs_6_0 -E main
// Writes to one texel of each tile of a reserved texture, and reports what is there afterwards.
RWTexture2D<uint> tiled : register(u0);
RWBuffer<uint2> results : register(u1);

[numthreads(3, 2, 1)]
void main(uint2 id : SV_DispatchThreadID, uint index : SV_GroupIndex)
{
    uint status;
    tiled[id * 128 + 5] = 100 + index;
    uint value = tiled.Load(id * 128 + 5, status);
    results[index] = uint2(value, CheckAccessFullyMapped(status));
}
