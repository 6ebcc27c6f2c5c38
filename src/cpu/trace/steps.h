/* The arithmetic that both loops share, so that a ray gets the same bits from either. */
#pragma once

#include "cpu/trace/trace.h"
#include "cpu/trace/vector.h"
#include "device/triangle.h"

/* Distances along a ray are compared as integers: they are cheaper, and the floats that matter are not negative.
 * A ray passes a box if it enters at most this many units in the last place after it leaves. That covers the
 * rounding that grows with distance, as bvh_padding() covers the rest. */
enum { SLACK_ULPS = 16 };

/* No box is entered before the first, or left after the last: one at an infinite distance is missed. */
enum { EXIT_NEVER = -SLACK_ULPS, EXIT_LAST = 0x7f7fffff - SLACK_ULPS };

#define ENTRY_LIMIT(integers, t_min_bits) INTEGER_MAX((integers)(t_min_bits), (integers)0)
#define EXIT_LIMIT(integers, t_max_bits) \
    INTEGER_MAX(INTEGER_MIN((integers)(t_max_bits), (integers)EXIT_LAST), (integers)EXIT_NEVER)

/* 1 / direction, kept finite by a floor that is too small to turn the ray. `longest` is of its three coordinates. */
#define BOX_INVERSE(floats, integers, direction, longest)                                                   \
    (1 / (floats)(INTEGER_MAX((integers)ABS(direction),                                                     \
                              INTEGER_MAX((integers)((longest) * 0x1p-48f), (integers)(floats)0x1p-100f)) | \
                  (((direction) < 0) & INT32_MIN)))

/* Positive inside a triangle, and zero on its edge. The operands' order lets an absent triangle's NaN through. */
#define MARGIN(floats, u, v, w)                      \
    ({                                               \
        floats least = MIN(u, v), most = MAX(u, v);  \
        least = MIN(least, w), most = -MAX(most, w); \
        MAX(least, most);                            \
    })

/* A ray's line against the eight triangles of a leaf. */
struct leaf_test {
    f32x8 t, weights[3];
    uint32_t on_edge; /* Those that only triangle_test() can decide. */
    uint32_t clockwise;
};

/* `axes` are the leaf's that become x, y and z. Returns the triangles that are on an edge, or hit within the extents.
 */
INLINE uint32_t test_leaf(const struct bvh_leaf *leaf, const uint8_t axes[3], const struct sheared_ray *ray,
                          float t_min, float t_max, struct leaf_test *out)
{
    f32x8 az = LOAD(f32x8, leaf->axes[axes[2]].apexes) - ray->origin[2];
    f32x8 cz = LOAD(f32x8, leaf->axes[axes[2]].edge_ends) - ray->origin[2];
    f32x8 ax = SHEAR(LOAD(f32x8, leaf->axes[axes[0]].apexes) - ray->origin[0], az, ray->slopes[0]);
    f32x8 cx = SHEAR(LOAD(f32x8, leaf->axes[axes[0]].edge_ends) - ray->origin[0], cz, ray->slopes[0]);
    f32x8 ay = SHEAR(LOAD(f32x8, leaf->axes[axes[1]].apexes) - ray->origin[1], az, ray->slopes[1]);
    f32x8 cy = SHEAR(LOAD(f32x8, leaf->axes[axes[1]].edge_ends) - ray->origin[1], cz, ray->slopes[1]);
    f32x8 bx = swap_pairs(cx), by = swap_pairs(cy), bz = swap_pairs(cz);
    f32x8 u = EDGE_FUNCTION(bx, by, cx, cy), v = EDGE_FUNCTION(cx, cy, ax, ay), w = EDGE_FUNCTION(ax, ay, bx, by);

    f32x8 margin = MARGIN(f32x8, u, v, w), scale = 1 / (u + v + w);
    f32x8 v_weight = v * scale, w_weight = w * scale;
    f32x8 t = TRIANGLE_DISTANCE(az, bz, cz, v_weight, w_weight, ray->direction_z);
    uint32_t on_edge = lanes8(margin == 0);
    *out = (struct leaf_test){
        t, { u * scale, v_weight, w_weight }, on_edge, lanes8((i32x8)scale ^ (i32x8)(f32x8)ray->direction_z)
    };
    return on_edge | lanes8((margin > 0) & TRIANGLE_IN_EXTENTS(t, t_min, t_max));
}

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

/* Which of the leaf's vertices is the program's vertex 1 (`which` is 0) or 2. */
INLINE uint32_t barycentric_vertex(uint32_t geometry, uint32_t which)
{
    return (which ? 0x012 : 0x201) >> 4 * (geometry >> BVH_ROTATION_SHIFT & 3) & 3;
}
