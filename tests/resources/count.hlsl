// dxc: -T cs_6_0 -E main
// Reports the first word of each tile of a reserved buffer, and adds one to it.
RWByteAddressBuffer tiled : register(u0);
RWBuffer<uint2> results : register(u1);

[numthreads(2, 1, 1)]
void main(uint tile : SV_DispatchThreadID)
{
    uint status, value = tiled.Load(tile << 16, status);
    results[tile] = uint2(value, CheckAccessFullyMapped(status));
    tiled.Store(tile << 16, value + 1);
}
