/* The loop for coherent rays. A node's children and a leaf's triangles are culled once for all the rays, and only
 * what is left is tested ray by ray, a vector of them at a time. */
#include "cpu/trace/frustum.h"

/* The first ray of a group, whose octant and axis the others must share. */
struct leader {
    float origin[3], direction[3];
    const float *rows[3]; /* Of the instance's transform. */
};

/* Fills in the rest of a chunk of rays that `leader` leads, and returns the lanes that are of its group. */
INLINE integers aim_chunk(const struct packet *packet, struct group *group, const struct leader *leader, uint32_t index,
                          integers wanted, struct extremes *extremes, bool is_bottom)
{
    floats world[2][3], origin[3], direction[3];
#pragma unroll
    for (int i = 0; i < 3; i++) {
        world[0][i] = CHUNK_OF(floats, packet, index, origin[i]);
        world[1][i] = CHUNK_OF(floats, packet, index, direction[i]);
    }
    integers members = wanted, lengths[3];
#pragma unroll
    for (int i = 0; i < 3; i++) {
        origin[i] = is_bottom ? TRANSFORM_POINT(leader->rows[i], world[0][0], world[0][1], world[0][2]) : world[0][i];
        direction[i] =
            is_bottom ? TRANSFORM_DIRECTION(leader->rows[i], world[1][0], world[1][1], world[1][2]) : world[1][i];
        members &= (direction[i] < 0) == -(leader->direction[i] < 0);
        lengths[i] = (integers)ABS(direction[i]);
    }
    if (is_bottom) /* Among equals, the first axis is the dominant one. */
        members &=
            (lengths[0] + (group->axes[2] == 2) <= lengths[2]) & (lengths[1] + (group->axes[2] != 0) <= lengths[2]);

    struct chunk *chunk = &group->chunks[index];
#pragma unroll
    for (int i = 0; i < 3; i++) {
        origin[i] = members ? origin[i] : (floats)leader->origin[i];
        direction[i] = members ? direction[i] : (floats)leader->direction[i];
        lengths[i] = (integers)ABS(direction[i]);
    }
    floats longest = (floats)(is_bottom ? lengths[2] : INTEGER_MAX(INTEGER_MAX(lengths[0], lengths[1]), lengths[2]));
#pragma unroll
    for (int i = 0; i < 3; i++) {
        floats inverse = BOX_INVERSE(floats, integers, direction[i], longest);
        chunk->inverse[i] = inverse;
        chunk->bias[i] = -origin[i] * inverse;
        extremes_add(extremes, EXTREME_ORIGIN + i, origin[i]);
        extremes_add(extremes, EXTREME_INVERSE + i, inverse);
    }
    if (is_bottom) {
#pragma unroll
        for (int i = 0; i < 3; i++)
            chunk->origin[i] = origin[i];
#pragma unroll
        for (int i = 0; i < 2; i++)
            extremes_add(extremes, EXTREME_SLOPE + i, chunk->slopes[i] = -direction[i] / direction[2]);
        chunk->direction_z = direction[2];
    }
    integers entry = members ? ENTRY_LIMIT(integers, CHUNK_OF(floats, packet, index, t_min)) : INT32_MAX;
    integers exit = members ? EXIT_LIMIT(integers, CHUNK_OF(floats, packet, index, committed.t)) : EXIT_NEVER;
    extremes->entry = INTEGER_MIN(extremes->entry, chunk->entry = entry);
    extremes->exit = INTEGER_MAX(extremes->exit, chunk->exit = exit);
    return chunk->members = chunk->passed = members;
}

/* False if the ray is not finite, and so meets nothing. */
INLINE bool choose_leader(const struct packet *packet, struct group *group, const struct instance *instance,
                          uint32_t ray, struct leader *leader)
{
    const struct wave_rays *rays = packet->rays[ray / TRACE_LANES];
    uint32_t lane = ray % TRACE_LANES;
    float world[2][3], origin[3], direction[3], zero = 0;
#pragma unroll
    for (int i = 0; i < 3; i++) {
        world[0][i] = rays->origin[i][lane];
        world[1][i] = rays->direction[i][lane];
    }
#pragma unroll
    for (int i = 0; i < 3; i++) {
        origin[i] = instance ? object_origin(instance->world_to_object[i], world[0]) : world[0][i];
        direction[i] = instance ? object_direction(instance->world_to_object[i], world[1]) : world[1][i];
        zero += (origin[i] - origin[i]) + (direction[i] - direction[i]); /* NOLINT(misc-redundant-expression) */
    }
    static const uint8_t rotations[3][4] = { { 1, 2, 0 }, { 2, 0, 1 }, { 0, 1, 2 } };
    __builtin_memcpy(group->axes, rotations[instance ? dominant_axis(direction) : 2], 4);
    group->octant = 0;
#pragma unroll
    for (int i = 0; i < 3; i++) {
        uint32_t axis = group->axes[i], backward = direction[axis] < 0;
        leader->origin[i] = origin[axis];
        leader->direction[i] = direction[axis];
        leader->rows[i] = instance ? instance->world_to_object[axis] : NULL;
        group->octant |= backward << axis;
        group->planes[0][i] = offsetof(struct bvh_node, planes[axis][backward]);
        group->planes[1][i] = offsetof(struct bvh_node, planes[axis][!backward]);
    }
    return zero == 0;
}

/* Rays that wait for a group: some lanes of each of a set of chunks. */
struct waiting {
    uint32_t chunk_set;
    uint16_t lanes[MAX_CHUNKS];
};

INLINE void stop_waiting(struct waiting *waiting, uint32_t chunk, uint32_t lanes)
{
    waiting->lanes[chunk] &= ~lanes;
    waiting->chunk_set &= ~((uint32_t)!waiting->lanes[chunk] << chunk);
}

/* Makes a group of the first waiting ray and those like it. False when none is left. */
INLINE bool next_group(const struct packet *packet, struct group *group, const struct instance *instance,
                       struct waiting *waiting)
{
    struct leader leader;
    for (;;) {
        if (!waiting->chunk_set)
            return false;
        uint32_t chunk = __builtin_ctz(waiting->chunk_set), lane = __builtin_ctz(waiting->lanes[chunk]);
        if (LIKELY(choose_leader(packet, group, instance, chunk * VECTOR_LANES + lane, &leader)))
            break;
        stop_waiting(waiting, chunk, 1u << lane);
    }
    struct extremes extremes;
    extremes_init(&extremes);
    group->chunk_set = 0;
    FOR_EACH_BIT(i, waiting->chunk_set)
    {
        uint32_t members =
            lanes_of(aim_chunk(packet, group, &leader, i, lanes_from_bits(waiting->lanes[i]), &extremes, instance));
        group->chunk_set |= (uint32_t)!!members << i;
        stop_waiting(waiting, i, members);
    }
    frustum_init(&group->frustum, &extremes, instance);
    return true;
}

/* After some rays have become shorter, or ended. */
INLINE void shorten_frustum(struct group *group)
{
    integers exit = EXIT_NEVER;
    FOR_EACH_BIT(i, group->chunk_set)
    exit = INTEGER_MAX(exit, group->chunks[i].exit);
    group->frustum.exit = __builtin_reduce_max(exit);
}

struct box {
    float planes[2][3];
};

INLINE struct box child_box(const struct group *group, const struct bvh_node *node, uint32_t slot)
{
    struct box box;
#pragma unroll
    for (int i = 0; i < 6; i++)
        box.planes[i / 3][i % 3] = plane_at(group, node, i / 3, i % 3)[slot];
    return box;
}

INLINE integers passes_box(const struct chunk *chunk, const struct box *box)
{
    integers entry = chunk->entry, exit = chunk->exit;
#pragma unroll
    for (int i = 0; i < 3; i++) {
        entry = INTEGER_MAX(entry, (integers)MAD(box->planes[0][i], chunk->inverse[i], chunk->bias[i]));
        exit = INTEGER_MIN(exit, (integers)MAD(box->planes[1][i], chunk->inverse[i], chunk->bias[i]));
    }
    return entry - SLACK_ULPS < exit;
}

/* Returns the chunks that have a ray which passes, and marks those rays. */
INLINE uint32_t test_box(struct group *group, const struct box *box, uint32_t chunk_set)
{
    uint32_t passed = 0;
    FOR_EACH_BIT(i, chunk_set)
    passed |= (uint32_t)!!lanes_of(group->chunks[i].passed = passes_box(&group->chunks[i], box)) << i;
    return passed;
}

/* Into a node it does no harm to take too many rays, so the chunks at both ends answer for those between. */
INLINE uint32_t narrow_to_box(struct group *group, const struct box *box, uint32_t chunk_set)
{
    const struct chunk *first = &group->chunks[__builtin_ctz(chunk_set)];
    const struct chunk *last = &group->chunks[31 - __builtin_clz(chunk_set)];
    if (lanes_of(passes_box(first, box)) && lanes_of(passes_box(last, box)))
        return chunk_set;
    return test_box(group, box, chunk_set);
}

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
    FOR_EACH_BIT(wave, packet->waves_with_candidates)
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
    FOR_EACH_BIT(i, lanes)
    {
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

    uint32_t geometry = leaf->geometries[triangle], flags = group->instance_flags;
    bool opaque = hit_is_opaque(packet->flags, flags, geometry & BVH_OPAQUE);
    uint32_t kinds[2] = { triangle_kind(flags, false), triangle_kind(flags, true) };
    integers which = hits.rays & chunk->passed &
                     TRIANGLE_IN_EXTENTS(hits.t, (floats)chunk->entry, CHUNK_OF(floats, packet, index, committed.t));
    if (UNLIKELY(packet->flags & RAY_CULLING_FLAGS || geometry & BVH_DEGENERATE)) {
        bool never = geometry & BVH_DEGENERATE;
        which &= hits.clockwise
                     ? (integers)(never || triangle_is_culled(packet->flags, flags, opaque, kinds[1]) ? 0 : -1)
                     : (integers)(never || triangle_is_culled(packet->flags, flags, opaque, kinds[0]) ? 0 : -1);
    }
    if (!opaque && !await_candidates(packet, index, which))
        return;

    struct wave_hits *to = opaque ? &packet->rays[wave]->committed : &packet->rays[wave]->candidate;
    identify(packet, to, index, which, HIT_TRIANGLE, geometry, leaf->primitives[triangle]);
    SET_HIT(floats, t, hits.t);
    SET_HIT(integers, kind, hits.clockwise ? (integers)(int32_t)kinds[1] : (integers)(int32_t)kinds[0]);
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
    FOR_EACH_BIT(index, chunk_set)
    {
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
    FOR_EACH_BIT(index, met)
    take_hits(packet, leaf, triangle, index, &meetings[index]);
    return met;
}

static void test_triangles(struct packet *packet, const struct bvh_leaf *leaf, uint32_t triangles, uint32_t chunk_set)
{
    bool met = false;
    FOR_EACH_BIT(i, triangles)
    met |= packet->object.frustum.one_origin ? test_triangle(packet, leaf, i, chunk_set, true)
                                             : test_triangle(packet, leaf, i, chunk_set, false);
    if (met)
        finish_leaf(packet);
}

static void meet_box(struct packet *packet, const struct bvh_box *box, uint32_t chunk_set)
{
    bool opaque = hit_is_opaque(packet->flags, packet->object.instance_flags, box->geometry & BVH_OPAQUE);
    if (box_is_culled(packet->flags, opaque))
        return;
    FOR_EACH_BIT(i, chunk_set)
    {
        integers which = packet->object.chunks[i].passed;
        if (await_candidates(packet, i, which))
            identify(packet, &packet->rays[i / WAVE_CHUNKS]->candidate, i, which,
                     opaque ? HIT_PROCEDURAL_OPAQUE : HIT_PROCEDURAL, box->geometry, box->primitive);
    }
    finish_leaf(packet);
}

static void visit_node(struct packet *packet, struct group *group, uint32_t reference, uint32_t chunk_set);

static void enter_instance(struct packet *packet, uint32_t reference, struct waiting *waiting, bool from_world)
{
    const struct instance *instance = (const void *)((const uint8_t *)packet->top + bvh_offset(reference));
    struct group *group = &packet->object;
    group->instance = (bvh_offset(reference) - packet->top->instances) / sizeof *instance;
    group->instance_flags = instance_flags(instance);
    const struct structure_header *bottom;
    if (!instance_visible(instance, packet->instance_mask) ||
        !(bottom = instance_bottom(packet->launch, instance, group->instance)))
        return;
    group->structure = (const uint8_t *)bottom;
    __builtin_assume(instance);
    while (next_group(packet, group, instance, waiting)) {
        const struct bvh_leaf *leaf = (const void *)(group->structure + bvh_offset(bottom->root));
        if (bvh_kind(bottom->root) == BVH_NODE)
            visit_node(packet, group, bottom->root, group->chunk_set);
        else if (bvh_kind(bottom->root) == BVH_TRIANGLES)
            test_triangles(packet, leaf, frustum_test_leaf(group, leaf), group->chunk_set);
        FOR_EACH_BIT(i, from_world ? group->chunk_set : 0)
        SET_WHERE(integers, packet->world.chunks[i].exit, group->chunks[i].members, group->chunks[i].exit);
    }
    if (from_world)
        shorten_frustum(&packet->world);
}

static void visit_instance(struct packet *packet, uint32_t reference, uint32_t chunk_set)
{
    struct waiting waiting;
    waiting.chunk_set = chunk_set;
    FOR_EACH_BIT(i, chunk_set)
    waiting.lanes[i] = lanes_of(packet->world.chunks[i].passed);
    enter_instance(packet, reference, &waiting, true);
}

static void visit_node(struct packet *packet, struct group *group, uint32_t reference, uint32_t chunk_set)
{
    const struct bvh_node *node = (const void *)(group->structure + bvh_offset(reference));
    i32x16 entry, chosen = frustum_test_node(group, node, &entry);
    static const uint64_t natural = NATURAL_ORDER;
    const uint64_t *order = packet->flags & RAY_ACCEPT_FIRST_HIT ? &natural : &node->orders[group->octant];
    for (uint32_t left = lanes_in_order(to_bytes(chosen), order); left;) {
        uint32_t last = 31 - __builtin_clz(left), slot = *order >> 4 * last & 15;
        left ^= 1u << last;
        if (((const int32_t *)&entry)[slot] >= group->frustum.exit)
            continue;
        uint32_t child = node->children[slot], passed, triangles;
        const void *place = group->structure + bvh_offset(child);
        struct box box = child_box(group, node, slot);
        if (bvh_kind(child) == BVH_NODE) {
            if ((passed = narrow_to_box(group, &box, chunk_set)))
                visit_node(packet, group, child, passed);
        } else if (bvh_kind(child) == BVH_TRIANGLES) {
            if ((triangles = frustum_test_leaf(group, place)) && (passed = test_box(group, &box, chunk_set)))
                test_triangles(packet, place, triangles, passed);
        } else if ((passed = test_box(group, &box, chunk_set))) {
            if (child & BVH_TOP)
                visit_instance(packet, child, passed);
            else
                meet_box(packet, place, passed);
        }
    }
}

static void trace_packet(struct packet *packet, struct waiting *waiting)
{
    uint32_t root = packet->top->root;
    if (bvh_kind(root) == BVH_ITEM)
        enter_instance(packet, root, waiting, false);
    packet->world.structure = (const uint8_t *)packet->top;
    while (bvh_kind(root) == BVH_NODE && next_group(packet, &packet->world, NULL, waiting))
        visit_node(packet, &packet->world, root, packet->world.chunk_set);
}

#ifndef MIN_RAYS
#define MIN_RAYS 8
#endif
#ifndef SPREAD
#define SPREAD 0.125f
#endif

/* Gathers the new rays that run close to one of them, in the same structure and with the same flags. */
INLINE uint32_t gather_packet(struct packet *packet, uint32_t wave, uint32_t count, uint16_t *undecided,
                              struct waiting *waiting)
{
    const struct wave_rays *rays = packet->rays[wave];
    uint32_t lane = __builtin_ctz(undecided[wave]), total = 0;
    packet->top = wave_structure(rays, lane);
    packet->flags = rays->flags[lane];
    packet->instance_mask = rays->instance_mask[lane];
    float origin[3], direction[3], turn = 0, shift = 0;
#pragma unroll
    for (int i = 0; i < 3; i++) {
        origin[i] = rays->origin[i][lane];
        direction[i] = rays->direction[i][lane];
        turn = MAX(turn, __builtin_fabsf(direction[i]) * SPREAD);
        shift = MAX(shift, (packet->top->bounds[1][i] - packet->top->bounds[0][i]) * (SPREAD / 2));
    }
    waiting->chunk_set = 0;
    for (uint32_t index = wave * WAVE_CHUNKS; index < count * WAVE_CHUNKS; index++) {
        integers unlike = (CHUNK_OF(integers, packet, index, structure[0]) ^ (int32_t)rays->structure[0][lane]) |
                          (CHUNK_OF(integers, packet, index, structure[1]) ^ (int32_t)rays->structure[1][lane]) |
                          (CHUNK_OF(integers, packet, index, flags) ^ (int32_t)packet->flags) |
                          (CHUNK_OF(integers, packet, index, instance_mask) ^ (int32_t)packet->instance_mask) |
                          (CHUNK_OF(integers, packet, index, status) ^ RAY_NEW);
        integers close = unlike == 0;
#pragma unroll
        for (int i = 0; i < 3; i++)
            close &= (ABS(CHUNK_OF(floats, packet, index, direction[i]) - direction[i]) < turn) &
                     (ABS(CHUNK_OF(floats, packet, index, origin[i]) - origin[i]) <= shift);
        uint32_t first = index % WAVE_CHUNKS * VECTOR_LANES;
        uint32_t lanes = waiting->lanes[index] = lanes_of(close) & undecided[index / WAVE_CHUNKS] >> first;
        waiting->chunk_set |= (uint32_t)!!lanes << index;
        undecided[index / WAVE_CHUNKS] &= ~(lanes << first);
        total += __builtin_popcount(lanes);
    }
    return total;
}

void ISA_NAME(trace_packets)(struct trace_request *const *requests, uint32_t count)
{
    struct packet packet;
    packet.launch = requests[0]->launch;
    packet.requests = requests;
    packet.waves_with_candidates = 0;
    uint16_t undecided[TRACE_MAX_WAVES];
    for (uint32_t i = 0; i < count; i++) {
        packet.rays[i] = requests[i]->rays;
        packet.candidates[i] = packet.returned[i] = 0;
        undecided[i] = requests[i]->lanes;
    }
    for (uint32_t wave = 0; wave < count; wave++) {
        while (undecided[wave]) {
            struct waiting taken, waiting;
            if (gather_packet(&packet, wave, count, undecided, &taken) < MIN_RAYS)
                return;
            floats lengths[MAX_CHUNKS];
            FOR_EACH_BIT(i, taken.chunk_set)
            lengths[i] = CHUNK_OF(floats, &packet, i, committed.t);
            waiting = taken;
            trace_packet(&packet, &waiting);
            FOR_EACH_BIT(i, taken.chunk_set)
            {
                uint32_t first = i % WAVE_CHUNKS * VECTOR_LANES;
                uint32_t returned = taken.lanes[i] & packet.returned[i / WAVE_CHUNKS] >> first;
                uint32_t finished = taken.lanes[i] & ~returned;
                requests[i / WAVE_CHUNKS]->lanes &= ~(finished << first);
                SET_WHERE(integers, CHUNK_OF(integers, &packet, i, status), lanes_from_bits(finished), RAY_DONE);
                SET_WHERE(integers, CHUNK_OF(integers, &packet, i, candidate.type), lanes_from_bits(finished),
                          HIT_NONE);
                if (UNLIKELY(returned)) {
                    SET_WHERE(floats, CHUNK_OF(floats, &packet, i, committed.t), lanes_from_bits(returned), lengths[i]);
                    SET_WHERE(integers, CHUNK_OF(integers, &packet, i, committed.type), lanes_from_bits(returned),
                              HIT_NONE);
                }
            }
        }
    }
}
