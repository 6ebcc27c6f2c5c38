/* Thread groups, their memory, local arrays and atomics. */
#include "harness/test.h"

TEST(a_group_of_1024_threads_meets_at_barriers)
{
    enum { GROUPS = 5 };
    static uint32_t in[GROUPS][1024];
    uint32_t want[GROUPS][6] = { 0 };
    for (int group = 0; group < GROUPS; group++) {
        uint32_t *row = want[group];
        for (uint32_t i = 0; i < 1024; i++) {
            row[0] = row[3] += in[group][i] = random_below(1000);
            row[1] += 1;
            row[2] += i;
            if (in[group][i] >= row[5]) {
                row[4] = i;
                row[5] = in[group][i];
            }
        }
    }
    EXPECT_U32S(t, run_compute(t, "memory.group", in, sizeof in, sizeof want, GROUPS), want, 6 * GROUPS);
}

TEST(an_index_past_an_array_reads_zero_and_damages_nothing)
{
    static const uint32_t in[] = { 0, 2, 3, 1000000, -1 };
    static const uint32_t want[][4] = {
        { 10, 2, 3, 6 }, { 30, 99, 8, 1 }, { 0, 4, 3, 1 }, { 0, 5, 3, 1 }, { 0, 6, 3, 1 }
    };
    EXPECT_U32S(t, run_compute(t, "memory.arrays", in, sizeof in, sizeof want, 1), want, 4 * COUNT(in));
}

TEST(atomics_count_every_thread_once)
{
    enum { THREADS = 64 * 50 };
    static uint32_t in[THREADS], want[8 + THREADS] = { THREADS, [6] = 7, 1 };
    uint64_t sum = 0;
    for (int i = 0; i < THREADS; i++) {
        sum += in[i] = random_u32();
        want[1] = (int32_t)in[i] < (int32_t)want[1] ? in[i] : want[1];
        want[2] = in[i] > want[2] ? in[i] : want[2];
        want[3] ^= in[i];
        want[8 + i] = 1;
    }
    memcpy(&want[4], &sum, sizeof sum);
    EXPECT_U32S(t, run_compute(t, "memory.atomics", in, sizeof in, sizeof want, THREADS / 64), want, COUNT(want));
}

TEST(threads_know_their_place_in_a_grid_of_three_dimensions)
{
    static uint32_t want[8][6][15][3];
    for (uint32_t z = 0; z < 8; z++) {
        for (uint32_t y = 0; y < 6; y++) {
            for (uint32_t x = 0; x < 15; x++) {
                want[z][y][x][0] = x / 3 + 100 * (y / 2) + 10000 * (z / 2);
                want[z][y][x][1] = x % 3 + 100 * (y % 2) + 10000 * (z % 2);
                want[z][y][x][2] = x % 3 + 3 * (y % 2) + 6 * (z % 2);
            }
        }
    }
    EXPECT_U32S(t, run_grid(t, "memory.grid", NULL, 4, sizeof want, 5, 3, 4), want, sizeof want / 4);
}
