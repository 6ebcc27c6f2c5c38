// dxc: group -T cs_6_6 -E group
// dxc: arrays -T cs_6_0 -E arrays
// dxc: atomics -T cs_6_6 -E atomics
// dxc: grid -T cs_6_0 -E grid
#include "io.hlsli"

groupshared float3 tile[1024];
groupshared uint total;
groupshared uint64_t largest;

[numthreads(32, 8, 4)] void group(uint index : SV_GroupIndex, uint3 number : SV_GroupID)
{
    uint x = input.Load(4 * (1024 * number.x + index));
    if (index == 0) {
        total = 0;
        largest = 0;
    }
    tile[index] = float3(x, 1, index);
    GroupMemoryBarrierWithGroupSync();
    InterlockedAdd(total, x);
    InterlockedMax(largest, uint64_t(x) << 32 | index);
    for (uint step = 512; step; step /= 2) {
        if (index < step)
            tile[index] += tile[index + step];
        GroupMemoryBarrierWithGroupSync();
    }
    if (index == 1023) {
        output.Store4(24 * number.x, uint4(tile[0], total));
        output.Store<uint64_t>(24 * number.x + 16, largest);
    }
}

static const uint table[3] = { 10, 20, 30 };
static uint counters[3] = { 1, 2, 3 };

[numthreads(5, 1, 1)] void arrays(uint id : SV_DispatchThreadID)
{
    uint index = input.Load(4 * id);
    uint local[3] = { id, id + 1, id + 2 };
    local[index] = 99;
    counters[index] += 5;
    output.Store4(16 * id, uint4(table[index], local[2], counters[2], counters[0]));
}

[numthreads(64, 1, 1)] void atomics(uint id : SV_DispatchThreadID)
{
    uint x = input.Load(4 * id), ticket, before;
    output.InterlockedAdd(0, 1, ticket);
    output.InterlockedMin(4, int(x));
    output.InterlockedMax(8, x);
    output.InterlockedXor(12, x);
    output.InterlockedAdd64(16, uint64_t(x));
    output.InterlockedCompareExchange(24, 0, 7, before);
    output.InterlockedAdd(28, before == 0);
    output.InterlockedAdd(32 + 4 * ticket, 1);
}

[numthreads(3, 2, 2)] void grid(uint3 id : SV_DispatchThreadID, uint3 number : SV_GroupID, uint3 within : SV_GroupThreadID,
                                uint index : SV_GroupIndex)
{
    uint3 scale = uint3(1, 100, 10000);
    output.Store3(12 * (id.x + 15 * (id.y + 6 * id.z)), uint3(dot(number, scale), dot(within, scale), index));
}
