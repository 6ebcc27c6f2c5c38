/* The tree for fast building. References in Morton order are cut into clusters at the boundaries of cells, and a
 * cluster becomes one wide node, whose leaves are the runs of least area. The top, which every ray sees, is built
 * over the clusters by surface area (Garanzha, Pantaleoni and McAllister, 2011). */
#include "cpu/bvh/sort.h"

#include <string.h>

enum { MAX_CLUSTER = BVH_WIDTH * BVH_LEAF_QUADS, USUAL_CLUSTER = 56, CLUSTERS_IN_TASK = 256 };
/* The collapse may spread a cluster of so few leaves among the slots of its parent. */
enum { LOOSE_LEAVES = 4 };
/* What one more leaf costs, as a part of its cluster's area. */
#define LEAF_PENALTY 0.1f

/* Of one part of the keys. */
struct clustering {
    const struct builder *builder;
    const uint64_t *keys;
    box *clusters; /* After the primitives' references. Named by their ranges, and then by their subtrees. */
    uint32_t count;
    uint32_t end; /* Of the keys. */
    float penalty;
};

/* How many keys come before the highest bit that differs among their codes; 0 if none does. */
INLINE uint32_t find_boundary(const uint64_t *keys, uint32_t count)
{
    uint64_t differing = (keys[0] ^ keys[count - 1]) >> 32 << 32;
    if (!differing)
        return 0;
    uint32_t bit = 63 - __builtin_clzll(differing), low = 0;
    for (; count > 1; count -= count / 2)
        low += count / 2 & ((keys[low + count / 2] >> bit & 1) - 1);
    return low + 1;
}

static void add_cluster(struct clustering *clustering, uint32_t begin, uint32_t count)
{
    clustering->clusters[clustering->count++] = box_with_name(0, (uint64_t)count << 32 | begin);
}

/* Adds at most `most` clusters. They are larger than `size` where that, or equal codes, leave no choice. */
static void find_clusters(struct clustering *clustering, uint32_t begin, uint32_t count, uint32_t size, uint32_t most)
{
    uint32_t first = count > size && most > 1 ? find_boundary(&clustering->keys[begin], count) : 0;
    if (!first) {
        add_cluster(clustering, begin, count);
        return;
    }
    uint32_t before = clustering->count;
    find_clusters(clustering, begin, first, size, MAX((uint64_t)most * first / count, 1));
    find_clusters(clustering, begin + first, count - first, size, most - (clustering->count - before));
}

/* [n][i]: of the run of n + 1 references that begins with reference i. */
typedef float run_areas[BVH_LEAF_QUADS][MAX_CLUSTER];

/* Eight lanes of two vectors put end to end, from lane n on. */
#define FROM_LANE(a, b, n) \
    __builtin_shufflevector(a, b, n, (n) + 1, (n) + 2, (n) + 3, (n) + 4, (n) + 5, (n) + 6, (n) + 7)

INLINE void measure_runs(const box *references, uint32_t count, run_areas areas)
{
    typedef floats8 unaligned __attribute__((aligned(4)));
    floats8 these[2][3], next[2][3];
    transpose_boxes(references, next);
    for (uint32_t i = 0; i < count; i += 8) {
        memcpy(these, next, sizeof these);
        transpose_boxes(&references[i + 8], next);
        floats8 sides[BVH_LEAF_QUADS][3] = { 0 };
#pragma unroll
        for (int j = 0; j < 6; j++) {
            floats8 a = these[j / 3][j % 3], b = next[j / 3][j % 3], plane = a;
            const floats8 later[] = { a, FROM_LANE(a, b, 1), FROM_LANE(a, b, 2), FROM_LANE(a, b, 3) };
#pragma unroll
            for (int n = 0; n < BVH_LEAF_QUADS; n++) {
                plane = n ? box_union(plane, later[n]) : plane;
                sides[n][j % 3] = j < 3 ? plane : sides[n][j % 3] + plane;
            }
        }
#pragma unroll
        for (int n = 0; n < BVH_LEAF_QUADS; n++)
            *(unaligned *)&areas[n][i] = areas_of_sides(sides[n]);
    }
}

/* The cheapest way to cut a cluster into leaves. Returns their number, and their sizes as a branch holds them. */
INLINE uint32_t choose_leaves(const run_areas areas, uint32_t count, float penalty, uint32_t *sizes)
{
    /* The least cost so far of the references from here on, from one place earlier, and so on; in the low bits, a
     * leaf's size. Each step offers the leaves that end at one place. Lanes for places before the first do not count.
     */
    ints4 least = { 0, INT32_MAX, INT32_MAX, INT32_MAX };
    uint8_t choices[MAX_CLUSTER];
    for (size_t i = count; i-- > 0;) {
        point ending = { areas[0][i], areas[1][(i - 1) % MAX_CLUSTER], areas[2][(i - 2) % MAX_CLUSTER],
                         areas[3][(i - 3) % MAX_CLUSTER] };
        ints4 costs = ((ints4)(ending + penalty + (point)least.xxxx) & ~3) | (ints4){ 3, 2, 1, 0 };
        least = __builtin_elementwise_min(__builtin_shufflevector(least, (ints4)INT32_MAX, 1, 2, 3, 4), costs);
        choices[i] = ~least.x & 3;
    }
    uint32_t leaves = 0;
    *sizes = 0;
    for (uint32_t i = 0; i < count; i += choices[i] + 1)
        *sizes |= (uint32_t)choices[i] << 2 * (leaves++ % BVH_WIDTH);
    return leaves;
}

/* The leaves of a small cluster, as an ordinary subtree. */
static struct subtree join_leaves(const struct builder *builder, uint32_t begin, uint32_t leaves, uint32_t sizes)
{
    if (leaves == 1)
        return (struct subtree){ begin, (sizes & 3) + 1 };
    struct subtree children[2] = { join_leaves(builder, begin, leaves / 2, sizes) };
    children[1] = join_leaves(builder, begin + children[0].count, leaves - leaves / 2, sizes >> 2 * (leaves / 2));
    return join_subtrees(builder, begin + children[0].count - 1, children);
}

static struct subtree make_cluster(const struct clustering *clustering, uint32_t begin, uint32_t count, box bounds,
                                   const box *references)
{
    const struct builder *builder = clustering->builder;
    uint32_t leaves = count, sizes = 0;
    if (builder->leaf_size > 1) {
        run_areas areas;
        measure_runs(references, count, areas);
        float penalty = box_area(bounds) * clustering->penalty + 0x1p-100f;
        while ((leaves = choose_leaves(areas, count, penalty, &sizes)) > BVH_WIDTH)
            penalty *= 4;
    }
    if (leaves <= LOOSE_LEAVES) {
        memcpy(&builder->references[begin], references, count * sizeof *references);
        return join_leaves(builder, begin, leaves, sizes);
    }
    uint64_t *names = (uint64_t *)&builder->references[begin];
    for (uint32_t i = 0; i < count; i++)
        names[i] = box_name(&references[i]);
    builder->branches[begin] = (struct branch){ .bounds = bounds, .leaf_sizes = sizes };
    builder->branches[begin].fixed_leaves = leaves;
    return (struct subtree){ begin, count, true };
}

static box build_cluster(const struct clustering *clustering, uint32_t begin, uint32_t count)
{
    const struct builder *builder = clustering->builder;
    const uint64_t *keys = &clustering->keys[begin];
    const box *gathered = builder->gathered;
    bool oversized = count > BVH_WIDTH * builder->leaf_size;
    box padded[MAX_CLUSTER + 16], *references = oversized ? &builder->references[begin] : padded, bounds = BOX_EMPTY;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&gathered[(uint32_t)keys[MIN(i + 32, clustering->end - 1 - begin)]]);
        references[i] = gathered[(uint32_t)keys[i]];
        bounds = box_union(references[i], bounds);
    }
    for (size_t i = 0; i < 15 && !oversized; i++)
        padded[count + i] = bounds;
    struct subtree subtree = oversized ? bvh_split_sah(builder, (struct range){ begin, count })
                                       : make_cluster(clustering, begin, count, bounds, padded);
    return box_with_name(bounds, __builtin_bit_cast(uint64_t, subtree));
}

static void build_clusters(void *context, uint32_t task)
{
    const struct clustering *clustering = context;
    for (uint32_t i = task * CLUSTERS_IN_TASK; i < MIN((task + 1) * CLUSTERS_IN_TASK, clustering->count); i++) {
        uint64_t range = box_name(&clustering->clusters[i]);
        clustering->clusters[i] = build_cluster(clustering, (uint32_t)range, range >> 32);
    }
}

struct morton {
    const struct builder *builder;
    bool balanced;
    struct keys keys;
    uint32_t slots[MAX_PARTS + 1], counts[MAX_PARTS]; /* Where each part's clusters may go, and how many did. */
};

static void build_part(void *context, uint32_t part)
{
    struct morton *morton = context;
    const struct builder *builder = morton->builder;
    uint32_t begin = morton->keys.begins[part], end = morton->keys.begins[part + 1],
             full = BVH_WIDTH * builder->leaf_size;
    struct clustering clustering = {
        builder, bvh_sort_part(&morton->keys, part),           &builder->references[morton->slots[part]], 0,
        end,     morton->balanced ? MAX_CLUSTER : LEAF_PENALTY
    };
    uint32_t size = builder->leaf_size > 1 ? USUAL_CLUSTER : full, large = builder->count - morton->keys.small_count;
    if (begin >= morton->keys.small_count) /* Small clusters, so that the top can place them. */
        size = MIN(16ull * large / builder->count + 1, size);
    if (morton->balanced)
        for (; begin < end; begin += full)
            add_cluster(&clustering, begin, MIN(end - begin, full));
    else if (begin < end)
        find_clusters(&clustering, begin, end - begin, size, morton->slots[part + 1] - morton->slots[part]);
    pool_for(builder->pool, divide_up(clustering.count, CLUSTERS_IN_TASK), build_clusters, &clustering);
    morton->counts[part] = clustering.count;
}

/* The free references go to the parts by their sizes, but the large references may have up to half beforehand. */
static void share_slots(struct morton *morton)
{
    const struct keys *keys = &morton->keys;
    uint64_t count = morton->builder->count, room = morton->builder->capacity - count - keys->part_count;
    uint64_t large = count - keys->small_count, reserved = MIN(large, room / 2);
    for (uint32_t part = 0; part <= keys->part_count; part++) {
        uint64_t begin = keys->begins[part], past = begin - MIN(begin, keys->small_count);
        morton->slots[part] = count + part + (room - reserved) * begin / count + (past ? reserved * past / large : 0);
    }
}

struct subtree bvh_split_morton(const struct builder *builder, bool balanced)
{
    struct morton morton;
    morton.builder = builder, morton.balanced = balanced;
    bvh_deal_keys(builder, &morton.keys);
    share_slots(&morton);
    run_tasks(builder, builder->count > PART_KEYS, morton.keys.part_count, build_part, &morton);
    struct range clusters = { builder->count, .depth = balanced ? MAX_SAH_DEPTH : 0 };
    for (uint32_t part = 0; part < morton.keys.part_count; clusters.count += morton.counts[part++])
        memmove(&builder->references[clusters.begin + clusters.count], &builder->references[morton.slots[part]],
                morton.counts[part] * sizeof(box));

    struct builder top = *builder;
    top.leaf_size = 1;
    top.count = clusters.count;
    top.over_clusters = true;
    return bvh_split_sah(&top, clusters);
}
