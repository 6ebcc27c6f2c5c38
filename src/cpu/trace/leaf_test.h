/* One ray against the eight triangles of a leaf, in steps that are each taken for many rays. */
#pragma once

#include "cpu/trace/steps.h"

/* In a leaf, in bytes: the axes that become x, y and z. */
#define LEAF_OFFSETS(z) (((z) + 1) % 3 * 64 | ((z) + 2) % 3 * 64 << 8 | (z) * 64 << 16)

struct leaf_ray {
    struct sheared_ray sheared;
    float t_max;
    uint8_t offsets[4];
};

struct leaf_test {
    _Alignas(64) float edge_z[BVH_LEAF_TRIANGLES];
    float t[BVH_LEAF_TRIANGLES]; /* At first the apex's z. */
    /* Zero but for the sign where only triangle_test() can decide; else negative for a clockwise triangle. */
    int32_t sides[BVH_LEAF_TRIANGLES];
    float weights[3][BVH_LEAF_TRIANGLES]; /* At first the edge functions. */
    const struct bvh_leaf *leaf;
};

/* The edges' ends, and then the apexes. */
INLINE f32x16 leaf_row(const struct leaf_ray *ray, const struct bvh_leaf *leaf, int axis)
{
    return LOAD(f32x16, (const uint8_t *)leaf->axes + ray->offsets[axis]) - ray->sheared.origin[axis];
}

/* Returns the triangles that the ray's line meets. */
INLINE uint32_t test_edges(const struct leaf_ray *ray, const struct bvh_leaf *leaf, struct leaf_test *test)
{
    f32x16 z = leaf_row(ray, leaf, 2);
    f32x16 x = SHEAR(leaf_row(ray, leaf, 0), z, ray->sheared.slopes[0]);
    f32x16 y = SHEAR(leaf_row(ray, leaf, 1), z, ray->sheared.slopes[1]);
    f32x16 v_and_w = EDGE_FUNCTION(x, y, next_vertices(x), next_vertices(y));
    /* The shared edge's two products are each other's. */
    f32x8 product = swap_pairs(x.lo) * y.lo, u = product - swap_pairs(product);
    f32x8 margin = MARGIN(f32x8, u, v_and_w.lo, v_and_w.hi);
    STORE(f32x16, test->edge_z, z);
    STORE(f32x8, test->weights[0], u);
    STORE(f32x16, test->weights[1], v_and_w);
    STORE(f32x8, test->sides, margin);
    test->leaf = leaf;
    return lanes8(margin >= 0);
}

/* Returns those of them that it meets within its extents, or on an edge, and perhaps some others. */
INLINE uint32_t test_distances(const struct leaf_ray *ray, float t_min, struct leaf_test *test)
{
    f32x8 u = LOAD(f32x8, test->weights[0]), v = LOAD(f32x8, test->weights[1]), w = LOAD(f32x8, test->weights[2]);
    __builtin_prefetch(test->leaf->geometries);
    f32x8 sum = u + v + w, scale = 1 / sum, z = ray->sheared.direction_z, margin = LOAD(f32x8, test->sides);
    v *= scale, w *= scale;
    f32x8 az = LOAD(f32x8, test->t), cz = LOAD(f32x8, test->edge_z),
          t = TRIANGLE_DISTANCE(az, swap_pairs(cz), cz, v, w, z);
    i32x8 within = TRIANGLE_IN_EXTENTS(t, t_min, ray->t_max);
    STORE(f32x8, test->t, t);
    STORE(f32x8, test->weights[0], u * scale);
    STORE(f32x8, test->weights[1], v);
    STORE(f32x8, test->weights[2], w);
    STORE(i32x8, test->sides, (i32x8)margin | (((i32x8)sum ^ (i32x8)z) & INT32_MIN));
    return lanes8((margin == 0) | within);
}

INLINE bool is_on_edge(const struct leaf_test *test, size_t i) { return !(test->sides[i] & INT32_MAX); }

/* `rules` are the triangle's own. */
INLINE bool is_seen(const struct leaf_test *test, size_t i, uint32_t rules)
{
    return LIKELY(!(~rules & RULE_SEES_BOTH_SIDES)) ||
           rules & (test->sides[i] < 0 ? RULE_SEES_CLOCKWISE : RULE_SEES_TRIANGLE);
}

/* Fills in lane 0. `rules` are the instance's. */
INLINE void describe_hit(const struct leaf_test *test, size_t i, uint32_t instance, uint32_t rules,
                         struct wave_hits *to)
{
    uint32_t geometry = test->leaf->geometries[i], primitive = test->leaf->primitives[i];
    uint32_t kind = rules_kind(rules, test->sides[i] < 0);
    float barycentrics[2] = { test->weights[barycentric_vertex(geometry, 0)][i],
                              test->weights[barycentric_vertex(geometry, 1)][i] },
          t = test->t[i];
    identify_hit(to, HIT_TRIANGLE, instance, geometry, primitive);
    to->t[0] = t;
    to->kind[0] = kind;
    to->barycentrics[0][0] = barycentrics[0];
    to->barycentrics[1][0] = barycentrics[1];
}
