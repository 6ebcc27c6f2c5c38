/* The loop for coherent rays. A node's children and a leaf's triangles are culled once for all the rays, and only
 * what is left is tested ray by ray, a vector of them at a time. */
#include "cpu/trace/frustum.h"
#include "cpu/trace/walker.h"

struct box {
    floats planes[2][3];
};

/* A child's `place` is the number of the word, in its structure, that holds its first plane. */
INLINE struct box child_box(const struct group *group, uint32_t place)
{
    struct box box;
#pragma unroll
    for (int i = 0; i < 6; i++)
        box.planes[i / 3][i % 3] = *plane_at(group, (const float *)group->structure + place, i / 3, i % 3);
    return box;
}

INLINE uint32_t child_at(const uint8_t *structure, uint32_t place)
{
    return ((const uint32_t *)(structure + offsetof(struct bvh_node, children)))[place];
}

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
    uint32_t passed = 0, rays = 0, left = chunk_set;
    do {
        struct chunk *chunk = &group->chunks[__builtin_ctz(left)];
        integers distances;
        uint32_t lanes = lanes_of(chunk->passed = passes_box(chunk, box, &distances));
        passed |= __builtin_unpredictable(lanes) ? left & -left : 0;
        rays += __builtin_popcount(lanes);
    } while (left &= left - 1);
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

__attribute__((noinline)) static bool walk_object(struct packet *packet, uint32_t root);

INLINE bool is_inside(const struct structure_header *structure, uint32_t reference, uint32_t kind, size_t size)
{
    return (reference & 7) == kind && LIKELY(bvh_offset(reference) + size <= structure->size);
}

/* Like the walks, it returns false if the packet has given up. The rays that it has not begun still wait. */
static bool enter_instance(struct packet *packet, uint32_t reference, struct waiting *waiting, bool from_world)
{
    struct entrance entrance;
    if (!find_entrance(packet->launch, packet->bottoms, packet->top, reference, packet->instance_mask, &entrance))
        return true;
    struct group *group = &packet->object;
    packet->source.index = entrance.index;
    group->rules = find_rules(packet->flags, entrance.instance);
    group->seen =
        (group->rules & 3 * RULE_SEES_TRIANGLE ? 0xff : 0) | (group->rules & 3 * RULE_SEES_CLOCKWISE ? 0xff00 : 0);
    group->structure = (const uint8_t *)entrance.bottom->structure;
    packet->source.instance = entrance.instance;
    bool going = true;
    while (going && waiting->chunk_set &&
           ((from_world && rejoin_object_group(packet, &entrance, waiting)) ||
            next_object_group(packet, entrance.instance, waiting))) {
        const struct bvh_leaf *leaf = (const void *)(group->structure + bvh_offset(entrance.root));
        if (!is_inside((const void *)group->structure, entrance.root, BVH_TRIANGLES, sizeof *leaf))
            going = walk_object(packet, entrance.root);
        else
            packet_meet_triangles(packet, leaf, frustum_test_leaf(group, leaf), group->chunk_set);
        FOR_EACH_BIT (i, from_world ? group->chunk_set : 0) {
            struct chunk *world = &packet->world.chunks[i];
            SET_WHERE(integers, world->exit, world->passed & group->chunks[i].members, group->chunks[i].exit);
        }
    }
    return going;
}

__attribute__((noinline)) static bool visit_instance(struct packet *packet, uint32_t reference, uint32_t chunk_set)
{
    struct waiting *waiting = &packet->at_instance;
    waiting->chunk_set = chunk_set;
    FOR_EACH_BIT (i, chunk_set)
        waiting->rays.chunks[i] = lanes_of(packet->world.chunks[i].passed);
    bool going = enter_instance(packet, reference, waiting, true);
    shorten_frustum(&packet->world);
    packet->left_in = going ? BVH_EMPTY : reference;
    return going;
}

/* Pushes the children that the frustum meets, the nearest last. Returns the new height. */
INLINE size_t push_children(const struct packet *packet, struct group *group, size_t height, uint32_t reference,
                            uint32_t visitors)
{
    const struct bvh_node *node = (const void *)(group->structure + bvh_offset(reference));
    const uint64_t *order = packet->flags & RAY_ACCEPT_FIRST_HIT ? &natural_order : &node->orders[group->octant];
    __builtin_prefetch(node->children);
    i32x16 entry, exit;
    frustum_test_node(group, node, &entry, &exit);
    size_t count = store_in_order(entry, exit, order, reference & ~7u, group->places + height, group->entries + height);
    STORE(i32x8, group->visitors + height, (int32_t)(visitors + ONE_DEEPER));
    if (UNLIKELY(count > 8))
        STORE(i32x8, group->visitors + height + 8, (int32_t)(visitors + ONE_DEEPER));
    return height + count;
}

/* Only one child is visited at a time, so their loads would not overlap by themselves. */
INLINE void prefetch_child(const uint8_t *structure, uint32_t child)
{
#pragma unroll
    for (size_t line = 0; line < sizeof(struct bvh_leaf); line += 64)
        __builtin_prefetch(structure + bvh_offset(child) + (bvh_kind(child) == BVH_ITEM ? 0 : line));
}

INLINE bool walk_group(struct packet *packet, struct group *group, uint32_t root, uint32_t top)
{
    const uint8_t *structure = group->structure;
    const struct structure_header *header = (const void *)structure;
    bool sound = is_inside(header, root, BVH_NODE | top, sizeof(struct bvh_node));
    group->places[0] = 0;
    for (size_t height = sound ? push_children(packet, group, 1, root, group->chunk_set) : 1; --height && sound;) {
        if (group->entries[height] >= group->frustum.exit)
            continue;
        if (UNLIKELY(packet->credit < 0)) {
            group->height = height + 1;
            return false;
        }
        packet->credit -= VISIT_COST;
        uint32_t place = group->places[height], child = child_at(structure, place);
        uint32_t visitors = group->visitors[height], chunk_set = visitors % ONE_DEEPER, passed, sides;
        const void *target = structure + bvh_offset(child);
        prefetch_child(structure, child_at(structure, group->places[height - 1]));
        if (is_inside(header, child, BVH_NODE | top, sizeof(struct bvh_node))) {
            struct box box = child_box(group, place);
            sound = visitors < BVH_MAX_DEPTH * ONE_DEEPER;
            if ((passed = narrow_to_box(packet, group, &box, chunk_set)))
                height = push_children(packet, group, height, child, visitors - chunk_set + passed);
        } else if (!top && is_inside(header, child, BVH_TRIANGLES, sizeof(struct bvh_leaf))) {
            if (!((sides = frustum_test_leaf(group, target)) & group->seen))
                continue;
            struct box box = child_box(group, place);
            if ((passed = test_box(packet, group, &box, chunk_set)))
                packet_meet_triangles(packet, target, sides, passed);
        } else if ((sound = is_inside(header, child, BVH_ITEM | top, sizeof(struct bvh_box)))) {
            struct box box = child_box(group, place);
            if (!(passed = test_box(packet, group, &box, chunk_set)))
                continue;
            group->height = height;
            if (!top)
                packet_meet_box(packet, target, passed);
            else if (!visit_instance(packet, child, passed))
                return false;
        }
    }
    if (UNLIKELY(!sound))
        report_damaged_tree(packet->launch);
    return true;
}

static bool walk_object(struct packet *packet, uint32_t root) { return walk_group(packet, &packet->object, root, 0); }

/* Adds an entry to some rays' stacks, which the first entry begins. */
INLINE void hand(const struct packet *packet, uint32_t chunk, uint32_t lanes, uint32_t reference, integers distances)
{
    struct trace_request *request = packet->requests[chunk / WAVE_CHUNKS];
    uint32_t first = chunk % WAVE_CHUNKS * VECTOR_LANES;
    FOR_EACH_BIT (lane, lanes) {
        struct walker *walker = walker_of(request, first + lane);
        bool begun = request->handed >> first >> lane & 1;
        uint32_t height = begun ? walker->height : 1;
        walker->references[begun ? height : 0] = BVH_EMPTY;
        walker->references[height] = reference;
        walker->distances[height] = distances[lane];
        walker->height = height + 1;
        if (UNLIKELY(height == STACK_LIMIT))
            walker_spill(walker, first + lane);
    }
    request->handed |= lanes << first;
}

/* Returns the rays that it gave anything to. */
static union ray_set hand_stack(const struct packet *packet, const struct group *group)
{
    union ray_set given = { 0 };
    for (size_t height = 1; height < group->height; height++) {
        uint32_t child = child_at(group->structure, group->places[height]);
        struct box box = child_box(group, group->places[height]);
        FOR_EACH_BIT (i, group->visitors[height] % ONE_DEEPER) {
            integers distances;
            uint32_t lanes = lanes_of(passes_box(&group->chunks[i], &box, &distances));
            hand(packet, i, lanes, child, distances);
            given.chunks[i] |= lanes;
        }
    }
    return given;
}

/* Gives each ray the stack that it would have by now in the other loop. */
static void hand_over(const struct packet *packet)
{
    hand_stack(packet, &packet->world);
    if (packet->left_in == BVH_EMPTY)
        return;
    FOR_EACH_BIT (i, packet->at_instance.chunk_set)
        hand(packet, i, packet->at_instance.rays.chunks[i], packet->left_in, EXIT_NEVER);
    union ray_set inside = hand_stack(packet, &packet->object);
    FOR_EACH_BIT (i, packet->object.chunk_set)
        hand(packet, i, inside.chunks[i], instance_reference(packet->source.index) | ALREADY_INSIDE, EXIT_NEVER);
}

/* Leaves in `waiting` the rays that it has not begun. */
static void trace_packet(struct packet *packet, struct waiting *waiting)
{
    uint32_t root = packet->top->root;
    if (is_inside(packet->top, root, BVH_ITEM | BVH_TOP, sizeof(struct instance))) {
        if (!enter_instance(packet, root, waiting, false)) {
            hand_stack(packet, &packet->object);
            return;
        }
    } else {
        packet->world.structure = (const uint8_t *)packet->top;
        packet->left_in = BVH_EMPTY;
        while (root != BVH_EMPTY && next_world_group(packet, waiting)) {
            if (!walk_group(packet, &packet->world, root, BVH_TOP)) {
                hand_over(packet);
                return;
            }
        }
    }
    waiting->chunk_set = 0;
}

/* A packet's directions are within this part of their length from its first ray's, and its origins within half as
 * much of the scene's size. */
#define PACKET_SPREAD 0.125f
/* Rays that end at their first hit share much of their work in the other loop too. */
enum { PACKET_MIN_RAYS = 16, PACKET_MIN_FIRST_HITS = 96 };

/* Gathers the new rays that run close to a wave's first, in the same structure and with the same flags. Returns how
 * many there are. */
INLINE uint32_t gather_packet(struct packet *packet, uint32_t wave, uint32_t count, union ray_set *undecided,
                              struct waiting *waiting)
{
    const struct wave_rays *first = packet->requests[wave]->rays;
    uint32_t lane = __builtin_ctz(undecided->waves[wave]), total = 0, chunk_set = 0;
    const struct structure_header *top = packet->top = wave_structure(first, lane);
    uint32_t flags = packet->flags = first->flags[lane], mask = packet->instance_mask = first->instance_mask[lane];
    float origin[3], direction[3], turn = 0, shift = 0;
#pragma unroll
    for (int i = 0; i < 3; i++) {
        origin[i] = first->origin[i][lane];
        direction[i] = first->direction[i][lane];
        turn = MAX(turn, __builtin_fabsf(direction[i]) * PACKET_SPREAD);
        shift = MAX(shift, (top->bounds[1][i] - top->bounds[0][i]) * (PACKET_SPREAD / 2));
    }
    integers shifts = 0;
    waiting->rays.all = 0;
    for (uint32_t index = wave * WAVE_CHUNKS; index < count * WAVE_CHUNKS; index++) {
        integers unlike = (CHUNK_OF(integers, packet, index, structure[0]) ^ (int32_t)(uintptr_t)top) |
                          (CHUNK_OF(integers, packet, index, structure[1]) ^ (int32_t)((uintptr_t)top >> 32)) |
                          (CHUNK_OF(integers, packet, index, flags) ^ (int32_t)flags) |
                          (CHUNK_OF(integers, packet, index, instance_mask) ^ (int32_t)mask);
        /* As integers, so that a NaN is the farthest. */
        integers turned = 0, shifted = 0;
#pragma unroll
        for (int i = 0; i < 3; i++) {
            turned = INTEGER_MAX(turned, (integers)ABS(CHUNK_OF(floats, packet, index, direction[i]) - direction[i]));
            shifted = INTEGER_MAX(shifted, (integers)ABS(CHUNK_OF(floats, packet, index, origin[i]) - origin[i]));
        }
        integers close = (unlike == 0) & ((floats)turned < turn) & ((floats)shifted <= shift) &
                         lanes_from_bits(undecided->chunks[index]);
        shifts |= shifted & close;
        uint32_t lanes = waiting->rays.chunks[index] = lanes_of(close);
        chunk_set |= (uint32_t)!!lanes << index;
        total += __builtin_popcount(lanes);
    }
    packet->one_origin = !lanes_of(shifts != 0);
    waiting->chunk_set = chunk_set;
    return total;
}

/* Traces the rays, and takes those that it finishes out of their requests. */
INLINE void trace_gathered(struct packet *packet, uint32_t count, const struct waiting *taken)
{
    _Alignas(64) floats lengths[MAX_CHUNKS];
    FOR_EACH_BIT (i, packet->some_stop ? taken->chunk_set : 0)
        lengths[i] = CHUNK_OF(floats, packet, i, committed.t);
    struct waiting waiting = *taken;
    packet->returned.all = 0;
    trace_packet(packet, &waiting);
    FOR_EACH_BIT (i, waiting.chunk_set)
        packet->returned.chunks[i] |= waiting.rays.chunks[i];
    for (uint32_t i = 0; i < count; i++) {
        struct trace_request *request = packet->requests[i];
        uint32_t finished = taken->rays.waves[i] & ~(packet->returned.waves[i] | request->handed);
        request->lanes &= ~finished;
        if (!request->consider)
            set_lanes(request->rays->status, finished, RAY_DONE);
    }
    FOR_EACH_BIT (i, packet->some_stop ? taken->chunk_set : 0) {
        integers returned = lanes_from_bits(packet->returned.chunks[i]);
        SET_WHERE(floats, CHUNK_OF(floats, packet, i, committed.t), returned, lengths[i]);
        SET_WHERE(integers, CHUNK_OF(integers, packet, i, committed.type), returned, HIT_NONE);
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

INLINE void trace_waves(struct trace_request *const *requests, uint32_t count, struct known_bottoms *bottoms)
{
    struct packet packet;
    packet.bottoms = bottoms;
    packet.launch = requests[0]->launch;
    packet.requests = requests;
    packet.waves_with_candidates = packet.some_stop = 0;
    packet.candidates.all = 0;
    union ray_set undecided = { 0 };
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t k = 0; k < WAVE_CHUNKS; k++)
            packet.rays[i * WAVE_CHUNKS + k] = (struct wave_rays *)&requests[i]->rays->status[k * VECTOR_LANES];
        undecided.waves[i] =
            requests[i]->lanes & (requests[i]->consider ? ~0u : lanes_equal(requests[i]->rays->status, RAY_NEW));
        packet.some_stop |= !requests[i]->consider;
    }
    for (uint32_t wave = 0, failures = 0; wave < count && failures < 2; wave++) {
        while (undecided.waves[wave] && may_lead(requests[wave]->rays, undecided.waves[wave])) {
            struct waiting taken;
            uint32_t rays = gather_packet(&packet, wave, count, &undecided, &taken);
            if (rays < (packet.flags & RAY_ACCEPT_FIRST_HIT ? PACKET_MIN_FIRST_HITS : PACKET_MIN_RAYS)) {
                failures++;
                break;
            }
            packet.credit = MIN(STEP_COST * 3 / 2 * (int32_t)rays, MAX_CREDIT);
            trace_gathered(&packet, count, &taken);
            if (packet.credit < 0)
                return;
            undecided.all &= ~taken.rays.all;
        }
    }
}

void ISA_NAME(trace_packets)(struct trace_request *const *requests, uint32_t count, struct known_bottoms *bottoms)
{
    for (uint32_t first = 0; first < count; first += PACKET_WAVES)
        trace_waves(requests + first, MIN(count - first, PACKET_WAVES), bottoms);
}
