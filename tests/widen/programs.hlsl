// dxc: -T cs_6_2 -E main
// dxc: wide -T cs_6_6 -E main -D WAVE=[WaveSize(32)]
StructuredBuffer<uint> table : register(t0);
RWStructuredBuffer<uint> results : register(u0);

#define TABLE(i) table[i]
#include "programs.hlsli"

#ifdef WAVE
WAVE
#endif
[numthreads(40, 1, 1)] void main(uint group : SV_GroupID, uint id : SV_DispatchThreadID)
{
    uint u = table[group], a = table[id & 255] + id, b = table[id * 7 & 255], c = a * b;
    results[6 * id] = program0(u, a, b, c);
    results[6 * id + 1] = program1(u, a, b, c);
    results[6 * id + 2] = program2(u, a, b, c);
    results[6 * id + 3] = program3(u, a, b, c);
    results[6 * id + 4] = program4(u, a, b, c);
    results[6 * id + 5] = program5(u, a, b, c);
}
