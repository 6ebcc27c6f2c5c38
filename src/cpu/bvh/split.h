/* What the ways of splitting a range share: by the references' centres (sah), into any two sets (subset), and by a
 * plane (spatial). */
#pragma once

#include "cpu/bvh/builder.h"

enum { PIECE_REFERENCES = 1024, MAX_PIECES = 64 };

/* A pass over a range is made in parallel pieces, until there are enough ranges to keep every thread busy. The
 * pieces do not show in its result. */
INLINE uint32_t piece_count(const struct builder *builder, struct range range)
{
    if (range.count < 2 * PIECE_REFERENCES)
        return 1;
    uint64_t threads = (uint64_t)pool_threads(builder->pool) * range.count / builder->count;
    return threads && pool_threads(builder->pool) > 1
               ? MIN(MIN(range.count / PIECE_REFERENCES, 4 * threads), MAX_PIECES)
               : 1;
}

struct pass {
    const struct builder *builder;
    struct range range;
    uint32_t pieces;
    box bounds, centres;
};

INLINE uint32_t piece_begin(const struct pass *pass, uint32_t piece)
{
    return pass->range.begin + (piece ? (uint64_t)pass->range.count * piece / pass->pieces : 0);
}

INLINE uint32_t piece_end(const struct pass *pass, uint32_t piece)
{
    return piece + 1 == pass->pieces ? pass->range.begin + pass->range.count : piece_begin(pass, piece + 1);
}

/* Room for each piece's result: the caller's own for a single piece, else the range's workspace. */
INLINE void *piece_results(const struct pass *pass, void *single)
{
    return pass->pieces == 1 ? single : &pass->builder->branches[pass->range.begin];
}

INLINE void run_pieces(const struct pass *pass, pool_function *task, void *context)
{
    if (pass->pieces == 1)
        task(context, 0);
    else
        pool_for(pass->builder->pool, pass->pieces, task, context);
}

/* Bins below `bin` go to the first side. A coordinate's bin is (coordinate - origin) * scale, rounded down. */
struct split {
    float cost; /* Infinite when there is no split. */
    uint32_t axis, bin;
    float origin, scale;
    uint32_t counts[2];
    box bounds[2];
};

enum { FEW_REFERENCES = 8 };

struct subset {
    float cost;
    uint32_t members; /* A bit for each reference of the first side. */
};

/* For two to FEW_REFERENCES. */
struct subset bvh_find_subset(const struct builder *builder, const box *references, uint32_t count);

struct split bvh_find_spatial_split(const struct pass *pass);
/* Copies references to their sides, cutting those that belong to both. */
void bvh_divide_spatially(const struct builder *builder, const struct split *split, const box *references,
                          uint32_t count, box *sides[2], uint32_t counts[2]);
