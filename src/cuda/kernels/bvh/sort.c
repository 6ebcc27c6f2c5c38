/* A stable radix sort of the keys' upper bytes, in one kernel for each (Adinets and Merrill, 2022). A thread stands
 * for a digit wherever digits are counted. */
#include "cuda/kernels/bvh/common.h"

_Static_assert(DIGITS == (int)BLOCK_THREADS, "a thread for each digit");

enum { WARPS = BLOCK_THREADS / WARP_LANES, THREAD_KEYS = TILE_KEYS / BLOCK_THREADS };
/* A tile publishes a digit's count as soon as it has it, and again once that includes all the tiles before it. */
enum { COUNT_OWN = 1u << 30, COUNT_RUNNING = 1u << 31, COUNT_MASK = COUNT_OWN - 1 };

SHARED uint32_t counts[WARPS][DIGITS], own_tile;
_Static_assert(MAX_PASSES <= (int)WARPS, "the totals borrow the warps' counts");

INLINE uint32_t digit_of(const struct job *job, uint64_t key, uint32_t pass)
{
    return key >> (64 - DIGIT_BITS * (job->passes - pass)) & (DIGITS - 1);
}

INLINE uint32_t *tile_count(const struct job *job, uint32_t tile, uint32_t pass)
{
    return &job->work.tile_counts[tile * MAX_PASSES + pass][thread_in_block()];
}

INLINE void clear_counts(void)
{
    UNROLL
    for (int warp = 0; warp < WARPS; warp++)
        counts[warp][thread_in_block()] = 0;
    block_sync();
}

void bvh_count_digits(const struct stage *stage)
{
    const struct job *job = own_job(stage);
    uint32_t begin = block_in_grid() * TILE_KEYS, count = job->count;
    if (begin >= count)
        return;
    clear_counts();
    uint64_t keys[THREAD_KEYS];
    UNROLL
    for (int i = 0; i < THREAD_KEYS; i++)
        keys[i] =
            GLOBAL(const uint64_t, job->work.keys[0])[MIN(begin + i * BLOCK_THREADS + thread_in_block(), count - 1)];
    for (uint32_t pass = 0; pass < job->passes; pass++) {
        UNROLL
        for (int i = 0; i < THREAD_KEYS; i++)
            if (begin + i * BLOCK_THREADS + thread_in_block() < count)
                ATOMIC(fetch_add, &counts[pass][digit_of(job, keys[i], pass)], 1);
    }
    block_sync();
    for (uint32_t pass = 0; pass < job->passes; pass++) {
        if (counts[pass][thread_in_block()])
            ATOMIC(fetch_add, &job->work.digit_totals[pass][thread_in_block()], counts[pass][thread_in_block()]);
        *tile_count(job, block_in_grid(), pass) = 0;
    }
}

/* How many keys with this digit the warp has met so far, in their order. */
INLINE uint32_t rank_in_warp(uint32_t digit)
{
    uint32_t peers = warp_match(FULL_WARP, digit), earlier = __builtin_popcount(peers & ((1u << lane_in_warp()) - 1));
    uint32_t warp = thread_in_block() / WARP_LANES, before = counts[warp][digit];
    warp_sync(FULL_WARP);
    if (!earlier)
        counts[warp][digit] = before + __builtin_popcount(peers);
    warp_sync(FULL_WARP);
    return before + earlier;
}

/* Tiles are handed out in order, so those that this waits for are running. */
INLINE uint32_t count_before_tile(const struct job *job, uint32_t tile, uint32_t pass, uint32_t own_count)
{
    __auto_type published = GLOBAL(volatile uint32_t, tile_count(job, tile, pass));
    *published = own_count | COUNT_OWN;
    uint32_t before = 0;
    for (__auto_type other = published - MAX_PASSES * DIGITS; tile;) {
        uint32_t word = *other;
        before += word & COUNT_MASK;
        if (word)
            other -= MAX_PASSES * DIGITS, tile = word & COUNT_RUNNING ? 0 : tile - 1;
    }
    *published = (before + own_count) | COUNT_RUNNING;
    return before;
}

void bvh_sort_keys(const struct stage *stage)
{
    struct job *job = own_job(stage);
    uint32_t pass = stage->step, count = job->count, digit = thread_in_block();
    if (pass >= job->passes || block_in_grid() * TILE_KEYS >= count)
        return;
    if (!thread_in_block())
        own_tile = ATOMIC(fetch_add, &job->next_tiles[pass], 1);
    clear_counts();
    uint32_t tile = own_tile, warp = thread_in_block() / WARP_LANES;
    uint32_t first = tile * TILE_KEYS + warp * THREAD_KEYS * WARP_LANES + lane_in_warp(), digits[THREAD_KEYS],
             ranks[THREAD_KEYS];
    uint64_t keys[THREAD_KEYS];
    UNROLL
    for (int i = 0; i < THREAD_KEYS; i++) {
        keys[i] = first + i * WARP_LANES < count
                      ? GLOBAL(const uint64_t, job->work.keys[pass % 2])[first + i * WARP_LANES]
                      : ~0ull;
        digits[i] = digit_of(job, keys[i], pass);
    }
    UNROLL
    for (int i = 0; i < THREAD_KEYS; i++)
        ranks[i] = rank_in_warp(digits[i]);

    uint32_t total, place = block_sum_before(job->work.digit_totals[pass][digit], &total), own_count = 0;
    UNROLL
    for (int i = 0; i < WARPS; i++)
        own_count += counts[i][digit];
    place += count_before_tile(job, tile, pass, own_count);
    UNROLL
    for (int i = 0; i < WARPS; i++) {
        uint32_t in_warp = counts[i][digit];
        counts[i][digit] = place;
        place += in_warp;
    }
    block_sync();
    __auto_type sorted = GLOBAL(uint64_t, job->work.keys[(pass + 1) % 2]);
    UNROLL
    for (int i = 0; i < THREAD_KEYS; i++)
        if (first + i * WARP_LANES < count)
            sorted[counts[warp][digits[i]] + ranks[i]] = keys[i];
}
