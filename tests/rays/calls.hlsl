// dxc: -T lib_6_3
// dxc: callee -T lib_6_6 -D CALLEE
// Two libraries that call each other. Each has its own Record and `scaled`, under the same names.

#ifdef CALLEE

cbuffer Record : register(b1) { uint constant; };
static uint scaled = 1000 * constant;

uint triple(uint x);
export uint bright(inout uint3 values) { return scaled + triple(values.y); }
export uint dark(inout uint3 values)
{
    values.z *= constant;
    return 0;
}

#else

RWStructuredBuffer<uint> results : register(u0);
cbuffer Record : register(b0) { uint constant; };
static uint scaled = 10 * constant;

uint shade(inout uint3 values);
export uint triple(uint x) { return 3 * x; }

[shader("raygeneration")] void caller()
{
    uint3 values = uint3(3, 5, 7);
    uint shaded = shade(values);
    results[0] = scaled + shaded + (values.z == 7 ? 0 : values.z);
}

#endif
