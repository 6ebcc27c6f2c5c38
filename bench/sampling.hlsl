// dxc: plane -T cs_6_0 -E plane
// dxc: scattered -T cs_6_0 -E scattered
// dxc: image -T cs_6_0 -E image
cbuffer Constants : register(b0) { float stretch; }
RWTexture2D<float4> picture : register(u0);
Texture2D<float4> textures[] : register(t0);
SamplerState filter : register(s0);

static const uint SAMPLES = 8, TEXTURES = 16;

// A turned plane that recedes to the right, between the first three mip levels.
[numthreads(8, 8, 1)]
void plane(uint2 pixel : SV_DispatchThreadID)
{
    float scale = (1.2 + pixel.x * 0.001) / 1024;
    float2 dx = float2(0.8, 0.6) * scale * stretch, dy = float2(-0.6, 0.8) * scale;
    float2 at = pixel.x * dx + pixel.y * dy;
    float4 sum = 0;
    [loop] for (uint i = 0; i < SAMPLES; i++)
        sum += textures[0].SampleGrad(filter, at + i * 0.01, dx, dy);
    picture[pixel] = sum / SAMPLES;
}

// As after a diffuse bounce: each lane has its own texture and place.
[numthreads(8, 8, 1)]
void scattered(uint2 pixel : SV_DispatchThreadID)
{
    uint state = (pixel.x * 0x9e3779b9) ^ (pixel.y * 0x85ebca6b);
    float4 sum = 0;
    [loop] for (uint i = 0; i < SAMPLES; i++) {
        state = (state ^ state >> 15) * 0x2c1b3c6d + 1;
        float2 at = float2(state >> 4 & 0xfff, state >> 16 & 0xfff) / 4096;
        sum += textures[NonUniformResourceIndex(state >> 28)].SampleLevel(filter, at, 2);
    }
    picture[pixel] = sum / SAMPLES;
}

// A post-process: one load and one store.
[numthreads(8, 8, 1)]
void image(uint2 pixel : SV_DispatchThreadID)
{
    picture[pixel] = 1 - textures[0][pixel & 1023];
}
