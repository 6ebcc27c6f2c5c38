/* Widened code against the scalar form, on seeded kernels. WEFT_TEST_SEED gives others. */
#include "generator.h"
#include "harness/test.h"
#include "kernel.h"

#include <stdlib.h>
#include <string.h>

struct outcome {
    struct results results;
    _Alignas(4 * TEST_LANES_MAX) uint32_t block[BLOCK_WORDS * TEST_LANES_MAX];
};

static void run_lane_by_lane(wave_function *scalar, void *table, uint32_t lanes, uint64_t mask, struct outcome *out)
{
    for (uintptr_t lane = 0; lane < lanes; lane++) {
        uint32_t block[BLOCK_WORDS];
        for (uint32_t i = 0; i < BLOCK_WORDS; i++)
            block[i] = out->block[i * lanes + lane];
        if (mask >> lane & 1)
            scalar(table, &out->results, block, (void *)lane, 1);
        for (uint32_t i = 0; i < BLOCK_WORDS; i++)
            out->block[i * lanes + lane] = block[i];
    }
}

static uint64_t random_u64(void)
{
    uint64_t high = random_u32();
    return high << 32 | random_u32();
}

static void fill(void *words, size_t size)
{
    for (size_t i = 0; i < size / 4; i++)
        ((uint32_t *)words)[i] = random_u32();
}

static void compare_runs(wave_function *scalar, wave_function *wide, uint32_t lanes, uint64_t seed)
{
    uint64_t all = UINT64_MAX >> (64 - lanes);
    for (int run = 0; run < 24; run++) {
        uint32_t table[TABLE_BYTES / 4];
        struct outcome want, got;
        fill(table, sizeof table);
        fill(&want, sizeof want);
        got = want;
        uint64_t mask = 1ull << random_below(lanes) | (run % 3 == 0 ? all : run % 3 == 1 ? all & random_u64() : 0);
        run_lane_by_lane(scalar, table, lanes, mask, &want);
        wide(table, &got.results, got.block, NULL, mask);
        if (memcmp(&got.results, &want.results, sizeof want.results) != 0 ||
            memcmp(got.block, want.block, sizeof want.block) != 0)
            print_error("kernel %llu, mask %llx\n", (unsigned long long)seed, (unsigned long long)mask);
        EXPECT_U32S(NULL, &got, &want, sizeof want / 4);
    }
}

static void check_kernels(enum isa isa, uint32_t lanes, uint32_t count)
{
    while (count--) {
        uint64_t seed = random_u32();
        char *text = generate_kernel(seed, seed & 1 ? 10 : 24);
        const char *passes = seed & 2 ? "sroa" : "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg";
        struct kernel scalar, wide;
        EXPECT_OK(kernel_compile(&wide, text, passes, isa, lanes));
        if (can_run(isa)) {
            EXPECT_OK(kernel_compile(&scalar, text, passes, isa, 1));
            compare_runs(scalar.code.function, wide.code.function, lanes, seed);
            kernel_free(&scalar);
        }
        kernel_free(&wide);
        free(text);
    }
    if (!can_run(isa))
        SKIP("the kernels compile, but this processor cannot run them");
}

HOST_TEST(sixteen_lanes_agree_with_one_on_sse2) { check_kernels(ISA_SSE2, 16, 2); }
HOST_TEST(sixteen_lanes_agree_with_one_on_avx2) { check_kernels(ISA_AVX2, 16, 10); }
HOST_TEST(sixteen_lanes_agree_with_one_on_avx512) { check_kernels(ISA_AVX512, 16, 6); }

HOST_TEST(wider_waves_agree_with_one_lane_on_avx2)
{
    check_kernels(ISA_AVX2, 32, 1);
    check_kernels(ISA_AVX2, 64, 1);
}

HOST_TEST(thirty_two_lanes_agree_with_one_on_avx512) { check_kernels(ISA_AVX512, 32, 1); }
HOST_TEST(sixty_four_lanes_agree_with_one_on_avx512) { check_kernels(ISA_AVX512, 64, 1); }
