/* The binary tree for fast tracing: top down, by the surface area heuristic over bins (Wald, 2007). */
#include "cpu/bvh/split.h"

#include <string.h>

enum { MAX_BINS = 32 };

/* A plane is tried where the two sides of the best ordinary split have this much of their parent's area in common. */
#define SPATIAL_OVERLAP(flags) ((flags) & BUILD_FAST_TRACE ? 0.12f : 0.2f)
/* But in a short range only if its references, each given the range's area, add up to this much of the root's. */
#define SPATIAL_WEIGHT(flags) ((flags) & BUILD_FAST_TRACE ? 0.05f : 3.0f)
enum { SPATIAL_ALWAYS = 1024 };
/* It is taken if it costs less than this much of the ordinary split, since its copies take memory. */
#define SPATIAL_GAIN 0.97f
/* References that fit one leaf are offered as two when those have less than this much of its area. */
#define LEAF_SPLIT_GAIN 0.85f

struct bounding {
    const struct pass *pass;
    box (*results)[2];
};

INLINE void bound_piece(void *context, uint32_t piece)
{
    const struct bounding *bounding = context;
    const box *references = bounding->pass->builder->references;
    box bounds = BOX_EMPTY, centres = BOX_EMPTY;
    for (uint32_t i = piece_begin(bounding->pass, piece), end = piece_end(bounding->pass, piece); i < end; i++) {
        bounds = box_union(bounds, references[i]);
        centres = box_union(centres, box_of_centre(references[i]));
    }
    bounding->results[piece][0] = bounds;
    bounding->results[piece][1] = centres;
}

static void bound_range(struct pass *pass)
{
    box single[2];
    struct bounding bounding = { pass, piece_results(pass, single) };
    run_pieces(pass, bound_piece, &bounding);
    pass->bounds = pass->centres = BOX_EMPTY;
    for (uint32_t i = 0; i < pass->pieces; i++) {
        pass->bounds = box_union(pass->bounds, bounding.results[i][0]);
        pass->centres = box_union(pass->centres, bounding.results[i][1]);
    }
}

struct bins {
    box bounds[MAX_BINS][3];
    ints4 counts[MAX_BINS];
};

struct binning {
    const struct pass *pass;
    struct bins *results;
    uint32_t bin_count;
    point origin, scale;
};

INLINE void bin_piece(void *context, uint32_t piece)
{
    const struct binning *binning = context;
    const box *references = binning->pass->builder->references;
    struct bins *bins = &binning->results[piece];
    for (uint32_t i = 0; i < binning->bin_count; i++) {
        bins->bounds[i][0] = bins->bounds[i][1] = bins->bounds[i][2] = BOX_EMPTY;
        bins->counts[i] = 0;
    }
    point origin = binning->origin, scale = binning->scale;
    for (uint32_t i = piece_begin(binning->pass, piece), end = piece_end(binning->pass, piece); i < end; i++) {
        box reference = references[i];
        ints4 bin = __builtin_convertvector((box_centre(reference) - origin) * scale, ints4);
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            uint32_t at = bin[axis];
            bins->bounds[at][axis] = box_union(bins->bounds[at][axis], reference);
            ((int32_t *)&bins->counts[at])[axis]++;
        }
    }
}

static void merge_bins(struct bins *into, const struct bins *from)
{
    for (uint32_t i = 0; i < MAX_BINS; i++) {
        for (int axis = 0; axis < 3; axis++)
            into->bounds[i][axis] = box_union(into->bounds[i][axis], from->bounds[i][axis]);
        into->counts[i] += from->counts[i];
    }
}

/* The cheapest boundary between bins on each axis. The low half of a vector sweeps up, and the high half down. */
INLINE point sweep_bins(const struct binning *binning, ints4 *best_bins)
{
    const struct bins *bins = binning->results;
    uint32_t last = binning->bin_count - 1, leaf_size = binning->pass->builder->leaf_size;
    floats8 costs[MAX_BINS];
    box up[3] = { BOX_EMPTY, BOX_EMPTY, BOX_EMPTY }, down[3] = { BOX_EMPTY, BOX_EMPTY, BOX_EMPTY };
    ints8 counts = leaf_size - 1;
    for (size_t i = 0; i < last; i++) {
        floats8 rows[4], sides[3];
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            up[axis] = box_union(bins->bounds[i][axis], up[axis]);
            down[axis] = box_union(bins->bounds[last - i][axis], down[axis]);
            rows[axis] = __builtin_shufflevector(up[axis], down[axis], 0, 1, 2, 3, 12, 13, 14, 15) +
                         __builtin_shufflevector(up[axis], down[axis], 4, 5, 6, 7, 8, 9, 10, 11);
        }
        rows[3] = rows[2];
        transpose_halves(rows, sides);
        counts += __builtin_shufflevector(bins->counts[i], bins->counts[last - i], 0, 1, 2, 3, 4, 5, 6, 7);
        /* An empty side makes NaN, which never wins. */
        costs[i] = areas_of_sides(sides) * __builtin_convertvector(counts >> __builtin_ctz(leaf_size), floats8);
    }
    point best = INFINITE;
    *best_bins = 0;
    for (size_t i = 0; i < last; i++) {
        point cost = ((const point *)&costs[i])[0] + ((const point *)&costs[last - 1 - i])[1];
        *best_bins = cost < best ? (int)i + 1 : *best_bins;
        best = point_min(best, cost);
    }
    return best;
}

static __attribute__((noinline)) struct split find_split(const struct pass *pass)
{
    struct bins single;
    point sides = box_sides(pass->centres);
    struct binning binning = { pass, piece_results(pass, &single), MIN(4 + pass->range.count / 2, MAX_BINS),
                               box_lower(pass->centres) };
    binning.scale = sides > 0x1p-100f ? (binning.bin_count - 0.01f) / sides : 0;
    run_pieces(pass, bin_piece, &binning);
    for (uint32_t i = 1; i < pass->pieces; i++)
        merge_bins(binning.results, &binning.results[i]);

    ints4 bins;
    point costs = sweep_bins(&binning, &bins);
    uint32_t axis = costs.y < costs.x;
    axis = costs.z < MIN(costs.x, costs.y) ? 2 : axis;
    struct split split = { costs[axis],         axis,
                           bins[axis],          binning.origin[axis],
                           binning.scale[axis], .bounds = { BOX_EMPTY, BOX_EMPTY } };
    if (pass->range.room)
        for (uint32_t i = 0; i < binning.bin_count; i++)
            split.bounds[i >= split.bin] = box_union(split.bounds[i >= split.bin], binning.results->bounds[i][axis]);
    return split;
}

/* Each piece sorts its references into its workspace, and then they move back to their places. */
struct division {
    const struct pass *pass;
    const struct split *split;
    bool spatial;
    uint32_t counts[MAX_PIECES][2], places[MAX_PIECES][2];
};

INLINE box *piece_side(const struct pass *pass, uint32_t piece, int side)
{
    uint32_t begin = piece_begin(pass, piece);
    return (box *)&pass->builder->branches[begin] + (side ? piece_end(pass, piece) - begin : 0);
}

INLINE void divide_piece(void *context, uint32_t piece)
{
    struct division *division = context;
    const struct pass *pass = division->pass;
    uint32_t begin = piece_begin(pass, piece), count = piece_end(pass, piece) - begin;
    const box *references = &pass->builder->references[begin];
    box *first = piece_side(pass, piece, 0), *second = piece_side(pass, piece, 1);
    if (division->spatial) {
        bvh_divide_spatially(pass->builder, division->split, references, count, (box *[]){ first, second },
                             division->counts[piece]);
        return;
    }
    const float *planes = (const float *)references + division->split->axis;
    float origin = division->split->origin, scale = division->split->scale, bin = division->split->bin;
    size_t firsts = 0;
    for (size_t i = 0; i < count; i++) {
        first[firsts] = second[i - firsts] = references[i];
        firsts += (planes[8 * i + 4] - planes[8 * i] - origin) * scale < bin;
    }
    division->counts[piece][0] = firsts;
    division->counts[piece][1] = count - firsts;
}

INLINE void return_piece(void *context, uint32_t piece)
{
    const struct division *division = context;
    for (int side = 0; side < 2; side++)
        memcpy(&division->pass->builder->references[division->places[piece][side]],
               piece_side(division->pass, piece, side), division->counts[piece][side] * sizeof(box));
}

/* The free slots go where the references are many, and where they are large. */
static void share_room(struct range range, const struct split *split, struct range sides[2])
{
    uint32_t total = sides[0].count + sides[1].count, room = range.count + range.room - total;
    if (room) {
        float first = box_area(split->bounds[0]) * sides[0].count, second = box_area(split->bounds[1]) * sides[1].count;
        float by_count = (float)sides[0].count / total,
              by_cost = first + second > 0 ? first / (first + second) : by_count;
        uint32_t share = (uint32_t)(room * (by_count + (by_cost - by_count) * 0.5f) + 0.5f);
        sides[0].room = MIN(share, room);
        sides[1].room = room - sides[0].room;
    }
    sides[0].begin = range.begin;
    sides[1].begin = range.begin + sides[0].count + sides[0].room;
}

/* False, with nothing moved, when one side would be empty. */
static __attribute__((noinline)) bool divide(const struct pass *pass, const struct split *split, bool spatial,
                                             struct range sides[2])
{
    struct division division;
    division.pass = pass, division.split = split, division.spatial = spatial;
    run_pieces(pass, divide_piece, &division);
    for (int side = 0; side < 2; side++) {
        sides[side] = (struct range){ .depth = pass->range.depth + 1, .root_area = pass->range.root_area };
        for (uint32_t i = 0; i < pass->pieces; i++)
            sides[side].count += division.counts[i][side];
        if (!sides[side].count)
            return false;
    }
    share_room(pass->range, split, sides);
    for (int side = 0; side < 2; side++)
        for (uint32_t i = 0, place = sides[side].begin; i < pass->pieces; place += division.counts[i++][side])
            division.places[i][side] = place;
    run_pieces(pass, return_piece, &division);
    return true;
}

/* Divides the range by a plane, if that beats an ordinary split. */
static bool split_by_plane(const struct pass *pass, const struct split *ordinary, struct range sides[2])
{
    box overlap = box_intersection(ordinary->bounds[0], ordinary->bounds[1]);
    if (box_is_empty(overlap) ||
        box_area(overlap) <= SPATIAL_OVERLAP(pass->builder->build->flags) * box_area(pass->bounds))
        return false;
    struct split plane = bvh_find_spatial_split(pass);
    return plane.cost < SPATIAL_GAIN * ordinary->cost && divide(pass, &plane, true, sides);
}

static bool is_worth_cutting(const struct pass *pass)
{
    const struct range *range = &pass->range;
    return range->room &&
           (range->count >= SPATIAL_ALWAYS ||
            box_area(pass->bounds) * range->count >= SPATIAL_WEIGHT(pass->builder->build->flags) * range->root_area);
}

static bool split_many(const struct builder *builder, struct range range, struct range sides[2])
{
    struct pass pass = { builder, range, piece_count(builder, range) };
    bound_range(&pass);
    if (longest(box_sides(pass.centres)) == 0)
        return false;
    if (!range.depth)
        pass.range.root_area = box_area(pass.bounds);
    if (!is_worth_cutting(&pass))
        pass.range.room = 0;
    struct split split = find_split(&pass);
    return split.cost < INFINITE &&
           ((pass.range.room && split_by_plane(&pass, &split, sides)) || divide(&pass, &split, false, sides));
}

static void split_at(struct range range, uint32_t count, struct range sides[2])
{
    sides[0] = (struct range){ range.begin, count, 0, range.depth + 1 };
    sides[1] = (struct range){ range.begin + count, range.count - count, 0, range.depth + 1 };
}

/* False when the range is best left as one leaf. The collapse may still join two leaves that are made from one. */
static __attribute__((noinline)) bool split_few(const struct builder *builder, struct range range,
                                                struct range sides[2])
{
    box *references = &builder->references[range.begin], boxes[FEW_REFERENCES];
    struct subset subset = bvh_find_subset(builder, references, range.count);
    if (range.count <= builder->leaf_size &&
        !(subset.cost < LEAF_SPLIT_GAIN * box_area(leaf_bounds(references, range.count))))
        return false;
    struct split split = { subset.cost, .bounds = { BOX_EMPTY, BOX_EMPTY } };
    uint32_t first = __builtin_popcount(subset.members), places[2] = { 0, first };
    for (uint32_t i = 0; i < range.count; i++) {
        uint32_t side = ~subset.members >> i & 1;
        split.bounds[side] = box_union(split.bounds[side], boxes[places[side]++] = references[i]);
    }
    struct pass pass = { builder, range, 1, box_union(split.bounds[0], split.bounds[1]) };
    if (range.count > builder->leaf_size && is_worth_cutting(&pass) && split_by_plane(&pass, &split, sides))
        return true;
    memcpy(references, boxes, range.count * sizeof *boxes);
    split_at(range, first, sides);
    return true;
}

/* False when the range is a leaf. */
INLINE bool split_range(const struct builder *builder, struct range range, struct range sides[2])
{
    if (range.count <= builder->leaf_size)
        return range.count > 1 && !builder->thrifty && split_few(builder, range, sides);
    bool divided = range.count > 2 && range.depth < MAX_SAH_DEPTH &&
                   (range.count <= FEW_REFERENCES ? split_few : split_many)(builder, range, sides);
    if (!divided)
        split_at(range, (range.count / 2 + builder->leaf_size - 1) & -builder->leaf_size, sides);
    return true;
}

struct fork {
    const struct builder *builder;
    struct range sides[2];
    uint32_t slots[2];
    struct subtree children[2];
};

static struct subtree build_range(const struct builder *builder, struct range range, uint32_t *slot);

static void build_side(void *context, uint32_t side)
{
    struct fork *fork = context;
    uint32_t slot = fork->slots[side];
    fork->children[side] = build_range(fork->builder, fork->sides[side], &slot);
    fork->slots[side] = slot;
}

/* Branches are packed from *slot on, for the cache's sake. */
static struct subtree build_range(const struct builder *builder, struct range range, uint32_t *slot)
{
    struct fork fork;
    if (!split_range(builder, range, fork.sides))
        return builder->over_clusters ? __builtin_bit_cast(struct subtree, box_name(&builder->references[range.begin]))
                                      : (struct subtree){ range.begin, range.count };
    if (MIN(fork.sides[0].count, fork.sides[1].count) >= PARALLEL_REFERENCES / 4) {
        fork.builder = builder, fork.slots[0] = *slot, fork.slots[1] = fork.sides[1].begin;
        pool_for(builder->pool, 2, build_side, &fork);
        *slot = fork.slots[1];
        return join_subtrees(builder, fork.slots[0], fork.children);
    }
    fork.children[0] = build_range(builder, fork.sides[0], slot);
    uint32_t own = (*slot)++;
    fork.children[1] = build_range(builder, fork.sides[1], slot);
    return join_subtrees(builder, own, fork.children);
}

struct subtree bvh_split_sah(const struct builder *builder, struct range range)
{
    uint32_t slot = range.begin;
    return build_range(builder, range, &slot);
}
