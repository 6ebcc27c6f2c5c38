/* How the collapse's choices are read, both to measure a tree and to write it. */
#pragma once

#include "cpu/bvh/builder.h"

#define bvh_list_children ISA_NAME(bvh_list_children)

INLINE bool becomes_node(const struct builder *builder, struct subtree subtree)
{
    return subtree.count > builder->leaf_size;
}

/* A wide node's. The leaves take the slots after the nodes', since a ray that any hit will end starts from the last.
 * In memory the leaves follow the node, and then come the other children, each with all that is below it. */
struct children {
    uint32_t leaf_count, node_count;
    struct subtree leaves[BVH_WIDTH], nodes[BVH_WIDTH];
};

/* Not for a fixed node. */
void bvh_list_children(const struct builder *builder, struct subtree node, struct children *out);
