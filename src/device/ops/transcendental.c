/* Transcendental functions as inline polynomials, without branches or estimate instructions, so that every processor
 * gives the same bits. The coefficients interpolate at Chebyshev nodes; each is within 1e-7 on its interval.
 * A GPU has instructions for the commonest, as exact as Direct3D asks. */
#include "device/invocation.h"

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define POLYNOMIAL(x, ...) polynomial(x, (const float[]){ __VA_ARGS__ }, COUNT(((float[]){ __VA_ARGS__ })))

static const float half_pi = 1.57079637f, log2_e = 1.44269502f;

/* The constant term comes first. */
INLINE float polynomial(float x, const float *coefficients, int count)
{
    float sum = coefficients[count - 1];
    UNROLL
    for (int i = count - 2; i >= 0; i--)
        sum = mad(sum, x, coefficients[i]);
    return sum;
}

#ifdef __NVPTX__

float op_Sqrt_f32(struct invocation *in, float x) { return __nvvm_sqrt_approx_f(x); }
float op_Rsqrt_f32(struct invocation *in, float x) { return __nvvm_rsqrt_approx_f(x); }
float op_Sin_f32(struct invocation *in, float x) { return __nvvm_sin_approx_f(x); }
float op_Cos_f32(struct invocation *in, float x) { return __nvvm_cos_approx_f(x); }
float op_Exp_f32(struct invocation *in, float x) { return __nvvm_ex2_approx_f(x); }
float op_Log_f32(struct invocation *in, float x) { return __nvvm_lg2_approx_f(x); }

#else

/* Added to a float below 2^22, it leaves the nearest integer in the low bits. */
static const float rounder = 0x1.8p23f;
static const float inverse_pi = 0.318309873f;

/* Keeps a NaN. */
INLINE float limited(float x, float low, float high)
{
    x = low > x ? low : x;
    return high < x ? high : x;
}

float op_Sqrt_f32(struct invocation *in, float x) { return __builtin_sqrtf(x); }
float op_Rsqrt_f32(struct invocation *in, float x) { return 1 / __builtin_sqrtf(x); }

/* `rounded` holds the multiple of pi that is nearest to the sine's argument, and k is that multiple for x. */
INLINE float reduced_sine(float x, float rounded, float k)
{
    /* Pi in two parts, of which the first multiplies exactly. */
    float r = mad(k, -9.67653585e-4f, mad(k, -3.140625f, x));
    r = bits_float(float_bits(r) ^ float_bits(rounded) << 31);
    /* It overshoots a little at the ends, so that the limits make them exact. */
    return limited(r * POLYNOMIAL(r * r, 1, -1.666665710e-1f, 8.333017290e-3f, -1.980661513e-4f, 2.601085206e-6f), -1,
                   1);
}

float op_Sin_f32(struct invocation *in, float x)
{
    float rounded = mad(x, inverse_pi, rounder);
    return reduced_sine(x, rounded, rounded - rounder);
}

float op_Cos_f32(struct invocation *in, float x)
{
    float rounded = mad(x, inverse_pi, 0.5f) + rounder;
    return reduced_sine(x, rounded, rounded - rounder - 0.5f);
}

/* Base 2. The scale is applied in two halves, so that overflow and underflow come out by themselves. */
float op_Exp_f32(struct invocation *in, float x)
{
    x = limited(x, -160, 160);
    float rounded = x + rounder;
    int32_t whole = float_bits(rounded) - float_bits(rounder), half = whole >> 1;
    float power = POLYNOMIAL(x - (rounded - rounder), 1, 6.931471880e-1f, 2.402265076e-1f, 5.550357114e-2f,
                             9.618082557e-3f, 1.339086336e-3f, 1.545316294e-4f);
    return power * bits_float((uint32_t)(half + 127) << 23) * bits_float((uint32_t)(whole - half + 127) << 23);
}

/* Base 2, from a mantissa between the square roots of 1/2 and 2. A denormal counts as zero. */
float op_Log_f32(struct invocation *in, float x)
{
    int32_t exponent = (int32_t)(float_bits(x) - float_bits(0.707106769f)) >> 23;
    float m = bits_float(float_bits(x) - ((uint32_t)exponent << 23)) - 1;
    float slope = POLYNOMIAL(m, 1.442695004f, -7.213474682e-1f, 4.809107535e-1f, -3.606932681e-1f, 2.879032609e-1f,
                             -2.391698814e-1f, 2.160782255e-1f, -2.058618805e-1f, 1.231096846e-1f);
    float result = mad(m, slope, (float)exponent);
    result = x < INFINITY ? result : x;
    result = x < 0 ? NAN : result;
    return __builtin_fabsf(x) < 0x1p-126f ? -INFINITY : result;
}

#endif

float op_Tan_f32(struct invocation *in, float x) { return op_Sin_f32(in, x) / op_Cos_f32(in, x); }

float op_Atan_f32(struct invocation *in, float x)
{
    float size = __builtin_fabsf(x), inverse = 1 / size, r = size > 1 ? inverse : size;
    float angle = r * POLYNOMIAL(r * r, 1, -3.333332309e-1f, 1.999868074e-1f, -1.425704041e-1f, 1.086573807e-1f,
                                 -8.009631255e-2f, 4.891367055e-2f, -2.002631892e-2f, 3.866625767e-3f);
    return __builtin_copysignf(size > 1 ? half_pi - angle : angle, x);
}

/* asin(|x|) up to 1/2, and acos(|x|) / 2 above it. */
INLINE float small_arc(float x)
{
    float size = __builtin_fabsf(x), z = size > 0.5f ? mad(size, -0.5f, 0.5f) : x * x, root = __builtin_sqrtf(z);
    return (size > 0.5f ? root : size) *
           POLYNOMIAL(z, 1, 1.666667243e-1f, 7.498854505e-2f, 4.500146283e-2f, 2.655409706e-2f, 3.808582001e-2f);
}

float op_Asin_f32(struct invocation *in, float x)
{
    float arc = small_arc(x);
    return __builtin_copysignf(__builtin_fabsf(x) > 0.5f ? mad(arc, -2, half_pi) : arc, x);
}

float op_Acos_f32(struct invocation *in, float x)
{
    float arc = __builtin_copysignf(small_arc(x), x);
    return __builtin_fabsf(x) > 0.5f ? mad(arc, 2, x < 0 ? 2 * half_pi : 0) : half_pi - arc;
}

INLINE float half_exponential(struct invocation *in, float x)
{
    return op_Exp_f32(in, mad(__builtin_fabsf(x), log2_e, -1));
}

float op_Hcos_f32(struct invocation *in, float x)
{
    float half = half_exponential(in, x);
    return half + 0.25f / half;
}

/* Near zero the exponentials cancel, and the series takes over. */
float op_Hsin_f32(struct invocation *in, float x)
{
    float half = half_exponential(in, x), far = __builtin_copysignf(half - 0.25f / half, x);
    float near = x * POLYNOMIAL(x * x, 1, 1.0f / 6, 1.0f / 120, 1.0f / 5040);
    return __builtin_fabsf(x) < 0.5f ? near : far;
}

float op_Htan_f32(struct invocation *in, float x)
{
    float ratio = op_Hsin_f32(in, x) / op_Hcos_f32(in, x);
    return __builtin_fabsf(x) > 9 ? __builtin_copysignf(1, x) : ratio;
}
