/* The first stage of a build: a reference for each active box or instance, or each quad of triangles. */
#include "cpu/bvh/builder.h"

#include "device/instance.h"

static struct instance *instance_records(const struct build *build)
{
    return (struct instance *)(build->result + STRUCTURE_INSTANCES);
}

/* The box around the turned boxes of a root's children, which is much smaller than that around its own. */
static box turned_children(const struct instance *instance, const struct bvh_node *root)
{
    const floats16(*planes)[2] = (const floats16(*)[2])root->planes;
    ints16 used = planes[0][0] <= planes[0][1];
    box bounds = 0;
    for (int i = 0; i < 3; i++) {
        const float *row = instance->object_to_world[i];
        floats16 low = row[3], high = row[3];
        for (int axis = 0; axis < 3; axis++) {
            low += planes[axis][row[axis] < 0] * row[axis];
            high += planes[axis][row[axis] >= 0] * row[axis];
        }
        floats16 below = used ? -low : -INFINITE, above = used ? high : -INFINITE;
        box a = box_union(below.lo, below.hi), b = box_union(above.lo, above.hi);
        box both = box_union(__builtin_shufflevector(a, b, 0, 1, 2, 3, 8, 9, 10, 11),
                             __builtin_shufflevector(a, b, 4, 5, 6, 7, 12, 13, 14, 15));
        both = box_union(both, both.s23016745);
        both = box_union(both, both.s10325476);
        bounds = (ints8){ 0, 1, 2, 3, 0, 1, 2, 3 } == i ? both : bounds;
    }
    return bounds;
}

static box bound_instance(const struct build *build, const struct instance *instance,
                          const struct structure_header *bottom)
{
    point lower, upper, padding = instance_bounds(instance, bottom->bounds, &lower, &upper);
    box bounds = box_make(lower, upper);
    uint64_t root = bvh_offset(bottom->root);
    if (!(build->flags & BUILD_FAST_BUILD) && bvh_kind(bottom->root) == BVH_NODE &&
        root + sizeof(struct bvh_node) <= bottom->size && root % 64 == 0 && longest(padding) < SIDE_LIMIT &&
        !instance_keeps_axes(instance))
        bounds = box_intersection(bounds, turned_children(instance, (const void *)((const uint8_t *)bottom + root)));
    return box_pad(bounds + box_make(-padding, padding), longest(box_sides(bounds)));
}

static void make_instances(void *context, uint32_t chunk)
{
    const struct builder *builder = context;
    const struct build *build = builder->build;
    uint32_t begin = chunk * CHUNK_PRIMITIVES, end = MIN(begin + CHUNK_PRIMITIVES, build->count);
    for (uint32_t i = begin; i < end; i++) {
        struct instance *instance = &instance_records(build)[i];
        const struct structure_header *bottom = instance_make(build, i, instance);
        builder->instance_bounds[i] = bottom ? bound_instance(build, instance, bottom) : BOX_EMPTY;
    }
}

void bvh_make_instances(const struct builder *builder)
{
    pool_for(builder->pool, builder->chunk_count, make_instances, (void *)builder);
}

static uint32_t gather_instances(const struct builder *builder, uint32_t begin, uint32_t end, box *out)
{
    uint32_t count = 0;
    for (uint32_t i = begin; i < end; i++) {
        box bounds = builder->instance_bounds[i];
        if (box_is_empty(bounds)) {
            if (!(builder->build->flags & BUILD_ALLOW_UPDATE))
                continue;
            point origin = instance_origin(&instance_records(builder->build)[i]);
            bounds = box_make(origin, origin);
        }
        out[count++] = quad_reference(box_limit(bounds), (struct quad){ .primitive = i });
    }
    return count;
}

static uint32_t gather_boxes(const struct builder *builder, uint32_t geometry, uint32_t begin, uint32_t end, box *out)
{
    uint32_t count = 0;
    for (uint32_t i = begin; i < end; i++) {
        point lower, upper;
        if (geometry_box(&builder->build->geometries[geometry], i, &lower, &upper))
            out[count++] =
                quad_reference(box_make(lower, upper), (struct quad){ .primitive = i, .geometry = geometry });
    }
    return count;
}

static uint32_t gather_geometries(const struct builder *builder, uint32_t begin, uint32_t end, box *out)
{
    const struct build *build = builder->build;
    uint32_t count = 0;
    for (uint32_t i = build_find_geometry(build, begin); begin < end; i++) {
        const struct geometry *geometry = &build->geometries[i];
        uint32_t stop = MIN(end, geometry->first + geometry->count);
        count += (build->kind == BUILD_BOXES ? gather_boxes : bvh_pair_triangles)(builder, i, begin - geometry->first,
                                                                                  stop - geometry->first, out + count);
        begin = stop;
    }
    return count;
}

static void gather_chunk(void *context, uint32_t index)
{
    const struct builder *builder = context;
    uint32_t begin = index * CHUNK_PRIMITIVES, end = MIN(begin + CHUNK_PRIMITIVES, builder->build->primitive_count);
    box *out = builder->gathered + begin;
    struct chunk chunk = { .centres = BOX_EMPTY };
    chunk.count =
        (builder->build->kind == BUILD_INSTANCES ? gather_instances : gather_geometries)(builder, begin, end, out);
    for (uint32_t i = 0; i < chunk.count; i++) {
        chunk.centres = box_union(chunk.centres, box_of_centre(out[i]));
        chunk.total_length += longest(box_sides(out[i]));
    }
    builder->chunks[index] = chunk;
}

void bvh_gather(struct builder *builder)
{
    pool_for(builder->pool, builder->chunk_count, gather_chunk, builder);
    builder->count = 0;
    for (uint32_t i = 0; i < builder->chunk_count; i++) {
        builder->chunks[i].first = builder->count;
        builder->count += builder->chunks[i].count;
    }
}
