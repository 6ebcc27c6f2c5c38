/* The steps of the loop for incoherent rays (walker.h). Each is cut into passes, and each pass runs only for the
 * slots that need it. No store's address depends on a test's result: later loads would have to wait for it. */
#include "cpu/trace/walker.h"

INLINE i32x16 plane_distances(const struct box_ray *ray, const void *node, int side, int axis)
{
    return (i32x16)MAD(LOAD(f32x16, (const uint64_t *)node + ray->offsets[side][axis]), ray->inverse[axis],
                       ray->bias[axis]);
}

INLINE void go_to(struct walk *walk, size_t slot, uint32_t reference)
{
    walk->at[slot] = reference;
    walk->kinds[slot] = reference;
}

/* Each slot's ray against the children of its node. */
struct node_tests {
    _Alignas(64) i32x16 distances[SLOTS];
    i8x16 passed[SLOTS];
    const struct bvh_node *nodes[SLOTS];
};

/* Most rays pass one child or none, and go on at once. Returns true for the others, which push_children() takes. */
INLINE bool test_node(struct walk *walk, size_t slot, struct node_tests *tests, bool first_hit)
{
    struct walker *walker = walk->walkers[slot];
    const struct box_ray *ray = level_of(walker, walk->at[slot]);
    const struct bvh_node *node = tests->nodes[slot] = (const void *)(ray->structure + bvh_offset(walk->at[slot]));
    i32x16 entry = walker->entry, exit = walker->exit;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        entry = INTEGER_MAX(entry, plane_distances(ray, node, 0, axis));
        exit = INTEGER_MIN(exit, plane_distances(ray, node, 1, axis));
    }
    entry -= SLACK_ULPS;
    if (!first_hit)
        tests->distances[slot] = entry;
    uint32_t passed = lanes_of_bytes(tests->passed[slot] = to_bytes(entry < exit)), height = walker->height;
    uint32_t child = node->children[__builtin_ctz(passed | 1u << (BVH_WIDTH - 1))],
             pushed = walker->references[height - 1];
    go_to(walk, slot, __builtin_unpredictable(passed) ? child : pushed);
    walker->height = height - !passed;
    return passed & (passed - 1);
}

INLINE void push_children(struct walk *walk, size_t slot, const struct node_tests *tests, bool first_hit)
{
    struct walker *walker = walk->walkers[slot];
    const struct bvh_node *node = tests->nodes[slot];
    /* By now `at` is a child, which is in the same level. */
    const uint64_t *all = (const uint64_t *)node + level_of(walker, walk->at[slot])->offsets[0][3];
    uint32_t passed = first_hit ? lanes_of_bytes(tests->passed[slot]) : lanes_in_order(tests->passed[slot], all);
    uint64_t order = pick(first_hit ? NATURAL_ORDER : *all, passed);
    size_t height = walker->height, count = __builtin_popcount(passed);
    copy_in_order(walker->references + height, node->children, order);
    if (!first_hit)
        copy_in_order(walker->distances + height, &tests->distances[slot], order);
    if (UNLIKELY(count > 8)) {
        copy_in_order(walker->references + height + 8, node->children, order >> 32);
        if (!first_hit)
            copy_in_order(walker->distances + height + 8, &tests->distances[slot], order >> 32);
    }
    walker->height = height += count - 1;
    go_to(walk, slot, walker->references[height]);
}

INLINE void run_nodes(struct walk *walk, uint64_t slots, bool first_hit)
{
    struct node_tests tests;
    uint64_t several = 0;
    FOR_EACH_BIT (slot, slots)
        several |= (uint64_t)test_node(walk, slot, &tests, first_hit) << slot;
    FOR_EACH_BIT (slot, several)
        push_children(walk, slot, &tests, first_hit);
}

/* Pops, once the entries that a new t_max has left too far away are gone. */
INLINE uint32_t pop_within(struct walker *walker, bool first_hit)
{
    if (!first_hit) {
        walker->exit = EXIT_LIMIT(int32_t, float_bits(walker->t_max));
        walker->height = keep_up_to(walker->exit - 1, walker->distances, (int32_t *)walker->references, walker->height);
    }
    return pop(walker);
}

/* A ray against the eight triangles of a leaf. */
struct leaf_test {
    _Alignas(32) f32x8 weights[3]; /* At first the edge functions. */
    f32x8 apex_z, edge_z, t;
    struct walker *walker;
    const struct bvh_leaf *leaf;
    uint32_t triangles; /* That may be hit. */
    uint32_t on_edge;   /* Those that only triangle_test() can decide. */
    uint32_t clockwise;
};

INLINE f32x8 leaf_row(const struct walker *walker, const struct bvh_leaf *leaf, int axis, bool apexes)
{
    const uint64_t *row = (const uint64_t *)(apexes ? leaf->axes[0].apexes : leaf->axes[0].edge_ends);
    return LOAD(f32x8, row + walker->leaf_offsets[axis]) - walker->sheared.origin[axis];
}

/* Which triangles the ray's line meets. */
INLINE uint32_t test_edges(struct walker *walker, const struct bvh_leaf *leaf, struct leaf_test *test)
{
    const float *slopes = walker->sheared.slopes;
    f32x8 az = leaf_row(walker, leaf, 2, true), cz = leaf_row(walker, leaf, 2, false);
    f32x8 ax = SHEAR(leaf_row(walker, leaf, 0, true), az, slopes[0]);
    f32x8 cx = SHEAR(leaf_row(walker, leaf, 0, false), cz, slopes[0]), bx = swap_pairs(cx);
    f32x8 ay = SHEAR(leaf_row(walker, leaf, 1, true), az, slopes[1]);
    f32x8 cy = SHEAR(leaf_row(walker, leaf, 1, false), cz, slopes[1]), by = swap_pairs(cy);
    f32x8 u = EDGE_FUNCTION(bx, by, cx, cy), v = EDGE_FUNCTION(cx, cy, ax, ay), w = EDGE_FUNCTION(ax, ay, bx, by);
    test->weights[0] = u, test->weights[1] = v, test->weights[2] = w;
    test->apex_z = az, test->edge_z = cz;
    test->walker = walker;
    test->leaf = leaf;
    f32x8 margin = test->t = MARGIN(f32x8, u, v, w);
    return test->triangles = lanes8(margin >= 0);
}

/* Which of those it meets within its extents, or on an edge. */
INLINE uint32_t test_distances(struct leaf_test *test)
{
    const struct walker *walker = test->walker;
    f32x8 scale = 1 / (test->weights[0] + test->weights[1] + test->weights[2]), z = walker->sheared.direction_z;
    f32x8 u = test->weights[0] * scale, v = test->weights[1] * scale, w = test->weights[2] * scale;
    f32x8 t = TRIANGLE_DISTANCE(test->apex_z, swap_pairs(test->edge_z), test->edge_z, v, w, z);
    uint32_t on_edge = lanes8(test->t == 0);
    uint32_t within = lanes8(TRIANGLE_IN_EXTENTS(t, bits_float(walker->entry), walker->t_max));
    test->weights[0] = u, test->weights[1] = v, test->weights[2] = w;
    test->t = t;
    test->on_edge = on_edge;
    test->clockwise = lanes8((i32x8)scale ^ (i32x8)z);
    return test->triangles &= within | on_edge;
}

#define LANE(vector, i) (((float *)&(vector))[i])

__attribute__((noinline, cold)) static void decide_edges(struct leaf_test *test)
{
    const struct walker *walker = test->walker;
    uint8_t axes[3] = { walker->leaf_offsets[0] / 8, walker->leaf_offsets[1] / 8, walker->leaf_offsets[2] / 8 };
    FOR_EACH_BIT (i, test->on_edge) {
        struct triangle_hit hit = { 0 };
        bool met = test_on_edge(test->leaf, i, axes, &walker->sheared, &hit) && hit.t > bits_float(walker->entry);
        LANE(test->t, i) = met ? hit.t : __builtin_inff();
        for (int k = 0; k < 3; k++)
            LANE(test->weights[k], i) = hit.weights[k];
        test->clockwise = (test->clockwise & ~(1u << i)) | (uint32_t)hit.clockwise << i;
    }
}

INLINE struct wave_hits *stop_at_candidate(struct walker *walker, const struct bvh_leaf *leaf, uint32_t untested)
{
    walker->leaf = leaf;
    walker->untested = untested;
    walker->rays->status[0] = RAY_RUNNING;
    return &walker->rays->candidate;
}

INLINE void identify(const struct walker *walker, struct wave_hits *to, uint32_t type, uint32_t geometry,
                     uint32_t primitive)
{
    to->type[0] = type;
    to->instance[0] = walker->instance;
    to->geometry[0] = geometry & BVH_GEOMETRY_MASK;
    to->primitive[0] = primitive;
}

/* Takes the triangles that have passed, in order. There is at least one.
 * Returns false if the ray has stopped, or has nothing left on its stack. */
INLINE bool take_hits(struct leaf_test *test, bool first_hit)
{
    struct walker *walker = test->walker;
    if (UNLIKELY(test->on_edge))
        decide_edges(test);
    float t_max = walker->t_max;
    uint32_t triangles = test->triangles;
    do {
        uint32_t i = __builtin_ctz(triangles), geometry = test->leaf->geometries[i];
        uint32_t rules = rules_for(walker->rules, geometry), clockwise = test->clockwise >> i & 1;
        triangles &= triangles - 1;
        if (!(LANE(test->t, i) < t_max) || !(rules >> 4 * clockwise & RULE_SEES_TRIANGLE))
            continue;
        bool opaque = rules & RULE_OPAQUE;
        struct wave_hits *to = opaque ? &walker->rays->committed : stop_at_candidate(walker, test->leaf, triangles);
        identify(walker, to, HIT_TRIANGLE, geometry, test->leaf->primitives[i]);
        to->t[0] = t_max = LANE(test->t, i);
        to->kind[0] = rules_kind(walker->rules, clockwise);
        to->barycentrics[0][0] = LANE(test->weights[barycentric_vertex(geometry, 0)], i);
        to->barycentrics[1][0] = LANE(test->weights[barycentric_vertex(geometry, 1)], i);
        if (first_hit || !opaque)
            return false;
    } while (triangles);
    walker->t_max = t_max;
    return walker->height > 1;
}

/* Sends a ray to what is next on its stack, which it leaves there if it has triangles to go on with. */
INLINE uint64_t go_on_unless(struct walk *walk, size_t slot, struct walker *walker, uint32_t triangles)
{
    uint32_t height = walker->height;
    go_to(walk, slot, walker->references[height - 1]);
    walker->height = height - !triangles;
    return (uint64_t)!!triangles << slot;
}

INLINE void run_leaves(struct walk *walk, uint64_t slots, bool first_hit)
{
    struct leaf_test tests[SLOTS];
    uint64_t met = 0, hit = 0;
    FOR_EACH_BIT (slot, slots) {
        struct walker *walker = walk->walkers[slot];
        const void *leaf = walker->bottom.structure + (uint64_t)walk->at[slot] * 4 - BVH_TRIANGLES * 4;
        met |= go_on_unless(walk, slot, walker, test_edges(walker, leaf, &tests[slot]));
    }
    FOR_EACH_BIT (slot, met)
        hit |= go_on_unless(walk, slot, walk->walkers[slot], test_distances(&tests[slot]));
    uint64_t going_on = 0;
    FOR_EACH_BIT (slot, hit) {
        going_on |= (uint64_t)take_hits(&tests[slot], first_hit) << slot;
        go_to(walk, slot, BVH_EMPTY);
    }

    FOR_EACH_BIT (slot, going_on)
        go_to(walk, slot, pop_within(walk->walkers[slot], first_hit));
}

#define OCTANT_OFFSETS(o)                                      \
    { ENTRY_OFFSETS(-((o) & 1), -((o) >> 1 & 1), -((o) >> 2)), \
      EXIT_OFFSETS(ENTRY_OFFSETS(-((o) & 1), -((o) >> 1 & 1), -((o) >> 2))) }

/* False if the direction is not finite. */
INLINE bool aim(struct walker *walker, f32x4 origin, f32x4 direction)
{
    static const uint32_t offsets[8][2] = {
        OCTANT_OFFSETS(0), OCTANT_OFFSETS(1), OCTANT_OFFSETS(2), OCTANT_OFFSETS(3),
        OCTANT_OFFSETS(4), OCTANT_OFFSETS(5), OCTANT_OFFSETS(6), OCTANT_OFFSETS(7)
    };
    static const int32_t rotations[3][4] = { { 1, 2, 0, LEAF_OFFSETS(0) },
                                             { 2, 0, 1, LEAF_OFFSETS(1) },
                                             { 0, 1, 2, LEAF_OFFSETS(2) } };
    i32x4 lengths = (i32x4)ABS(direction), longest = INTEGER_MAX(INTEGER_MAX(lengths, lengths.yzxw), lengths.zxyw);
    if (UNLIKELY(longest.x >= 0x7f800000))
        return false;
    f32x4 inverse = BOX_INVERSE(f32x4, i32x4, direction, (f32x4)longest);
    walker->bottom.inverse = inverse;
    walker->bottom.bias = -origin * inverse;
    __builtin_memcpy(walker->bottom.offsets, offsets[lanes4(direction < 0) & 7], 8);

    const int32_t *rotation = rotations[__builtin_ctz(lanes4(lengths == longest))];
    origin = permute4(origin, LOAD(i32x4, rotation));
    direction = permute4(direction, LOAD(i32x4, rotation));
    walker->sheared = shear_ray((const float *)&origin, (const float *)&direction);
    __builtin_memcpy(walker->leaf_offsets, &rotation[3], 4);
    return true;
}

INLINE uint32_t enter_instance(struct walk *walk, struct walker *walker, uint32_t reference)
{
    const struct structure_header *top = (const void *)walker->top.structure, *bottom;
    const struct instance *instance = structure_instance(top, instance_index(reference));
    const struct wave_rays *rays = walker->rays;
    uint32_t index = instance_index(reference);
    if (!instance_visible(instance, rays->instance_mask[0]) ||
        !(bottom = instance_bottom(walk->launch, instance, index)) || bottom->root == BVH_EMPTY)
        return pop(walker);

    __m128 columns[4] = { LOAD(f32x4, instance->world_to_object[0]), LOAD(f32x4, instance->world_to_object[1]),
                          LOAD(f32x4, instance->world_to_object[2]) };
    _MM_TRANSPOSE4_PS(columns[0], columns[1], columns[2], columns[3]);
    const float(*o)[TRACE_LANES] = rays->origin, (*d)[TRACE_LANES] = rays->direction;
    if (!aim(walker, TRANSFORM_POINT((f32x4 *)columns, o[0][0], o[1][0], o[2][0]),
             TRANSFORM_DIRECTION((f32x4 *)columns, d[0][0], d[1][0], d[2][0])))
        return pop(walker);
    walker->bottom.structure = (const uint8_t *)bottom;
    walker->instance = index;
    walker->rules = find_rules(&walk->rules, rays->flags[0], instance);
    return UNLIKELY(reference & ALREADY_INSIDE) ? pop(walker) : bottom->root;
}

INLINE uint32_t meet_box(struct walker *walker, uint32_t reference)
{
    const struct bvh_box *box = (const void *)(walker->bottom.structure + bvh_offset(reference));
    uint32_t rules = rules_for(walker->rules, box->geometry);
    if (!(rules & RULE_SEES_BOX))
        return pop(walker);
    identify(walker, stop_at_candidate(walker, NULL, 0), rules & RULE_OPAQUE ? HIT_PROCEDURAL_OPAQUE : HIT_PROCEDURAL,
             box->geometry, box->primitive);
    return BVH_EMPTY;
}

static void run_items(struct walk *walk, uint64_t slots)
{
    FOR_EACH_BIT (slot, slots) {
        struct walker *walker = walk->walkers[slot];
        uint32_t at = walk->at[slot];
        go_to(walk, slot, at & BVH_TOP ? enter_instance(walk, walker, at) : meet_box(walker, at));
    }
}

/* Until the slots could take more rays than are waiting, or, to `finish`, until they are empty. */
INLINE void run_steps(struct walk *walk, bool finish, bool first_hit)
{
    for (;;) {
        uint64_t odd = bytes_with(walk->kinds, 1), high = bytes_with(walk->kinds, 2),
                 empty = odd & high & (((uint64_t)1 << SLOTS) - 1);
        if (__builtin_popcountll(empty) >= SLOTS / 3 && (walk->waiting_count || !finish)) {
            uint32_t count = walk->waiting_count;
            if (!count)
                return;
            for (; empty && count; empty &= empty - 1) {
                uint32_t slot = __builtin_ctzll(empty);
                walk->walkers[slot] = walk->waiting[--count];
                go_to(walk, slot, walk->walkers[slot]->first);
            }
            walk->waiting_count = count;
            continue;
        }
        uint64_t nodes = ~(odd | high), leaves = odd & ~high, items = high & ~odd;
        int leaf_count = __builtin_popcountll(leaves), item_count = __builtin_popcountll(items);
        if (__builtin_popcountll(nodes) * 2 > MAX(leaf_count, item_count))
            run_nodes(walk, nodes, first_hit);
        else if (leaf_count > item_count)
            run_leaves(walk, leaves, first_hit);
        else if (items)
            run_items(walk, items);
        else
            return;
    }
}

static void run(struct walk *walk, bool finish, bool first_hit)
{
    if (first_hit)
        run_steps(walk, finish, true);
    else
        run_steps(walk, finish, false);
}

/* After a candidate, which the caller may have committed. */
INLINE uint32_t resume(struct walker *walker, bool first_hit)
{
    walker->t_max = walker->rays->committed.t[0];
    if (walker->untested) {
        struct leaf_test test;
        test_edges(walker, walker->leaf, &test);
        test.triangles = walker->untested;
        if (test_distances(&test) && !take_hits(&test, first_hit))
            return BVH_EMPTY;
    }
    return pop_within(walker, first_hit);
}

/* Of `lanes`, those that can start together with the first. */
INLINE uint64_t lanes_alike(struct trace_request *const *requests, uint32_t count, uint64_t lanes)
{
    const struct wave_rays *first = requests[__builtin_ctzll(lanes) / TRACE_LANES]->rays;
    uint32_t lane = __builtin_ctzll(lanes) % TRACE_LANES;
    uint64_t alike = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct wave_rays *rays = requests[i]->rays;
#define DIFFERENCE(member) (LOAD(i32x16, rays->member) ^ (int32_t)first->member[lane])
        i32x16 difference =
            DIFFERENCE(structure[0]) | DIFFERENCE(structure[1]) | DIFFERENCE(flags) | DIFFERENCE(instance_mask);
        alike |= (uint64_t)lanes16(difference == 0) << i * TRACE_LANES;
    }
    return alike & lanes;
}

/* Sets the given lanes of up to SQUAD_WAVES waves going. A ray counts as done until it meets a candidate. */
static void admit(struct walk *walk, struct trace_request *const *requests, const uint16_t *lanes, uint32_t count,
                  bool first_hit)
{
    uint64_t new = 0, handed = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct wave_rays *rays = requests[i]->rays;
        uint32_t running = lanes[i] & lanes_equal(rays->status, RAY_RUNNING);
        new |= (uint64_t)(lanes[i] & lanes_equal(rays->status, RAY_NEW)) << i *TRACE_LANES;
        handed |= (uint64_t)requests[i]->handed << i * TRACE_LANES;
        set_lanes(rays->status, lanes[i], RAY_DONE);
        set_lanes(rays->candidate.type, lanes[i], HIT_NONE);
        FOR_EACH_BIT (lane, running) {
            struct walker *walker = walker_of(requests[i], lane);
            walker->rays = (struct wave_rays *)&rays->status[lane];
            wait_for_slot(walk, walker, resume(walker, first_hit));
        }
    }
    for (uint64_t alike; new; new &= ~alike) {
        bool is_handed = new &handed;
        alike = lanes_alike(requests, count, is_handed ? new &handed : new);
        start_squad(walk, requests, alike, is_handed);
    }
}

/* Lets the shaders consider the candidates, and leaves the lanes that go on. */
INLINE bool consider_candidates(struct trace_request *const *requests, uint32_t count, uint16_t *lanes)
{
    uint32_t any = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct trace_request *request = requests[i];
        uint32_t stopped = request->consider ? lanes[i] & lanes_equal(request->rays->status, RAY_RUNNING) : 0;
        if (stopped)
            request->consider(request, stopped);
        any |= lanes[i] = stopped;
    }
    return any;
}

void ISA_NAME(trace_interleaved)(struct trace_request *const *requests, uint32_t count)
{
    struct walk walk;
    walk.launch = requests[0]->launch;
    walk.waiting_count = 0;
    __builtin_memset(walk.kinds, BVH_EMPTY, sizeof walk.kinds);
    walk.rules = (struct rule_cache){ 0 };
    uint16_t lanes[2][TRACE_MAX_WAVES];
    uint32_t any[2] = { 0 };
    for (uint32_t i = 0; i < count; i++) {
        uint32_t first_hit = lanes16((LOAD(i32x16, requests[i]->rays->flags) & RAY_ACCEPT_FIRST_HIT) != 0);
        any[0] |= lanes[0][i] = requests[i]->lanes & ~first_hit;
        any[1] |= lanes[1][i] = requests[i]->lanes & first_hit;
    }
    for (int first_hit = 0; first_hit < 2; first_hit++) {
        for (bool more = any[first_hit]; more; more = consider_candidates(requests, count, lanes[first_hit])) {
            for (uint32_t i = 0; i < count; i += SQUAD_WAVES) {
                admit(&walk, requests + i, lanes[first_hit] + i, MIN(count - i, SQUAD_WAVES), first_hit);
                run(&walk, i + SQUAD_WAVES >= count, first_hit);
            }
        }
    }
}
