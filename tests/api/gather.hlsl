// dxc: -T cs_6_0 -E main
// Copies one word from each kind of root parameter.
cbuffer Constants : register(b0) { uint3 constants; };
cbuffer Root : register(b1) { uint from_root_cbv; };
ByteAddressBuffer root_srv : register(t0);
ByteAddressBuffer table[2] : register(t1);
RWByteAddressBuffer result : register(u0);

[numthreads(1, 1, 1)]
void main()
{
    result.Store3(0, constants);
    result.Store4(12, uint4(from_root_cbv, root_srv.Load(0), table[0].Load(0), table[1].Load(0)));
}
