/* Culling for a whole group of rays. It never rejects what one of them would accept, rounding included. */
#pragma once

#include "cpu/trace/packet.h"

/* Lane by lane, over the chunks so far. */
struct extremes {
    floats low[8], high[8];
    integers entry, exit;
};
enum { EXTREME_ORIGIN = 0, EXTREME_INVERSE = 3, EXTREME_SLOPE = 6 };

INLINE void extremes_init(struct extremes *extremes)
{
#pragma unroll
    for (size_t i = 0; i < COUNT(extremes->low); i++) {
        extremes->low[i] = __builtin_inff();
        extremes->high[i] = -__builtin_inff();
    }
    extremes->entry = INT32_MAX;
    extremes->exit = EXIT_NEVER;
}

INLINE void extremes_add(struct extremes *extremes, size_t i, floats value)
{
    extremes->low[i] = MIN(extremes->low[i], value);
    extremes->high[i] = MAX(extremes->high[i], value);
}

INLINE void frustum_init(struct frustum *frustum, const struct extremes *extremes, const float *one_origin,
                         bool for_triangles)
{
    float radii[3];
#pragma unroll
    for (int i = 0; i < 3; i++) {
        float low = one_origin ? one_origin[i] : lowest(extremes->low[EXTREME_ORIGIN + i]);
        float high = one_origin ? one_origin[i] : highest(extremes->high[EXTREME_ORIGIN + i]);
        float least = lowest(extremes->low[EXTREME_INVERSE + i]), most = highest(extremes->high[EXTREME_INVERSE + i]);
        float error = MAX(-low, high) * 0x1p-22f;
        bool backward = most < 0;
        frustum->origins[backward][i] = high + error;
        frustum->origins[!backward][i] = low - error;
        frustum->inverses[backward][i] = least - __builtin_fabsf(least) * 0x1p-21f;
        frustum->inverses[!backward][i] = most + __builtin_fabsf(most) * 0x1p-21f;
        frustum->origin[i] = one_origin ? low : low + (high - low) / 2;
        radii[i] = MAX(high - frustum->origin[i], frustum->origin[i] - low);
    }
    frustum->entry = __builtin_reduce_min(extremes->entry);
    frustum->exit = __builtin_reduce_max(extremes->exit);
    if (!for_triangles)
        return;
#pragma unroll
    for (int i = 0; i < 2; i++) {
        float low = lowest(extremes->low[EXTREME_SLOPE + i]), high = highest(extremes->high[EXTREME_SLOPE + i]);
        frustum->slopes[i] = (low + high) / 2;
        frustum->slope_radii[i] = (high - low) / 2;
        frustum->origin_radii[i] = MAD(MAX(-low, high), radii[2], radii[i]);
    }
    frustum->reach = radii[0] + radii[1] + radii[2];
}

INLINE const float *plane_at(const struct group *group, const void *node, int side, int axis)
{
    return (const float *)((const uint8_t *)node + group->planes[side][axis]);
}

/* Some ray may pass the children whose entry is less than their exit. */
INLINE void frustum_test_node(const struct group *group, const struct bvh_node *node, i32x16 *entry, i32x16 *exit)
{
    const struct frustum *frustum = &group->frustum;
    i32x16 first = frustum->entry, last = frustum->exit;
#pragma unroll
    for (int i = 0; i < 3; i++) {
        f32x16 near = LOAD(f32x16, plane_at(group, node, 0, i)) - frustum->origins[0][i];
        f32x16 far = LOAD(f32x16, plane_at(group, node, 1, i)) - frustum->origins[1][i];
        first = INTEGER_MAX(first, (i32x16)(near * frustum->inverses[0][i]));
        last = INTEGER_MIN(last, (i32x16)(far * frustum->inverses[1][i]));
    }
    *entry = first - SLACK_ULPS;
    *exit = last;
}

struct vertices {
    f32x16 x, y, z;
};

/* An edge function is linear in a ray's slopes and in its sheared origin, but for one product of the two. */
INLINE f32x16 edge_radius(const struct frustum *frustum, struct vertices a, struct vertices b, f32x16 error)
{
    f32x16 radius = MAD(ABS(MAD(a.z, b.y, -(a.y * b.z))), frustum->slope_radii[0], error);
    radius = MAD(ABS(MAD(a.x, b.z, -(a.z * b.x))), frustum->slope_radii[1], radius);
    if (frustum->reach == 0)
        return radius;
    float both =
        frustum->slope_radii[0] * frustum->origin_radii[1] + frustum->slope_radii[1] * frustum->origin_radii[0];
    radius = MAD(ABS(a.y - b.y), frustum->origin_radii[0], radius);
    radius = MAD(ABS(a.x - b.x), frustum->origin_radii[1], radius);
    return MAD(ABS(a.z - b.z), both, radius);
}

/* A bit for each edge that some ray may pass on its left, and from bit 16 on, on its right. */
INLINE uint32_t sides_of_edges(const struct frustum *frustum, struct vertices from, struct vertices to, f32x16 error)
{
    f32x16 value = EDGE_FUNCTION(from.x, from.y, to.x, to.y), radius = edge_radius(frustum, from, to, error);
    return lanes16(-value <= radius) | lanes16(value <= radius) << 16;
}

/* Returns the triangles that some ray's line may meet counterclockwise, and in the next byte clockwise. */
INLINE uint32_t frustum_test_leaf(const struct group *group, const struct bvh_leaf *leaf)
{
    const struct frustum *frustum = &group->frustum;
    struct vertices ca, ab, bc;
    ca.z = LOAD(f32x16, &leaf->axes[group->axes[2]]) - frustum->origin[2];
    ca.x = SHEAR(LOAD(f32x16, &leaf->axes[group->axes[0]]) - frustum->origin[0], ca.z, frustum->slopes[0]);
    ca.y = SHEAR(LOAD(f32x16, &leaf->axes[group->axes[1]]) - frustum->origin[1], ca.z, frustum->slopes[1]);
    ab = (struct vertices){ next_vertices(ca.x), next_vertices(ca.y), next_vertices(ca.z) };
    bc = (struct vertices){ ca.x.s1032547610325476, ca.y.s1032547610325476, ca.z.s1032547610325476 };

    /* A sheared coordinate is at most `across` for any ray, and is wrong by a few roundings of `depth` + `across`. */
    f32x16 widths = ABS(ca.x) + ABS(ca.y), depths = ABS(ca.z);
    f32x8 depth = depths.hi + swap_pairs(depths.lo) + depths.lo + frustum->reach;
    f32x8 across = MAD(depth, frustum->slope_radii[0] + frustum->slope_radii[1] + 0x1p-20f,
                       widths.hi + widths.lo + swap_pairs(widths.lo) + 2 * frustum->reach);
    f32x16 error = MAD((depth + across) * 0x1p-20f, across, 0x1p-120f).s0123456701234567;

    uint32_t two = sides_of_edges(frustum, ca, ab, error),
             all = sides_of_edges(frustum, bc, ca, error) & two & two >> 8;
    uint32_t backward = 8 * (group->octant >> group->axes[2] & 1);
    return (all & 0xff) << backward | (all >> 16 & 0xff) << (8 - backward);
}
