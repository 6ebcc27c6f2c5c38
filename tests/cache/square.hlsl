// dxc: -T cs_6_2 -E main
StructuredBuffer<uint> input : register(t0);
RWStructuredBuffer<uint> output : register(u0);

[numthreads(4, 1, 1)] void main(uint id : SV_DispatchThreadID) { output[id] = input[id] * input[id]; }
