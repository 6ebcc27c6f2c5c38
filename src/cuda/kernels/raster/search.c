/* Finds a tile's primitives in order: from its bins to groups, and from their slots to the list. */
#include "cuda/kernels/raster/tile.h"

/* The sum over the lanes below this one. Bit by bit, since amounts are seldom above 1. */
static uint32_t sum_below(uint32_t amount)
{
    uint32_t sum = __builtin_popcount(warp_ballot(FULL_WARP, amount & 1) & lanes_below());
#pragma nounroll
    for (uint32_t bit = 1; warp_ballot(FULL_WARP, amount >> bit); bit++)
        sum += __builtin_popcount(warp_ballot(FULL_WARP, amount >> bit & 1) & lanes_below()) << bit;
    return sum;
}

/* Adds the block's amounts to `total` in the order of its threads, and gives what that was before this thread's. */
static int32_t sum_in_block(struct search *search, uint32_t amount, int32_t *total)
{
    uint32_t *sums = TILE_COUNTS->sums[search->turn ^= 1], own = thread_in_block() / WARP_LANES;
    uint32_t lane = lane_in_warp(), below = sum_below(amount), before = *total + below;
    if (lane == WARP_LANES - 1)
        sums[own] = below + amount;
    block_sync();
    uint32_t sum = lane < TILE_WARPS ? sums[lane] : 0;
    before += converged_reduce_i32(FULL_WARP, lane < own ? sum : 0, WAVE_SUM);
    *total += (int32_t)converged_reduce_i32(FULL_WARP, sum, WAVE_SUM);
    return (int32_t)before;
}

static uint64_t take_word(const struct bins *bins, uint32_t word)
{
    uint64_t *own = bin_at(bins, &bins->tiles, block_in_grid(), tile_y() >> TILE->height_shift, tile_layer()) + word;
    const uint64_t *shared =
        bin_at(bins, &bins->regions, tile_x() >> REGION_SHIFT, tile_y() >> REGION_SHIFT, tile_layer()) + word;
    uint64_t small = *GLOBAL(uint64_t, own), large = constant_u64(shared);
    if (small)
        *GLOBAL(uint64_t, own) = 0;
    return small | large;
}

/* False when there are no more. */
static bool list_groups(const struct bins *bins, struct search *search)
{
    while (!search->groups_found) {
        if (search->next_word >= bins->words)
            return false;
        uint32_t word = search->next_word + thread_in_block();
        search->next_word += TILE_THREADS;
        search->groups = word < bins->words ? take_word(bins, word) : 0;
        search->first_group = 64 * word;
        search->group_place = sum_in_block(search, __builtin_popcountll(search->groups), &search->groups_found);
    }
    for (; search->groups && search->group_place < LISTED_GROUPS; search->groups &= search->groups - 1)
        IN_TILE(uint32_t, groups)[search->group_place++] = search->first_group + __builtin_ctzll(search->groups);
    search->next_group = 0;
    search->listed_groups = MIN(search->groups_found, LISTED_GROUPS);
    search->groups_found -= (int32_t)search->listed_groups;
    search->group_place -= LISTED_GROUPS;
    block_sync();
    return true;
}

/* Each warp looks at one group. */
static void find_primitives(const struct bins *bins, struct search *search)
{
    uint32_t index = search->next_group + thread_in_block() / WARP_LANES;
    search->next_group += TILE_WARPS;
    if (index < search->listed_groups) {
        const struct slot *place = &bins->slots[IN_TILE(uint32_t, groups)[index] * GROUP_SLOTS + lane_in_warp()];
        const struct slot slot = __builtin_bit_cast(struct slot, *(const entry_words *)constant_memory(place));
        bool touches = box_touches(slot.box, tile_x(), tile_y(), TILE_WIDTH, 1 << TILE->height_shift);
        search->first = slot.first;
        search->count = touches && slot.layer == tile_layer() ? slot.count : 0;
    }
    search->place = sum_in_block(search, search->count, &search->found);
}

uint32_t list_primitives(const struct tile_arguments *in, struct search *search)
{
    int32_t room = (int32_t)TILE->list_length;
    for (;;) {
#pragma nounroll
        for (; search->count && search->place < room; search->count--)
            IN_TILE(uint32_t, numbers)[search->place++] = search->first++;
        if (search->found >= room || (search->next_group >= search->listed_groups && !list_groups(&in->bins, search)))
            break;
        find_primitives(&in->bins, search);
    }
    int32_t length = MIN(search->found, room);
    search->found -= length;
    search->place -= length;
    TILE_COUNTS->touched_strips = TILE_COUNTS->fragments = 0;
    block_sync();
    return length;
}
