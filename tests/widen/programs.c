/* Seeded HLSL through the whole compiler, against the same text compiled as C. */
#include "harness/test.h"

enum { GROUPS = 200, GROUP_SIZE = 40, PROGRAMS = 6 };

static uint32_t table[256];
#define TABLE(i) table[i]
#include "programs.hlsli"

static void check_programs(struct client *t, const char *shader)
{
    static uint (*const programs[PROGRAMS])(uint, uint, uint, uint) = { program0, program1, program2,
                                                                        program3, program4, program5 };
    static uint32_t want[GROUPS * GROUP_SIZE][PROGRAMS];
    for (size_t i = 0; i < COUNT(table); i++)
        table[i] = random_u32();
    for (uint32_t id = 0; id < COUNT(want); id++) {
        uint32_t a = table[id & 255] + id, b = table[id * 7 & 255];
        for (uint32_t i = 0; i < PROGRAMS; i++)
            want[id][i] = programs[i](table[id / GROUP_SIZE], a, b, a * b);
    }
    EXPECT_U32S(t, run_compute(t, shader, table, sizeof table, sizeof want, GROUPS), want, sizeof want / 4);
}

TEST(seeded_shaders_agree_with_c) { check_programs(t, "programs"); }
TEST(seeded_shaders_agree_with_c_in_waves_of_32) { check_programs(t, "programs.wide"); }
