/* The last stage of a build: writes the nodes and leaves that the collapse chose. */
#include "cpu/bvh/collapse.h"
#include "cpu/bvh/leaf.h"

#include <string.h>

typedef uint64_t orders __attribute__((ext_vector_type(8)));

struct writing {
    box bounds[BVH_WIDTH];
    const struct builder *builder;
    struct bvh_node *node;
    uint32_t count, nodes;
    struct subtree children[BVH_WIDTH];
    uint8_t node_slots[BVH_WIDTH];
};

/* Lists the references of a leaf, which the collapse may have joined from several. */
static const box **list_references(const struct builder *builder, struct subtree subtree, const box **out)
{
    if (subtree.is_branch) {
        const struct subtree *children = builder->branches[subtree.index].children;
        return list_references(builder, children[1], list_references(builder, children[0], out));
    }
    for (uint32_t i = 0; i < subtree.count; i++)
        *out++ = &builder->references[subtree.index + i];
    return out;
}

INLINE box subtree_bounds(const struct builder *builder, struct subtree subtree)
{
    if (subtree.is_branch)
        return builder->branches[subtree.index].bounds;
    const box *references = &builder->references[subtree.index];
    uint32_t last = subtree.count - 1;
    return box_union(box_union(references[0], references[last]),
                     box_union(references[last / 2], references[(last + 1) / 2]));
}

INLINE uint32_t geometry_word(const struct build *build, struct quad quad)
{
    return quad.geometry | (build->geometries[quad.geometry].flags & GEOMETRY_OPAQUE ? BVH_OPAQUE : 0);
}

static box write_leaf(const struct builder *builder, struct subtree subtree, struct bvh_leaf *leaf)
{
    const box *references[BVH_LEAF_QUADS];
    if (subtree.is_branch)
        list_references(builder, subtree, references);
#pragma unroll
    for (uint32_t q = 0; q < BVH_LEAF_QUADS; q++) {
        uint32_t at = MIN(q, subtree.count - 1u), absent = -(at != q);
        struct quad quad =
            reference_quad(subtree.is_branch ? references[at] : &builder->references[subtree.index + at]);
        uint32_t word = geometry_word(builder->build, quad);
        leaf->primitives[2 * q] = quad.primitive | absent;
        leaf->primitives[2 * q + 1] = (quad.primitive + quad.distance) | absent | -!quad.distance;
        leaf->geometries[2 * q] = word | (uint32_t)(quad.apexes / 4) << BVH_ROTATION_SHIFT;
        leaf->geometries[2 * q + 1] = word | (uint32_t)(quad.apexes % 4) << BVH_ROTATION_SHIFT;
    }
    box whole = builder->plain ? fill_leaf(builder->build, leaf, true) : fill_leaf(builder->build, leaf, false);
    if (!builder->spatial)
        return pad_primitive(whole);
    /* Once more, for the rounding of the cuts. */
    float extent = longest(box_sides(whole));
    return box_pad(box_intersection(whole, box_pad(subtree_bounds(builder, subtree), extent)), extent);
}

/* Writes the `number`th leaf of those at `offset`, and returns its reference. */
static uint32_t write_child(const struct builder *builder, struct subtree subtree, uint64_t offset, uint32_t number,
                            box *bounds)
{
    const struct build *build = builder->build;
    if (build->kind == BUILD_TRIANGLES) {
        offset += number * sizeof(struct bvh_leaf);
        *bounds = write_leaf(builder, subtree, (struct bvh_leaf *)(build->result + offset));
        return bvh_reference(BVH_TRIANGLES, offset);
    }
    struct quad quad = reference_quad(&builder->references[subtree.index]);
    if (build->kind == BUILD_INSTANCES) {
        *bounds = builder->instance_bounds[quad.primitive];
        return instance_reference(quad.primitive);
    }
    offset += number * sizeof(struct bvh_box);
    struct bvh_box *item = (struct bvh_box *)(build->result + offset);
    *item = (struct bvh_box){ quad.primitive, geometry_word(build, quad) };
    if (number % 2 == 0)
        item[1] = (struct bvh_box){ 0 };
    *bounds = fill_box(build, item);
    return bvh_reference(BVH_ITEM, offset);
}

/* Bit o: rays of octant o meet `second` before `first`. The axis on which they overlap least decides. */
INLINE uint32_t octants_reversed(box first, box second)
{
    point apart = box_centre(second) - box_centre(first);
    point clear = __builtin_elementwise_abs(apart) / (box_sides(first) + box_sides(second) + 0x1p-100f);
    uint32_t axis = clear.y > clear.x;
    axis = clear.z > MAX(clear.x, clear.y) ? 2 : axis;
    return (0xf0ccaa >> 8 * axis ^ -(apart[axis] < 0)) & 0xff;
}

/* Gives the children below a branch their slots, and returns their orders, from far to near. */
static orders place_children(struct writing *writing, struct subtree subtree, uint32_t slots, uint32_t share)
{
    const struct builder *builder = writing->builder;
    const struct subtree *children = builder->branches[subtree.index].children;
    orders sides[2];
    uint32_t bits[2];
#pragma unroll
    for (int side = 0; side < 2; side++) {
        uint32_t own = side ? slots - share : share, next = first_share(builder, children[side], own);
        uint32_t before = writing->count;
        if (next) {
            sides[side] = place_children(writing, children[side], own, next);
        } else {
            sides[side] = writing->count;
            writing->children[writing->count++] = children[side];
        }
        bits[side] = 4 * (writing->count - before);
    }
    uint64_t reversed = octants_reversed(subtree_bounds(builder, children[0]), subtree_bounds(builder, children[1]));
    return (reversed & (orders){ 1, 2, 4, 8, 16, 32, 64, 128 }) == 0 ? sides[1] | sides[0] << bits[1]
                                                                     : sides[0] | sides[1] << bits[0];
}

INLINE uint32_t node_reference(const struct builder *builder, uint64_t offset)
{
    return bvh_reference(BVH_NODE, offset) | (builder->build->kind == BUILD_INSTANCES ? BVH_TOP : 0);
}

static box write_node(const struct builder *builder, struct subtree subtree, uint64_t offset);

static void write_inner_child(void *context, uint32_t i)
{
    struct writing *writing = context;
    uint32_t slot = writing->node_slots[i];
    writing->bounds[slot] =
        write_node(writing->builder, writing->children[slot], bvh_offset(writing->node->children[slot]));
}

static box write_node(const struct builder *builder, struct subtree subtree, uint64_t offset)
{
    struct bvh_node *node = (struct bvh_node *)(builder->build->result + offset);
    struct writing writing;
    writing.builder = builder, writing.node = node, writing.count = writing.nodes = 0;
    orders order = 0;
    if (subtree.is_branch)
        order = place_children(&writing, subtree, BVH_WIDTH, builder->branches[subtree.index].shares[0]);
    else
        writing.children[writing.count++] = subtree;
    *(orders *)node->orders = order | (0xfedcba9876543210 & ~0ull << 4 * (writing.count - 1) << 4);

    offset += sizeof *node;
    for (uint32_t slot = 0; slot < BVH_WIDTH; slot++) {
        writing.bounds[slot] = BOX_EMPTY;
        node->children[slot] = BVH_EMPTY;
    }
    for (uint32_t slot = 0; slot < writing.count; slot++) {
        if (becomes_node(builder, writing.children[slot]))
            writing.node_slots[writing.nodes++] = slot;
        else
            node->children[slot] =
                write_child(builder, writing.children[slot], offset, slot - writing.nodes, &writing.bounds[slot]);
    }
    offset += leaf_bytes(builder, writing.count - writing.nodes);
    for (uint32_t i = 0; i < writing.nodes; i++) {
        node->children[writing.node_slots[i]] = node_reference(builder, offset);
        offset += node_bytes(builder, writing.children[writing.node_slots[i]]);
    }
    run_tasks(builder, subtree.count >= 2 * PARALLEL_REFERENCES, writing.nodes, write_inner_child, &writing);
    return fill_node(node, writing.bounds);
}

uint32_t bvh_write(const struct builder *builder, struct subtree root, uint64_t offset, box *bounds)
{
    if (!becomes_node(builder, root) && builder->build->kind != BUILD_BOXES) {
        uint32_t reference = write_child(builder, root, offset, 0, bounds);
        return box_is_empty(*bounds) ? BVH_EMPTY : reference;
    }
    *bounds = write_node(builder, root, offset);
    return node_reference(builder, offset);
}
