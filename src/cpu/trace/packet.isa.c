/* The loop for coherent rays. A node's children and a leaf's triangles are culled once for all the rays, and only
 * what is left is tested ray by ray, a vector of them at a time. */
#include "cpu/trace/frustum.h"
#include "cpu/trace/walker.h"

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

/* In cycles, roughly: a ray's step in the other loop; a visit to a child, and each chunk's part in it. */
enum { STEP_COST = 30, VISIT_COST = 60, CHUNK_COST = 10, GROUP_COST = 200, MAX_CREDIT = 4000 };

INLINE integers passes_box(const struct chunk *chunk, const struct box *box, integers *distances)
{
    integers entry = chunk->entry, exit = chunk->exit;
#pragma unroll
    for (int i = 0; i < 3; i++) {
        entry = INTEGER_MAX(entry, (integers)MAD(box->planes[0][i], chunk->inverse[i], chunk->bias[i]));
        exit = INTEGER_MIN(exit, (integers)MAD(box->planes[1][i], chunk->inverse[i], chunk->bias[i]));
    }
    *distances = entry - SLACK_ULPS;
    return *distances < exit;
}

/* Returns the chunks that have a ray which passes, and marks those rays. */
INLINE uint32_t test_box(struct packet *packet, struct group *group, const struct box *box, uint32_t chunk_set)
{
    uint32_t passed = 0, rays = 0;
    FOR_EACH_BIT (i, chunk_set) {
        integers distances;
        uint32_t lanes = lanes_of(group->chunks[i].passed = passes_box(&group->chunks[i], box, &distances));
        passed |= (uint32_t)!!lanes << i;
        rays += __builtin_popcount(lanes);
    }
    int32_t gain = (int32_t)rays * STEP_COST - CHUNK_COST * __builtin_popcount(chunk_set);
    packet->credit = MIN(packet->credit + gain, MAX_CREDIT);
    return passed;
}

/* Into a node it does no harm to take too many rays, so among many chunks those at both ends answer for the rest. */
INLINE uint32_t narrow_to_box(struct packet *packet, struct group *group, const struct box *box, uint32_t chunk_set)
{
    const struct chunk *first = &group->chunks[__builtin_ctz(chunk_set)];
    const struct chunk *last = &group->chunks[31 - __builtin_clz(chunk_set)];
    integers distances;
    if (__builtin_popcount(chunk_set) > 4 && lanes_of(passes_box(first, box, &distances)) &&
        lanes_of(passes_box(last, box, &distances)))
        return chunk_set;
    return test_box(packet, group, box, chunk_set);
}

static bool visit_node(struct packet *packet, struct group *group, uint32_t reference, uint32_t chunk_set);

/* Like the other visits, it returns false if the packet has given up. The rays that it has not begun still wait. */
static bool enter_instance(struct packet *packet, uint32_t reference, struct waiting *waiting, bool from_world)
{
    const struct instance *instance = (const void *)((const uint8_t *)packet->top + bvh_offset(reference));
    struct group *group = &packet->object;
    group->instance = instance_index(reference);
    group->rules = find_rules(&packet->rule_cache, packet->flags, instance);
    const struct structure_header *bottom;
    if (!instance_visible(instance, packet->instance_mask) ||
        !(bottom = instance_bottom(packet->launch, instance, group->instance)))
        return true;
    group->structure = (const uint8_t *)bottom;
    bool going = true;
    while (going && waiting->chunk_set && next_object_group(packet, instance, waiting)) {
        const struct bvh_leaf *leaf = (const void *)(group->structure + bvh_offset(bottom->root));
        packet->credit -= GROUP_COST;
        if (bvh_kind(bottom->root) == BVH_NODE)
            going = visit_node(packet, group, bottom->root, group->chunk_set);
        else if (bvh_kind(bottom->root) == BVH_TRIANGLES)
            packet_meet_triangles(packet, leaf, frustum_test_leaf(group, leaf), group->chunk_set);
        FOR_EACH_BIT (i, from_world ? group->chunk_set : 0)
            SET_WHERE(integers, packet->world.chunks[i].exit, group->chunks[i].members, group->chunks[i].exit);
    }
    return going;
}

static bool visit_instance(struct packet *packet, uint32_t reference, uint32_t chunk_set)
{
    struct waiting *waiting = &packet->at_instance;
    waiting->chunk_set = chunk_set;
    FOR_EACH_BIT (i, chunk_set)
        waiting->lanes[i] = lanes_of(packet->world.chunks[i].passed);
    bool going = enter_instance(packet, reference, waiting, true);
    shorten_frustum(&packet->world);
    if (!going)
        packet->pending[packet->pending_count++] = (struct pending){ .slot = reference };
    return going;
}

INLINE bool visit_child(struct packet *packet, struct group *group, const struct bvh_node *node, uint32_t slot,
                        uint32_t chunk_set)
{
    uint32_t child = node->children[slot], passed, triangles;
    const void *place = group->structure + bvh_offset(child);
    struct box box = child_box(group, node, slot);
    packet->credit -= VISIT_COST;
    if (bvh_kind(child) == BVH_NODE)
        return !(passed = narrow_to_box(packet, group, &box, chunk_set)) || visit_node(packet, group, child, passed);
    if (bvh_kind(child) == BVH_TRIANGLES) {
        if ((triangles = frustum_test_leaf(group, place)) && (passed = test_box(packet, group, &box, chunk_set)))
            packet_meet_triangles(packet, place, triangles, passed);
    } else if ((passed = test_box(packet, group, &box, chunk_set))) {
        if (child & BVH_TOP)
            return visit_instance(packet, child, passed);
        packet_meet_box(packet, place, passed);
    }
    return true;
}

static bool visit_node(struct packet *packet, struct group *group, uint32_t reference, uint32_t chunk_set)
{
    static const uint64_t natural = NATURAL_ORDER;
    const struct bvh_node *node = (const void *)(group->structure + bvh_offset(reference));
    const uint64_t *order = packet->flags & RAY_ACCEPT_FIRST_HIT ? &natural : &node->orders[group->octant];
    i32x16 entry, chosen = frustum_test_node(group, node, &entry);
    bool going = true;
    for (uint32_t left = lanes_in_order(to_bytes(chosen), order); left;) {
        uint32_t last = 31 - __builtin_clz(left), slot = *order >> 4 * last & 15;
        left ^= 1u << last;
        if (((const int32_t *)&entry)[slot] >= group->frustum.exit)
            continue;
        going &= packet->credit >= 0;
        if (LIKELY(going))
            going = visit_child(packet, group, node, slot, chunk_set);
        else
            packet->pending[packet->pending_count++] = (struct pending){ node, slot, chunk_set };
    }
    return going;
}

/* Adds an entry to some rays' stacks, which the first entry begins. */
INLINE void hand(const struct packet *packet, uint32_t chunk, uint32_t lanes, uint32_t reference, integers distances)
{
    struct trace_request *request = packet->requests[chunk / WAVE_CHUNKS];
    uint32_t first = chunk % WAVE_CHUNKS * VECTOR_LANES;
    FOR_EACH_BIT (lane, lanes) {
        struct walker *walker = walker_of(request, first + lane);
        uint32_t height = request->handed >> first >> lane & 1 ? walker->height : 1;
        walker->references[height] = reference;
        walker->distances[height] = distances[lane];
        walker->height = height + 1;
    }
    request->handed |= lanes << first;
}

/* Gives each ray the stack that it would have by now in the other loop. */
static void hand_over(struct packet *packet, struct group *group)
{
    uint32_t instance = BVH_EMPTY;
    uint16_t inside[MAX_CHUNKS] = { 0 };
    while (packet->pending_count) {
        struct pending pending = packet->pending[--packet->pending_count];
        if (!pending.node) {
            instance = pending.slot;
            group = &packet->object;
            FOR_EACH_BIT (i, packet->at_instance.chunk_set)
                hand(packet, i, packet->at_instance.lanes[i], instance, EXIT_NEVER);
            continue;
        }
        struct box box = child_box(group, pending.node, pending.slot);
        FOR_EACH_BIT (i, pending.chunk_set) {
            integers distances;
            uint32_t lanes = lanes_of(passes_box(&group->chunks[i], &box, &distances));
            hand(packet, i, lanes, pending.node->children[pending.slot], distances);
            inside[i] |= instance == BVH_EMPTY ? 0 : lanes;
        }
    }
    FOR_EACH_BIT (i, instance == BVH_EMPTY ? 0 : group->chunk_set)
        hand(packet, i, inside[i], instance | ALREADY_INSIDE, EXIT_NEVER);
}

/* Leaves in `waiting` the rays that it has not begun. */
static void trace_packet(struct packet *packet, struct waiting *waiting)
{
    uint32_t root = packet->top->root;
    packet->credit = MAX_CREDIT;
    packet->world.structure = (const uint8_t *)packet->top;
    if (bvh_kind(root) == BVH_ITEM && !enter_instance(packet, root, waiting, false)) {
        hand_over(packet, &packet->object);
        return;
    }
    while (bvh_kind(root) == BVH_NODE && next_world_group(packet, waiting)) {
        if (!visit_node(packet, &packet->world, root, packet->world.chunk_set)) {
            hand_over(packet, &packet->world);
            return;
        }
    }
    waiting->chunk_set = 0;
}

/* A packet's directions are within this part of their length from its first ray's, and its origins within half as
 * much of the scene's size. */
#define PACKET_SPREAD 0.125f
enum { PACKET_MIN_RAYS = 8 };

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
        turn = MAX(turn, __builtin_fabsf(direction[i]) * PACKET_SPREAD);
        shift = MAX(shift, (packet->top->bounds[1][i] - packet->top->bounds[0][i]) * (PACKET_SPREAD / 2));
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

/* Takes the finished rays out of their requests, and makes the returned ones new again. */
INLINE void conclude(struct packet *packet, const struct waiting *taken, const struct waiting *not_begun,
                     const floats *lengths)
{
    FOR_EACH_BIT (i, taken->chunk_set) {
        struct trace_request *request = packet->requests[i / WAVE_CHUNKS];
        uint32_t first = i % WAVE_CHUNKS * VECTOR_LANES;
        uint32_t returned = taken->lanes[i] & packet->returned[i / WAVE_CHUNKS] >> first;
        uint32_t finished = taken->lanes[i] & ~(returned | request->handed >> first);
        finished &= not_begun->chunk_set >> i & 1 ? ~not_begun->lanes[i] : ~0u;
        request->lanes &= ~(finished << first);
        if (request->consider)
            continue;
        SET_WHERE(integers, CHUNK_OF(integers, packet, i, status), lanes_from_bits(finished), RAY_DONE);
        if (UNLIKELY(returned)) {
            SET_WHERE(floats, CHUNK_OF(floats, packet, i, committed.t), lanes_from_bits(returned), lengths[i]);
            SET_WHERE(integers, CHUNK_OF(integers, packet, i, committed.type), lanes_from_bits(returned), HIT_NONE);
        }
    }
}

/* A quick look, which spares incoherent waves the rest. */
INLINE bool may_lead(const struct wave_rays *rays, uint32_t lanes)
{
    uint32_t first = __builtin_ctz(lanes), last = 31 - __builtin_clz(lanes);
    float length = 0, turn = 0;
    for (int i = 0; i < 3; i++) {
        length += __builtin_fabsf(rays->direction[i][first]);
        turn += __builtin_fabsf(rays->direction[i][first] - rays->direction[i][last]);
    }
    return first != last && turn < PACKET_SPREAD * length;
}

void ISA_NAME(trace_packets)(struct trace_request *const *requests, uint32_t count)
{
    struct packet packet;
    packet.launch = requests[0]->launch;
    packet.requests = requests;
    packet.waves_with_candidates = packet.pending_count = 0;
    packet.rule_cache = (struct rule_cache){ 0 };
    uint16_t undecided[TRACE_MAX_WAVES];
    for (uint32_t i = 0; i < count; i++) {
        packet.rays[i] = requests[i]->rays;
        packet.candidates[i] = packet.returned[i] = 0;
        undecided[i] = requests[i]->lanes;
    }
    for (uint32_t wave = 0, failures = 0; wave < count && failures < 2; wave++) {
        while (undecided[wave] && may_lead(packet.rays[wave], undecided[wave])) {
            struct waiting taken, waiting;
            if (gather_packet(&packet, wave, count, undecided, &taken) < PACKET_MIN_RAYS) {
                failures++;
                break;
            }
            floats lengths[MAX_CHUNKS];
            FOR_EACH_BIT (i, taken.chunk_set)
                if (!requests[i / WAVE_CHUNKS]->consider)
                    lengths[i] = CHUNK_OF(floats, &packet, i, committed.t);
            waiting = taken;
            trace_packet(&packet, &waiting);
            conclude(&packet, &taken, &waiting, lengths);
        }
    }
}
