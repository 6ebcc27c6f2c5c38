/* Splits by a plane, which cuts the quads that cross it (Stich, Friedrich and Dietrich, 2009). */
#include "cpu/bvh/split.h"

/* Plane i is the lower side of slab i. A vector holds a group of planes. */
enum { SLABS = 16, GROUP = 8, GROUPS = SLABS / GROUP };
/* Only references that cross this many planes are cut before one is chosen. The others count with their boxes. */
enum { WIDE_PLANES = 3 };
/* A reference that pokes no further than this into a slab is not in it. */
#define SLAB_TOLERANCE 0x1p-10f

static const ints8 lane_numbers = { 0, 1, 2, 3, 4, 5, 6, 7 };

/* NaN, which unions and intersections pass over. */
INLINE floats8 hide(floats8 values, ints8 hidden) { return (floats8)((ints8)values | hidden); }

/* What lies on each side of a group of planes, along the two axes after their own. */
struct parts {
    floats8 lower[2][2], upper[2][2]; /* By side, then axis. */
};

INLINE struct parts cut(const point corners[4], const box *reference, uint32_t axis, floats8 planes)
{
    static const uint8_t edges[5][2] = { { 0, 1 }, { 0, 2 }, { 1, 2 }, { 0, 3 }, { 1, 3 } };
    const float *along = (const float *)corners + axis;
    ints8 above[4];
    floats8 fractions[5];
#pragma unroll
    for (int i = 0; i < 4; i++)
        above[i] = along[4 * i] > planes;
#pragma unroll
    for (int i = 0; i < 5; i++) {
        int p = edges[i][0], q = edges[i][1];
        fractions[i] = hide((planes - along[4 * p]) / (along[4 * q] - (floats8)along[4 * p]), above[p] == above[q]);
    }

    struct parts parts;
#pragma unroll
    for (int k = 0; k < 2; k++) {
        uint32_t other = corner_after(axis, k + 1);
        const float *across = (const float *)corners + other, *limits = (const float *)reference + other;
        floats8 low = INFINITE, high = -INFINITE;
#pragma unroll
        for (int i = 0; i < 5; i++) {
            floats8 from = across[4 * edges[i][0]], to = across[4 * edges[i][1]];
            floats8 crossing = from + fractions[i] * (to - from);
            low = box_intersection(low, crossing), high = box_union(high, crossing);
        }
#pragma unroll
        for (int side = 0; side < 2; side++) {
            floats8 lower = low, upper = high;
#pragma unroll
            for (int i = 0; i < 4; i++) {
                floats8 corner = hide(across[4 * i], side ? ~above[i] : above[i]);
                lower = box_intersection(lower, corner), upper = box_union(upper, corner);
            }
            parts.lower[side][k] = box_union(lower, -limits[0]);
            parts.upper[side][k] = box_intersection(upper, limits[4]);
        }
    }
    return parts;
}

/* One side of one plane, within `whole` on the plane's own axis. */
INLINE box part_box(const struct parts *parts, box whole, uint32_t axis, uint32_t lane, int side, float plane)
{
    ints8 axes = lane_numbers & 3;
    box part = box_intersection(whole, side ? box_make(plane, INFINITE) : box_make(-INFINITE, plane));
#pragma unroll
    for (int k = 0; k < 2; k++) {
        box values =
            box_make(((const float *)&parts->lower[side][k])[lane], ((const float *)&parts->upper[side][k])[lane]);
        part = axes == (int)corner_after(axis, k + 1) ? values : part;
    }
    return axes == 3 ? whole : part;
}

INLINE void merge_parts(struct parts *into, const struct parts *from, ints8 hidden)
{
#pragma unroll
    for (int i = 0; i < 4; i++) {
        into->lower[i / 2][i % 2] =
            box_intersection(into->lower[i / 2][i % 2], hide(from->lower[i / 2][i % 2], hidden));
        into->upper[i / 2][i % 2] = box_union(into->upper[i / 2][i % 2], hide(from->upper[i / 2][i % 2], hidden));
    }
}

INLINE void slabs_touched(box reference, point origin, point scale, ints4 *first, ints4 *last)
{
    point low = (box_lower(reference) - origin) * scale + SLAB_TOLERANCE;
    point high = (box_upper(reference) - origin) * scale - SLAB_TOLERANCE;
    *first = __builtin_convertvector(point_min(SLABS - 1, low), ints4);
    *last = __builtin_convertvector(point_min(SLABS - 1, point_max(low, high)), ints4);
}

/* Everything is by axis, then side. */
struct slabs {
    struct parts parts[3][GROUPS];
    box whole[3][2][SLABS];      /* [0][i] is below plane i + 1, and [1][i] above plane i. */
    int32_t counts[3][2][SLABS]; /* Of the references that begin in each slab, and that end there. */
};

struct slicing {
    ints8 fits[3][GROUPS]; /* The planes whose copies have room. */
    const struct pass *pass;
    struct slabs *results;
    point origin, scale, width;
    ints4 axes; /* Those with such a plane. */
};

INLINE floats8 group_planes(const struct slicing *slicing, uint32_t axis, uint32_t group)
{
    return slicing->origin[axis] +
           __builtin_convertvector(lane_numbers + (int)(GROUP * group), floats8) * slicing->width[axis];
}

INLINE void count_piece(void *context, uint32_t piece)
{
    const struct slicing *slicing = context;
    const box *references = slicing->pass->builder->references;
    struct slabs *slabs = &slicing->results[piece];
    for (int i = 0; i < 3 * 2 * SLABS; i++)
        ((box *)slabs->whole)[i] = BOX_EMPTY;
    __builtin_memset(slabs->counts, 0, sizeof slabs->counts);
    point origin = slicing->origin, scale = slicing->scale;
    for (size_t i = piece_begin(slicing->pass, piece), end = piece_end(slicing->pass, piece); i < end; i++) {
        box reference = references[i];
        ints4 first, last;
        slabs_touched(reference, origin, scale, &first, &last);
        ints4 wide = last - first >= WIDE_PLANES, below = wide ? last : first, above = wide ? first : last;
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            box *sides[2] = { &slabs->whole[axis][0][(uint32_t)below[axis]],
                              &slabs->whole[axis][1][(uint32_t)above[axis]] };
            *sides[0] = box_union(reference, *sides[0]);
            *sides[1] = box_union(reference, *sides[1]);
            slabs->counts[axis][0][(uint32_t)first[axis]]++;
            slabs->counts[axis][1][(uint32_t)last[axis]]++;
        }
    }
}

static void cut_piece(void *context, uint32_t piece)
{
    const struct slicing *slicing = context;
    const struct builder *builder = slicing->pass->builder;
    struct slabs *slabs = &slicing->results[piece];
    for (int i = 0; i < 3 * GROUPS; i++)
        slabs->parts[i / GROUPS][i % GROUPS] = (struct parts){ { { INFINITE, INFINITE }, { INFINITE, INFINITE } },
                                                               { { -INFINITE, -INFINITE }, { -INFINITE, -INFINITE } } };
    for (size_t i = piece_begin(slicing->pass, piece), end = piece_end(slicing->pass, piece); i < end; i++) {
        const box *reference = &builder->references[i];
        ints4 first, last;
        slabs_touched(*reference, slicing->origin, slicing->scale, &first, &last);
        /* Bit 4 * group + axis. */
        ints4 wide = (last - first >= WIDE_PLANES) & slicing->axes;
        uint32_t work = lane_bits(
            __builtin_shufflevector(wide & (first + 1 < GROUP), wide & (last >= GROUP), 0, 1, 2, 3, 4, 5, 6, 7));
        if (!work)
            continue;
        point corners[4];
        quad_corners(builder->build, reference_quad(reference), corners);
        for (; work; work &= work - 1) {
            uint32_t axis = __builtin_ctz(work) % 4, group = __builtin_ctz(work) / 4;
            struct parts parts = cut(corners, reference, axis, group_planes(slicing, axis, group));
            ints8 planes = lane_numbers + (int)(GROUP * group);
            merge_parts(&slabs->parts[axis][group], &parts,
                        (planes <= ((int32_t *)&first)[axis]) | (planes > ((int32_t *)&last)[axis]));
        }
    }
}

/* Makes slot i of each side describe all that is on that side of plane i. */
static void total_sides(struct slabs *slabs, uint32_t pieces)
{
    for (uint32_t piece = 1; piece < pieces; piece++)
        for (int i = 0; i < 3 * 2 * SLABS; i++) {
            ((box *)slabs->whole)[i] = box_union(((box *)slabs->whole)[i], ((box *)slabs[piece].whole)[i]);
            ((int32_t *)slabs->counts)[i] += ((int32_t *)slabs[piece].counts)[i];
        }
    for (int axis = 0; axis < 3; axis++) {
        box below = BOX_EMPTY, above = BOX_EMPTY;
        int32_t begun = 0, unended = 0;
        for (int i = 0, j = SLABS - 1; i < SLABS; i++, j--) {
            box next = box_union(below, slabs->whole[axis][0][i]);
            int32_t count = slabs->counts[axis][0][i];
            slabs->whole[axis][0][i] = below, slabs->counts[axis][0][i] = begun;
            below = next, begun += count;
            slabs->whole[axis][1][j] = above = box_union(above, slabs->whole[axis][1][j]);
            slabs->counts[axis][1][j] = unended += slabs->counts[axis][1][j];
        }
    }
}

INLINE ints8 group_counts(const struct slicing *slicing, uint32_t axis, int side, uint32_t group)
{
    return ((const ints8 *)slicing->results->counts[axis][side])[group];
}

static bool find_fitting_planes(struct slicing *slicing)
{
    int32_t slots = slicing->pass->range.count + slicing->pass->range.room;
    for (int axis = 0; axis < 3; axis++)
        for (int group = 0; group < GROUPS; group++) {
            ints8 below = group_counts(slicing, axis, 0, group), above = group_counts(slicing, axis, 1, group);
            slicing->fits[axis][group] = (below > 0) & (above > 0) & (below + above <= slots);
            slicing->axes[axis] |= -(lane_bits(slicing->fits[axis][group]) != 0);
        }
    return any_xyz((u32x4)slicing->axes);
}

/* Adds the whole references to the parts, and returns the costs of a group's planes. */
INLINE floats8 finish_group(const struct slicing *slicing, uint32_t axis, uint32_t group)
{
    struct parts *parts = &slicing->results->parts[axis][group];
    floats8 planes = group_planes(slicing, axis, group), costs = 0;
    box bounds = slicing->pass->bounds;
#pragma unroll
    for (int side = 0; side < 2; side++) {
        floats8 whole[2][3], sides[3];
        transpose_boxes(&slicing->results->whole[axis][side][GROUP * group], whole);
#pragma unroll
        for (int k = 0; k < 2; k++) {
            parts->lower[side][k] = box_intersection(parts->lower[side][k], -whole[0][(axis + k + 1) % 3]);
            parts->upper[side][k] = box_union(parts->upper[side][k], whole[1][(axis + k + 1) % 3]);
            sides[k] = box_union(0, parts->upper[side][k] - parts->lower[side][k]);
        }
        sides[2] = box_union(0, side ? box_upper(bounds)[axis] - planes : planes - box_lower(bounds)[axis]);
        ints8 leaves =
            (group_counts(slicing, axis, side, group) + (BVH_LEAF_QUADS - 1)) >> __builtin_ctz(BVH_LEAF_QUADS);
        costs += areas_of_sides(sides) * __builtin_convertvector(leaves, floats8);
    }
    return costs;
}

static struct split choose_plane(const struct slicing *slicing)
{
    /* Costs compare as integers, with the axis and the plane in their lowest bits. */
    ints8 least = INT32_MAX;
#pragma unroll
    for (int axis = 0; axis < 3; axis++)
        for (int group = 0; group < GROUPS; group++) {
            ints8 costs = ((ints8)finish_group(slicing, axis, group) & -4 * SLABS) |
                          (lane_numbers + GROUP * group + SLABS * axis);
            least = __builtin_elementwise_min(least, slicing->fits[axis][group] ? costs : INT32_MAX);
        }
    uint32_t best = __builtin_reduce_min(least), plane = best % SLABS, axis = best / SLABS % 4;
    struct split split = { bits_float(best), axis, plane, slicing->origin[axis], slicing->scale[axis] };
    for (int side = 0; side < 2; side++) {
        split.counts[side] = slicing->results->counts[axis][side][plane];
        split.bounds[side] = part_box(&slicing->results->parts[axis][plane / GROUP], slicing->pass->bounds, axis,
                                      plane % GROUP, side, split.origin + plane * slicing->width[axis]);
    }
    return split;
}

struct split bvh_find_spatial_split(const struct pass *pass)
{
    if (longest(point_max(pass->bounds.lo, pass->bounds.hi)) > SIDE_LIMIT)
        return (struct split){ INFINITE };
    struct slabs single;
    point sides = box_sides(pass->bounds);
    struct slicing slicing = { .pass = pass,
                               .results = piece_results(pass, &single),
                               .origin = box_lower(pass->bounds),
                               .scale = sides > 0x1p-100f ? (float)SLABS / sides : 0,
                               .width = sides / (float)SLABS };
    run_pieces(pass, count_piece, &slicing);
    total_sides(slicing.results, pass->pieces);
    if (!find_fitting_planes(&slicing))
        return (struct split){ INFINITE };
    run_pieces(pass, cut_piece, &slicing);
    for (uint32_t piece = 1; piece < pass->pieces; piece++)
        for (int i = 0; i < 3 * GROUPS; i++)
            merge_parts(&slicing.results->parts[i / GROUPS][i % GROUPS],
                        &slicing.results[piece].parts[i / GROUPS][i % GROUPS], 0);
    return choose_plane(&slicing);
}

/* The side where a crossing reference is cheaper whole than cut, or -1. */
INLINE int cheaper_whole(const struct split *split, point areas, box reference, bool may_split)
{
    point grown = box_areas(box_union(split->bounds[0], reference), box_union(split->bounds[1], reference), reference);
    point savings = areas.yxzw - (grown - areas) * (point){ split->counts[0], split->counts[1] };
    return may_split && MAX(savings.x, savings.y) <= 0 ? -1 : savings.y > savings.x;
}

/* Returns the side that gets the whole reference, or -1 when each gets a part. */
static int cut_reference(const struct builder *builder, const struct split *split, const box *reference, box halves[2])
{
    float plane = split->origin + split->bin / split->scale;
    point corners[4];
    quad_corners(builder->build, reference_quad(reference), corners);
    struct parts parts = cut(corners, reference, split->axis, plane);
    halves[0] = part_box(&parts, *reference, split->axis, 0, 0, plane);
    halves[1] = part_box(&parts, *reference, split->axis, 0, 1, plane);
    return box_is_empty(halves[0]) ? 1 : box_is_empty(halves[1]) ? 0 : -1;
}

void bvh_divide_spatially(const struct builder *builder, const struct split *split, const box *references,
                          uint32_t count, box *sides[2], uint32_t counts[2])
{
    point areas = box_areas(split->bounds[0], split->bounds[1], split->bounds[1]);
    const float *planes = (const float *)references + split->axis;
    float origin = split->origin, scale = split->scale, bin = split->bin;
    box *below = sides[0], *above = sides[1];
    for (size_t i = 0; i < count; i++) {
        /* As in slabs_touched(). */
        bool is_below = (-planes[8 * i] - origin) * scale + SLAB_TOLERANCE < bin;
        bool is_above = (planes[8 * i + 4] - origin) * scale - SLAB_TOLERANCE >= bin;
        int side = !is_below;
        box halves[2] = { references[i], references[i] };
        if (UNLIKELY(is_below & is_above) &&
            (side = cheaper_whole(split, areas, references[i],
                                  geometry_allows_splits(builder->build, reference_quad(&references[i]).geometry))) <
                0) {
            box parts[2];
            if ((side = cut_reference(builder, split, &references[i], parts)) < 0)
                halves[0] = parts[0], halves[1] = parts[1];
        }
        *below = halves[0], *above = halves[1];
        below += side != 1;
        above += side != 0;
    }
    counts[0] = below - sides[0];
    counts[1] = above - sides[1];
}
