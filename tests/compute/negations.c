/* NVIDIA's assembler gets these wrong unless src/cuda/negations.c steps in. */
#include "harness/test.h"

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

TEST(minima_and_maxima_of_three_keep_their_negations)
{
    int32_t in[64][3], want[64][3];
    for (int i = 0; i < 64; i++) {
        for (int k = 0; k < 3; k++)
            in[i][k] = (int32_t)random_below(2001) - 1000;
        int32_t x = in[i][0], y = in[i][1], z = in[i][2];
        want[i][0] = LESSER(LESSER(-x, -y), -z);
        want[i][1] = GREATER(GREATER(x, -y), z);
        want[i][2] = LESSER(LESSER((uint32_t)x, (uint32_t)-y), (uint32_t)z);
    }
    EXPECT_U32S(t, run_compute(t, "negations", in, sizeof in, sizeof want, 1), want, 64 * 3);
}
