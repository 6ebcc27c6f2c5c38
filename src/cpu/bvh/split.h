/* What the two ways of splitting a range share: by the references' centres (sah), and by a plane (spatial). */
#pragma once

#include "cpu/bvh/builder.h"

/* A pass over a long range is made in pieces, in parallel. */
enum { PIECE_REFERENCES = 4096, MAX_PIECES = 64 };

INLINE uint32_t piece_count(struct range range)
{
    return range.count < 4 * PIECE_REFERENCES ? 1 : MIN(range.count / PIECE_REFERENCES, MAX_PIECES);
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

struct split bvh_find_spatial_split(const struct pass *pass);
/* Copies references to their sides, cutting those that belong to both. */
void bvh_divide_spatially(const struct builder *builder, const struct split *split, const box *references,
                          uint32_t count, box *sides[2], uint32_t counts[2]);
