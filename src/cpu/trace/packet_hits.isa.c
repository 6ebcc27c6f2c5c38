/* A packet's rays against triangles and boxes, a chunk at a time. */
#include "cpu/trace/packet.h"

static void consider_candidates(struct packet *packet, uint32_t wave)
{
    const struct trace_request *request = packet->requests[wave];
    uint32_t lanes = packet->candidates[wave];
    packet->candidates[wave] = 0;
    packet->waves_with_candidates &= ~(1u << wave);
    request->consider(request, lanes);
    for (uint32_t i = wave * WAVE_CHUNKS; i < (wave + 1) * WAVE_CHUNKS; i++, lanes >>= VECTOR_LANES) {
        struct chunk *chunk = &packet->object.chunks[i];
        integers considered = lanes_from_bits(lanes);
        integers ended = considered & (CHUNK_OF(integers, packet, i, status) == RAY_DONE);
        SET_WHERE(integers, chunk->exit, considered, EXIT_LIMIT(integers, CHUNK_OF(floats, packet, i, committed.t)));
        SET_WHERE(integers, chunk->exit, ended, EXIT_NEVER);
        chunk->passed &= ~ended;
    }
}

INLINE void finish_leaf(struct packet *packet)
{
    FOR_EACH_BIT (wave, packet->waves_with_candidates)
        consider_candidates(packet, wave);
    shorten_frustum(&packet->object);
}

INLINE void end_rays(struct chunk *chunk, integers which)
{
    SET_WHERE(integers, chunk->exit, which, EXIT_NEVER);
    chunk->passed &= ~which;
}

/* False if the rays cannot wait here for their candidate, and have been returned instead. */
INLINE bool await_candidates(struct packet *packet, uint32_t index, integers which)
{
    uint32_t wave = index / WAVE_CHUNKS, lanes = lanes_of(which) << index % WAVE_CHUNKS * VECTOR_LANES;
    if (!packet->requests[wave]->consider) {
        packet->returned[wave] |= lanes;
        end_rays(&packet->object.chunks[index], which);
        return false;
    }
    packet->candidates[wave] |= lanes;
    packet->waves_with_candidates |= (uint32_t)!!lanes << wave;
    return true;
}

#define SET_HIT(type, member, value) \
    SET_WHERE(type, *(type *)(to->member + index % WAVE_CHUNKS * VECTOR_LANES), which, value)

INLINE void identify(const struct packet *packet, struct wave_hits *to, uint32_t index, integers which, uint32_t type,
                     uint32_t geometry, uint32_t primitive)
{
    SET_HIT(integers, type, (int32_t)type);
    SET_HIT(integers, instance, (int32_t)packet->object.instance);
    SET_HIT(integers, geometry, (int32_t)(geometry & BVH_GEOMETRY_MASK));
    SET_HIT(integers, primitive, (int32_t)primitive);
}

/* A chunk with some rays whose lines meet a triangle. */
struct meeting {
    floats edges[3];
    integers rays, on_edge;
};

struct chunk_hits {
    floats t, weights[3];
    integers clockwise, rays;
};

__attribute__((noinline, cold)) static void decide_edges(const struct group *group, const struct chunk *chunk,
                                                         const struct bvh_leaf *leaf, uint32_t triangle, uint32_t lanes,
                                                         struct chunk_hits *hits)
{
    FOR_EACH_BIT (i, lanes) {
        struct sheared_ray ray = { { chunk->origin[0][i], chunk->origin[1][i], chunk->origin[2][i] },
                                   { chunk->slopes[0][i], chunk->slopes[1][i] },
                                   chunk->direction_z[i] };
        struct triangle_hit hit = { 0 };
        hits->rays[i] = -test_on_edge(leaf, triangle, group->axes, &ray, &hit);
        hits->t[i] = hit.t;
        hits->clockwise[i] = -hit.clockwise;
        for (int k = 0; k < 3; k++)
            hits->weights[k][i] = hit.weights[k];
    }
}

INLINE void take_hits(struct packet *packet, const struct bvh_leaf *leaf, uint32_t triangle, uint32_t index,
                      const struct meeting *meeting)
{
    struct group *group = &packet->object;
    struct chunk *chunk = &group->chunks[index];
    uint32_t wave = index / WAVE_CHUNKS;
    if (packet->candidates[wave] >> index % WAVE_CHUNKS * VECTOR_LANES & lanes_of(meeting->rays))
        consider_candidates(packet, wave);

    const float *apexes = leaf->axes[group->axes[2]].apexes, *edge_ends = leaf->axes[group->axes[2]].edge_ends;
    floats az = apexes[triangle] - chunk->origin[2], bz = edge_ends[triangle ^ 1] - chunk->origin[2];
    floats cz = edge_ends[triangle] - chunk->origin[2];
    floats scale = 1 / (meeting->edges[0] + meeting->edges[1] + meeting->edges[2]);
    struct chunk_hits hits = {
        .weights = { meeting->edges[0] * scale, meeting->edges[1] * scale, meeting->edges[2] * scale },
        .clockwise = ((integers)scale ^ (integers)chunk->direction_z) < 0,
        .rays = meeting->rays,
    };
    hits.t = TRIANGLE_DISTANCE(az, bz, cz, hits.weights[1], hits.weights[2], chunk->direction_z);
    if (UNLIKELY(lanes_of(meeting->on_edge)))
        decide_edges(group, chunk, leaf, triangle, lanes_of(meeting->on_edge), &hits);

    uint32_t geometry = leaf->geometries[triangle], rules = rules_for(group->rules, geometry);
    bool opaque = rules & RULE_OPAQUE;
    integers which = hits.rays & chunk->passed &
                     TRIANGLE_IN_EXTENTS(hits.t, (floats)chunk->entry, CHUNK_OF(floats, packet, index, committed.t));
    if (UNLIKELY(~rules & (RULE_SEES_TRIANGLE | RULE_SEES_CLOCKWISE)))
        which &=
            (hits.clockwise & -!!(rules & RULE_SEES_CLOCKWISE)) | (~hits.clockwise & -!!(rules & RULE_SEES_TRIANGLE));
    if (!opaque && !await_candidates(packet, index, which))
        return;

    struct wave_hits *to = opaque ? &packet->rays[wave]->committed : &packet->rays[wave]->candidate;
    identify(packet, to, index, which, HIT_TRIANGLE, geometry, leaf->primitives[triangle]);
    SET_HIT(floats, t, hits.t);
    SET_HIT(integers, kind,
            (int32_t)rules_kind(group->rules, false) ^ (hits.clockwise & (HIT_KIND_FRONT ^ HIT_KIND_BACK)));
    SET_HIT(floats, barycentrics[0], hits.weights[barycentric_vertex(geometry, 0)]);
    SET_HIT(floats, barycentrics[1], hits.weights[barycentric_vertex(geometry, 1)]);
    if (opaque && packet->flags & RAY_ACCEPT_FIRST_HIT)
        end_rays(chunk, which);
    else if (opaque)
        SET_WHERE(integers, chunk->exit, which, EXIT_LIMIT(integers, hits.t));
}

/* Returns whether any ray's line meets the triangle. */
INLINE bool test_triangle(struct packet *packet, const struct bvh_leaf *leaf, uint32_t triangle, uint32_t chunk_set,
                          bool one_origin)
{
    struct group *group = &packet->object;
    float vertices[3][3];
#pragma unroll
    for (int i = 0; i < 3; i++) {
        float origin = one_origin ? group->frustum.origin[i] : 0;
        vertices[0][i] = leaf->axes[group->axes[i]].apexes[triangle] - origin;
        vertices[1][i] = leaf->axes[group->axes[i]].edge_ends[triangle ^ 1] - origin;
        vertices[2][i] = leaf->axes[group->axes[i]].edge_ends[triangle] - origin;
    }
    struct meeting meetings[MAX_CHUNKS];
    uint32_t met = 0;
    FOR_EACH_BIT (index, chunk_set) {
        const struct chunk *chunk = &group->chunks[index];
        floats x[3], y[3];
#pragma unroll
        for (int i = 0; i < 3; i++) {
            floats z = one_origin ? (floats)vertices[i][2] : vertices[i][2] - chunk->origin[2];
            x[i] = SHEAR(one_origin ? (floats)vertices[i][0] : vertices[i][0] - chunk->origin[0], z, chunk->slopes[0]);
            y[i] = SHEAR(one_origin ? (floats)vertices[i][1] : vertices[i][1] - chunk->origin[1], z, chunk->slopes[1]);
        }
        floats u = EDGE_FUNCTION(x[1], y[1], x[2], y[2]), v = EDGE_FUNCTION(x[2], y[2], x[0], y[0]);
        floats w = EDGE_FUNCTION(x[0], y[0], x[1], y[1]), margin = MARGIN(floats, u, v, w);
        integers rays = (margin >= 0) & chunk->passed;
        meetings[index] = (struct meeting){ { u, v, w }, rays, (margin == 0) & rays };
        met |= (uint32_t)!!lanes_of(rays) << index;
    }
    FOR_EACH_BIT (index, met)
        take_hits(packet, leaf, triangle, index, &meetings[index]);
    return met;
}

void packet_meet_triangles(struct packet *packet, const struct bvh_leaf *leaf, uint32_t triangles, uint32_t chunk_set)
{
    bool met = false;
    FOR_EACH_BIT (i, triangles)
        met |= packet->object.frustum.one_origin ? test_triangle(packet, leaf, i, chunk_set, true)
                                                 : test_triangle(packet, leaf, i, chunk_set, false);
    if (met)
        finish_leaf(packet);
}

void packet_meet_box(struct packet *packet, const struct bvh_box *box, uint32_t chunk_set)
{
    uint32_t rules = rules_for(packet->object.rules, box->geometry);
    bool opaque = rules & RULE_OPAQUE;
    if (!(rules & RULE_SEES_BOX))
        return;
    FOR_EACH_BIT (i, chunk_set) {
        integers which = packet->object.chunks[i].passed;
        if (await_candidates(packet, i, which))
            identify(packet, &packet->rays[i / WAVE_CHUNKS]->candidate, i, which,
                     opaque ? HIT_PROCEDURAL_OPAQUE : HIT_PROCEDURAL, box->geometry, box->primitive);
    }
    finish_leaf(packet);
}
