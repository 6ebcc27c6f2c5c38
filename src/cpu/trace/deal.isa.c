/* Rays that end at their first hit all take children in the same order, whichever way they run. So they go down the
 * top of the tree together, for as long as that is cheaper. They then test the leaves that they have reached, and each
 * that goes on is dealt the subtrees that it must see alone. */
#include "cpu/trace/squad.h"

struct share {
    uint64_t lanes;
    uint64_t delayed; /* The rays that have a subtree to see before this one. */
    uint32_t reference;
};

struct dealing {
    struct squad *squad;
    float bounds[2][3]; /* Around all the rays, from end to end. */
    uint32_t count, promised;
    uint64_t ended, delayed;
    struct share shares[DEALT_ENTRIES]; /* Rays take the last first. */
};

/* Wide enough for all the rounding of the box test. */
INLINE void bound_squad(struct dealing *dealing, uint64_t lanes)
{
    floats low[3], high[3], inf = __builtin_inff();
    low[0] = low[1] = low[2] = inf;
    high[0] = high[1] = high[2] = -inf;
    FOR_EACH_BIT (index, chunks_with(lanes)) {
        const struct aimed_chunk *chunk = &dealing->squad->chunks[index];
        integers unused = ~lanes_from_bits(chunk_lanes(lanes, index));
#pragma unroll
        for (int i = 0; i < 3; i++) {
            floats from = (floats)((integers)chunk->origin[i] | unused);
            floats to = MAD((floats)(chunk->exit + SLACK_ULPS), chunk->steps[i], from);
            low[i] = MIN(from, low[i]), low[i] = MIN(to, low[i]);
            high[i] = MAX(from, high[i]), high[i] = MAX(to, high[i]);
        }
    }
#pragma unroll
    for (int i = 0; i < 3; i++) {
        float least = lowest(low[i]), most = highest(high[i]), error = MAD(MAX(-least, most), 0x1p-18f, 0x1p-100f);
        dealing->bounds[0][i] = least - error;
        dealing->bounds[1][i] = most + error;
    }
}

INLINE uint32_t children_in_bounds(const struct dealing *dealing, const struct bvh_node *node)
{
    i32x16 inside = LOAD(f32x16, node->planes[0][0]) <= LOAD(f32x16, node->planes[0][1]);
#pragma unroll
    for (int i = 0; i < 3; i++)
        inside &= (LOAD(f32x16, node->planes[i][0]) <= dealing->bounds[1][i]) &
                  (LOAD(f32x16, node->planes[i][1]) >= dealing->bounds[0][i]);
    return lanes16(inside);
}

INLINE uint64_t rays_that_pass(const struct squad *squad, const struct bvh_node *node, uint32_t slot, uint32_t chunks)
{
    uint64_t passed = 0;
    FOR_EACH_BIT (index, chunks) {
        const struct aimed_chunk *chunk = &squad->chunks[index];
        integers entry = chunk->entry, exit = chunk->exit;
#pragma unroll
        for (int i = 0; i < 3; i++) {
            floats a = MAD(node->planes[i][0][slot], chunk->inverse[i], chunk->bias[i]);
            floats b = MAD(node->planes[i][1][slot], chunk->inverse[i], chunk->bias[i]);
            /* AVX-512 has one port for these as integers, and two as floats. As integers, two negative distances may
             * change places, which changes nothing. */
            entry =
                INTEGER_MAX(entry, VECTOR_LANES == 16 ? (integers)MIN(a, b) : INTEGER_MIN((integers)a, (integers)b));
            exit = INTEGER_MIN(exit, VECTOR_LANES == 16 ? (integers)MAX(a, b) : INTEGER_MAX((integers)a, (integers)b));
        }
        passed |= (uint64_t)lanes_of(entry - SLACK_ULPS < exit) << index * VECTOR_LANES;
    }
    return passed;
}

/* A ray's own step costs as much as testing this many boxes against a chunk. */
enum { STEP_COST = 2 };

static void share_out(struct dealing *dealing, uint32_t reference, uint64_t lanes, uint32_t depth);

/* False if the rays had better take the node one by one. */
__attribute__((noinline)) static bool open_node(struct dealing *dealing, uint32_t reference, uint64_t lanes,
                                                uint32_t depth)
{
    const struct bvh_node *node = (const void *)(dealing->squad->structure + bvh_offset(reference));
    uint32_t slots = children_in_bounds(dealing, node), chunks = chunks_with(lanes), count = __builtin_popcount(slots);
    if (count * (__builtin_popcount(chunks) + 1) > STEP_COST * (uint32_t)__builtin_popcountll(lanes) ||
        dealing->promised + count > DEALT_ENTRIES)
        return false;
    uint64_t passed[BVH_WIDTH];
    uint32_t met = 0;
    FOR_EACH_BIT (slot, slots) {
        passed[slot] = rays_that_pass(dealing->squad, node, slot, chunks) & lanes;
        met |= (uint32_t)!!passed[slot] << slot;
    }
    dealing->promised += __builtin_popcount(met) - 1;
    FOR_EACH_BIT (slot, met)
        share_out(dealing, node->children[slot], passed[slot], depth + 1);
    return true;
}

static void share_out(struct dealing *dealing, uint32_t reference, uint64_t lanes, uint32_t depth)
{
    bool may_open = (bvh_kind(reference) == BVH_NODE) & (__builtin_popcountll(lanes) > 2);
    if (!may_open || reference >= dealing->squad->node_limit || depth >= BVH_MAX_DEPTH ||
        !open_node(dealing, reference, lanes, depth)) {
        struct share *share = &dealing->shares[dealing->count++];
        share->lanes = lanes, share->reference = reference;
    }
}

/* Tests of a ray against a leaf, in the order in which the rays take them. */
struct batch {
    struct leaf_test tests[SQUAD_RAYS];
    _Alignas(64) uint8_t triangles[SQUAD_RAYS];
    uint8_t rays[SQUAD_RAYS], shares[SQUAD_RAYS];
};

/* Ends the ray at a plain hit. Anything else is left to its walker, which gets the leaf back. */
INLINE void take_first_hit(struct dealing *dealing, const struct batch *batch, size_t index)
{
    const struct squad *squad = dealing->squad;
    const struct leaf_test *test = &batch->tests[index];
    struct share *share = &dealing->shares[batch->shares[index]];
    size_t ray = batch->rays[index], i = __builtin_ctz(batch->triangles[index]);
    uint32_t rules = rules_for(squad->rules, test->leaf->geometries[i]);
    uint64_t bit = 1ull << ray;
    if (LIKELY(!((share->delayed | dealing->delayed | dealing->ended) & bit) && !is_on_edge(test, i) &&
               is_seen(test, i, rules) && rules & RULE_OPAQUE)) {
        struct wave_hits *hits = &squad->requests[ray / TRACE_LANES]->rays->committed;
        describe_hit(test, i, squad->instance_index, squad->rules, (struct wave_hits *)&hits->type[ray % TRACE_LANES]);
        dealing->ended |= bit;
    } else {
        share->lanes |= bit;
        dealing->delayed |= bit;
    }
}

static void finish_batch(struct dealing *dealing, struct batch *batch, size_t count)
{
    const struct squad *squad = dealing->squad;
    uint64_t hits = 0;
    FOR_EACH_BIT (i, bytes_with(batch->triangles, 0xff) & UINT64_MAX >> (64 - count)) {
        size_t ray = batch->rays[i];
        float t_min = ((const float *)&squad->chunks[ray / VECTOR_LANES].entry)[ray % VECTOR_LANES];
        batch->triangles[i] &= test_distances(&squad->leaf_rays[ray], t_min, &batch->tests[i]);
        hits |= (uint64_t)!!batch->triangles[i] << i;
    }
    FOR_EACH_BIT (i, hits)
        take_first_hit(dealing, batch, i);
}

static void test_leaves(struct dealing *dealing)
{
    const struct squad *squad = dealing->squad;
    struct batch batch;
    __builtin_memset(batch.triangles, 0, sizeof batch.triangles);
    size_t count = 0;
    uint64_t delayed = 0;
    for (size_t index = dealing->count; index--;) {
        struct share *share = &dealing->shares[index];
        if (bvh_kind(share->reference) != BVH_TRIANGLES || UNLIKELY(share->reference >= squad->leaf_limit)) {
            delayed |= share->lanes;
            continue;
        }
        if (count + __builtin_popcountll(share->lanes) > SQUAD_RAYS) {
            finish_batch(dealing, &batch, count);
            count = 0;
        }
        const struct bvh_leaf *leaf = (const void *)(squad->structure + bvh_offset(share->reference));
        FOR_EACH_BIT (ray, share->lanes & ~dealing->ended) {
            batch.rays[count] = ray, batch.shares[count] = index;
            batch.triangles[count] = test_edges(&squad->leaf_rays[ray], leaf, &batch.tests[count]);
            count++;
        }
        share->lanes = 0, share->delayed = delayed;
    }
    if (count)
        finish_batch(dealing, &batch, count);
}

__attribute__((noinline, cold)) static void spill_dealt(struct squad *squad, uint32_t ray)
{
    struct walker *walker = squad_walker(squad, ray);
    walker->references[0] = squad->spilled >> ray & 1 ? SPILLED : BVH_EMPTY;
    walker->height = squad->heights[ray];
    walker_spill(walker, ray % TRACE_LANES);
    squad->heights[ray] = walker->height;
    squad->spilled |= 1ull << ray;
}

uint64_t deal_subtrees(struct squad *squad, uint64_t lanes)
{
    struct dealing dealing;
    dealing.squad = squad, dealing.promised = 1;
    dealing.count = dealing.ended = dealing.delayed = 0;
    bound_squad(&dealing, lanes);
    share_out(&dealing, squad->root, lanes, 0);
    if (squad->instance)
        test_leaves(&dealing);
    __builtin_memset(squad->heights, 1, sizeof squad->heights);
    uint64_t dealt = 0;
    for (const struct share *share = dealing.shares; share < dealing.shares + dealing.count; share++) {
        dealt |= share->lanes;
        FOR_EACH_BIT (ray, share->lanes & ~dealing.ended) {
            uint32_t height = squad->heights[ray]++;
            squad_walker(squad, ray)->references[height] = share->reference;
            if (UNLIKELY(height == STACK_LIMIT))
                spill_dealt(squad, ray);
        }
    }
    return dealt & ~dealing.ended;
}
