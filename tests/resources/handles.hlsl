// dxc: -T lib_6_6
// dxc: plain -T lib_6_6 -Od
// dxc: compute -T cs_6_6 -E main
// Ways to hold a handle from the descriptor heap. Descriptor `first` + i is a buffer whose first word is i.

cbuffer Constants : register(b0) { uint first; };
RWStructuredBuffer<uint> results : register(u0);

ByteAddressBuffer numbered(uint i) { return ResourceDescriptorHeap[NonUniformResourceIndex(first + i)]; }

ByteAddressBuffer numbered_or_last(uint i)
{
    if (i > 3)
        return numbered(3);
    return numbered(i);
}

uint reassigned(uint lane)
{
    ByteAddressBuffer buffer = numbered(1);
    if (lane % 2)
        buffer = numbered(2);
    return buffer.Load(0);
}

uint carried_through_a_loop(uint lane)
{
    ByteAddressBuffer buffer = numbered(0);
    uint sum = 0;
    for (uint i = 0; i < lane % 4; i++) {
        sum += buffer.Load(0);
        buffer = numbered(i + 1);
    }
    return sum;
}

uint in_an_array(uint lane)
{
    ByteAddressBuffer buffers[3];
    [loop] for (uint i = 0; i < 3; i++)
        buffers[i] = numbered((lane + i) % 4);
    return buffers[lane % 3].Load(0);
}

void store_all(uint lane)
{
    results[4 * lane] = numbered_or_last(lane).Load(0);
    results[4 * lane + 1] = reassigned(lane);
    results[4 * lane + 2] = carried_through_a_loop(lane);
    results[4 * lane + 3] = in_an_array(lane);
}

#if __SHADER_TARGET_STAGE == __SHADER_STAGE_LIBRARY
[shader("raygeneration")] void generate() { store_all(DispatchRaysIndex().x); }
#else
[numthreads(40, 1, 1)] void main(uint lane : SV_DispatchThreadID) { store_all(lane); }
#endif
