/* How every builder reads triangles and boxes, which of them it may drop, and which triangles pair into quads. */
#pragma once

#include "device/build.h"

typedef float point __attribute__((ext_vector_type(4), aligned(4))); /* Its w means nothing. */

/* Bounds stay within this, so that their sums and differences are finite. */
#define COORDINATE_LIMIT 0x1p125f
/* Costs see no side as longer than this, so that they stay finite beside a boundless primitive. */
#define SIDE_LIMIT 0x1p44f

/* These two give `a` where `b` is NaN. */
INLINE point point_min(point a, point b) { return b < a ? b : a; }
INLINE point point_max(point a, point b) { return b > a ? b : a; }

INLINE u32x4 nan_lanes(point p) { return (u32x4)(p != p); } /* NOLINT(misc-redundant-expression) */

INLINE bool any_xyz(u32x4 mask)
{
    typedef bool bits __attribute__((ext_vector_type(8)));
    typedef int32_t signs __attribute__((ext_vector_type(8)));
    return __builtin_bit_cast(uint8_t, __builtin_convertvector((signs)mask.xyzwxyzw < 0, bits)) & 7;
}

INLINE float vertex_component(const uint8_t *vertex, enum vertex_encoding encoding, uint32_t i)
{
    switch (encoding) {
    case VERTEX_FLOAT32:
        return ((const float *)vertex)[i];
    case VERTEX_FLOAT16:
        return ((const _Float16 *)vertex)[i];
    case VERTEX_SNORM16:
        return MAX(((const int16_t *)vertex)[i], -32767) / 32767.0f;
    case VERTEX_UNORM16:
        return ((const uint16_t *)vertex)[i] / 65535.0f;
    case VERTEX_UNORM10:
        return (*(const uint32_t *)vertex >> 10 * i & 1023) / 1023.0f;
    case VERTEX_SNORM8:
        return MAX((int8_t)vertex[i], -127) / 127.0f;
    default:
        return vertex[i] / 255.0f;
    }
}

INLINE point transform_point(const float *m, point p)
{
    return (point){ m[0], m[4], m[8] } * p.x + (point){ m[1], m[5], m[9] } * p.y + (point){ m[2], m[6], m[10] } * p.z +
           (point){ m[3], m[7], m[11] };
}

/* Most geometries are plain. Callers pass the answer on as a constant, which gives them a loop of their own. */
INLINE bool geometry_is_plain(const struct geometry *geometry)
{
    return geometry->encoding == VERTEX_FLOAT32 && !geometry->flat && !geometry->transform;
}

static inline __attribute__((noinline)) point vertex_decode(const struct geometry *geometry, const uint8_t *vertex)
{
    point p = { vertex_component(vertex, geometry->encoding, 0), vertex_component(vertex, geometry->encoding, 1),
                geometry->flat ? 0 : vertex_component(vertex, geometry->encoding, 2) };
    return geometry->transform ? transform_point(geometry->transform, p) : p;
}

INLINE point geometry_vertex(const struct geometry *geometry, uint32_t index, bool plain)
{
    const uint8_t *vertex = geometry->data + (uint64_t)index * geometry->stride;
    return plain ? *(const point *)vertex : vertex_decode(geometry, vertex);
}

/* The vertex at a corner, which is 3 * triangle + 0, 1 or 2. Unchecked. */
INLINE uint32_t geometry_raw_index(const struct geometry *geometry, uint32_t corner)
{
    return geometry->index_bytes == 4   ? ((const uint32_t *)geometry->indices)[corner]
           : geometry->index_bytes == 2 ? ((const uint16_t *)geometry->indices)[corner]
                                        : corner;
}

static inline __attribute__((noinline, cold)) void report_index(const struct build *build,
                                                                const struct geometry *geometry, uint32_t index)
{
    BUILD_FAULT(build, "geometry %llu has the index %llu, but only %llu vertices are within VertexCount and the buffer",
                geometry - build->geometries, index, geometry->vertex_count);
}

INLINE uint32_t geometry_index(const struct build *build, const struct geometry *geometry, uint32_t corner)
{
    uint32_t index = geometry_raw_index(geometry, corner);
    if (LIKELY(index < geometry->vertex_count))
        return index;
    report_index(build, geometry, index);
    return 0;
}

struct triangle {
    u32x4 indices;
    point vertices[3];
};

INLINE struct triangle geometry_triangle(const struct build *build, const struct geometry *geometry, uint32_t primitive,
                                         bool plain)
{
    uint32_t a = geometry_index(build, geometry, 3 * primitive), b = geometry_index(build, geometry, 3 * primitive + 1),
             c = geometry_index(build, geometry, 3 * primitive + 2);
    return (struct triangle){ { a, b, c },
                              { geometry_vertex(geometry, a, plain), geometry_vertex(geometry, b, plain),
                                geometry_vertex(geometry, c, plain) } };
}

/* False for an inactive triangle, and for one that is a point, or has a repeated index, and will stay so. */
INLINE bool triangle_is_kept(const struct triangle *triangle, bool updatable)
{
    point a = triangle->vertices[0], b = triangle->vertices[1], c = triangle->vertices[2];
    if (any_xyz(nan_lanes(a) | nan_lanes(b) | nan_lanes(c)))
        return false;
    if (updatable)
        return !any_xyz((u32x4)(triangle->indices == triangle->indices.yzxw));
    return any_xyz((u32x4)((a != b) | (b != c)));
}

/* A point, a line, or not finite. In doubles, because a sliver that is wrongly dropped leaves a crack. */
INLINE bool triangle_is_degenerate(point a, point b, point c)
{
    double u[3], v[3], size = 0;
    for (int i = 0; i < 3; i++) {
        u[i] = (double)b[i] - a[i];
        v[i] = (double)c[i] - a[i];
    }
    for (int i = 0; i < 3; i++)
        size += __builtin_fabs(u[i] * v[(i + 1) % 3] - v[i] * u[(i + 1) % 3]);
    return !(size > 0 && size < __builtin_inf());
}

/* Bit 4i + j: the edges opposite a's corner i and b's corner j join the same values, in opposite directions. */
INLINE uint32_t matching_edges(u32x4 a, u32x4 b)
{
    typedef bool bits __attribute__((ext_vector_type(16)));
    return 0x777 & __builtin_bit_cast(uint16_t, __builtin_convertvector((a.yyyyzzzzxxxxxxxx == b.zxywzxywzxywzxyw) &
                                                                            (a.zzzzxxxxyyyyyyyy == b.yzxwyzxwyzxwyzxw),
                                                                        bits));
}

INLINE u32x4 triangle_axis_bits(const struct triangle *triangle, int axis)
{
    return (u32x4)(point){ triangle->vertices[0][axis], triangle->vertices[1][axis], triangle->vertices[2][axis] };
}

/* As matching_edges(), for two triangles of one geometry. Vertices that merely coincide may part in an update. */
INLINE uint32_t shared_edges(const struct triangle *a, const struct triangle *b, bool updatable)
{
    uint32_t edges = matching_edges(a->indices, b->indices);
    if (edges || updatable)
        return edges;
    edges = matching_edges(triangle_axis_bits(a, 0), triangle_axis_bits(b, 0));
    return edges ? edges & matching_edges(triangle_axis_bits(a, 1), triangle_axis_bits(b, 1)) &
                       matching_edges(triangle_axis_bits(a, 2), triangle_axis_bits(b, 2))
                 : 0;
}

/* For each edge, a hash that another triangle's `backward` matches when shared_edges() may find that edge. */
INLINE void hash_edges(const struct triangle *triangle, bool updatable, u32x4 *forward, u32x4 *backward)
{
    u32x4 from = triangle->indices;
    if (!updatable) {
        u32x4 x = triangle_axis_bits(triangle, 0), y = triangle_axis_bits(triangle, 1),
              z = triangle_axis_bits(triangle, 2);
        from = (x ^ x >> 15) * 0x85ebca6bu + (y ^ y >> 15) * 0xc2b2ae35u + (z ^ z >> 15);
    }
    from *= 0x9e3779b1u;
    *forward = from * 0x27d4eb2fu + from.yzxw;
    *backward = from.yzxw * 0x27d4eb2fu + from;
}

/* The area of a pair's box over the sum of its triangles' is a half at best. Past this, they stay apart. */
#define QUAD_MAX_SPREAD 1.5f

/* Names one primitive, or two triangles that share an edge. */
struct quad {
    uint64_t primitive : 29;
    uint64_t distance : 7; /* From the first triangle to the second, or 0. */
    uint64_t apexes : 4;   /* 4i + j: the corners of the first and the second that are off the shared edge. */
    uint64_t geometry : 24;
};
enum { QUAD_MAX_DISTANCE = 127, QUAD_DISTANCE_SHIFT = 29, QUAD_APEXES_SHIFT = 36, QUAD_GEOMETRY_SHIFT = 40 };

/* The corner `steps` after an apex, in the program's winding. */
INLINE uint32_t corner_after(uint32_t apex, uint32_t steps) { return 0x124 >> 2 * (apex + steps) & 3; }

/* The ends of a quad's shared edge, then its two apexes, given the first triangle's first corner and its apex. */
INLINE void load_corners(const struct build *build, const struct geometry *geometry, uint32_t first, uint32_t apex,
                         uint32_t last_corner, point corners[4])
{
    uint32_t places[4] = { first + corner_after(apex, 2), first + corner_after(apex, 1), first + apex, last_corner };
    UNROLL
    for (int i = 0; i < 4; i++)
        corners[i] = geometry_vertex(geometry, geometry_index(build, geometry, places[i]), geometry_is_plain(geometry));
}

/* A lone triangle's apex comes twice. */
INLINE void quad_corners(const struct build *build, struct quad quad, point corners[4])
{
    uint32_t first = 3 * quad.primitive;
    load_corners(build, &build->geometries[quad.geometry], first, quad.apexes / 4,
                 first + 3 * quad.distance + quad.apexes % 4, corners);
}

/* False for an inactive box. An inverted one becomes its centre. */
INLINE bool geometry_box(const struct geometry *geometry, uint32_t primitive, point *lower, point *upper)
{
    const float *box = (const float *)(geometry->data + (uint64_t)primitive * geometry->stride);
    point low = { box[0], box[1], box[2] }, high = { box[3], box[4], box[5] };
    if (any_xyz(nan_lanes(low) | nan_lanes(high)))
        return false;
    *lower = point_min(COORDINATE_LIMIT, point_max(-COORDINATE_LIMIT, low));
    *upper = point_min(COORDINATE_LIMIT, point_max(-COORDINATE_LIMIT, high));
    if (any_xyz((u32x4)(low > high)))
        *lower = *upper = (*lower + *upper) * 0.5f;
    return true;
}
