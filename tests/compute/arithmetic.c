/* Arithmetic, against the C library and the rules in DXIL.rst. */
#include "harness/test.h"

#include <math.h>

TEST(functions_agree_with_the_c_library)
{
    enum { COUNT = 1024, EACH = 16 };
    static float in[COUNT] = { 0, 1, -1, 0.5f, -0.5f, 2.5f, 3.5f, 64, INFINITY, -INFINITY, NAN }, want[COUNT][EACH];
    for (int i = 0; i < COUNT; i++) {
        if (i > 10)
            in[i] = i % 2 ? random_float(-1, 1) : random_float(-20, 20);
        double x = in[i];
        const double row[EACH] = { sin(x),  cos(x),  exp2(x), log2(x),     asin(x), acos(x),  atan(x), sqrt(x),
                                   sinh(x), cosh(x), tanh(x), 1 / sqrt(x), rint(x), floor(x), ceil(x), x - floor(x) };
        for (int k = 0; k < EACH; k++)
            want[i][k] = (float)row[k];
    }
    const float *got = run_compute(t, "arithmetic.functions", in, sizeof in, sizeof want, COUNT / 64);
    EXPECT_FLOATS(t, got, want, COUNT * EACH, on_cpu_adapter() ? 2e-6f : 2e-5f);
}

TEST(division_by_zero_gives_all_ones_and_shifts_wrap)
{
    static const uint32_t in[][2] = { { 7, 2 }, { 7, 0 }, { 0x80000000, ~0u }, { -9, 33 } };
    static const uint32_t want[][6] = { { 3, 1, 3, 1, 28, 1 },
                                        { ~0u, ~0u, ~0u, ~0u, 7, 7 },
                                        { 0, 0x80000000, 0x80000000, 0, 0, ~0u },
                                        { -9u / 33, -9u % 33, 0, -9, -18, -5 } };
    EXPECT_U32S(t, run_compute(t, "arithmetic.division", in, sizeof in, sizeof want, COUNT(in)), want, 6 * COUNT(in));
}

TEST(conversions_saturate_and_infinity_still_compares)
{
    enum { ONE = 0x3f800000, TWO = 0x40000000 };
    static const float in[] = { 1.999f, -2.5f, 3e9f, -3e9f, INFINITY, -INFINITY, 0, 70000 };
    /* The third is the sign, the exponent and the highest and lowest fraction bits of a half, rounded toward zero. */
    static const uint32_t want[][6] = {
        { 1, 1, 0x3e00, 0, ONE, TWO },
        { -2, 0, 0xc000, 0, 0, TWO },
        { INT32_MAX, 3000000000, 0x7a01, 0, ONE, 0x4f32d05e },
        { INT32_MIN, 0, 0xfa01, 0, 0, TWO },
        { INT32_MAX, UINT32_MAX, 0x7c00, 1, ONE, 0x7f800000 },
        { INT32_MIN, 0, 0xfc00, 0, 0, TWO },
        { 0, 0, 0, 0, 0, TWO },
        { 70000, 70000, 0x7a01, 0, ONE, 0x4788b800 },
    };
    EXPECT_U32S(t, run_compute(t, "arithmetic.conversion", in, sizeof in, sizeof want, 1), want, 6 * COUNT(in));

    const uint32_t *of_nan = run_compute(t, "arithmetic.conversion", &(float){ NAN }, sizeof(float), sizeof want, 1);
    EXPECT_U32S(t, of_nan, ((uint32_t[]){ 0, 0, of_nan[2], 0, 0, TWO }), 6);
    assert_int_equal(of_nan[2] & 0x7e00, 0x7e00);
}

TEST(bit_operations)
{
    static const uint32_t in[] = { 0, 6, ~0u, 0xf0000100 };
    static const uint32_t want[][8] = {
        { 0, ~0u, ~0u, ~0u, 0, 5, 0, 0xff070000 },
        { 2, 1, 2, 2, 0x60000000, 29, 0, 0xff070006 },
        { 32, 0, 31, ~0u, ~0u, -5, -1, 0xff070000 },
        { 5, 8, 31, 27, 0x0080000f, -8, -16, 0xff070000 },
    };
    EXPECT_U32S(t, run_compute(t, "arithmetic.bits", in, sizeof in, sizeof want, 1), want, 8 * COUNT(in));
}

TEST(sixteen_and_sixty_four_bit_types)
{
    struct mixed {
        uint16_t small, halves[2], unused;
        uint64_t large;
    };
    static const struct mixed in[] = { { 5, { 0x3c00, 0x4400 }, 0, 1ull << 20 },
                                       { 50000, { 0xc400, 0 }, 0, 0x100000001 } };
    static const struct mixed want[] = { { 900, { 0x4400, 0x4100 }, 0, (1ull << 40) + 20 },
                                         { 150000 % 65536, { 0x4000, 0 }, 0, 0x200000001 + 32 } };
    EXPECT_U32S(t, run_compute(t, "arithmetic.widths", in, sizeof in, sizeof want, 1), want, sizeof want / 4);
}

TEST(doubles_are_exact_and_keep_their_denormals)
{
    double in[16][2] = { { 0x1p-1030, 4 } }, want[16][2];
    for (int i = 0; i < 16; i++) {
        for (int k = 0; i && k < 2; k++)
            in[i][k] = random_float(1, 100) / 3.0;
        want[i][0] = in[i][0] / in[i][1];
        want[i][1] = fma(in[i][0], in[i][1], in[i][0]);
    }
    EXPECT_U32S(t, run_compute(t, "arithmetic.doubles", in, sizeof in, sizeof want, 1), want, sizeof want / 4);
}

TEST(floats_are_flushed_on_request_while_doubles_keep_their_denormals)
{
    /* The second result is 2^24 + (1 + 1), which rounds to 2^24 if the ones are added to it in turn. */
    static const uint32_t in[] = { 2, 3, 5, 0, 0x3f800000, 0x3f800000 }, want[] = { 0, 0x4b800001, 10, 0 };
    EXPECT_U32S(t, run_compute(t, "arithmetic.flushing", in, sizeof in, sizeof want, 1), want, COUNT(want));
}

TEST(halves_keep_their_denormals)
{
    /* 3 and 5 times the least half. */
    static const uint32_t in[] = { 0x00050003 }, want[] = { 0x00060008, 0x8005000b };
    EXPECT_U32S(t, run_compute(t, "arithmetic.small_halves", in, sizeof in, sizeof want, 1), want, COUNT(want));
}

TEST(a_power_of_a_negative_number_is_nan_even_when_it_is_whole)
{
    static const float in[] = { 0, 1, 0.97f, 1.25f, 2, -1.5f, INFINITY, NAN }, powers[] = { 5, 32, 77, 2.5f };
    float want[COUNT(in) * 4];
    for (size_t i = 0; i < COUNT(want); i++)
        want[i] = in[i / 4] < 0 ? NAN : (float)pow(in[i / 4], powers[i % 4]);
    EXPECT_FLOATS(t, run_compute(t, "arithmetic.powers", in, sizeof in, sizeof want, 1), want, COUNT(want), 2e-5f);
}

TEST(minimum_precision_floats_keep_single_precision)
{
    /* Halves are 2 apart from 2048 on. */
    static const float in[] = { 0.5f, 0.25f, 1, 1.5f }, want[] = { 2048.5f, 2048.5f, 2049.5f, 2049.5f };
    EXPECT_FLOATS(t, run_compute(t, "arithmetic.minimum", in, sizeof in, sizeof want, 1), want, COUNT(want), 0);
}
