/* Splits by a plane, which cuts the quads that cross it (Stich, Friedrich and Dietrich, 2009). */
#include "cpu/bvh/split.h"

#include "cpu/bvh/leaf.h"

/* Plane i, which is lane i, is the lower side of slab i. */
enum { SLABS = 16 };
/* A reference that pokes no further than this into a slab is not in it. */
#define SLAB_TOLERANCE 0x1p-10f

INLINE floats16 lanes_min(floats16 a, floats16 b) { return b < a ? b : a; }
INLINE floats16 lanes_max(floats16 a, floats16 b) { return b > a ? b : a; }
/* NaN, which the two above pass over. */
INLINE floats16 hide(floats16 values, ints16 hidden) { return (floats16)((ints16)values | hidden); }

/* A box for each side of each plane, on the two axes after the planes' own. */
struct pieces {
    floats16 lower[2][2], upper[2][2]; /* By side, then axis. */
};

INLINE void clear_pieces(struct pieces *pieces)
{
    for (int side = 0; side < 2; side++)
        for (int k = 0; k < 2; k++)
            pieces->lower[side][k] = INFINITE, pieces->upper[side][k] = -INFINITE;
}

INLINE struct pieces cut(const struct builder *builder, const box *reference, uint32_t axis, floats16 planes)
{
    static const uint8_t edges[5][2] = { { 0, 1 }, { 0, 2 }, { 1, 2 }, { 0, 3 }, { 1, 3 } };
    point corners[4];
    quad_corners(builder->build, reference_quad(reference), corners, builder->plain);
    if (!reference_quad(reference).distance)
        corners[3] = corners[2];
    const float *along = (const float *)corners + axis;
    ints16 above[4];
    floats16 fractions[5];
#pragma unroll
    for (int i = 0; i < 4; i++)
        above[i] = along[4 * i] > planes;
#pragma unroll
    for (int i = 0; i < 5; i++) {
        int p = edges[i][0], q = edges[i][1];
        fractions[i] = hide((planes - along[4 * p]) * (1 / (along[4 * q] - along[4 * p])), ~(above[p] ^ above[q]));
    }

    struct pieces pieces;
#pragma unroll
    for (int k = 0; k < 2; k++) {
        uint32_t other = corner_after(axis, k + 1);
        const float *across = (const float *)corners + other, *limits = (const float *)reference + other;
        floats16 low = INFINITE, high = -INFINITE;
#pragma unroll
        for (int i = 0; i < 5; i++) {
            float from = across[4 * edges[i][0]], to = across[4 * edges[i][1]];
            floats16 crossing = from + fractions[i] * (to - from);
            low = lanes_min(low, crossing), high = lanes_max(high, crossing);
        }
#pragma unroll
        for (int side = 0; side < 2; side++) {
            floats16 lower = low, upper = high;
#pragma unroll
            for (int i = 0; i < 4; i++) {
                floats16 corner = hide(across[4 * i], side ? ~above[i] : above[i]);
                lower = lanes_min(lower, corner), upper = lanes_max(upper, corner);
            }
            pieces.lower[side][k] = lanes_max(lower, -limits[0]);
            pieces.upper[side][k] = lanes_min(upper, limits[4]);
        }
    }
    return pieces;
}

/* One side of one plane, within `whole` on the plane's own axis. */
INLINE box piece_box(const struct pieces *pieces, box whole, uint32_t axis, uint32_t lane, int side, float plane)
{
    static const ints8 axes = { 0, 1, 2, 3, 0, 1, 2, 3 };
    box piece = whole;
    for (int k = 0; k < 2; k++) {
        box values =
            box_make(((const float *)&pieces->lower[side][k])[lane], ((const float *)&pieces->upper[side][k])[lane]);
        piece = axes == (int)corner_after(axis, k + 1) ? values : piece;
    }
    box half = side ? box_make(plane, INFINITE) : box_make(-INFINITE, plane);
    return axes == (int)axis ? box_intersection(piece, half) : piece;
}

INLINE void slabs_touched(box reference, point origin, point scale, ints4 *first, ints4 *last)
{
    point low = (box_lower(reference) - origin) * scale + SLAB_TOLERANCE;
    point high = (box_upper(reference) - origin) * scale - SLAB_TOLERANCE;
    *first = __builtin_convertvector(point_min(SLABS - 1, low), ints4);
    *last = __builtin_convertvector(point_min(SLABS - 1, point_max(low, high)), ints4);
}

/* Only references that cross several planes are worth cutting before a plane is chosen. */
enum { WIDE_SLABS = 2 };

struct slabs {
    struct pieces wide[3];
    box narrow[2][SLABS][3]; /* By the slab where they begin, and where they end. */
    ints4 counts[2][SLABS];  /* Likewise, of all references. */
};

struct slicing {
    const struct pass *pass;
    struct slabs *results;
    point origin, scale, width;
    ints4 axes; /* Those that have a plane whose copies fit. */
};

static const ints16 lane_numbers = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };

INLINE void count_piece(void *context, uint32_t piece)
{
    const struct slicing *slicing = context;
    struct slabs *slabs = &slicing->results[piece];
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < SLABS; i++) {
            slabs->narrow[side][i][0] = slabs->narrow[side][i][1] = slabs->narrow[side][i][2] = BOX_EMPTY;
            slabs->counts[side][i] = 0;
        }
    point origin = slicing->origin, scale = slicing->scale;
    for (uint32_t i = piece_begin(slicing->pass, piece), end = piece_end(slicing->pass, piece); i < end; i++) {
        box reference = slicing->pass->builder->references[i];
        ints4 ends[2];
        slabs_touched(reference, origin, scale, &ends[0], &ends[1]);
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            box narrow = (box)((ints8)reference | (ints8)(-(ends[1][axis] - ends[0][axis] >= WIDE_SLABS)));
#pragma unroll
            for (int side = 0; side < 2; side++) {
                uint32_t at = ends[side][axis];
                slabs->narrow[side][at][axis] = box_union(slabs->narrow[side][at][axis], narrow);
                ((int32_t *)&slabs->counts[side][at])[axis]++;
            }
        }
    }
}

static void merge_pieces(struct pieces *into, const struct pieces *from, const ints16 hidden[2])
{
    for (int side = 0; side < 2; side++)
        for (int k = 0; k < 2; k++) {
            into->lower[side][k] = lanes_min(into->lower[side][k], hide(from->lower[side][k], hidden[side]));
            into->upper[side][k] = lanes_max(into->upper[side][k], hide(from->upper[side][k], hidden[side]));
        }
}

static void cut_piece(void *context, uint32_t piece)
{
    const struct slicing *slicing = context;
    const struct builder *builder = slicing->pass->builder;
    struct slabs *slabs = &slicing->results[piece];
    for (int axis = 0; axis < 3; axis++)
        clear_pieces(&slabs->wide[axis]);
    for (uint32_t i = piece_begin(slicing->pass, piece), end = piece_end(slicing->pass, piece); i < end; i++) {
        ints4 first, last;
        slabs_touched(builder->references[i], slicing->origin, slicing->scale, &first, &last);
        ints4 wide = (last - first >= WIDE_SLABS) & slicing->axes;
        if (!any_xyz((u32x4)wide))
            continue;
        for (int axis = 0; axis < 3; axis++) {
            if (!wide[axis])
                continue;
            floats16 planes =
                slicing->origin[axis] + __builtin_convertvector(lane_numbers, floats16) * slicing->width[axis];
            struct pieces pieces = cut(builder, &builder->references[i], axis, planes);
            merge_pieces(&slabs->wide[axis], &pieces,
                         (ints16[]){ lane_numbers <= first[axis], lane_numbers > last[axis] });
        }
    }
}

/* Makes slot i of each side describe all that is on that side of plane i. */
static void total_narrow(struct slabs *slabs, uint32_t pieces)
{
    for (int side = 0; side < 2; side++)
        for (uint32_t piece = 1; piece < pieces; piece++)
            for (int i = 0; i < SLABS; i++) {
                for (int axis = 0; axis < 3; axis++)
                    slabs->narrow[side][i][axis] =
                        box_union(slabs->narrow[side][i][axis], slabs[piece].narrow[side][i][axis]);
                slabs->counts[side][i] += slabs[piece].counts[side][i];
            }
    box before[3] = { BOX_EMPTY, BOX_EMPTY, BOX_EMPTY }, after[3] = { BOX_EMPTY, BOX_EMPTY, BOX_EMPTY };
    ints4 begun = 0, unended = 0;
    for (int i = 0, j = SLABS - 1; i < SLABS; i++, j--) {
        for (int axis = 0; axis < 3; axis++) {
            box own = slabs->narrow[0][i][axis];
            slabs->narrow[0][i][axis] = before[axis];
            before[axis] = box_union(before[axis], own);
            slabs->narrow[1][j][axis] = after[axis] = box_union(after[axis], slabs->narrow[1][j][axis]);
        }
        ints4 own = slabs->counts[0][i];
        slabs->counts[0][i] = begun;
        begun += own;
        slabs->counts[1][j] = unended += slabs->counts[1][j];
    }
}

INLINE ints4 plane_fits(const struct slicing *slicing, int plane)
{
    ints4 before = slicing->results->counts[0][plane], after = slicing->results->counts[1][plane];
    return (before > 0) & (after > 0) &
           (before + after <= (int)(slicing->pass->range.count + slicing->pass->range.room));
}

INLINE box side_box(const struct slicing *slicing, uint32_t axis, int plane, int side)
{
    box narrow = slicing->results->narrow[side][plane][axis];
    box piece = piece_box(&slicing->results->wide[axis], slicing->pass->bounds, axis, plane, side,
                          slicing->origin[axis] + plane * slicing->width[axis]);
    return (ints8){ 0, 1, 2, 3, 0, 1, 2, 3 } == (int)axis ? piece : box_union(piece, narrow);
}

struct split bvh_find_spatial_split(const struct pass *pass)
{
    struct split best = { INFINITE };
    if (longest(point_max(pass->bounds.lo, pass->bounds.hi)) > SIDE_LIMIT)
        return best;
    struct slabs single;
    point sides = box_sides(pass->bounds);
    struct slicing slicing = { pass, piece_results(pass, &single), box_lower(pass->bounds),
                               sides > 0x1p-100f ? (float)SLABS / sides : 0, sides / (float)SLABS };
    run_pieces(pass, count_piece, &slicing);
    total_narrow(slicing.results, pass->pieces);
    for (int plane = 1; plane < SLABS; plane++)
        slicing.axes |= plane_fits(&slicing, plane);
    if (!any_xyz((u32x4)slicing.axes))
        return best;
    run_pieces(pass, cut_piece, &slicing);
    for (uint32_t piece = 1; piece < pass->pieces; piece++)
        for (int axis = 0; axis < 3; axis++)
            merge_pieces(&slicing.results->wide[axis], &slicing.results[piece].wide[axis], (ints16[]){ 0, 0 });

    for (int plane = 1; plane < SLABS; plane++) {
        ints4 fits = plane_fits(&slicing, plane);
        point costs = 0;
        box bounds[2][3];
        if (!any_xyz((u32x4)fits))
            continue;
#pragma unroll
        for (int side = 0; side < 2; side++) {
#pragma unroll
            for (int axis = 0; axis < 3; axis++)
                bounds[side][axis] = side_box(&slicing, axis, plane, side);
            costs += box_areas(bounds[side][0], bounds[side][1], bounds[side][2]) *
                     leaves_for(pass->builder, slicing.results->counts[side][plane]);
        }
        for (int axis = 0; axis < 3; axis++)
            if (fits[axis] && costs[axis] < best.cost)
                best = (struct split){ costs[axis],
                                       axis,
                                       plane,
                                       slicing.origin[axis],
                                       slicing.scale[axis],
                                       { slicing.results->counts[0][plane][axis],
                                         slicing.results->counts[1][plane][axis] },
                                       { bounds[0][axis], bounds[1][axis] } };
    }
    return best;
}

/* The side where a crossing reference is cheaper whole than cut, or -1. */
static int cheaper_whole(const struct split *split, box reference)
{
    float savings[2];
    for (int side = 0; side < 2; side++) {
        float growth = box_area(box_union(split->bounds[side], reference)) - box_area(split->bounds[side]);
        savings[side] = box_area(split->bounds[!side]) - growth * split->counts[side];
    }
    return MAX(savings[0], savings[1]) <= 0 ? -1 : savings[1] > savings[0];
}

void bvh_divide_spatially(const struct builder *builder, const struct split *split, const box *references,
                          uint32_t count, box *sides[2], uint32_t counts[2])
{
    uint32_t axis = split->axis;
    float plane = split->origin + split->bin / split->scale;
    counts[0] = counts[1] = 0;
    for (uint32_t i = 0; i < count; i++) {
        ints4 first, last;
        slabs_touched(references[i], split->origin, split->scale, &first, &last);
        int side = first[axis] >= (int)split->bin;
        if (side == (last[axis] >= (int)split->bin) || (side = cheaper_whole(split, references[i])) >= 0) {
            sides[side][counts[side]++] = references[i];
            continue;
        }
        struct pieces pieces = cut(builder, &references[i], axis, plane);
        box parts[2] = { piece_box(&pieces, references[i], axis, 0, 0, plane),
                         piece_box(&pieces, references[i], axis, 0, 1, plane) };
        if (box_is_empty(parts[0]) || box_is_empty(parts[1])) {
            side = box_is_empty(parts[0]);
            sides[side][counts[side]++] = references[i];
            continue;
        }
        for (side = 0; side < 2; side++)
            sides[side][counts[side]++] = parts[side];
    }
}
