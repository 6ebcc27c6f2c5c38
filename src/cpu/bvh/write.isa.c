/* The last stage of a build: writes the nodes and leaves that the collapse chose. */
#include "cpu/bvh/collapse.h"
#include "cpu/bvh/leaf.h"

typedef uint64_t longs4 __attribute__((ext_vector_type(4)));

/* Copies the references of a leaf that the collapse joined from several. */
static box *join_references(const struct builder *builder, struct subtree subtree, box *out)
{
    if (subtree.is_branch) {
        const struct subtree *children = builder->branches[subtree.index].children;
        return join_references(builder, children[1], join_references(builder, children[0], out));
    }
    for (uint32_t i = 0; i < subtree.count; i++)
        *out++ = builder->references[subtree.index + i];
    return out;
}

INLINE uint32_t geometry_word(const struct build *build, uint32_t geometry)
{
    return geometry | (build->geometries[geometry].flags & GEOMETRY_OPAQUE) * BVH_OPAQUE;
}

/* Unpacks four struct quad at once. */
INLINE void name_triangles(const struct build *build, const box *references, uint32_t count, struct bvh_leaf *leaf)
{
    typedef uint32_t words8 __attribute__((ext_vector_type(8)));
    longs4 names, words;
#pragma unroll
    for (uint32_t q = 0; q < BVH_LEAF_QUADS; q++) {
        const box *reference = &references[MIN(q, count - 1)];
        names[q] = box_name(reference);
        words[q] = geometry_word(build, reference_quad(reference).geometry);
    }
    longs4 first = names & ((1 << QUAD_DISTANCE_SHIFT) - 1),
           distance = names >> QUAD_DISTANCE_SHIFT & QUAD_MAX_DISTANCE;
    longs4 second = (first + distance) | (longs4)(distance == 0);
    longs4 apexes = (names >> (QUAD_APEXES_SHIFT + 2) & 3) | (names >> QUAD_APEXES_SHIFT & 3) << 32;
    *(words8 *)leaf->primitives =
        (words8)(first | second << 32) | (words8)((ints8){ 0, 0, 1, 1, 2, 2, 3, 3 } >= (int)count);
    *(words8 *)leaf->geometries = (words8)(words | words << 32 | apexes << BVH_ROTATION_SHIFT);
}

static void write_leaves(const struct builder *builder, const struct subtree *subtrees, uint32_t count,
                         struct bvh_leaf *leaves, box *bounds)
{
    box parts[BVH_WIDTH];
    for (uint32_t i = 0; i < count; i++) {
        box joined[BVH_LEAF_QUADS];
        const box *references = subtrees[i].is_branch ? joined : &builder->references[subtrees[i].index];
        if (UNLIKELY(subtrees[i].is_branch))
            join_references(builder, subtrees[i], joined);
        name_triangles(builder->build, references, subtrees[i].count, &leaves[i]);
        if (builder->spatial)
            parts[i] = leaf_bounds(references, subtrees[i].count);
    }
    bvh_fill_leaves(builder->build, leaves, count, bounds);
    for (uint32_t i = 0; i < count; i++) {
        float extent = longest(point_max(0, box_sides(bounds[i])));
        /* Parts get a padding of their own, for the rounding of the cuts. */
        bounds[i] =
            box_pad(builder->spatial ? box_intersection(bounds[i], box_pad(parts[i], extent)) : bounds[i], extent);
    }
}

/* Writes the children that are not nodes at `offset`. */
static void write_ends(const struct builder *builder, const struct subtree *subtrees, uint32_t count, uint64_t offset,
                       uint32_t *references, box *bounds)
{
    const struct build *build = builder->build;
    if (build->kind == BUILD_TRIANGLES) {
        for (uint32_t i = 0; i < count; i++)
            references[i] = bvh_reference(BVH_TRIANGLES, offset + i * sizeof(struct bvh_leaf));
        write_leaves(builder, subtrees, count, (struct bvh_leaf *)(build->result + offset), bounds);
        return;
    }
    struct bvh_box *items = (struct bvh_box *)(build->result + offset);
    for (uint32_t i = 0; i < count; i++) {
        struct quad quad = reference_quad(&builder->references[subtrees[i].index]);
        if (build->kind == BUILD_INSTANCES) {
            references[i] = instance_reference(quad.primitive);
            bounds[i] = builder->instance_bounds[quad.primitive];
        } else {
            references[i] = bvh_reference(BVH_ITEM, offset + i * sizeof *items);
            items[i | 1] = (struct bvh_box){ 0 };
            items[i] = (struct bvh_box){ quad.primitive, geometry_word(build, quad.geometry) };
            bounds[i] = fill_box(build, &items[i]);
        }
    }
}

/* Four bits for each slot, at its rank. */
INLINE uint64_t pack_order(const ints8 ranks[2])
{
    longs4 nibbles = 0;
#pragma unroll
    for (int half = 0; half < 2; half++) {
        longs4 shifts = (longs4)(4 * ranks[half]), slots = (longs4){ 0, 2, 4, 6 } + 8 * half;
        nibbles |= slots << (shifts & 63) | (slots + 1) << (shifts >> 32);
    }
    return __builtin_reduce_or(nibbles);
}

INLINE uint64_t reverse_order(uint64_t order)
{
    order = __builtin_bswap64(order);
    return (order & 0x0f0f0f0f0f0f0f0f) << 4 | (order >> 4 & 0x0f0f0f0f0f0f0f0f);
}

/* An octant meets the children in the order of their centres along its diagonal. That visits about 1% more than the
 * order of the binary splits would, and needs no binary tree. */
INLINE void order_children(struct bvh_node *node, uint32_t count, box bounds)
{
    ints8 keys[4][2], ranks[4][2], slots[2] = { { 0, 1, 2, 3, 4, 5, 6, 7 }, { 8, 9, 10, 11, 12, 13, 14, 15 } };
#pragma unroll
    for (int half = 0; half < 2; half++) {
        floats8 from[3], to[3]; /* Each centre's distance from the node's lower corner, and from its upper. */
        for (int axis = 0; axis < 3; axis++) {
            floats8 centres = 0.5f * (((const floats8 *)node->planes[axis][0])[half] +
                                      ((const floats8 *)node->planes[axis][1])[half]);
            from[axis] = centres - box_lower(bounds)[axis], to[axis] = box_upper(bounds)[axis] - centres;
        }
#pragma unroll
        for (int octant = 0; octant < 4; octant++) {
            floats8 depths = box_union(0, (octant & 1 ? to : from)[0] + (octant & 2 ? to : from)[1] + from[2]);
            keys[octant][half] = ((ints8)depths & ~15) | slots[half];
            ranks[octant][half] = 0;
        }
    }
    for (uint32_t slot = 0; slot < count; slot++) {
#pragma unroll
        for (int i = 0; i < 8; i++)
            ranks[i / 2][i % 2] -= ((const int32_t *)keys[i / 2])[slot] > keys[i / 2][i % 2];
    }
#pragma unroll
    for (int octant = 0; octant < 4; octant++) {
        for (int half = 0; half < 2; half++)
            ranks[octant][half] = slots[half] < (int)count ? ranks[octant][half] : slots[half];
        node->orders[octant] = pack_order(ranks[octant]);
        node->orders[7 - octant] = reverse_order(node->orders[octant]);
    }
}

INLINE uint32_t node_reference(const struct builder *builder, uint64_t offset)
{
    return bvh_reference(BVH_NODE, offset) | (builder->build->kind == BUILD_INSTANCES ? BVH_TOP : 0);
}

struct writing {
    box bounds[BVH_WIDTH];
    const struct builder *builder;
    const struct bvh_node *node;
    struct children children;
};

static box write_node(const struct builder *builder, struct subtree subtree, uint64_t offset);

static void write_child(void *context, uint32_t i)
{
    struct writing *writing = context;
    uint32_t slot = writing->children.leaf_count + i;
    writing->bounds[slot] =
        write_node(writing->builder, writing->children.nodes[i], bvh_offset(writing->node->children[slot]));
}

static box write_node(const struct builder *builder, struct subtree subtree, uint64_t offset)
{
    struct bvh_node *node = (struct bvh_node *)(builder->build->result + offset);
    struct writing writing;
    const struct children *children = &writing.children;
    writing.builder = builder, writing.node = node;
    bvh_list_children(builder, subtree, &writing.children);
    for (uint32_t slot = 0; slot < BVH_WIDTH; slot++) {
        writing.bounds[slot] = BOX_EMPTY;
        node->children[slot] = BVH_EMPTY;
    }
    offset += sizeof *node;
    write_ends(builder, children->leaves, children->leaf_count, offset, node->children, writing.bounds);
    offset += leaf_bytes(builder, children->leaf_count);
    for (uint32_t i = 0; i < children->node_count; i++) {
        node->children[children->leaf_count + i] = node_reference(builder, offset);
        offset += builder->branches[children->nodes[i].index].bytes;
    }
    run_tasks(builder, subtree.count >= 2 * PARALLEL_REFERENCES, children->node_count, write_child, &writing);
    box bounds = fill_node(node, writing.bounds);
    order_children(node, children->leaf_count + children->node_count, bounds);
    return bounds;
}

uint32_t bvh_write(const struct builder *builder, struct subtree root, uint64_t offset, box *bounds)
{
    if (becomes_node(builder, root) || builder->build->kind == BUILD_BOXES) {
        *bounds = write_node(builder, root, offset);
        return node_reference(builder, offset);
    }
    uint32_t reference;
    write_ends(builder, &root, 1, offset, &reference, bounds);
    return box_is_empty(*bounds) ? BVH_EMPTY : reference;
}
