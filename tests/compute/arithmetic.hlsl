// dxc: minimum -T cs_6_0 -E minimum
// dxc: powers -T cs_6_0 -E powers
// dxc: flushing -T cs_6_4 -E flushing -denorm ftz -enable-16bit-types
// dxc: small_halves -T cs_6_2 -E small_halves -enable-16bit-types
// dxc: functions -T cs_6_0 -E functions
// dxc: division -T cs_6_0 -E division
// dxc: conversion -T cs_6_0 -E conversion
// dxc: bits -T cs_6_6 -E bits
// dxc: widths -T cs_6_2 -E widths -enable-16bit-types
// dxc: doubles -T cs_6_0 -E doubles
#include "io.hlsli"

[numthreads(64, 1, 1)] void functions(uint id : SV_DispatchThreadID)
{
    float x = asfloat(input.Load(4 * id));
    output.Store4(64 * id, asuint(float4(sin(x), cos(x), exp2(x), log2(x))));
    output.Store4(64 * id + 16, asuint(float4(asin(x), acos(x), atan(x), sqrt(x))));
    output.Store4(64 * id + 32, asuint(float4(sinh(x), cosh(x), tanh(x), rsqrt(x))));
    output.Store4(64 * id + 48, asuint(float4(round(x), floor(x), ceil(x), frac(x))));
}

[numthreads(1, 1, 1)] void division(uint id : SV_DispatchThreadID)
{
    uint2 v = input.Load2(8 * id);
    output.Store4(24 * id, uint4(v.x / v.y, v.x % v.y, int(v.x) / int(v.y), int(v.x) % int(v.y)));
    output.Store2(24 * id + 16, uint2(v.x << v.y, int(v.x) >> v.y));
}

[numthreads(8, 1, 1)] void conversion(uint id : SV_DispatchThreadID)
{
    float x = asfloat(input.Load(4 * id));
    output.Store4(24 * id, uint4(int(x), uint(x), f32tof16(x) & 0xfe01, x == asfloat(0x7f800000)));
    output.Store2(24 * id + 16, asuint(float2(saturate(x), max(x, 2))));
}

[numthreads(4, 1, 1)] void bits(uint id : SV_DispatchThreadID)
{
    uint x = input.Load(4 * id);
    uint clamped = pack_clamp_u8(int4(x, -1, 7, 300));
    int product = 5;
    product = dot4add_i8packed(x, 0x01020304u, product);
    int4 unpacked = unpack_s8s32(x);
    output.Store4(32 * id, uint4(countbits(x), firstbitlow(x), firstbithigh(x), firstbithigh(int(x))));
    output.Store4(32 * id + 16, uint4(reversebits(x), product, unpacked.w,
                                      clamped));
}

#ifdef __HLSL_ENABLE_16_BIT
struct Mixed {
    uint16_t small;
    float16_t2 halves;
    uint64_t large;
};
StructuredBuffer<Mixed> mixed : register(t0);
RWStructuredBuffer<Mixed> mixed_out : register(u0);

[numthreads(2, 1, 1)] void widths(uint id : SV_DispatchThreadID)
{
    Mixed m = mixed[id];
    m.small = max(m.small, uint16_t(300)) * uint16_t(3);
    m.halves = m.halves.yx * float16_t(0.5) + sqrt(float16_t(4));
    m.large = m.large * m.large + firstbithigh(m.large);
    mixed_out[id] = m;
}
#endif

[numthreads(16, 1, 1)] void doubles(uint id : SV_DispatchThreadID)
{
    uint4 words = input.Load4(16 * id);
    double a = asdouble(words.x, words.y), b = asdouble(words.z, words.w);
    asuint(a / b, words.x, words.y);
    asuint(fma(a, b, a), words.z, words.w);
    output.Store4(16 * id, words);
}

[numthreads(1, 1, 1)] void flushing()
{
    precise float single = asfloat(input.Load(0)) + asfloat(input.Load(4));
    precise double twice = input.Load<double>(8) * 2;
    output.Store(0, asuint(single));
    output.Store(4, asuint(dot2add(half2(1, 1), half2(asfloat(input.Load2(16))), 16777216)));
    output.Store<double>(8, twice);
}

[numthreads(1, 1, 1)] void small_halves()
{
    half2 x = input.Load<half2>(0);
    output.Store<half4>(0, half4(x.x + x.y, x.x * 2, mad(x.x, 2, x.y), x.x < x.y ? -x.y : 0));
}

[numthreads(8, 1, 1)] void powers(uint id : SV_DispatchThreadID)
{
    float x = asfloat(input.Load(4 * id));
    output.Store4(16 * id, asuint(float4(pow(x, 5), pow(x, 32), pow(x, 77), pow(x, 2.5))));
}

[numthreads(4, 1, 1)] void minimum(uint id : SV_DispatchThreadID)
{
    min16float sum = 2048, step = min16float(asfloat(input.Load(4 * id)));
    for (uint i = 0; i <= id; i++)
        sum += sum < 2050 ? step : -abs(step) / 2;
    output.Store(4 * id, asuint(float(sum)));
}
