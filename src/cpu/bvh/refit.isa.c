/* An update: the same tree around new positions. It relies on the order that collapse.h describes. The program may
 * have overwritten the source, so nothing in that is trusted. */
#include "cpu/bvh/leaf.h"

#include <string.h>

enum { PARALLEL_BYTES = 256 << 10 };

static void refit_leaves(const struct build *build, uint64_t offset, uint32_t count, box *bounds)
{
    const struct bvh_leaf *source = (const struct bvh_leaf *)(build->source + offset);
    struct bvh_leaf *leaves = (struct bvh_leaf *)(build->result + offset);
    for (uint32_t i = 0; leaves != source && i < count; i++) {
        memcpy(leaves[i].primitives, source[i].primitives, sizeof source->primitives);
        memcpy(leaves[i].geometries, source[i].geometries, sizeof source->geometries);
    }
    bvh_fill_leaves(build, leaves, count, bounds);
    for (uint32_t i = 0; i < count; i++)
        bounds[i] = pad_primitive(bounds[i]);
}

static void refit_boxes(const struct build *build, uint64_t offset, uint32_t count, box *bounds)
{
    struct bvh_box *items = (struct bvh_box *)(build->result + offset);
    if (build->result != build->source)
        memcpy(items, build->source + offset, align_up(count, 2) * sizeof *items);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t geometry = items[i].geometry & BVH_GEOMETRY_MASK;
        bool sound = geometry < build->count && items[i].primitive < build->geometries[geometry].count;
        bounds[i] = sound ? fill_box(build, &items[i]) : bvh_report_damage(build);
    }
}

/* The children that are not nodes. False when they would not end by `end`. */
static bool refit_ends(const struct builder *builder, const uint32_t *references, uint32_t count, uint64_t offset,
                       uint64_t end, box *bounds)
{
    const struct build *build = builder->build;
    if (offset + leaf_bytes(builder, count) > end)
        return false;
    if (build->kind != BUILD_INSTANCES) {
        (build->kind == BUILD_TRIANGLES ? refit_leaves : refit_boxes)(build, offset, count, bounds);
        return true;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint64_t index = (bvh_offset(references[i]) - STRUCTURE_INSTANCES) / sizeof(struct instance);
        if (index >= build->count)
            return false;
        bounds[i] = builder->instance_bounds[index];
    }
    return true;
}

struct refitting {
    box bounds[BVH_WIDTH];
    const struct builder *builder;
    uint32_t depth;
    uint64_t offsets[BVH_WIDTH + 1]; /* Of the children that are nodes. Each ends where the next begins. */
};

static box refit_node(const struct builder *builder, uint64_t offset, uint64_t end, uint32_t depth);

static void refit_child(void *context, uint32_t i)
{
    struct refitting *refitting = context;
    refitting->bounds[i] =
        refit_node(refitting->builder, refitting->offsets[i], refitting->offsets[i + 1], refitting->depth + 1);
}

INLINE uint32_t count_kind(const struct bvh_node *node, enum bvh_kind kind)
{
    const ints8 *children = (const ints8 *)node->children;
    return -__builtin_reduce_add(((children[0] & 3) == (int)kind) + ((children[1] & 3) == (int)kind));
}

static box refit_node(const struct builder *builder, uint64_t offset, uint64_t end, uint32_t depth)
{
    const struct build *build = builder->build;
    uint64_t begin = offset + sizeof(struct bvh_node);
    if (begin > end || offset % 64 || depth > BVH_MAX_DEPTH)
        return bvh_report_damage(build);
    const struct bvh_node *source = (const struct bvh_node *)(build->source + offset);
    struct bvh_node *node = (struct bvh_node *)(build->result + offset);
    if (node != source) {
        memcpy(node->children, source->children, sizeof node->children);
        memcpy(node->orders, source->orders, sizeof node->orders);
    }
    uint32_t nodes = count_kind(node, BVH_NODE), leaves = BVH_WIDTH - count_kind(node, BVH_EMPTY) - nodes;
    struct refitting refitting;
    refitting.builder = builder, refitting.depth = depth;
    refitting.offsets[nodes] = end;
    for (uint32_t i = nodes; i-- > 0;)
        refitting.offsets[i] = MIN(MAX(bvh_offset(node->children[i]), begin), refitting.offsets[i + 1]);
    for (uint32_t slot = 0; slot < BVH_WIDTH; slot++)
        refitting.bounds[slot] = BOX_EMPTY;
    if (!refit_ends(builder, &node->children[nodes], leaves, begin, refitting.offsets[0], &refitting.bounds[nodes]))
        return bvh_report_damage(build);
    run_tasks(builder, end - offset >= PARALLEL_BYTES, nodes, refit_child, &refitting);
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
    uint64_t offset = structure_tree_offset(build->kind == BUILD_INSTANCES, build->count);
    if (bvh_kind(header->root) == BVH_NODE)
        *bounds = refit_node(builder, offset, header->size, 1);
    else if (header->root != BVH_EMPTY && !refit_ends(builder, &header->root, 1, offset, header->size, bounds))
        bvh_report_damage(build);
    return header->root;
}
