/* The binary tree for fast tracing: top down, by the surface area heuristic over bins (Wald, 2007). */
#include "cpu/bvh/split.h"

#include <string.h>

enum { MAX_BINS = 32 };
/* Past this depth ranges are halved, which bounds the recursion. */
enum { MAX_SAH_DEPTH = 64 };

/* A plane is tried where the two sides of the best ordinary split have this much of their parent's area in common. */
#define SPATIAL_OVERLAP TUNE(OV, 0.1f)
/* References that fit one leaf are offered as two when those have less than this much of its area. */
#define LEAF_SPLIT_GAIN TUNE(LG, 0.7f)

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

/* The cheapest boundary between bins on each axis. */
INLINE point sweep_bins(const struct binning *binning, ints4 *best_bins)
{
    const struct builder *builder = binning->pass->builder;
    const struct bins *bins = binning->results;
    point after[MAX_BINS], best = INFINITE;
    box x = BOX_EMPTY, y = x, z = x;
    ints4 counts = 0;
    for (uint32_t i = binning->bin_count - 1; i > 0; i--) {
        x = box_union(x, bins->bounds[i][0]), y = box_union(y, bins->bounds[i][1]),
        z = box_union(z, bins->bounds[i][2]);
        counts += bins->counts[i];
        after[i] = counts > 0 ? box_areas(x, y, z) * leaves_for(builder, counts) : INFINITE;
    }
    x = y = z = BOX_EMPTY;
    counts = *best_bins = 0;
    for (uint32_t i = 0; i + 1 < binning->bin_count; i++) {
        x = box_union(x, bins->bounds[i][0]), y = box_union(y, bins->bounds[i][1]),
        z = box_union(z, bins->bounds[i][2]);
        counts += bins->counts[i];
        point cost = box_areas(x, y, z) * leaves_for(builder, counts) + after[i + 1];
        *best_bins = cost < best ? (int)i + 1 : *best_bins;
        best = point_min(best, cost);
    }
    return best;
}

static __attribute__((noinline)) struct split find_split(const struct pass *pass)
{
    struct bins single;
    point sides = box_sides(pass->centres);
    struct binning binning = { pass, piece_results(pass, &single), MIN(4 + pass->range.count / TUNE(BD, 2), MAX_BINS),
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
        uint32_t share = (uint32_t)(room * (by_count + (by_cost - by_count) * TUNE(RS, 0.5f)) + 0.5f);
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
        sides[side] = (struct range){ .depth = pass->range.depth + 1 };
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

static bool split_by_area(const struct builder *builder, struct range range, struct range sides[2])
{
    struct pass pass = { builder, range, piece_count(range) };
    bound_range(&pass);
    if (range.depth > MAX_SAH_DEPTH || longest(box_sides(pass.centres)) == 0)
        return false;
    struct split split = find_split(&pass);
    if (split.cost == INFINITE)
        return false;
    box overlap = box_intersection(split.bounds[0], split.bounds[1]);
    if (range.room && !box_is_empty(overlap) && box_area(overlap) > SPATIAL_OVERLAP * box_area(pass.bounds)) {
        struct split plane = bvh_find_spatial_split(&pass);
        if (plane.cost < split.cost * TUNE(SB, 0.97f) && divide(&pass, &plane, true, sides))
            return true;
    }
    return divide(&pass, &split, false, sides);
}

static void split_at(struct range range, uint32_t count, struct range sides[2])
{
    sides[0] = (struct range){ range.begin, count, 0, range.depth + 1 };
    sides[1] = (struct range){ range.begin + count, range.count - count, 0, range.depth + 1 };
}

/* Tries every way to make two leaves of one. The collapse may still join them again. */
static bool split_leaf(const struct builder *builder, struct range range, struct range sides[2])
{
    if (builder->thrifty || range.count < 2)
        return false;
    box *references = &builder->references[range.begin], copy[BVH_LEAF_QUADS], unions[1 << BVH_LEAF_QUADS];
    uint32_t all = (1u << range.count) - 1, best = 0;
    unions[0] = BOX_EMPTY;
    for (uint32_t set = 1; set <= all; set++)
        unions[set] = box_union(unions[set & (set - 1)], references[__builtin_ctz(set)]);
    float least = LEAF_SPLIT_GAIN * box_area(unions[all]);
    for (uint32_t set = 1; set <= all / 2; set++) {
        float area = box_area(unions[set]) + box_area(unions[all ^ set]);
        best = area < least ? set : best;
        least = MIN(area, least);
    }
    if (!best)
        return false;
    uint32_t places[2] = { __builtin_popcount(best), 0 };
    split_at(range, places[0], sides);
    for (uint32_t i = 0; i < range.count; i++)
        copy[places[best >> i & 1]++] = references[i];
    memcpy(references, copy, range.count * sizeof(box));
    return true;
}

struct fork {
    const struct builder *builder;
    struct range sides[2];
    struct subtree children[2];
};

static void split_side(void *context, uint32_t side)
{
    struct fork *fork = context;
    fork->children[side] = bvh_split_sah(fork->builder, fork->sides[side]);
}

struct subtree bvh_split_sah(const struct builder *builder, struct range range)
{
    struct fork fork = { builder };
    if (range.count <= builder->leaf_size) {
        if (builder->over_clusters)
            return __builtin_bit_cast(struct subtree, box_name(&builder->references[range.begin]));
        if (!split_leaf(builder, range, fork.sides))
            return (struct subtree){ range.begin, range.count };
    } else if (range.count == 2 || !split_by_area(builder, range, fork.sides)) {
        split_at(range, align_up(range.count / 2, builder->leaf_size), fork.sides);
    }
    run_tasks(builder, MIN(fork.sides[0].count, fork.sides[1].count) >= PARALLEL_REFERENCES / 4, 2, split_side, &fork);
    return join_subtrees(builder, fork.sides[1].begin - 1, fork.children);
}
