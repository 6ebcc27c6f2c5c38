/* How the collapse's choices are read, both to measure a tree and to write it. */
#pragma once

#include "cpu/bvh/builder.h"

INLINE bool becomes_node(const struct builder *builder, struct subtree subtree)
{
    return subtree.count > builder->leaf_size;
}

/* The slots of a wide node that go to the first child of a subtree that has `slots` of them; 0 if it stays whole. */
INLINE uint32_t first_share(const struct builder *builder, struct subtree subtree, uint32_t slots)
{
    return subtree.is_branch && slots > 1 ? builder->branches[subtree.index].shares[slots - 1] : 0;
}

/* The bytes of a node's leaves or boxes, which follow it. Its other children follow those, each with all below it. */
INLINE uint64_t leaf_bytes(const struct builder *builder, uint32_t count)
{
    switch (builder->build->kind) {
    case BUILD_TRIANGLES:
        return count * sizeof(struct bvh_leaf);
    case BUILD_BOXES:
        return align_up(count * sizeof(struct bvh_box), 64);
    default:
        return 0;
    }
}

/* Once measured, the bounds of a branch that becomes a node are named by the bytes of all that is below it. */
INLINE uint64_t node_bytes(const struct builder *builder, struct subtree node)
{
    return box_name(&builder->branches[node.index].bounds);
}
