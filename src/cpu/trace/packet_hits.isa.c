/* A packet's rays against triangles and boxes, a chunk at a time. */
#include "cpu/trace/packet.h"

INLINE void end_rays(struct chunk *chunk, integers which)
{
    SET_WHERE(integers, chunk->exit, which, EXIT_NEVER);
    chunk->passed &= ~which;
}

INLINE void consider_wave(struct packet *packet, uint32_t wave, uint32_t lanes)
{
    const struct trace_request *request = packet->requests[wave];
    request->consider(request, lanes, &packet->source);
#pragma unroll
    for (uint32_t k = 0; k < WAVE_CHUNKS; k++) {
        uint32_t i = wave * WAVE_CHUNKS + k;
        struct chunk *chunk = &packet->object.chunks[i];
        integers considered = lanes_from_bits(lanes >> k * VECTOR_LANES);
        integers exit = EXIT_LIMIT(integers, CHUNK_OF(floats, packet, i, committed.t));
        integers ended = CHUNK_OF(integers, packet, i, status) == RAY_DONE;
        SET_WHERE(integers, chunk->exit, considered, ended ? EXIT_NEVER : exit);
        chunk->passed &= ~ended;
    }
}

static void consider_candidates(struct packet *packet, uint32_t wave)
{
    consider_wave(packet, wave, packet->candidates.waves[wave]);
    packet->candidates.waves[wave] = 0;
    packet->waves_with_candidates &= ~(1u << wave);
}

INLINE void consider_all_candidates(struct packet *packet)
{
    FOR_EACH_BIT (wave, packet->waves_with_candidates)
        consider_candidates(packet, wave);
}

INLINE void return_rays(struct packet *packet, uint32_t index, integers which)
{
    packet->returned.chunks[index] |= lanes_of(which);
    end_rays(&packet->object.chunks[index], which);
}

/* False if the rays cannot wait here for their candidate, and have been returned instead. */
INLINE bool await_candidates(struct packet *packet, uint32_t index, integers which)
{
    uint32_t wave = index / WAVE_CHUNKS, lanes = lanes_of(which);
    if (UNLIKELY(packet->some_stop) && !packet->requests[wave]->consider) {
        return_rays(packet, index, which);
        return false;
    }
    packet->candidates.chunks[index] |= lanes;
    packet->waves_with_candidates |= (uint32_t)!!lanes << wave;
    return true;
}

#define SET_HIT(member, value) store_where(to->member, which, (integers)(value))

/* Some triangles of a leaf, which are of one geometry and have the same rules. */
struct meeting {
    /* By the group's axes, and from the origin if there is only one. */
    _Alignas(32) float vertices[3][3][BVH_LEAF_TRIANGLES];
    const struct bvh_leaf *leaf;
    uint32_t triangles, geometry, rules;
};

/* For each of a chunk's rays, a triangle that its line meets. Most meet at most one in a leaf, so what follows the
 * edge test is done once for all the triangles. */
struct crossings {
    floats edges[3];
    integers triangles;
    uint32_t rays;
};

struct chunk_hits {
    _Alignas(64) floats t;
    floats weights[3];
    integers clockwise, rays;
};

/* Takes triangles off the set until a ray would meet a second. */
INLINE struct crossings cross_triangles(const struct meeting *meeting, const struct chunk *chunk, uint32_t *triangles,
                                        bool one_origin)
{
    struct crossings found = { 0 };
    do {
        size_t triangle = __builtin_ctz(*triangles);
        floats x[3], y[3];
#pragma unroll
        for (int i = 0; i < 3; i++) {
            floats vertex[3];
#pragma unroll
            for (int axis = 0; axis < 3; axis++) {
                vertex[axis] = meeting->vertices[i][axis][triangle];
                vertex[axis] -= one_origin ? (floats)0 : chunk->origin[axis];
            }
            x[i] = SHEAR(vertex[0], vertex[2], chunk->slopes[0]);
            y[i] = SHEAR(vertex[1], vertex[2], chunk->slopes[1]);
        }
        floats edges[3] = { EDGE_FUNCTION(x[1], y[1], x[2], y[2]), EDGE_FUNCTION(x[2], y[2], x[0], y[0]),
                            EDGE_FUNCTION(x[0], y[0], x[1], y[1]) };
        integers inside = (MARGIN(floats, edges[0], edges[1], edges[2]) >= 0) & (chunk->passed < 0);
        if (UNLIKELY(lanes_of(inside) & found.rays))
            break;
#pragma unroll
        for (int i = 0; i < 3; i++)
            SET_WHERE(floats, found.edges[i], inside, edges[i]);
        SET_WHERE(integers, found.triangles, inside, (int32_t)triangle);
        found.rays |= lanes_of(inside);
    } while (*triangles &= *triangles - 1);
    return found;
}

__attribute__((noinline, cold)) static void decide_edges(const struct packet *packet, const struct bvh_leaf *leaf,
                                                         const struct chunk *chunk, const integers *triangles,
                                                         uint32_t lanes, struct chunk_hits *hits)
{
    const struct group *group = &packet->object;
    FOR_EACH_BIT (i, lanes) {
        struct sheared_ray ray = { .slopes = { chunk->slopes[0][i], chunk->slopes[1][i] }, chunk->direction_z[i] };
        for (int k = 0; k < 3; k++)
            ray.origin[k] = packet->one_origin ? group->frustum.origin[k] : chunk->origin[k][i];
        struct triangle_hit hit = { 0 };
        hits->rays[i] = -test_on_edge(leaf, (*triangles)[i], group->axes, &ray, &hit);
        hits->t[i] = hit.t;
        hits->clockwise[i] = -hit.clockwise;
        for (int k = 0; k < 3; k++)
            hits->weights[k][i] = hit.weights[k];
    }
}

INLINE struct chunk_hits find_hits(const struct packet *packet, const struct meeting *meeting,
                                   const struct chunk *chunk, struct crossings found, bool one_origin)
{
    const floats *edges = found.edges;
    floats sum = edges[0] + edges[1] + edges[2], scale = 1 / sum, origin = one_origin ? (floats)0 : chunk->origin[2];
    floats az = (floats)look_up8(meeting->vertices[0][2], found.triangles) - origin;
    floats bz = (floats)look_up8(meeting->vertices[1][2], found.triangles) - origin;
    floats cz = (floats)look_up8(meeting->vertices[2][2], found.triangles) - origin;
    floats v = edges[1] * scale, w = edges[2] * scale;
    struct chunk_hits hits = { TRIANGLE_DISTANCE(az, bz, cz, v, w, chunk->direction_z),
                               { edges[0] * scale, v, w },
                               ((integers)sum ^ (integers)chunk->direction_z) < 0,
                               lanes_from_bits(found.rays) };
    uint32_t on_edge = lanes_of((edges[0] == 0) | (edges[1] == 0) | (edges[2] == 0)) & found.rays;
    if (LIKELY(!on_edge))
        return hits;
    /* Copies, so that the usual way keeps its own in registers. */
    struct chunk_hits decided = hits;
    decide_edges(packet, meeting->leaf, chunk, (integers[]){ found.triangles }, on_edge, &decided);
    return decided;
}

INLINE void take_hits(struct packet *packet, const struct meeting *meeting, uint32_t index, struct crossings found,
                      bool opaque, bool one_origin)
{
    /* A ray takes its candidates one at a time. */
    if (!opaque && packet->candidates.chunks[index] & found.rays)
        consider_candidates(packet, index / WAVE_CHUNKS);
    struct chunk *chunk = &packet->object.chunks[index];
    struct wave_rays *rays = packet->rays[index];
    struct chunk_hits hits = find_hits(packet, meeting, chunk, found, one_origin);
    integers seen = (hits.clockwise & -!!(meeting->rules & RULE_SEES_CLOCKWISE)) |
                    (~hits.clockwise & -!!(meeting->rules & RULE_SEES_TRIANGLE));
    integers which = hits.rays & seen & chunk->passed &
                     TRIANGLE_IN_EXTENTS(hits.t, (floats)chunk->entry, LOAD(floats, rays->committed.t));
    if (!opaque && !await_candidates(packet, index, which))
        return;
    struct wave_hits *to = opaque ? &rays->committed : &rays->candidate;
    if (opaque) {
        SET_HIT(type, HIT_TRIANGLE);
        SET_HIT(instance, (int32_t)packet->source.index);
        SET_HIT(geometry, (int32_t)meeting->geometry);
    }
    integers apex = look_up8(meeting->leaf->geometries, found.triangles) >> BVH_ROTATION_SHIFT & 3;
    SET_HIT(primitive, look_up8(meeting->leaf->primitives, found.triangles));
    SET_HIT(t, hits.t);
    SET_HIT(kind,
            (int32_t)rules_kind(packet->object.rules, false) ^ (hits.clockwise & (HIT_KIND_FRONT ^ HIT_KIND_BACK)));
#pragma unroll
    for (uint32_t k = 0; k < 2; k++)
        SET_HIT(barycentrics[k], apex == 0   ? hits.weights[barycentric_vertex(0, k)]
                                 : apex == 1 ? hits.weights[barycentric_vertex(1u << BVH_ROTATION_SHIFT, k)]
                                             : hits.weights[barycentric_vertex(2u << BVH_ROTATION_SHIFT, k)]);
    if (opaque && packet->flags & RAY_ACCEPT_FIRST_HIT)
        end_rays(chunk, which);
    else if (opaque)
        SET_WHERE(integers, chunk->exit, which, INTEGER_MIN((integers)hits.t, (integers)EXIT_LAST));
}

/* Returns whether any ray's line meets a triangle. */
INLINE bool meet_chunks(struct packet *packet, const struct meeting *meeting, uint32_t chunk_set, bool opaque,
                        bool one_origin)
{
    _Alignas(64) struct crossings found[MAX_CHUNKS];
    uint8_t untested[MAX_CHUNKS];
    __builtin_memset(untested, (int)meeting->triangles, sizeof untested);
    uint32_t ever_met = 0;
    /* In two loops, since a hit is a long chain of operations, and those of several chunks can then overlap. */
    for (uint32_t again; chunk_set; chunk_set = again) {
        uint32_t met = again = 0;
        FOR_EACH_BIT (index, chunk_set) {
            uint32_t left = untested[index];
            found[index] = cross_triangles(meeting, &packet->object.chunks[index], &left, one_origin);
            met |= (uint32_t)!!found[index].rays << index;
            again |= (uint32_t)!!left << index;
            untested[index] = left;
        }
        FOR_EACH_BIT (index, met)
            take_hits(packet, meeting, index, found[index], opaque, one_origin);
        ever_met |= met;
    }
    return ever_met;
}

INLINE bool meet_geometry(struct packet *packet, const struct meeting *meeting, uint32_t chunk_set, bool one_origin)
{
    if (meeting->rules & RULE_OPAQUE)
        return meet_chunks(packet, meeting, chunk_set, true, one_origin);
    packet->source.geometry = meeting->geometry;
    packet->source.type = HIT_TRIANGLE;
    bool met = meet_chunks(packet, meeting, chunk_set, false, one_origin);
    consider_all_candidates(packet);
    return met;
}

void packet_meet_triangles(struct packet *packet, const struct bvh_leaf *leaf, uint32_t sides, uint32_t chunk_set)
{
    const struct group *group = &packet->object;
    struct meeting meeting;
    meeting.leaf = leaf;
#pragma unroll
    for (int i = 0; i < 3; i++) {
        f32x16 row = LOAD(f32x16, &leaf->axes[group->axes[i]]) - (packet->one_origin ? group->frustum.origin[i] : 0);
        STORE(f32x8, meeting.vertices[0][i], row.hi);
        STORE(f32x8, meeting.vertices[1][i], swap_pairs(row.lo));
        STORE(f32x8, meeting.vertices[2][i], row.lo);
    }
    bool met = false;
    uint32_t seen = sides & group->seen;
    for (uint32_t left = (seen | seen >> 8) & 0xff; left; left ^= meeting.triangles) {
        uint32_t geometry = leaf->geometries[__builtin_ctz(left)];
        uint32_t others =
            left & lanes8(((LOAD(i32x8, leaf->geometries) ^ (int32_t)geometry) & ~(3 << BVH_ROTATION_SHIFT)) != 0);
        meeting.triangles = left & ((others & -others) - 1);
        meeting.geometry = geometry & BVH_GEOMETRY_MASK;
        meeting.rules = rules_for(group->rules, geometry);
        met |= packet->one_origin ? meet_geometry(packet, &meeting, chunk_set, true)
                                  : meet_geometry(packet, &meeting, chunk_set, false);
    }
    if (met)
        shorten_frustum(&packet->object);
}

void packet_meet_box(struct packet *packet, const struct bvh_box *box, uint32_t chunk_set)
{
    uint32_t rules = rules_for(packet->object.rules, box->geometry);
    if (!(rules & RULE_SEES_BOX))
        return;
    packet->source.geometry = box->geometry & BVH_GEOMETRY_MASK;
    packet->source.primitive = box->primitive;
    packet->source.type = rules & RULE_OPAQUE ? HIT_PROCEDURAL_OPAQUE : HIT_PROCEDURAL;
    const struct chunk *chunks = packet->object.chunks;
    do {
        uint32_t wave = __builtin_ctz(chunk_set) / WAVE_CHUNKS, first = wave * WAVE_CHUNKS, lanes = 0;
#pragma unroll
        for (uint32_t k = 0; k < WAVE_CHUNKS; k++)
            lanes |= (lanes_of(chunks[first + k].passed) & -(WAVE_CHUNKS == 1 || chunk_set >> first >> k & 1))
                     << k * VECTOR_LANES;
        chunk_set &= UINT32_MAX << WAVE_CHUNKS << first;
        if (LIKELY(packet->requests[wave]->consider)) {
            STORE(i32x16, packet->requests[wave]->rays->candidate.primitive, (int32_t)box->primitive);
            consider_wave(packet, wave, lanes);
        } else {
            for (uint32_t k = 0; k < WAVE_CHUNKS; k++)
                return_rays(packet, first + k, lanes_from_bits(lanes >> k * VECTOR_LANES));
        }
    } while (chunk_set);
    shorten_frustum(&packet->object);
}
