/* Orders the gathered references along a Morton curve, with those far larger than the rest after all others. */
#include "cpu/bvh/builder.h"

#include <string.h>

enum { PASSES = 3, MAX_DIGIT_BITS = 11, MAX_BLOCKS = 16, BLOCK_KEYS = 8192, CHUNKS_IN_TASK = 8 };
/* How many times the mean length makes a reference large. */
#define LARGE_FACTOR TUNE(LF, 8.0f)

struct sort {
    const struct builder *builder;
    point origin;
    float scale, large;
    uint64_t *keys, *spare;
    uint32_t digit_bits, blocks, shift;
    uint32_t (*places)[1 << MAX_DIGIT_BITS];
};

static void choose_grid(struct sort *sort)
{
    const struct builder *builder = sort->builder;
    box centres = BOX_EMPTY;
    float total_length = 0;
    for (uint32_t i = 0; i < builder->chunk_count; i++) {
        centres = box_union(centres, builder->chunks[i].centres);
        total_length += builder->chunks[i].total_length;
    }
    float side = longest(box_sides(centres));
    sort->origin = box_lower(centres);
    sort->scale = side > 0x1p-100f ? 2047.9f / side : 0;
    sort->large = LARGE_FACTOR * total_length / builder->count;
    sort->digit_bits = MIN((38 - __builtin_clz(builder->count)) / 2, MAX_DIGIT_BITS);
}

/* Puts two zeros after each of 11 bits. */
INLINE ints8 spread_bits(ints8 v)
{
    v = (v | v << 16) & 0x070000ff;
    v = (v | v << 8) & 0x0700f00f;
    v = (v | v << 4) & 0x430c30c3;
    return (v | v << 2) & 0x49249249;
}

/* Of 8 references: whether each is large, above 31 bits of its cell. */
INLINE ints8 codes_of(const struct sort *sort, const box *references)
{
    floats8 planes[2][3], length = 0;
    transpose_boxes(references, planes);
    ints8 cells[3];
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        floats8 centres = planes[1][axis] - planes[0][axis];
        cells[axis] = __builtin_convertvector((centres - sort->origin[axis]) * sort->scale, ints8);
        length = box_union(length, planes[1][axis] + planes[0][axis]);
    }
    return ((length > sort->large) & INT32_MIN) | spread_bits(cells[0]) | spread_bits(cells[1] >> 1) << 2 |
           spread_bits(cells[2] >> 1) << 1;
}

static void make_keys(void *context, uint32_t task)
{
    const struct sort *sort = context;
    const struct builder *builder = sort->builder;
    uint32_t sorted_bits = ~0u << (32 - MIN(PASSES * sort->digit_bits, 32));
    for (uint32_t c = task * CHUNKS_IN_TASK; c < MIN((task + 1) * CHUNKS_IN_TASK, builder->chunk_count); c++) {
        uint32_t count = builder->chunks[c].count, place = c * CHUNK_PRIMITIVES, codes[CHUNK_PRIMITIVES];
        box *references = &builder->gathered[place], last[8];
        for (uint32_t i = 0; i < count; i += 8) {
            if (i + 8 > count)
                for (uint32_t j = 0; j < 8; j++)
                    last[j] = references[MIN(i + j, count - 1)];
            ints8 eight = codes_of(sort, i + 8 > count ? last : &references[i]);
            memcpy(&codes[i], &eight, sizeof eight);
        }
        uint64_t *keys = &sort->keys[builder->chunks[c].first];
        for (uint32_t i = 0; i < count; i++)
            keys[i] = (uint64_t)(codes[i] & sorted_bits) << 32 | (place + i);
    }
}

INLINE uint32_t block_begin(const struct sort *sort, uint32_t block)
{
    return (uint64_t)sort->builder->count * block / sort->blocks;
}

static void count_digits(void *context, uint32_t block)
{
    const struct sort *sort = context;
    uint32_t *counts = sort->places[block], mask = (1u << sort->digit_bits) - 1, shift = sort->shift;
    const uint64_t *keys = sort->keys;
    memset(counts, 0, sizeof *counts << sort->digit_bits);
    for (size_t i = block_begin(sort, block), end = block_begin(sort, block + 1); i < end; i++)
        counts[keys[i] >> shift & mask]++;
}

static void move_keys(void *context, uint32_t block)
{
    const struct sort *sort = context;
    uint32_t *places = sort->places[block], mask = (1u << sort->digit_bits) - 1, shift = sort->shift;
    const uint64_t *keys = sort->keys;
    uint64_t *sorted = sort->spare;
    for (size_t i = block_begin(sort, block), end = block_begin(sort, block + 1); i < end; i++) {
        uint64_t key = keys[i];
        sorted[places[key >> shift & mask]++] = key;
    }
}

/* A stable radix sort, so the number of blocks does not show in the result. */
const uint64_t *bvh_sort(const struct builder *builder)
{
    struct sort sort = { builder, .keys = (uint64_t *)&builder->gathered[builder->build->primitive_count],
                         .places = (void *)builder->branches };
    sort.spare = sort.keys + builder->count;
    sort.blocks = MIN(MIN(builder->count / BLOCK_KEYS + 1, pool_threads(builder->pool)), MAX_BLOCKS);
    choose_grid(&sort);
    pool_for(builder->pool, divide_up(builder->chunk_count, CHUNKS_IN_TASK), make_keys, &sort);
    for (uint32_t pass = PASSES; pass > 0; pass--) {
        sort.shift = MAX(64 - pass * sort.digit_bits, 32);
        pool_for(builder->pool, sort.blocks, count_digits, &sort);
        for (uint32_t digit = 0, place = 0; digit < 1u << sort.digit_bits; digit++)
            for (uint32_t block = 0; block < sort.blocks; block++) {
                uint32_t count = sort.places[block][digit];
                sort.places[block][digit] = place;
                place += count;
            }
        pool_for(builder->pool, sort.blocks, move_keys, &sort);
        uint64_t *sorted = sort.spare;
        sort.spare = sort.keys;
        sort.keys = sorted;
    }
    return sort.keys;
}
