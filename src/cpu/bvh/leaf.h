/* Fills leaves, boxes and nodes from the program's geometry. A build and an update do that alike. */
#pragma once

#include "cpu/bvh/builder.h"

/* The primitive of a triangle that is absent. */
#define NO_PRIMITIVE 0xffffffffu

/* The ends of the shared edge, then the apexes, as a leaf orders them. */
INLINE void load_corners(const struct build *build, const struct geometry *geometry, const uint32_t primitives[2],
                         const uint32_t apexes[2], point corners[4], bool plain)
{
    uint32_t first = 3 * primitives[0];
    bool paired = primitives[1] != NO_PRIMITIVE;
    uint32_t places[4] = { first + corner_after(apexes[0], 2), first + corner_after(apexes[0], 1), first + apexes[0],
                           paired ? 3 * primitives[1] + apexes[1] : first };
#pragma unroll
    for (int i = 0; i < 4; i++)
        corners[i] = geometry_vertex(geometry, geometry_index(build, geometry, places[i]), plain);
    corners[3] = (point)((ints4)corners[3] | -(int)!paired);
}

INLINE void quad_corners(const struct build *build, struct quad quad, point corners[4], bool plain)
{
    uint32_t primitives[2] = { quad.primitive, quad.distance ? quad.primitive + quad.distance : NO_PRIMITIVE };
    uint32_t apexes[2] = { quad.apexes / 4, quad.apexes % 4 };
    load_corners(build, &build->geometries[quad.geometry], primitives, apexes, corners, plain);
}

/* Bit i: triangle i may be degenerate. Few are, and only those take the exact test. */
INLINE uint32_t doubtful_triangles(const floats8 ends[3], const floats8 apexes[3])
{
    typedef bool bits __attribute__((ext_vector_type(8)));
    floats8 u[3], v[3];
    ints8 sound = 0;
    for (int i = 0; i < 3; i++)
        u[i] = ends[i] - apexes[i], v[i] = ends[i].s10325476 - apexes[i];
    floats8 poison = (u[0] + u[1] + u[2] + v[0] + v[1] + v[2]) * 0;
    for (int i = 0; i < 3; i++) {
        floats8 a = u[i] * v[(i + 1) % 3], b = v[i] * u[(i + 1) % 3];
        sound |= __builtin_elementwise_abs(a - b) > __builtin_elementwise_abs(a) * 0x1p-20f + poison;
    }
    return __builtin_bit_cast(uint8_t, __builtin_convertvector(sound >= 0, bits));
}

static inline __attribute__((noinline, cold)) void mark_degenerates(struct bvh_leaf *leaf, uint32_t doubtful)
{
    for (; doubtful; doubtful &= doubtful - 1) {
        int i = __builtin_ctz(doubtful);
        point a = 0, b = 0, c = 0;
        for (int axis = 0; axis < 3; axis++) {
            a[axis] = leaf->axes[axis].apexes[i];
            b[axis] = leaf->axes[axis].edge_ends[i ^ 1];
            c[axis] = leaf->axes[axis].edge_ends[i];
        }
        if (triangle_is_degenerate(a, b, c))
            leaf->geometries[i] |= BVH_DEGENERATE;
    }
}

/* Loads the vertices of a leaf that names its triangles, and returns their bounds, without padding. */
INLINE box fill_leaf(const struct build *build, struct bvh_leaf *leaf, bool plain)
{
    typedef bool bits __attribute__((ext_vector_type(8)));
    point corners[BVH_LEAF_QUADS][4];
#pragma unroll
    for (int q = 0; q < BVH_LEAF_QUADS; q++) {
        /* An absent quad loads the first again and hides it, which is cheaper than a branch. */
        bool absent = leaf->primitives[2 * q] == NO_PRIMITIVE;
        size_t at = absent ? 0 : 2 * q;
        const uint32_t *words = &leaf->geometries[at];
        uint32_t apexes[2] = { words[0] >> BVH_ROTATION_SHIFT & 3, words[1] >> BVH_ROTATION_SHIFT & 3 };
        load_corners(build, &build->geometries[words[0] & BVH_GEOMETRY_MASK], &leaf->primitives[at], apexes, corners[q],
                     plain);
    }
    floats8 rows[2][4], columns[2][3], low = INFINITE, high = -INFINITE;
#pragma unroll
    for (int part = 0; part < 2; part++) {
#pragma unroll
        for (int i = 0; i < 4; i++) {
            floats8 row = rows[part][i] = __builtin_shufflevector(
                corners[i / 2][2 * part + i % 2], corners[i / 2 + 2][2 * part + i % 2], 0, 1, 2, 3, 4, 5, 6, 7);
            low = box_intersection(low, row), high = box_union(high, row);
        }
        transpose_halves(rows[part], columns[part]);
    }
    ints8 absent = *(const ints8 *)leaf->primitives < 0;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        *(ints8 *)leaf->axes[axis].edge_ends = (ints8)columns[0][axis] | absent.s00224466;
        *(ints8 *)leaf->axes[axis].apexes = (ints8)columns[1][axis] | absent;
    }
    *(ints8 *)leaf->geometries &= ~BVH_DEGENERATE;
    uint32_t doubtful = doubtful_triangles(columns[0], columns[1]) &
                        ~(uint32_t)__builtin_bit_cast(uint8_t, __builtin_convertvector(absent, bits));
    if (UNLIKELY(doubtful))
        mark_degenerates(leaf, doubtful);
    return box_limit(box_make(point_min(low.lo, low.hi), point_max(high.lo, high.hi)));
}

INLINE box pad_primitive(box bounds) { return box_pad(bounds, longest(point_max(0, box_sides(bounds)))); }

/* Loads a box that names its primitive, and returns its padded bounds. */
INLINE box fill_box(const struct build *build, struct bvh_box *item)
{
    point lower = __builtin_nanf(""), upper = lower;
    bool active = geometry_box(&build->geometries[item->geometry & BVH_GEOMETRY_MASK], item->primitive, &lower, &upper);
    for (int axis = 0; axis < 3; axis++)
        item->bounds[0][axis] = lower[axis], item->bounds[1][axis] = upper[axis];
    return active ? pad_primitive(box_make(lower, upper)) : BOX_EMPTY;
}

INLINE uint32_t instance_reference(uint32_t index)
{
    return bvh_reference(BVH_ITEM, STRUCTURE_INSTANCES + index * sizeof(struct instance)) | BVH_TOP;
}

/* Stores the children's boxes and returns their union. */
INLINE box fill_node(struct bvh_node *node, const box children[BVH_WIDTH])
{
    box bounds = BOX_EMPTY;
#pragma unroll
    for (int i = 0; i < BVH_WIDTH; i += 4) {
        floats8 columns[3];
        transpose_halves(&children[i], columns);
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            *(point *)&node->planes[axis][0][i] = -columns[axis].lo;
            *(point *)&node->planes[axis][1][i] = columns[axis].hi;
        }
        bounds = box_union(
            bounds, box_union(box_union(children[i], children[i + 1]), box_union(children[i + 2], children[i + 3])));
    }
    return bounds;
}
