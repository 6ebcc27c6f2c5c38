// dxc: -T vs_6_0 -E main
// Keeps in one word the greatest attribute of any vertex, mixed with every kind of graphics root argument.
cbuffer Constants : register(b0) { uint word; uint weight; };
cbuffer Root : register(b1) { uint from_cbv; };
ByteAddressBuffer from_srv : register(t0);
RWByteAddressBuffer sums : register(u0);

float4 main(uint value : VALUE) : SV_Position
{
    sums.InterlockedMax(4 * word, value * weight + from_cbv + from_srv.Load(0));
    return 0;
}
