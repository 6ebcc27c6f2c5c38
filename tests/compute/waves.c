/* Wave and quad operations, against their definitions. */
#include "harness/test.h"

enum { THREADS = 100, EACH = 16 };

static void expect_lane(const uint32_t *in, uint32_t id, uint32_t lanes, uint32_t *want)
{
    uint32_t start = id - id % lanes, x = in[id], seen = 0;
    uint64_t odd = 0, peers = 0;
    want[0] = lanes;
    want[1] = id % lanes;
    if (x % 3 == 0)
        return;
    want[5] = INT32_MAX;
    for (uint32_t other = start; other < start + lanes && other < THREADS; other++) {
        uint32_t y = in[other];
        if (y % 3 == 0)
            continue;
        bool alike = (y & 3) == (x & 3), below = other < id;
        odd |= (uint64_t)(y & 1) << (other - start);
        peers |= (uint64_t)alike << (other - start);
        want[4] += y;
        want[5] = (int32_t)y < (int32_t)want[5] ? y : want[5];
        want[6] = y > want[6] ? y : want[6];
        want[7] ^= y;
        want[8] += below ? y : 0;
        want[9] += below && y & 1;
        if (!seen++) {
            want[10] = y;
            want[11] = other == id;
        }
        want[14] += below && alike ? y : 0;
        want[15] += y & 0xff;
    }
    memcpy(&want[2], &odd, sizeof odd);
    memcpy(&want[12], &peers, sizeof peers);
}

static void check_waves(struct client *t, const char *shader, uint32_t lanes)
{
    D3D12_FEATURE_DATA_D3D12_OPTIONS1 options;
    EXPECT_OK(ID3D12Device5_CheckFeatureSupport(t->device, D3D12_FEATURE_D3D12_OPTIONS1, &options, sizeof options));
    if (lanes > options.WaveLaneCountMax)
        SKIP("this adapter has no waves of %u lanes", lanes);
    uint32_t in[THREADS], want[THREADS][EACH] = { 0 };
    for (int i = 0; i < THREADS; i++)
        in[i] = random_u32();
    for (int i = 0; i < THREADS; i++)
        expect_lane(in, i, lanes ? lanes : options.WaveLaneCountMin, want[i]);
    EXPECT_U32S(t, run_compute(t, shader, in, sizeof in, sizeof want, 1), want, THREADS * EACH);
}

TEST(wave_operations_see_only_the_active_lanes) { check_waves(t, "waves.any", 0); }
TEST(waves_of_32_lanes) { check_waves(t, "waves.32", 32); }
TEST(waves_of_64_lanes) { check_waves(t, "waves.64", 64); }

TEST(wave_operations_stay_inside_their_loops)
{
    uint32_t in[16], want[16][2] = { 0 };
    for (int i = 0; i < 16; i++)
        in[i] = random_below(7);
    for (int i = 0; i < 16; i++) {
        for (int k = 0; k < 16; k++)
            want[i][0] += in[k] == in[i];
        for (uint32_t turn = 0; turn < (in[i] & 1 ? in[i] : 8); turn++) {
            want[i][1] += in[i] & 1 ? 1000 : 0;
            for (int k = 0; k < 16; k++)
                want[i][1] += !(in[k] & 1) || turn < in[k];
        }
    }
    EXPECT_U32S(t, run_compute(t, "waves.loops", in, sizeof in, sizeof want, 1), want, 2 * COUNT(in));
}

static float value_at(int x, int y) { return (float)(x * x + 10 * x * y + 100 * y); }

TEST(quads_of_a_two_dimensional_group_are_squares)
{
    float want[4][4][8];
    for (int y = 0; y < 4; y++) {
        for (int x = 0; x < 4; x++) {
            int left = x & ~1, top = y & ~1;
            const float row[] = { value_at(left + 1, y) - value_at(left, y),
                                  value_at(x, top + 1) - value_at(x, top),
                                  value_at(left + 1, top) - value_at(left, top),
                                  value_at(left, top + 1) - value_at(left, top),
                                  value_at(x ^ 1, y),
                                  value_at(x, y ^ 1),
                                  value_at(x ^ 1, y ^ 1),
                                  value_at(left, top + 1) };
            memcpy(want[y][x], row, sizeof row);
        }
    }
    EXPECT_FLOATS(t, run_compute(t, "waves.quads", &(int){ 0 }, 4, sizeof want, 1), want, sizeof want / 4, 0);
}
