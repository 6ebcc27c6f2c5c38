/* An update: the same tree around new positions. The program may have overwritten the source, so nothing in it is
 * trusted. */
#include "cpu/bvh/leaf.h"

enum { PARALLEL_BYTES = 128 << 10 };

static __attribute__((noinline, cold)) box damaged(const struct build *build)
{
    BUILD_FAULT(build, "the source of the update has been overwritten since it was built", 0, 0, 0);
    return BOX_EMPTY;
}

INLINE bool names_primitive(const struct build *build, uint32_t word, uint32_t primitive)
{
    uint32_t geometry = word & BVH_GEOMETRY_MASK;
    return geometry < build->count && primitive < build->geometries[geometry].count;
}

INLINE bool leaf_is_sound(const struct build *build, const struct bvh_leaf *leaf)
{
    typedef uint32_t words __attribute__((ext_vector_type(8)));
    words geometries = *(const words *)leaf->geometries & BVH_GEOMETRY_MASK, limits = build->primitive_count;
    if (__builtin_reduce_or(geometries >= build->count))
        return false;
    if (build->count > 1)
        for (int i = 0; i < BVH_LEAF_TRIANGLES; i++)
            limits[i] = build->geometries[geometries[i & ~1]].count;
    words primitives = *(const words *)leaf->primitives,
          apexes = *(const words *)leaf->geometries >> BVH_ROTATION_SHIFT & 3;
    return leaf->primitives[0] != NO_PRIMITIVE && !__builtin_reduce_or((primitives + 1 > limits) | (apexes == 3));
}

INLINE box refit_leaf(const struct builder *builder, uint64_t offset)
{
    const struct build *build = builder->build;
    const struct bvh_leaf *source = (const struct bvh_leaf *)(build->source + offset);
    struct bvh_leaf *leaf = (struct bvh_leaf *)(build->result + offset);
    if (leaf != source) {
        *(ints8 *)leaf->primitives = *(const ints8 *)source->primitives;
        *(ints8 *)leaf->geometries = *(const ints8 *)source->geometries;
    }
    if (!leaf_is_sound(build, source))
        return damaged(build);
    return pad_primitive(builder->plain ? fill_leaf(build, leaf, true) : fill_leaf(build, leaf, false));
}

/* Any child but a node. It lies between `begin` and `end`, unless it is an instance. */
INLINE box refit_child(const struct builder *builder, uint32_t reference, uint64_t begin, uint64_t end)
{
    const struct build *build = builder->build;
    uint64_t offset = bvh_offset(reference);
    if (bvh_kind(reference) == BVH_EMPTY)
        return BOX_EMPTY;
    if (build->kind == BUILD_INSTANCES) {
        uint64_t index = (offset - STRUCTURE_INSTANCES) / sizeof(struct instance);
        return index < build->count ? builder->instance_bounds[index] : damaged(build);
    }
    if (build->kind == BUILD_TRIANGLES)
        return offset >= begin && offset + sizeof(struct bvh_leaf) <= end ? refit_leaf(builder, offset)
                                                                          : damaged(build);
    if (offset < begin || offset + sizeof(struct bvh_box) > end)
        return damaged(build);
    struct bvh_box *item = (struct bvh_box *)(build->result + offset);
    *item = *(const struct bvh_box *)(build->source + offset);
    if (offset % 64 == 0 && build->source != build->result && offset + 2 * sizeof *item <= end)
        item[1] = *(const struct bvh_box *)(build->source + offset + sizeof *item); /* Perhaps padding. */
    return names_primitive(build, item->geometry, item->primitive) ? fill_box(build, item) : damaged(build);
}

struct refitting {
    box bounds[BVH_WIDTH];
    const struct builder *builder;
    uint32_t depth;
    uint8_t slots[BVH_WIDTH];        /* Of the children that are nodes. */
    uint64_t offsets[BVH_WIDTH + 1]; /* Each, with all below it, ends where the next begins. */
};

static box refit_node(const struct builder *builder, uint64_t offset, uint64_t end, uint32_t depth);

static void refit_inner_child(void *context, uint32_t i)
{
    struct refitting *refitting = context;
    refitting->bounds[refitting->slots[i]] =
        refit_node(refitting->builder, refitting->offsets[i], refitting->offsets[i + 1], refitting->depth + 1);
}

static box refit_node(const struct builder *builder, uint64_t offset, uint64_t end, uint32_t depth)
{
    const struct build *build = builder->build;
    uint64_t begin = offset + sizeof(struct bvh_node);
    if (begin > end || offset % 64 || depth > BVH_MAX_DEPTH)
        return damaged(build);
    const struct bvh_node *source = (const struct bvh_node *)(build->source + offset);
    struct bvh_node *node = (struct bvh_node *)(build->result + offset);
    if (node != source) {
        __builtin_memcpy(node->children, source->children, sizeof node->children);
        __builtin_memcpy(node->orders, source->orders, sizeof node->orders);
    }
    struct refitting refitting;
    refitting.builder = builder, refitting.depth = depth;
    uint32_t nodes = 0;
    for (uint32_t slot = 0; slot < BVH_WIDTH; slot++) {
        uint32_t reference = source->children[slot];
        if (bvh_kind(reference) != BVH_NODE) {
            refitting.bounds[slot] = refit_child(builder, reference, begin, end);
            continue;
        }
        uint64_t child = bvh_offset(reference);
        if (child < (nodes ? refitting.offsets[nodes - 1] : begin) || child > end)
            return damaged(build);
        refitting.slots[nodes] = slot;
        refitting.offsets[nodes++] = child;
    }
    refitting.offsets[nodes] = end;
    run_tasks(builder, end - offset >= PARALLEL_BYTES, nodes, refit_inner_child, &refitting);
    return fill_node(node, refitting.bounds);
}

uint32_t bvh_refit(const struct builder *builder, box *bounds)
{
    const struct build *build = builder->build;
    const struct structure_header *header = (const struct structure_header *)build->source;
    if (build->kind == BUILD_INSTANCES && build->count == 1) {
        *bounds = builder->instance_bounds[0];
        return box_is_empty(*bounds) ? BVH_EMPTY : instance_reference(0);
    }
    *bounds = bvh_kind(header->root) == BVH_NODE ? refit_node(builder, bvh_offset(header->root), header->size, 1)
                                                 : refit_child(builder, header->root, sizeof *header, header->size);
    return header->root;
}
