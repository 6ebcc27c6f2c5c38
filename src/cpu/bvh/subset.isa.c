/* Splits of a few references, by trying every subset. Bins would miss those that no plane gives, and it is here that
 * the leaves get their shapes. */
#include "cpu/bvh/split.h"

/* A lane is a subset of the first three references, and a step of the loop one of the others. The last reference is
 * always on the second side. */
enum { LANE_REFERENCES = 3, STEPS = 1 << (FEW_REFERENCES - LANE_REFERENCES - 1) };

static const ints8 lane_sets = { 0, 1, 2, 3, 4, 5, 6, 7 }, lane_sizes = { 0, 1, 1, 2, 1, 2, 2, 3 };

INLINE void bound_lanes(const box *references, uint32_t count, int side, floats8 planes[2][3])
{
#pragma unroll
    for (int i = 0; i < 6; i++) {
        floats8 plane = -INFINITE;
#pragma unroll
        for (int j = 0; j < LANE_REFERENCES; j++) {
            floats8 own = ((const float *)&references[MIN((uint32_t)j, count - 1)])[4 * (i / 3) + i % 3];
            plane = box_union(plane, (floats8)((ints8)own | ((lane_sets >> j & 1) == side)));
        }
        planes[i / 3][i % 3] = plane;
    }
}

INLINE floats8 side_costs(const floats8 planes[2][3], const box *others, ints8 leaves)
{
    const float *more = (const float *)others;
    floats8 sides[3];
#pragma unroll
    for (int axis = 0; axis < 3; axis++)
        sides[axis] = box_union(planes[0][axis], more[axis]) + box_union(planes[1][axis], more[4 + axis]);
    return areas_of_sides(sides) * __builtin_convertvector(leaves, floats8);
}

struct subset bvh_find_subset(const struct builder *builder, const box *references, uint32_t count)
{
    floats8 planes[2][2][3];
    bound_lanes(references, count, 0, planes[0]);
    bound_lanes(references, count, 1, planes[1]);
    uint32_t sets = 1u << (count - 1), steps = MAX(sets / 8, 1), shift = __builtin_ctz(builder->leaf_size);
    box unions[STEPS];
    unions[0] = BOX_EMPTY;
    for (uint32_t step = 1; step < steps; step++)
        unions[step] = box_union(unions[step & (step - 1)], references[LANE_REFERENCES + __builtin_ctz(step)]);

    /* Costs compare as integers, with the set in their lowest bits. */
    ints8 least = INT32_MAX;
    for (uint32_t step = 0; step < steps; step++) {
        ints8 set = lane_sets + 8 * (int)step, size = lane_sizes + __builtin_popcount(step),
              spare = builder->leaf_size - 1;
        box rest = box_union(unions[(steps - 1) ^ step], references[count - 1]);
        floats8 costs = side_costs(planes[0], &unions[step], (size + spare) >> shift) +
                        side_costs(planes[1], &rest, ((int)count - size + spare) >> shift);
        ints8 valid = (set > 0) & (set < (int)sets);
        least = __builtin_elementwise_min(least, valid ? ((ints8)costs & -8 * STEPS) | set : INT32_MAX);
    }
    uint32_t best = __builtin_reduce_min(least);
    return (struct subset){ bits_float(best & -8 * STEPS), best % (8 * STEPS) };
}
