// dxc: any -T cs_6_6 -E main
// dxc: 32 -T cs_6_6 -E main -D LANES=32
// dxc: 64 -T cs_6_6 -E main -D LANES=64
// dxc: loops -T cs_6_0 -E loops
// dxc: quads -T cs_6_6 -E quads
#include "io.hlsli"

#ifdef LANES
[WaveSize(LANES)]
#endif
[numthreads(100, 1, 1)] void main(uint id : SV_DispatchThreadID)
{
    uint x = input.Load(4 * id);
    output.Store2(64 * id, uint2(WaveGetLaneCount(), WaveGetLaneIndex()));
    if (x % 3 == 0)
        return;
    uint4 peers = WaveMatch(x & 3);
    output.Store2(64 * id + 8, WaveActiveBallot(x & 1).xy);
    output.Store4(64 * id + 16, uint4(WaveActiveSum(x), WaveActiveMin(int(x)), WaveActiveMax(x), WaveActiveBitXor(x)));
    output.Store4(64 * id + 32, uint4(WavePrefixSum(x), WavePrefixCountBits(x & 1), WaveReadLaneFirst(x), WaveIsFirstLane()));
    output.Store4(64 * id + 48, uint4(peers.xy, WaveMultiPrefixSum(x, peers), WaveActiveSum(float(x & 0xff))));
}

// Lanes leave one value at a time, and those that skip part of a turn must meet the others again within it.
[numthreads(16, 1, 1)] void loops(uint id : SV_DispatchThreadID)
{
    uint x = input.Load(4 * id), alike = 0, met = 0;
    for (;;) {
        if (WaveReadLaneFirst(x) == x) {
            alike = WaveActiveCountBits(true);
            break;
        }
    }
    for (uint turn = 0; turn < 8; turn++) {
        [branch] if (x & 1) {
            if (turn == x)
                break;
            met += 1000;
        }
        met += WaveActiveCountBits(true);
    }
    output.Store2(8 * id, uint2(alike, met));
}

[numthreads(4, 4, 1)] void quads(uint2 id : SV_DispatchThreadID)
{
    float value = id.x * id.x + 10 * id.x * id.y + 100 * id.y;
    uint at = 32 * (4 * id.y + id.x);
    output.Store4(at, asuint(float4(ddx_fine(value), ddy_fine(value), ddx_coarse(value), ddy_coarse(value))));
    output.Store4(at + 16, asuint(float4(QuadReadAcrossX(value), QuadReadAcrossY(value), QuadReadAcrossDiagonal(value),
                                         QuadReadLaneAt(value, 2))));
}
