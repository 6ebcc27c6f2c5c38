// dxc: bounds -T cs_6_0 -E bounds
// dxc: bounds_6_6 -T cs_6_6 -E bounds
// dxc: indexing -T cs_6_6 -E indexing
cbuffer Constants : register(b0) { uint4 rows[2]; };
ByteAddressBuffer raw : register(t0);
StructuredBuffer<uint3> structured : register(t1);
StructuredBuffer<uint> many[] : register(t5, space1);
RWByteAddressBuffer output : register(u0);
RWStructuredBuffer<uint> counted : register(u1);

[numthreads(4, 1, 1)] void bounds(uint id : SV_DispatchThreadID)
{
    output.Store4(32 * id, raw.Load4(8 * id));
    output.Store4(32 * id + 16, uint4(structured[id], rows[id].y));
}

#if __SHADER_TARGET_MINOR >= 6
[numthreads(8, 1, 1)] void indexing(uint id : SV_DispatchThreadID)
{
    StructuredBuffer<uint> direct = ResourceDescriptorHeap[NonUniformResourceIndex(rows[0].x + id % 4)];
    output.Store2(8 * id, uint2(many[NonUniformResourceIndex(id == 7 ? 1 << 30 : id % 4)][1], direct[0]));
    if (id % 2)
        counted[counted.IncrementCounter()] = 1;
}
#endif
