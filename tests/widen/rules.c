/* What the seeded kernels cannot show, since it depends on the wave: reconvergence, lane order and halting. */
#include "harness/test.h"
#include "kernel.h"

#include <pthread.h>
#include <unistd.h>

#define KERNEL(body)                                              \
    "declare i32 @wave_lane() memory(none)\n"                     \
    "declare i64 @wave_ballot(i1) convergent\n"                   \
    "declare i32 @wave_read(i32, i32) convergent\n"               \
    "declare i32 @quad_load(ptr, ptr, ptr, ptr)\n"                \
    "declare void @quad_store(i32, ptr, ptr, ptr, ptr)\n"         \
    "define void @kernel(ptr %words, ptr %b, ptr %c, ptr %d) {\n" \
    "entry: %lane = call i32 @wave_lane()\n"                      \
    "%own = getelementptr i32, ptr %words, i32 %lane\n"           \
    "%shared = getelementptr i32, ptr %words, i32 16\n" body "\nret void\n}"

enum { WORDS = 32 };

/* On each instruction set that can run, the words start as 100, 101 and so on. */
static void expect_words(const char *text, uint64_t mask, const uint32_t *want, size_t count)
{
    for (enum isa isa = 0; isa < ISA_COUNT && can_run(isa); isa++) {
        struct kernel kernel;
        uint32_t words[WORDS];
        for (uint32_t i = 0; i < WORDS; i++)
            words[i] = 100 + i;
        EXPECT_OK(kernel_compile(&kernel, text, "verify", isa, 16));
        kernel.code.function(words, NULL, NULL, NULL, mask);
        kernel_free(&kernel);
        EXPECT_U32S(NULL, words, want, count);
    }
}

HOST_TEST(lanes_meet_again_after_a_branch_in_a_loop_and_after_the_loop)
{
    /* Lane l goes round l % 4 + 1 times. Each keeps the mask of its last turn, and the mask after the loop. */
    const char *text =
        KERNEL("%turns = and i32 %lane, 3\n br label %head\n"
               "head: %i = phi i32 [0, %entry], [%next, %join]\n"
               "%low = icmp ult i32 %lane, 5\n br i1 %low, label %side, label %join\n"
               "side: store i32 0, ptr %own\n br label %join\n"
               "join: %inside = call i64 @wave_ballot(i1 true)\n %next = add i32 %i, 1\n"
               "%done = icmp eq i32 %i, %turns\n br i1 %done, label %exit, label %head\n"
               "exit: %after = call i64 @wave_ballot(i1 true)\n %high = shl i64 %after, 16\n"
               "%both = or i64 %high, %inside\n %word = trunc i64 %both to i32\n store i32 %word, ptr %own");
    uint32_t mask = 0x7fdf, want[16], in_turn[] = { 0xffff, 0xeeee, 0xcccc, 0x8888 };
    for (uint32_t lane = 0; lane < 16; lane++)
        want[lane] = mask >> lane & 1 ? mask << 16 | (in_turn[lane % 4] & mask) : 100 + lane;
    expect_words(text, mask, want, 16);
}

HOST_TEST(the_last_active_lane_wins_a_race_of_stores)
{
    const char *text = KERNEL("store i32 %lane, ptr %shared\n %pair = and i32 %lane, 1\n"
                              "%place = getelementptr i32, ptr %words, i32 %pair\n store i32 %lane, ptr %place");
    uint32_t want[17] = { 10, 5 };
    for (uint32_t i = 2; i < 16; i++)
        want[i] = 100 + i;
    want[16] = 10;
    expect_words(text, 0x0427, want, 17);
}

HOST_TEST(atomics_go_in_lane_order)
{
    uint32_t mask = 0xb6d5, sums[17], swaps[17];
    sums[16] = swaps[16] = 116;
    for (uint32_t lane = 0; lane < 16; lane++) {
        sums[lane] = swaps[lane] = 100 + lane;
        if (mask >> lane & 1) {
            sums[lane] = sums[16];
            sums[16] += lane;
            swaps[lane] = swaps[16];
            swaps[16] = lane;
        }
    }
    expect_words(KERNEL("%old = atomicrmw add ptr %shared, i32 %lane monotonic\n store i32 %old, ptr %own"), mask, sums,
                 17);
    expect_words(KERNEL("%old = atomicrmw xchg ptr %shared, i32 %lane monotonic\n store i32 %old, ptr %own"), mask,
                 swaps, 17);
}

HOST_TEST(wave_read_gives_another_lanes_value_or_zero)
{
    uint32_t mask = 0xfffb, neighbours[16], computed[16];
    for (uint32_t lane = 0; lane < 16; lane++) {
        uint32_t source = (100 + lane) * 5 % 16;
        neighbours[lane] = lane == 2 ? 102 : lane == 3 ? 0 : 100 + (lane ^ 1);
        computed[lane] = lane == 2 ? 102 : source == 2 ? 0 : 100 + source;
    }
#define READ(index) \
    "%x = load i32, ptr %own\n %i = " index "\n %y = call i32 @wave_read(i32 %x, i32 %i)\n store i32 %y, ptr %own"
    expect_words(KERNEL(READ("xor i32 %lane, 1")), mask, neighbours, 16);
    expect_words(KERNEL(READ("mul i32 %x, 5")), mask, computed, 16);
}

HOST_TEST(wave_read_under_a_branch_sees_what_follows_from_values_before_it)
{
    const char *text =
        KERNEL("%x = load i32, ptr %own\n %odd = trunc i32 %lane to i1\n br i1 %odd, label %then, label %end\n"
               "then: %twice = add i32 %x, %x\n %i = xor i32 %lane, 1\n"
               "%y = call i32 @wave_read(i32 %twice, i32 %i)\n store i32 %y, ptr %own\n br label %end\n end:");
    expect_words(text, 0x000b, (const uint32_t[]){ 100, 200, 102, 0 }, 4);
}

HOST_TEST(quads_are_loaded_whole_and_stored_by_active_lanes)
{
    const char *text = KERNEL("%next = getelementptr i32, ptr %words, i32 4\n"
                              "%x = call i32 @quad_load(ptr %shared, ptr %words, ptr %next, ptr %words)\n"
                              "call void @quad_store(i32 %x, ptr %words, ptr %next, ptr %next, ptr %shared)");
    expect_words(text, 0x0235, (const uint32_t[]){ 116, 101, 118, 103, 100, 105, 106, 107 }, 8);
}

HOST_TEST(a_constant_that_is_poison_in_inactive_lanes_does_not_spread)
{
    const char *text = KERNEL("%low = icmp ult i32 %lane, 2\n br i1 %low, label %then, label %end\n"
                              "then: %amount = mul i32 %lane, 31\n %x = shl i32 1, %amount\n"
                              "%negative = icmp slt i32 %x, 0\n br i1 %negative, label %mark, label %end\n"
                              "mark: store i32 0, ptr %own\n br label %end\n end:");
    expect_words(text, 0xffff, (const uint32_t[]){ 100, 0, 102, 103 }, 4);
}

static void *halt_soon(void *flag)
{
    usleep(2000);
    atomic_store((atomic_uint *)flag, 1);
    return NULL;
}

HOST_TEST(an_endless_loop_returns_when_halted)
{
    const char *text = KERNEL("br label %head\n head: %again = icmp ne i32 %lane, 0\n"
                              "br i1 %again, label %head, label %end\n end: store i32 1, ptr %own");
    struct kernel kernel;
    pthread_t thread;
    uint32_t words[WORDS] = { 0 };
    EXPECT_OK(kernel_compile(&kernel, text, "verify", ISA_SSE2, 16));
    assert_int_equal(pthread_create(&thread, NULL, halt_soon, &kernel.halt_flag), 0);
    kernel.code.function(words, NULL, NULL, NULL, 0xffff);
    pthread_join(thread, NULL);
    kernel_free(&kernel);
    assert_int_equal(words[1], 0);
}

HOST_TEST(the_stack_size_covers_the_locals_of_all_lanes)
{
    const char *text = KERNEL("%local = alloca [1000 x i32]\n %i = load i32, ptr %own\n"
                              "%place = getelementptr i32, ptr %local, i32 %i\n store i32 %lane, ptr %place\n"
                              "%x = load i32, ptr %local\n store i32 %x, ptr %own");
    struct kernel kernel;
    EXPECT_OK(kernel_compile(&kernel, text, "verify", ISA_SSE2, 32));
    assert_in_range(kernel.stack_bytes, 4000 * 32, 4000 * 32 + 8192);
    kernel_free(&kernel);
}

HOST_TEST(storing_a_pointer_to_a_local_is_refused)
{
    struct kernel kernel;
    capture_messages();
    EXPECT_RESULT(
        kernel_compile(&kernel, KERNEL("%local = alloca i32\n store ptr %local, ptr %words"), "verify", ISA_SSE2, 16),
        E_FAIL);
    EXPECT_MESSAGE(t, "a pointer to a local", "store ptr %local");
}
