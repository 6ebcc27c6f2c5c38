/* The arithmetic that both loops share, so that a ray gets the same bits from either. */
#pragma once

#include "cpu/trace/rules.h"
#include "cpu/trace/trace.h"
#include "cpu/vector.h"
#include "device/triangle.h"

/* Distances along a ray are compared as integers: they are cheaper, and the floats that matter are not negative.
 * A ray passes a box if it enters at most this many units in the last place after it leaves. That covers the
 * rounding that grows with distance, as bvh_padding() covers the rest. */
enum { SLACK_ULPS = 16 };

/* The range of a ray's `exit`. With the first it passes no box, and with the last none at an infinite distance. */
enum { EXIT_NEVER = -SLACK_ULPS, EXIT_LAST = 0x7f7fffff - SLACK_ULPS };

#define ENTRY_LIMIT(integers, t_min_bits) INTEGER_MAX((integers)(t_min_bits), (integers)0)
#define EXIT_LIMIT(integers, t_max_bits) \
    INTEGER_MAX(INTEGER_MIN((integers)(t_max_bits), (integers)EXIT_LAST), (integers)EXIT_NEVER)

/* A coordinate of the direction, with a floor that keeps its inverse finite and is too small to turn the ray.
 * `longest` is of all three. */
#define BOX_DIRECTION(floats, integers, direction, longest)                                             \
    ((floats)(INTEGER_MAX((integers)ABS(direction),                                                     \
                          INTEGER_MAX((integers)((longest) * 0x1p-48f), (integers)(floats)0x1p-100f)) | \
              (((direction) < 0) & INT32_MIN)))
#define BOX_INVERSE(floats, integers, direction, longest) (1 / BOX_DIRECTION(floats, integers, direction, longest))

/* Positive inside a triangle, and zero on its edge. The operands' order lets an absent triangle's NaN through. */
#define MARGIN(floats, u, v, w)                      \
    ({                                               \
        floats least = MIN(u, v), most = MAX(u, v);  \
        least = MIN(least, w), most = -MAX(most, w); \
        MAX(least, most);                            \
    })

__attribute__((noinline, cold, unused)) static bool test_on_edge(const struct bvh_leaf *leaf, uint32_t triangle,
                                                                 const uint8_t axes[3], const struct sheared_ray *ray,
                                                                 struct triangle_hit *hit)
{
    float vertices[3][3];
    for (int i = 0; i < 3; i++) {
        vertices[0][i] = leaf->axes[axes[i]].apexes[triangle];
        vertices[1][i] = leaf->axes[axes[i]].edge_ends[triangle ^ 1];
        vertices[2][i] = leaf->axes[axes[i]].edge_ends[triangle];
    }
    return triangle_test(ray, vertices, hit);
}

/* A program can overwrite part of a structure, so every reference is checked before it is followed. Those to something
 * of `size` bytes that lies within the structure, or its allocation's padding, are below this. */
INLINE uint32_t reference_limit(const struct structure_header *structure, uint32_t size)
{
    return MAX((int64_t)structure->size - size + 32, 0) / 4;
}

INLINE uint32_t instance_index(uint32_t reference)
{
    return (bvh_offset(reference) - STRUCTURE_INSTANCES) / sizeof(struct instance);
}

/* A box or a part, or the start of an instance. */
INLINE bool item_is_inside(const struct structure_header *structure, uint32_t reference)
{
    return bvh_offset(reference) + sizeof(struct bvh_box) <= structure->size;
}

/* What a top level's leaf leads to. */
struct entrance {
    const struct instance *instance;
    const struct known_bottom *bottom;
    uint32_t index, root;
    bool whole;
};

__attribute__((noinline, cold, unused)) static void
report_changed_bottom(const struct launch *launch, const struct instance *instance, uint32_t index)
{
    fault_raise(launch->fault,
                "a ray reached instance %llu, but the bottom-level structure at 0x%llx is not the one that the top "
                "level was built over: build or update the top level after its bottom levels",
                index, instance->bottom, 0, 0);
}

INLINE uint32_t fold_stamp(uint64_t stamp) { return stamp ^ stamp >> 32; }

/* False after a fault. */
__attribute__((noinline, preserve_most, unused)) static bool learn_bottom(const struct launch *launch,
                                                                          const struct instance *instance,
                                                                          uint32_t index, struct known_bottoms *bottoms,
                                                                          struct known_bottom *out)
{
    const struct structure_header *bottom = instance_bottom(launch, instance, index);
    if (!bottom)
        return false;
    bottoms->bytes -= 4ull * out->leaf_limit;
    *out = (struct known_bottom){ instance->bottom,
                                  bottom,
                                  bottom->root,
                                  fold_stamp(bvh_stamp(bottom)),
                                  reference_limit(bottom, sizeof(struct bvh_node)),
                                  reference_limit(bottom, sizeof(struct bvh_leaf)) };
    bottoms->bytes += 4ull * out->leaf_limit;
    return true;
}

/* For an item that is inside the top level. False if a ray with this mask finds nothing there. */
INLINE bool find_entrance(const struct launch *launch, struct known_bottoms *bottoms,
                          const struct structure_header *top, uint32_t reference, uint32_t mask, struct entrance *out)
{
    /* Instances and parts come in no order that a branch could predict, so an instance is read as a part too. */
    const struct bvh_part *part = (const void *)((const uint8_t *)top + bvh_offset(reference));
    uint32_t index = instance_index(reference), of_part = -(index >= top->count);
    index ^= (index ^ part->instance) & of_part;
    if (UNLIKELY(STRUCTURE_INSTANCES + (index + 1ull) * sizeof(struct instance) > top->size)) {
        report_damaged_tree(launch);
        return false;
    }
    const struct instance *instance = structure_instance(top, index);
    struct known_bottom *bottom = &bottoms->each[instance->bottom * 0x9e3779b97f4a7c15 >> 56 & bottoms->mask];
    if (!instance_visible(instance, mask) || (UNLIKELY(bottom->address != instance->bottom || !bottom->address) &&
                                              !learn_bottom(launch, instance, index, bottoms, bottom)))
        return false;
    if (UNLIKELY((fold_stamp(part->stamp) ^ bottom->stamp) & of_part)) {
        report_changed_bottom(launch, instance, index);
        return false;
    }
    *out =
        (struct entrance){ instance, bottom, index, bottom->root ^ ((bottom->root ^ part->root) & of_part), !of_part };
    return out->root != BVH_EMPTY;
}

INLINE bool same_transform(const struct instance *a, const struct instance *b)
{
    i32x8 difference = (LOAD(i32x8, a->world_to_object[0]) ^ LOAD(i32x8, b->world_to_object[0])) |
                       (LOAD(i32x8, a->world_to_object[1]) ^ LOAD(i32x8, b->world_to_object[1]));
    return !__builtin_reduce_or(difference);
}

/* No instance that a ray can reach has its transform. */
static const struct instance no_instance = { { { __builtin_nanf("") } } };

/* In lane 0. */
INLINE void identify_hit(struct wave_hits *to, uint32_t type, uint32_t instance, uint32_t geometry, uint32_t primitive)
{
    to->type[0] = type;
    to->instance[0] = instance;
    to->geometry[0] = geometry & BVH_GEOMETRY_MASK;
    to->primitive[0] = primitive;
}

/* Which of the leaf's vertices is the program's vertex 1 (`which` is 0) or 2. */
INLINE uint32_t barycentric_vertex(uint32_t geometry, uint32_t which)
{
    static const uint8_t vertices[4][2] = { { 1, 2 }, { 0, 1 }, { 2, 0 } };
    return vertices[geometry >> BVH_ROTATION_SHIFT & 3][which];
}

/* A leaf's row has each triangle's third vertex, and then its first. This gives its first, and then its second. */
INLINE f32x16 next_vertices(f32x16 row) { return row.s89abcdef10325476; }
