/* Floating-point operations that are exact or rounded once (DXIL.rst, "Instructions"). */
#include "device/format.h"
#include "device/invocation.h"

#define FOR_TYPE(type, name)                                                                               \
    type op_FAbs_##name(struct invocation *in, type x) { return __builtin_elementwise_abs(x); }            \
    type op_FMax_##name(struct invocation *in, type a, type b) { return __builtin_elementwise_max(a, b); } \
    type op_FMin_##name(struct invocation *in, type a, type b) { return __builtin_elementwise_min(a, b); } \
    type op_Saturate_##name(struct invocation *in, type x)                                                 \
    {                                                                                                      \
        x = x > 0 ? x : 0;                                                                                 \
        return x < 1 ? x : 1;                                                                              \
    }
FOR_TYPE(float, f32)
FOR_TYPE(double, f64)

enum { INFINITY_BITS = 0x7f800000, SMALLEST_NORMAL_BITS = 0x00800000, HALF_EXPONENT = 0x7c00 };
INLINE uint32_t magnitude(float x) { return float_bits(x) & 0x7fffffff; }

bool op_IsNaN_f32(struct invocation *in, float x) { return magnitude(x) > INFINITY_BITS; }
bool op_IsInf_f32(struct invocation *in, float x) { return magnitude(x) == INFINITY_BITS; }
bool op_IsFinite_f32(struct invocation *in, float x) { return magnitude(x) < INFINITY_BITS; }
bool op_IsNormal_f32(struct invocation *in, float x)
{
    return magnitude(x) >= SMALLEST_NORMAL_BITS && magnitude(x) < INFINITY_BITS;
}
bool op_IsNormal_16(struct invocation *in, uint16_t x) { return x & HALF_EXPONENT && ~x & HALF_EXPONENT; }

float op_Round_ne_f32(struct invocation *in, float x) { return __builtin_rintf(x); }
float op_Round_ni_f32(struct invocation *in, float x) { return __builtin_floorf(x); }
float op_Round_pi_f32(struct invocation *in, float x) { return __builtin_ceilf(x); }
float op_Round_z_f32(struct invocation *in, float x) { return __builtin_truncf(x); }

/* Below 1 even for a tiny negative number. */
float op_Frc_f32(struct invocation *in, float x)
{
    float fraction = x - __builtin_floorf(x);
    return 0x1.fffffep-1f < fraction ? 0x1.fffffep-1f : fraction;
}

float op_FMad_f32(struct invocation *in, float a, float b, float c) { return mad(a, b, c); }
double op_FMad_f64(struct invocation *in, double a, double b, double c) { return a * b + c; }
double op_Fma_f64(struct invocation *in, double a, double b, double c) { return __builtin_fma(a, b, c); }

float op_Dot2_f32(struct invocation *in, float ax, float ay, float bx, float by) { return mad(ay, by, ax * bx); }

float op_Dot3_f32(struct invocation *in, float ax, float ay, float az, float bx, float by, float bz)
{
    return mad(az, bz, op_Dot2_f32(in, ax, ay, bx, by));
}

float op_Dot4_f32(struct invocation *in, float ax, float ay, float az, float aw, float bx, float by, float bz, float bw)
{
    return mad(aw, bw, op_Dot3_f32(in, ax, ay, az, bx, by, bz));
}

float op_Dot2AddHalf(struct invocation *in, float sum, float ax, float ay, float bx, float by)
{
    return sum + op_Dot2_f32(in, ax, ay, bx, by);
}

/* A float is passed to and from the integer of its width by its bits. */
uint16_t op_BitcastI16toF16(struct invocation *in, uint16_t x) { return x; }
uint16_t op_BitcastF16toI16(struct invocation *in, uint16_t x) { return x; }
uint32_t op_BitcastI32toF32(struct invocation *in, uint32_t x) { return x; }
uint32_t op_BitcastF32toI32(struct invocation *in, uint32_t x) { return x; }
uint64_t op_BitcastI64toF64(struct invocation *in, uint64_t x) { return x; }
uint64_t op_BitcastF64toI64(struct invocation *in, uint64_t x) { return x; }
uint64_t op_MakeDouble(struct invocation *in, uint32_t low, uint32_t high) { return (uint64_t)high << 32 | low; }

void op_SplitDouble(struct invocation *in, uint32_t *out, uint64_t x)
{
    out[0] = x;
    out[1] = x >> 32;
}

float op_LegacyF16ToF32(struct invocation *in, uint32_t x) { return half_to_float(x); }

/* Rounds toward zero (Direct3D 11.3, 3.2.2), so a finite number never becomes infinite. */
uint32_t op_LegacyF32ToF16(struct invocation *in, float x)
{
    uint32_t nearest = __builtin_bit_cast(uint16_t, (_Float16)x);
    return nearest - (__builtin_fabsf(half_to_float(nearest)) > __builtin_fabsf(x));
}

float op_LegacyDoubleToFloat(struct invocation *in, double x) { return (float)x; }

INLINE double clamped(double x, double low, double high) { return __builtin_isnan(x) ? 0 : MIN(MAX(x, low), high); }
int32_t op_LegacyDoubleToSInt32(struct invocation *in, double x) { return (int32_t)clamped(x, INT32_MIN, INT32_MAX); }
uint32_t op_LegacyDoubleToUInt32(struct invocation *in, double x) { return (uint32_t)clamped(x, 0, UINT32_MAX); }
