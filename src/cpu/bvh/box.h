/* The builders' box: one vector, whose union with another is one instruction. For *.isa.c files only. */
#pragma once

#include "cpu/bvh/layout.h"
#include "device/geometry.h"

/* The lower corner negated, then the upper. Lanes 3 and 7 are no part of it: a reference keeps its name there. */
typedef float box __attribute__((ext_vector_type(8)));
typedef float floats8 __attribute__((ext_vector_type(8)));
typedef float floats16 __attribute__((ext_vector_type(16)));
typedef int32_t ints4 __attribute__((ext_vector_type(4)));
typedef int32_t ints8 __attribute__((ext_vector_type(8)));
typedef int32_t ints16 __attribute__((ext_vector_type(16)));

#define INFINITE __builtin_inff()
#define BOX_EMPTY ((box)(-INFINITE))

INLINE box box_make(point lower, point upper) { return __builtin_shufflevector(-lower, upper, 0, 1, 2, 3, 4, 5, 6, 7); }
INLINE point box_lower(box b) { return -b.lo; }
INLINE point box_upper(box b) { return b.hi; }
INLINE point box_sides(box b) { return b.lo + b.hi; }
INLINE box box_union(box a, box b) { return b > a ? b : a; }
INLINE box box_intersection(box a, box b) { return b < a ? b : a; }
INLINE box box_limit(box b) { return box_union(box_intersection(b, COORDINATE_LIMIT), -COORDINATE_LIMIT); }
INLINE bool box_is_empty(box b) { return any_xyz((u32x4)(box_sides(b) < 0)); }
/* Centres are doubled throughout. */
INLINE point box_centre(box b) { return b.hi - b.lo; }
INLINE box box_of_centre(box b) { return b - b.s45670123; }

INLINE float longest(point sides) { return point_max(point_max(sides, sides.yyyy), sides.zzzz).x; }

INLINE point box_cost_sides(box b) { return point_min(SIDE_LIMIT, point_max(0, box_sides(b))); }

/* Half the surface. */
INLINE float box_area(box b)
{
    point sides = box_cost_sides(b), faces = sides * sides.yzxw;
    return faces.x + faces.y + faces.z;
}

INLINE point box_areas(box a, box b, box c)
{
    point p = box_sides(a), q = box_sides(b), r = box_sides(c);
    point x = point_min(SIDE_LIMIT, point_max(0, (point){ p.x, q.x, r.x, r.x }));
    point y = point_min(SIDE_LIMIT, point_max(0, (point){ p.y, q.y, r.y, r.y }));
    point z = point_min(SIDE_LIMIT, point_max(0, (point){ p.z, q.z, r.z, r.z }));
    return x * (y + z) + y * z;
}

/* See bvh_padding(). */
INLINE box box_pad(box b, float extent) { return b + (__builtin_elementwise_abs(b) + extent) * bvh_padding(1, 0); }

INLINE box box_with_name(box b, uint64_t name)
{
    return __builtin_shufflevector(b, (box)((uint64_t __attribute__((ext_vector_type(4))))name), 0, 1, 2, 8, 4, 5, 6,
                                   13);
}

INLINE uint64_t box_name(const box *b)
{
    const uint32_t *words = (const uint32_t *)b;
    return words[3] | (uint64_t)words[7] << 32;
}

/* Turns four rows into columns, in each half. The fourth column is dropped. */
INLINE void transpose_halves(const floats8 rows[4], floats8 columns[3])
{
    floats8 low01 = __builtin_shufflevector(rows[0], rows[1], 0, 8, 1, 9, 4, 12, 5, 13);
    floats8 low23 = __builtin_shufflevector(rows[2], rows[3], 0, 8, 1, 9, 4, 12, 5, 13);
    floats8 high01 = __builtin_shufflevector(rows[0], rows[1], 2, 10, 3, 11, 6, 14, 7, 15);
    floats8 high23 = __builtin_shufflevector(rows[2], rows[3], 2, 10, 3, 11, 6, 14, 7, 15);
    columns[0] = __builtin_shufflevector(low01, low23, 0, 1, 8, 9, 4, 5, 12, 13);
    columns[1] = __builtin_shufflevector(low01, low23, 2, 3, 10, 11, 6, 7, 14, 15);
    columns[2] = __builtin_shufflevector(high01, high23, 0, 1, 8, 9, 4, 5, 12, 13);
}

/* The planes of 8 boxes: the lower ones, negated, then the upper. */
INLINE void transpose_boxes(const box *boxes, floats8 planes[2][3])
{
#pragma unroll
    for (int side = 0; side < 2; side++) {
        floats8 rows[4];
#pragma unroll
        for (int i = 0; i < 4; i++)
            rows[i] = __builtin_shufflevector(((const point *)&boxes[i])[side], ((const point *)&boxes[i + 4])[side], 0,
                                              1, 2, 3, 4, 5, 6, 7);
        transpose_halves(rows, planes[side]);
    }
}

/* As box_area(), for the sides of 8 boxes that are not empty. */
INLINE floats8 areas_of_sides(const floats8 sides[3])
{
    floats8 x = box_intersection(SIDE_LIMIT, sides[0]), y = box_intersection(SIDE_LIMIT, sides[1]),
            z = box_intersection(SIDE_LIMIT, sides[2]);
    return x * (y + z) + y * z;
}

/* Bit i is lane i of a comparison. */
INLINE uint32_t lane_bits(ints8 mask)
{
    typedef bool bits __attribute__((ext_vector_type(8)));
    return __builtin_bit_cast(uint8_t, __builtin_convertvector(mask < 0, bits));
}
