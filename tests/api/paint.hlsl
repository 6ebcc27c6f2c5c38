// dxc: vertex -T vs_6_0 -E cover
// dxc: pixel -T ps_6_0 -E paint
// Covers the target with the first texel of a texture.
Texture2D<float4> source : register(t0);

float4 cover(uint index : SV_VertexID) : SV_Position { return float4(index == 1 ? 3 : -1, index == 2 ? 3 : -1, 0, 1); }
float4 paint() : SV_Target { return source.Load(int3(0, 0, 0)); }
