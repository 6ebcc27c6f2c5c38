/* The binary tree for fast building. References are sorted along a Morton curve and cut into clusters, whose codes
 * give their subtrees. The top, which every ray sees, is built over the clusters by surface area (Garanzha,
 * Pantaleoni and McAllister, 2011). References far larger than the rest are clustered apart from them. */
#include "cpu/bvh/builder.h"

#include <string.h>

enum { PASSES = 3, MAX_DIGIT_BITS = 11, MAX_BLOCKS = 16, BLOCK_KEYS = 8192 };
enum { CHUNKS_IN_TASK = 8 };
/* How many times the mean length makes a reference large. */
#define LARGE_FACTOR TUNE(LF, 8.0f)

struct morton {
    const struct builder *builder;
    bool balanced;
    point origin;
    float scale, large;
    uint32_t digit_bits;
    uint64_t *keys, *spare; /* The code, above the reference's place among the gathered. */

    uint32_t blocks, shift;
    uint32_t (*places)[1 << MAX_DIGIT_BITS];

    uint32_t cluster_count, clusters_in_task;
};

INLINE uint32_t key_code(uint64_t key) { return key >> 32; }

/* Puts two zeros after each of 11 bits. */
INLINE ints8 spread_bits(ints8 v)
{
    v = (v | v << 16) & 0x070000ff;
    v = (v | v << 8) & 0x0700f00f;
    v = (v | v << 4) & 0x430c30c3;
    return (v | v << 2) & 0x49249249;
}

/* Of 8 references: whether each is large, above 31 bits of its cell. */
INLINE ints8 codes_of(const struct morton *morton, const box *references)
{
    floats8 rows[2][4], centres[3], sides[3];
    for (int i = 0; i < 4; i++) {
        floats8 lower = __builtin_shufflevector(references[i], references[i + 4], 0, 1, 2, 3, 8, 9, 10, 11);
        floats8 upper = __builtin_shufflevector(references[i], references[i + 4], 4, 5, 6, 7, 12, 13, 14, 15);
        rows[0][i] = upper - lower, rows[1][i] = upper + lower;
    }
    transpose_halves(rows[0], centres);
    transpose_halves(rows[1], sides);
    ints8 cells[3];
    for (int axis = 0; axis < 3; axis++)
        cells[axis] = __builtin_convertvector((centres[axis] - morton->origin[axis]) * morton->scale, ints8);
    ints8 large = box_union(box_union(sides[0], sides[1]), sides[2]) > morton->large;
    return (large & INT32_MIN) | spread_bits(cells[0]) | spread_bits(cells[1] >> 1) << 2 |
           spread_bits(cells[2] >> 1) << 1;
}

static void make_keys(void *context, uint32_t task)
{
    const struct morton *morton = context;
    const struct builder *builder = morton->builder;
    uint32_t unsorted = 32 - MIN(PASSES * morton->digit_bits, 32);
    for (uint32_t c = task * CHUNKS_IN_TASK; c < MIN((task + 1) * CHUNKS_IN_TASK, builder->chunk_count); c++) {
        uint32_t count = builder->chunks[c].count, place = c * CHUNK_PRIMITIVES, codes[CHUNK_PRIMITIVES];
        box *references = &builder->gathered[place], last[8];
        for (uint32_t i = 0; i < count; i += 8) {
            if (i + 8 > count)
                for (uint32_t j = 0; j < 8; j++)
                    last[j] = references[MIN(i + j, count - 1)];
            ints8 eight = codes_of(morton, i + 8 > count ? last : &references[i]);
            memcpy(&codes[i], &eight, sizeof eight);
        }
        uint64_t *keys = &morton->keys[builder->chunks[c].first];
        for (uint32_t i = 0; i < count; i++)
            keys[i] = (uint64_t)(codes[i] >> unsorted) << 32 | (place + i);
    }
}

INLINE uint32_t block_begin(const struct morton *morton, uint32_t block)
{
    return (uint64_t)morton->builder->count * block / morton->blocks;
}

static void count_digits(void *context, uint32_t block)
{
    const struct morton *morton = context;
    uint32_t *counts = morton->places[block], mask = (1u << morton->digit_bits) - 1, shift = morton->shift;
    const uint64_t *keys = morton->keys;
    memset(counts, 0, sizeof *counts << morton->digit_bits);
    for (uint32_t i = block_begin(morton, block), end = block_begin(morton, block + 1); i < end; i++)
        counts[keys[i] >> shift & mask]++;
}

static void move_keys(void *context, uint32_t block)
{
    const struct morton *morton = context;
    uint32_t *places = morton->places[block], mask = (1u << morton->digit_bits) - 1, shift = morton->shift;
    const uint64_t *keys = morton->keys;
    uint64_t *sorted = morton->spare;
    for (uint32_t i = block_begin(morton, block), end = block_begin(morton, block + 1); i < end; i++)
        sorted[places[keys[i] >> shift & mask]++] = keys[i];
}

/* A stable radix sort, so the number of blocks does not show in the result. */
static void sort_keys(struct morton *morton)
{
    struct pool *pool = morton->builder->pool;
    morton->blocks = MIN(MIN(morton->builder->count / BLOCK_KEYS + 1, pool_threads(pool)), MAX_BLOCKS);
    morton->places = (void *)morton->builder->branches;
    for (uint32_t pass = 0; pass < PASSES; pass++) {
        morton->shift = 32 + pass * morton->digit_bits;
        pool_for(pool, morton->blocks, count_digits, morton);
        for (uint32_t digit = 0, place = 0; digit < 1u << morton->digit_bits; digit++)
            for (uint32_t block = 0; block < morton->blocks; block++) {
                uint32_t count = morton->places[block][digit];
                morton->places[block][digit] = place;
                place += count;
            }
        pool_for(pool, morton->blocks, move_keys, morton);
        uint64_t *sorted = morton->spare;
        morton->spare = morton->keys;
        morton->keys = sorted;
    }
}

/* How many keys come before the highest bit that differs among them; 0 if none does. */
INLINE uint32_t find_boundary(const uint64_t *keys, uint32_t count)
{
    uint32_t differing = key_code(keys[0] ^ keys[count - 1]);
    if (!differing)
        return 0;
    uint64_t bit = 1ull << (63 - __builtin_clz(differing));
    uint32_t low = 0;
    for (; count > 1; count -= count / 2)
        low += keys[low + count / 2] & bit ? 0 : count / 2;
    return low + 1;
}

/* Near the leaves, the best boundary among those that waste no leaf. */
INLINE uint32_t find_thrifty_boundary(const uint64_t *keys, uint32_t count)
{
    uint32_t spare = -count % BVH_LEAF_QUADS;
    uint64_t best = 0;
    for (uint32_t full = BVH_LEAF_QUADS; full < count; full += BVH_LEAF_QUADS)
        for (uint32_t i = 0; i < BVH_LEAF_QUADS; i++) {
            uint32_t at = full - MIN(i, spare);
            uint64_t jump = (uint64_t)key_code(keys[at - 1] ^ keys[at]) << 32 | at;
            best = MAX(best, jump);
        }
    return (uint32_t)best;
}

static struct subtree split_cluster(const struct morton *morton, uint32_t begin, uint32_t count)
{
    const struct builder *builder = morton->builder;
    if (count <= builder->leaf_size)
        return (struct subtree){ begin, count };
    const uint64_t *keys = &morton->keys[begin];
    uint32_t first = morton->balanced                                  ? align_up(count / 2, builder->leaf_size)
                     : builder->leaf_size > 1 && count <= TUNE(TB, 12) ? find_thrifty_boundary(keys, count)
                                                                       : find_boundary(keys, count);
    if (!first)
        return bvh_split_sah(builder, (struct range){ begin, count });
    struct subtree children[2] = { split_cluster(morton, begin, first),
                                   split_cluster(morton, begin + first, count - first) };
    return join_subtrees(builder, begin + first - 1, children);
}

/* Each cluster has a reference after those of the primitives. At first it is named by its range. */
INLINE box *cluster_references(const struct morton *morton)
{
    return &morton->builder->references[morton->builder->count];
}

/* Adds at most `most` clusters. */
static void find_clusters(struct morton *morton, uint32_t begin, uint32_t count, uint32_t size, uint32_t most)
{
    uint32_t first = count > size && most > 1 ? find_boundary(&morton->keys[begin], count) : 0;
    if (!first) {
        cluster_references(morton)[morton->cluster_count++] = box_with_name(0, (uint64_t)count << 32 | begin);
        return;
    }
    uint32_t before = morton->cluster_count;
    find_clusters(morton, begin, first, size, MAX((uint64_t)most * first / count, 1));
    find_clusters(morton, begin + first, count - first, size, most - (morton->cluster_count - before));
}

static box build_cluster(const struct morton *morton, uint32_t begin, uint32_t count)
{
    const box *gathered = morton->builder->gathered;
    const uint64_t *keys = morton->keys;
    box *references = morton->builder->references, bounds = BOX_EMPTY;
    for (uint32_t i = begin; i < begin + count; i++) {
        __builtin_prefetch(&gathered[(uint32_t)keys[i + 16]]);
        references[i] = gathered[(uint32_t)keys[i]];
        bounds = box_union(bounds, references[i]);
    }
    struct subtree subtree = split_cluster(morton, begin, count);
    return box_with_name(bounds, __builtin_bit_cast(uint64_t, subtree));
}

static void build_clusters(void *context, uint32_t task)
{
    const struct morton *morton = context;
    box *clusters = cluster_references(morton);
    for (uint32_t i = task * morton->clusters_in_task;
         i < MIN((task + 1) * morton->clusters_in_task, morton->cluster_count); i++)
        clusters[i] = build_cluster(morton, (uint32_t)box_name(&clusters[i]), box_name(&clusters[i]) >> 32);
}

static void choose_grid(struct morton *morton)
{
    const struct builder *builder = morton->builder;
    box centres = BOX_EMPTY;
    float total_length = 0;
    for (uint32_t i = 0; i < builder->chunk_count; i++) {
        centres = box_union(centres, builder->chunks[i].centres);
        total_length += builder->chunks[i].total_length;
    }
    float side = longest(box_sides(centres));
    morton->origin = box_lower(centres);
    morton->scale = side > 0x1p-100f ? 2047.9f / side : 0;
    morton->large = LARGE_FACTOR * total_length / builder->count;
    morton->digit_bits = MIN((38 - __builtin_clz(builder->count)) / 2, MAX_DIGIT_BITS);
}

struct subtree bvh_split_morton(const struct builder *builder, bool balanced)
{
    struct morton morton = { builder, balanced };
    morton.keys = (uint64_t *)&builder->gathered[builder->build->primitive_count];
    morton.spare = morton.keys + builder->count;
    choose_grid(&morton);
    pool_for(builder->pool, divide_up(builder->chunk_count, CHUNKS_IN_TASK), make_keys, &morton);
    sort_keys(&morton);

    uint32_t count = builder->count, small = count, room = balanced ? 1 : builder->capacity - count;
    uint64_t large_bit = 1ull << (31 + MIN(PASSES * morton.digit_bits, 32));
    if (!balanced && (morton.keys[0] ^ morton.keys[count - 1]) & large_bit)
        small = find_boundary(morton.keys, count);
    uint32_t size = MAX(count / TUNE(CC, 2048), TUNE(CS, 48));
    if (small < count)
        find_clusters(&morton, small, count - small, MAX((count - small) / TUNE(BC, 1024), TUNE(BS, 4)), room / 2);
    find_clusters(&morton, 0, small, size, room - morton.cluster_count);
    morton.clusters_in_task = divide_up(2 * PARALLEL_REFERENCES, size);
    pool_for(builder->pool, divide_up(morton.cluster_count, morton.clusters_in_task), build_clusters, &morton);

    struct builder top = *builder;
    top.leaf_size = 1;
    top.over_clusters = true;
    return bvh_split_sah(&top, (struct range){ count, morton.cluster_count });
}
