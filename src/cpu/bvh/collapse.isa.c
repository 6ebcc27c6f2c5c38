/* Chooses the cheapest 16-wide tree among those that a binary tree holds, by dynamic programming (Ylitie, Karras
 * and Laine, 2017). */
#include "cpu/bvh/collapse.h"

/* What a ray pays to visit each. */
#define NODE_COST 1.0f
#define LEAF_COST TUNE(LC, 1.0f)

struct prices {
    const struct builder *builder;
    float node_area, leaf_area, node, leaf;
};

struct solution {
    floats16 costs; /* [j]: the least that the subtree costs in at most j + 1 slots of a wide node. */
    box bounds;
    uint32_t leaves; /* The most slots that it can use. */
};

struct fork {
    struct solution solutions[2];
    const struct prices *prices;
    const struct subtree *children;
};

static void solve_branch(const struct prices *prices, struct subtree subtree, struct solution *out);

INLINE void solve_child(void *context, uint32_t side)
{
    struct fork *fork = context;
    struct subtree child = fork->children[side];
    struct solution *out = &fork->solutions[side];
    if (child.is_branch) {
        solve_branch(fork->prices, child, out);
        return;
    }
    const box *references = &fork->prices->builder->references[child.index];
    uint32_t last = child.count - 1;
    out->bounds = box_union(box_union(references[0], references[last]),
                            box_union(references[last / 2], references[(last + 1) / 2]));
    out->costs = box_area(out->bounds) * fork->prices->leaf_area + fork->prices->leaf;
    out->leaves = 1;
}

/* The least cost of each number of slots, with the slots that `few` gets in its four lowest bits. Costs are not
 * negative, so they compare as integers. */
INLINE ints16 best_divisions(const struct solution *few, const struct solution *many)
{
    ints16 best = (ints16)(floats16)INFINITE;
    floats16 rest = many->costs;
    for (uint32_t slots = 1; slots <= MIN(few->leaves, BVH_WIDTH - 1); slots++) {
        rest = __builtin_shufflevector(rest, (floats16)INFINITE, 31, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14);
        ints16 costs = (ints16)(rest + ((const float *)&few->costs)[slots - 1]);
        best = __builtin_elementwise_min(best, (costs & ~15) | (int)slots);
    }
    return best;
}

static void solve_branch(const struct prices *prices, struct subtree subtree, struct solution *out)
{
    typedef uint8_t bytes16 __attribute__((ext_vector_type(16)));
    const ints16 slots = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16 };
    struct branch *branch = &prices->builder->branches[subtree.index];
    struct fork fork;
    fork.prices = prices, fork.children = branch->children;
    if (MIN(branch->children[0].count, branch->children[1].count) >= PARALLEL_REFERENCES) {
        pool_for(prices->builder->pool, 2, solve_child, &fork);
    } else {
        solve_child(&fork, 0);
        solve_child(&fork, 1);
    }
    int few = fork.solutions[1].leaves < fork.solutions[0].leaves;
    ints16 best = best_divisions(&fork.solutions[few], &fork.solutions[!few]);
    ints16 shares = (((best & 15) ^ -few) + few) + (slots & -few);
    floats16 divided = (floats16)(best & ~15);

    branch->bounds = out->bounds = box_union(fork.solutions[0].bounds, fork.solutions[1].bounds);
    float area = box_area(out->bounds);
    float whole = becomes_node(prices->builder, subtree) ? area * prices->node_area + prices->node + divided.sf
                                                         : area * prices->leaf_area + prices->leaf;
    out->costs = divided < whole ? divided : whole;
    out->leaves = fork.solutions[0].leaves + fork.solutions[1].leaves;
    *(bytes16 *)branch->shares = __builtin_convertvector(shares & (divided < whole), bytes16);
    branch->shares[0] = shares.sf;
}

struct measuring {
    const struct builder *builder;
    uint32_t leaves, nodes;
    struct subtree children[BVH_WIDTH];
    uint32_t depths[BVH_WIDTH];
};

static void list_children(struct measuring *measuring, struct subtree subtree, uint32_t slots, uint32_t share)
{
    const struct builder *builder = measuring->builder;
#pragma unroll
    for (int side = 0; side < 2; side++) {
        struct subtree child = builder->branches[subtree.index].children[side];
        uint32_t own = side ? slots - share : share, next = first_share(builder, child, own);
        if (next) {
            list_children(measuring, child, own, next);
            continue;
        }
        measuring->children[measuring->nodes] = child;
        measuring->nodes += becomes_node(builder, child);
        measuring->leaves += !becomes_node(builder, child);
    }
}

static uint32_t measure_node(const struct builder *builder, struct subtree node);

static void measure_child(void *context, uint32_t i)
{
    struct measuring *measuring = context;
    measuring->depths[i] = measure_node(measuring->builder, measuring->children[i]);
}

/* Returns the depth. */
static uint32_t measure_node(const struct builder *builder, struct subtree node)
{
    struct branch *branch = &builder->branches[node.index];
    struct measuring measuring;
    measuring.builder = builder, measuring.leaves = measuring.nodes = 0;
    list_children(&measuring, node, BVH_WIDTH, branch->shares[0]);
    run_tasks(builder, node.count >= 8 * PARALLEL_REFERENCES, measuring.nodes, measure_child, &measuring);
    uint64_t bytes = sizeof(struct bvh_node) + leaf_bytes(builder, measuring.leaves);
    uint32_t depth = 0;
    for (uint32_t i = 0; i < measuring.nodes; i++) {
        bytes += node_bytes(builder, measuring.children[i]);
        depth = MAX(depth, measuring.depths[i]);
    }
    branch->bounds = box_with_name(branch->bounds, bytes);
    return depth + 1;
}

struct collapsed bvh_collapse(const struct builder *builder, struct subtree root, float area_cost, float byte_cost)
{
    if (!becomes_node(builder, root)) /* A lone box gets a node all the same. */
        return (struct collapsed){ 0, leaf_bytes(builder, 1) +
                                          (builder->build->kind == BUILD_BOXES) * sizeof(struct bvh_node) };
    bool triangles = builder->build->kind == BUILD_TRIANGLES;
    byte_cost = MAX(byte_cost, 0x1p-110f); /* Where nothing has an area, the smallest tree wins. */
    struct prices prices = { builder, area_cost * NODE_COST, area_cost * LEAF_COST * triangles,
                             byte_cost * sizeof(struct bvh_node), byte_cost * sizeof(struct bvh_leaf) * triangles };
    struct solution solution;
    solve_branch(&prices, root, &solution);
    uint32_t depth = measure_node(builder, root);
    return (struct collapsed){ solution.costs.x, node_bytes(builder, root), depth };
}
