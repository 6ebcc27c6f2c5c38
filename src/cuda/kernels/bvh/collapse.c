/* Makes the wide nodes that the merge priced, a level at a time: which children they have, and in which slots. */
#include "cuda/kernels/bvh/tree.h"

#define BY_SLOT(i) UNROLL for (uint32_t i = 0; i < WIDE_CHILDREN; i++)

/* A branch that is to fill several slots gives way to its children, until each slot has one subtree. */
INLINE void open_branches(const struct workspace *work, uint32_t root, uint32_t subtrees[WIDE_CHILDREN])
{
    uint32_t widths[WIDE_CHILDREN];
    BY_SLOT(i) subtrees[i] = i ? NO_SUBTREE : root, widths[i] = 0;
    UNROLL
    for (uint32_t i = 0; i < WIDE_CHILDREN - 1; i++)
        while (widths[i] > 1 || (!i && !widths[0])) {
            __auto_type branch = GLOBAL(const struct branch, &work->branches[subtrees[i]]);
            uint32_t shares = branch->shares, second = branch->bounds.second_word;
            uint32_t width = widths[i] ? widths[i] : shares >> OWN_SLOTS_SHIFT, share = shares >> 3 * (width - 2) & 7;
            subtrees[i] = branch->bounds.first_word, widths[i] = share;
            BY_SLOT(j) if (j > i && j == i + share) subtrees[j] = second, widths[j] = width - share;
        }
}

/* The child that lies furthest toward a free slot's corner takes it, and so on. Returns four bits for each child. */
INLINE uint32_t assign_slots(const struct workspace *work, uint32_t root, const uint32_t subtrees[WIDE_CHILDREN])
{
    struct box parent = load_named(&work->branches[root].bounds).box;
    point offsets[WIDE_CHILDREN];
    float scale = 0x1p20f / __builtin_fmaxf(box_length(parent), 0x1p-100f);
    uint32_t waiting = 0, free_slots = 0xff, slots = 0;
    BY_SLOT(i)
    {
        offsets[i] = (box_centre(load_named(subtree_bounds(work, subtrees[i] == NO_SUBTREE ? root : subtrees[i])).box) -
                      box_centre(parent)) *
                     scale;
        waiting |= (subtrees[i] != NO_SUBTREE) << i;
    }
    int32_t scores[WIDE_CHILDREN][WIDE_CHILDREN / 2];
    BY_SLOT(i)
    {
        UNROLL
        for (int slot = 0; slot < WIDE_CHILDREN / 2; slot++)
            scores[i][slot] = 64 * (int32_t)((slot & 1 ? offsets[i].x : -offsets[i].x) +
                                             (slot & 2 ? offsets[i].y : -offsets[i].y) - offsets[i].z);
    }
    while (waiting) {
        int32_t best = INT32_MIN;
        BY_SLOT(slot)
        {
            int32_t most = INT32_MIN;
            BY_SLOT(i)
            {
                int32_t score = (slot < 4 ? scores[i][slot % 4] : -scores[i][(7 - slot) % 4]) + (int32_t)(8 * i + slot);
                most = waiting >> i & 1 ? MAX(most, score) : most;
            }
            best = free_slots >> slot & 1 ? MAX(best, most) : best;
        }
        uint32_t child = best >> 3 & 7, slot = best & 7;
        waiting &= ~(1u << child), free_slots &= ~(1u << slot);
        slots |= slot << 4 * child;
    }
    return slots;
}

/* Takes `count` places from a counter for each lane, with one atomic for the warp. */
INLINE uint32_t take_places(uint32_t *counter, uint32_t count)
{
    uint32_t running = warp_running_sum(count), first = 0;
    if (lane_in_warp() == WARP_LANES - 1 && running)
        first = ATOMIC(fetch_add, counter, running);
    return warp_read(FULL_WARP, first, WARP_LANES - 1) + running - count;
}

/* The whole warp calls it; lanes at or past `end` have no node. The next level begins there. */
INLINE void make_node(struct job *job, uint32_t level, uint32_t node, uint32_t end)
{
    const struct workspace *work = &job->work;
    uint32_t subtrees[WIDE_CHILDREN], slots = 0, node_slots = 0, leaf_slots = 0;
    BY_SLOT(i) subtrees[i] = NO_SUBTREE;
    if (node < end) {
        uint32_t root = node ? FRESH(uint32_t, &work->sources[node]) : job->root;
        open_branches(work, root, subtrees);
        slots = assign_slots(work, root, subtrees);
    }
    BY_SLOT(i)
    {
        uint32_t bit = subtrees[i] == NO_SUBTREE ? 0 : 1u << (slots >> 4 * i & 7);
        leaf_slots |= subtrees[i] & SUBTREE_REFERENCE ? bit : 0;
        node_slots |= subtrees[i] & SUBTREE_REFERENCE ? 0 : bit;
    }
    uint32_t first_node = end + take_places(&job->level_sizes[level + 1], __builtin_popcount(node_slots));
    uint32_t first_leaf = take_places(&job->placed_count, __builtin_popcount(leaf_slots));
    if (node >= end)
        return;
    BY_SLOT(i)
    {
        uint32_t before = (1u << (slots >> 4 * i & 7)) - 1;
        if (!(subtrees[i] & SUBTREE_REFERENCE))
            work->sources[first_node + __builtin_popcount(node_slots & before)] = subtrees[i];
        else if (subtrees[i] != NO_SUBTREE)
            work->placed[first_leaf + __builtin_popcount(leaf_slots & before)] = subtrees[i] & ~SUBTREE_REFERENCE;
    }
    struct tree tree = built_tree(job);
    store_children(job->build.result, tree.first_node + node,
                   (words4){ tree.first_node + first_node, tree.first_leaf + first_leaf, node_slots, leaf_slots });
}

INLINE uint32_t level_size(const struct job *job, uint32_t level)
{
    return level ? FRESH(uint32_t, &job->level_sizes[level]) : job->count > 1;
}

INLINE uint32_t level_begin(const struct job *job, uint32_t level)
{
    uint32_t earlier = lane_in_warp() < level ? level_size(job, lane_in_warp()) : 0;
    return warp_read(FULL_WARP, warp_running_sum(earlier), WARP_LANES - 1);
}

INLINE void make_level(struct job *job, uint32_t level, uint32_t begin, uint32_t end)
{
    for (uint32_t first = begin + thread_in_grid() - lane_in_warp(); first < end;
         first += grid_blocks() * block_threads())
        make_node(job, level, first + lane_in_warp(), end);
}

void bvh_collapse_level(const struct stage *stage)
{
    struct job *job = own_job(stage);
    uint32_t begin = level_begin(job, stage->step);
    make_level(job, stage->step, begin, begin + level_size(job, stage->step));
}

/* In place of a tree that is too deep: full nodes over the leaves in Morton order. Returns the number of nodes. */
INLINE uint32_t make_balanced_tree(const struct job *job)
{
    struct tree tree = built_tree(job);
    for (uint32_t i = thread_in_block(); i < job->count; i += block_threads())
        job->work.placed[i] = sorted_keys(job)[i] & key_index_mask(job);
    uint32_t begin = 0, size = 1;
    for (int shift = (31 - __builtin_clz(job->count - 1)) / 3 * 3; shift >= 0; shift -= 3) {
        uint32_t below = ((job->count - 1) >> shift) + 1;
        for (uint32_t i = thread_in_block(); i < size; i += block_threads()) {
            uint32_t first = WIDE_CHILDREN * i, slots = (1u << MIN(below - first, WIDE_CHILDREN)) - 1;
            store_children(job->build.result, tree.first_node + begin + i,
                           shift ? (words4){ tree.first_node + begin + size + first, tree.first_leaf, slots, 0 }
                                 : (words4){ tree.first_node, tree.first_leaf + first, 0, slots });
        }
        begin += size, size = below;
    }
    return begin;
}

/* One block, for the levels from stage->step on, which hold few nodes if any. */
void bvh_collapse_rest(const struct stage *stage)
{
    struct job *job = own_job(stage);
    uint32_t level = stage->step, begin = level_begin(job, level), size;
    for (; (size = level_size(job, level)) && level < WIDE_MAX_DEPTH; level++, begin += size) {
        make_level(job, level, begin, begin + size);
        gpu_fence();
        block_sync();
    }
    uint32_t node_count = size ? make_balanced_tree(job) : begin;
    if (thread_in_block())
        return;
    job->node_count = node_count;
    if (job->count == 1)
        job->work.placed[0] = job->root & ~SUBTREE_REFERENCE;
}
