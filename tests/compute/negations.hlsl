// dxc: -T cs_6_0 -E main
#include "io.hlsli"

[numthreads(64, 1, 1)] void main(uint id : SV_DispatchThreadID)
{
    int3 v = input.Load3(12 * id);
    output.Store3(12 * id, int3(min(min(-v.x, -v.y), -v.z), max(max(v.x, -v.y), v.z), min(min(uint(v.x), uint(-v.y)), uint(v.z))));
}
