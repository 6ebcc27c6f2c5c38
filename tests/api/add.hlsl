// dxc: -T cs_6_0 -E main
// dxc: embedded -T cs_6_0 -E main -D EMBEDDED
// Each thread group adds a value to one word.
cbuffer Constants : register(b0) { uint word; uint value; };
RWByteAddressBuffer sums : register(u0);

#ifdef EMBEDDED
[RootSignature("RootConstants(num32BitConstants = 2, b0), UAV(u0)")]
#endif
[numthreads(4, 1, 1)]
void main(uint thread : SV_GroupIndex)
{
    if (thread == 0)
        sums.InterlockedAdd(4 * word, value);
}
