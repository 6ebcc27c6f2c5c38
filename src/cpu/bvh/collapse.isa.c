/* Chooses the cheapest 16-wide tree among those that a binary tree holds, by dynamic programming (Ylitie, Karras
 * and Laine, 2017). */
#include "cpu/bvh/collapse.h"

/* What a ray pays to visit each. */
#define NODE_COST 1.0f
#define LEAF_COST 1.0f

struct prices {
    const struct builder *builder;
    float node_area, leaf_area, node, leaf;
};

struct solution {
    floats16 costs; /* [j]: the least that the subtree costs in at most j + 1 slots of a wide node. */
    uint32_t slots; /* The most that it can use. */
};

struct fork {
    struct solution solutions[2];
    const struct prices *prices;
    const struct subtree *children;
};

static void solve_branch(const struct prices *prices, struct subtree subtree, struct solution *out);

INLINE void solve(const struct prices *prices, struct subtree subtree, struct solution *out)
{
    if (subtree.is_branch) {
        solve_branch(prices, subtree, out);
        return;
    }
    out->costs = box_area(subtree_bounds(prices->builder, subtree)) * prices->leaf_area + prices->leaf;
    out->slots = 1;
}

static void solve_child(void *context, uint32_t side)
{
    struct fork *fork = context;
    solve(fork->prices, fork->children[side], &fork->solutions[side]);
}

/* The least cost of each number of slots, with the slots that `few` gets in its four lowest bits. Costs are not
 * negative, so they compare as integers. */
INLINE ints16 best_divisions(const struct solution *few, const struct solution *many)
{
    ints16 best = (ints16)(floats16)INFINITE;
    floats16 rest = many->costs;
    for (uint32_t slots = 1; slots <= MIN(few->slots, BVH_WIDTH - 1); slots++) {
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
    float area = box_area(branch->bounds);
    if (branch->fixed_leaves) {
        *out = (struct solution){ area * prices->node_area + prices->node, 1 };
        return;
    }
    struct fork fork;
    if (MIN(branch->children[0].count, branch->children[1].count) >= 2 * PARALLEL_REFERENCES) {
        fork.prices = prices, fork.children = branch->children;
        pool_for(prices->builder->pool, 2, solve_child, &fork);
    } else {
        solve(prices, branch->children[0], &fork.solutions[0]);
        solve(prices, branch->children[1], &fork.solutions[1]);
    }
    int few = fork.solutions[1].slots < fork.solutions[0].slots;
    ints16 best = best_divisions(&fork.solutions[few], &fork.solutions[!few]);
    ints16 shares = (((best & 15) ^ -few) + few) + (slots & -few);
    floats16 divided = (floats16)(best & ~15);

    float whole = becomes_node(prices->builder, subtree) ? area * prices->node_area + prices->node + divided.sf
                                                         : area * prices->leaf_area + prices->leaf;
    out->costs = divided < whole ? divided : whole;
    out->slots = fork.solutions[0].slots + fork.solutions[1].slots;
    *(bytes16 *)branch->shares = __builtin_convertvector(shares & (divided < whole), bytes16);
    branch->shares[0] = shares.sf;
}

/* Breadth first and without branches, which the processor could not predict. */
void bvh_list_children(const struct builder *builder, struct subtree node, struct children *out)
{
    if (!node.is_branch) {
        *out = (struct children){ 1, 0, { node } };
        return;
    }
    struct {
        uint32_t index;
        uint16_t slots, share;
    } open[BVH_WIDTH] = { { node.index, BVH_WIDTH, builder->branches[node.index].shares[0] } };
    struct subtree whole[BVH_WIDTH + 1];
    size_t opened = 1, wholes = 0;
    for (size_t i = 0; i < opened; i++)
#pragma unroll
        for (int side = 0; side < 2; side++) {
            struct subtree child = builder->branches[open[i].index].children[side];
            uint32_t slots = side ? open[i].slots - open[i].share : open[i].share;
            uint32_t divisible = -(child.is_branch & (slots > 1));
            uint32_t share =
                builder->branches[(child.index & divisible) | (node.index & ~divisible)].shares[slots - 1] & divisible;
            open[opened].index = child.index, open[opened].slots = slots, open[opened].share = share;
            whole[wholes] = child;
            opened += share != 0;
            wholes += share == 0;
        }
    size_t nodes = 0;
    for (size_t i = 0; i < wholes; i++) {
        out->nodes[nodes] = out->leaves[i - nodes] = whole[i];
        nodes += becomes_node(builder, whole[i]);
    }
    out->node_count = nodes;
    out->leaf_count = wholes - nodes;
}

struct measuring {
    const struct builder *builder;
    struct children children;
};

static void measure_node(const struct builder *builder, struct subtree node);

static void measure_child(void *context, uint32_t i)
{
    const struct measuring *measuring = context;
    measure_node(measuring->builder, measuring->children.nodes[i]);
}

static void measure_node(const struct builder *builder, struct subtree node)
{
    struct branch *branch = &builder->branches[node.index];
    struct measuring measuring;
    struct children *children = &measuring.children;
    measuring.builder = builder, children->leaf_count = branch->fixed_leaves, children->node_count = 0;
    if (!branch->fixed_leaves)
        bvh_list_children(builder, node, children);
    run_tasks(builder, node.count >= 16 * PARALLEL_REFERENCES, children->node_count, measure_child, &measuring);
    branch->cache_lines = (sizeof(struct bvh_node) + leaf_bytes(builder, children->leaf_count)) / 64;
    branch->depth = 1;
    for (uint32_t i = 0; i < children->node_count; i++) {
        const struct branch *child = &builder->branches[children->nodes[i].index];
        branch->cache_lines += child->cache_lines;
        branch->depth = MAX(branch->depth, child->depth + 1);
    }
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
    measure_node(builder, root);
    return (struct collapsed){ solution.costs.x, branch_bytes(&builder->branches[root.index]),
                               builder->branches[root.index].depth };
}
