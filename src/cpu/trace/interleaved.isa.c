/* The steps of the loop for incoherent rays (walker.h). Each is cut into passes, and each pass runs only for the
 * slots that need it. No store's address depends on a test's result: later loads would have to wait for it. */
#include "cpu/trace/walker.h"

/* What the steps are specialised by. */
struct manner {
    bool first_hit;  /* The rays end at their first hit. */
    bool two_levels; /* Some ray may be in a top level. */
};

INLINE void go_to(struct walk *walk, size_t slot, uint32_t reference)
{
    walk->at[slot] = reference;
    walk->kinds[slot] = reference;
}

__attribute__((noinline, cold, preserve_most)) static void go_astray(struct walk *walk, size_t slot)
{
    report_damaged_tree(walk->launch);
    go_to(walk, slot, BVH_EMPTY);
}

/* A step must find room for all of a node's children. */
INLINE void pop_after_push(struct walk *walk, size_t slot, struct walker *walker, size_t height)
{
    walker->height = --height;
    go_to(walk, slot, walker->references[height]);
    if (UNLIKELY(height + 1 > TRACE_STACK_ENTRIES - BVH_WIDTH))
        go_astray(walk, slot);
}

INLINE const struct box_ray *ray_at(const struct walker *walker, uint32_t reference, struct manner manner)
{
    return manner.two_levels ? level_of(walker, reference) : &walker->bottom;
}

INLINE const struct bvh_node *node_at(const struct box_ray *ray, uint32_t reference, struct manner manner)
{
    return (const void *)(ray->structure + (manner.two_levels ? bvh_offset(reference) : (uint64_t)reference * 4));
}

INLINE i32x16 plane_distances(const struct box_ray *ray, const void *node, int side, int axis)
{
    const uint64_t *planes = (const uint64_t *)node + ray->offsets[side][axis];
    return (i32x16)MAD(LOAD(f32x16, planes), ray->inverse[axis], ray->bias[axis]);
}

/* The ray passes the children whose entry is less than their exit. */
INLINE void test_boxes(const struct walker *walker, const struct box_ray *ray, const struct bvh_node *node,
                       i32x16 *entry, i32x16 *exit)
{
    *entry = walker->entry, *exit = walker->exit;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        *entry = INTEGER_MAX(*entry, plane_distances(ray, node, 0, axis));
        *exit = INTEGER_MIN(*exit, plane_distances(ray, node, 1, axis));
    }
    *entry -= SLACK_ULPS;
}

INLINE const uint64_t *order_of(const struct box_ray *ray, const struct bvh_node *node)
{
    return (const uint64_t *)node + ray->offsets[0][3];
}

#ifdef __AVX512F__

INLINE void run_nodes(struct walk *walk, uint64_t slots, struct manner manner)
{
    FOR_EACH_BIT (slot, slots) {
        struct walker *walker = walk->walkers[slot];
        const struct box_ray *ray = ray_at(walker, walk->at[slot], manner);
        const struct bvh_node *node = node_at(ray, walk->at[slot], manner);
        if (UNLIKELY(walk->at[slot] >= ray->node_limit)) {
            go_astray(walk, slot);
            continue;
        }
        i32x16 entry, exit, children = LOAD(i32x16, node->children);
        test_boxes(walker, ray, node, &entry, &exit);
        if (!manner.first_hit) {
            i32x16 order = spread_whole_order(order_of(ray, node));
            entry = permute16(entry, order), exit = permute16(exit, order), children = permute16(children, order);
        }
        uint32_t passed = lanes16(entry < exit);
        size_t height = walker->height;
        STORE(i32x16, walker->references + height, compress16(children, passed));
        if (!manner.first_hit)
            STORE(i32x16, walker->distances + height, compress16(entry, passed));
        pop_after_push(walk, slot, walker, height + __builtin_popcount(passed));
    }
}

#else

/* Packing lanes is slow without AVX-512. Most rays pass one child or none, and are spared it. */
struct node_tests {
    _Alignas(64) i32x16 distances[SLOTS];
    i8x16 passed[SLOTS];
    const struct bvh_node *nodes[SLOTS];
 const struct box_ray *rays[SLOTS];
};

/* Returns true if push_children() has to finish the step. */
INLINE bool test_node(struct walk *walk, size_t slot, struct node_tests *tests, struct manner manner)
{
    struct walker *walker = walk->walkers[slot];
    const struct box_ray *ray = ray_at(walker, walk->at[slot], manner);
    const struct bvh_node *node = tests->nodes[slot] = node_at(ray, walk->at[slot], manner);
    if (UNLIKELY(walk->at[slot] >= ray->node_limit)) {
        go_astray(walk, slot);
        return false;
    }
    i32x16 entry, exit;
    test_boxes(walker, ray, node, &entry, &exit);
    if (!manner.first_hit)
        tests->distances[slot] = entry;
 if (!manner.first_hit && manner.two_levels)
 tests->rays[slot] = ray;
    uint32_t passed = lanes_of_bytes(tests->passed[slot] = to_bytes(entry < exit));
    size_t height = walker->height - !passed;
    const uint32_t *child = node->children + __builtin_ctzg(passed, 32), *pushed = walker->references + height;
    go_to(walk, slot, *(__builtin_unpredictable(passed) ? child : pushed));
    walker->height = height;
    return passed & (passed - 1);
}

INLINE void push_children(struct walk *walk, size_t slot, const struct node_tests *tests, struct manner manner)
{
    struct walker *walker = walk->walkers[slot];
    const struct bvh_node *node = tests->nodes[slot];
    const uint64_t *all = order_of(!manner.first_hit && manner.two_levels ? tests->rays[slot] : &walker->bottom, node);
    uint32_t passed = manner.first_hit ? lanes_of_bytes(tests->passed[slot]) : lanes_in_order(tests->passed[slot], all);
    uint64_t order = pick(manner.first_hit ? NATURAL_ORDER : *all, passed);
    size_t height = walker->height, count = __builtin_popcount(passed), i = 0;
    do {
        copy_in_order(walker->references + height + i, node->children, order >> 4 * i);
        if (!manner.first_hit)
            copy_in_order(walker->distances + height + i, &tests->distances[slot], order >> 4 * i);
    } while (UNLIKELY(count > 8) && (i ^= 8));
    pop_after_push(walk, slot, walker, height + count);
}

INLINE void run_nodes(struct walk *walk, uint64_t slots, struct manner manner)
{
    struct node_tests tests;
    uint64_t several = 0;
    FOR_EACH_BIT (slot, slots)
        several |= (uint64_t)test_node(walk, slot, &tests, manner) << slot;
    FOR_EACH_BIT (slot, several)
        push_children(walk, slot, &tests, manner);
}

#endif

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
    _Alignas(64) float t[BVH_LEAF_TRIANGLES], weights[3][BVH_LEAF_TRIANGLES];
    /* Zero but for the sign where only triangle_test() can decide; else negative for a clockwise triangle. */
    int32_t sides[BVH_LEAF_TRIANGLES];
    const struct bvh_leaf *leaf;
};

INLINE f32x8 leaf_row(const struct walker *walker, const struct bvh_leaf *leaf, int axis, bool apexes)
{
    const uint64_t *row = (const uint64_t *)(apexes ? leaf->axes[0].apexes : leaf->axes[0].edge_ends);
    return LOAD(f32x8, row + (size_t)walker->leaf_offsets[axis]) - walker->sheared.origin[axis];
}

/* Returns the triangles that the ray meets within its extents, or on an edge. */
INLINE uint32_t test_leaf(const struct walker *walker, const struct bvh_leaf *leaf, struct leaf_test *test)
{
    const float *slopes = walker->sheared.slopes;
    f32x8 az = leaf_row(walker, leaf, 2, true), cz = leaf_row(walker, leaf, 2, false);
    f32x8 ax = SHEAR(leaf_row(walker, leaf, 0, true), az, slopes[0]);
    f32x8 cx = SHEAR(leaf_row(walker, leaf, 0, false), cz, slopes[0]), bx = swap_pairs(cx);
    f32x8 ay = SHEAR(leaf_row(walker, leaf, 1, true), az, slopes[1]);
    f32x8 cy = SHEAR(leaf_row(walker, leaf, 1, false), cz, slopes[1]), by = swap_pairs(cy);
    f32x8 u = EDGE_FUNCTION(bx, by, cx, cy), v = EDGE_FUNCTION(cx, cy, ax, ay), w = EDGE_FUNCTION(ax, ay, bx, by);
    f32x8 margin = MARGIN(f32x8, u, v, w), sum = u + v + w, scale = 1 / sum, z = walker->sheared.direction_z;
    v *= scale, w *= scale;
    f32x8 t = TRIANGLE_DISTANCE(az, swap_pairs(cz), cz, v, w, z);
    i32x8 within = TRIANGLE_IN_EXTENTS(t, bits_float(walker->entry), walker->t_max);
    STORE(f32x8, test->t, t);
    STORE(f32x8, test->weights[0], u * scale);
    STORE(f32x8, test->weights[1], v);
    STORE(f32x8, test->weights[2], w);
    STORE(i32x8, test->sides, (i32x8)margin | (((i32x8)sum ^ (i32x8)z) & INT32_MIN));
    test->leaf = leaf;
    return lanes8((margin == 0) | ((margin > 0) & within));
}

__attribute__((noinline, cold)) static void decide_edge(const struct walker *walker, struct leaf_test *test, uint32_t i)
{
    uint8_t axes[3] = { walker->leaf_offsets[0] / 8, walker->leaf_offsets[1] / 8, walker->leaf_offsets[2] / 8 };
    struct triangle_hit hit = { 0 };
    bool met = test_on_edge(test->leaf, i, axes, &walker->sheared, &hit) && hit.t > bits_float(walker->entry);
    test->t[i] = met ? hit.t : __builtin_inff();
    for (int k = 0; k < 3; k++)
        test->weights[k][i] = hit.weights[k];
    test->sides[i] = -hit.clockwise;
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

INLINE void describe_hit(const struct walker *walker, const struct leaf_test *test, size_t i, struct wave_hits *to)
{
    uint32_t geometry = test->leaf->geometries[i], kind = rules_kind(walker->rules, test->sides[i] < 0);
    float barycentrics[2] = { test->weights[barycentric_vertex(geometry, 0)][i],
                              test->weights[barycentric_vertex(geometry, 1)][i] }, t = test->t[i];
    identify(walker, to, HIT_TRIANGLE, geometry, test->leaf->primitives[i]);
    to->t[0] = t;
    to->kind[0] = kind;
    to->barycentrics[0][0] = barycentrics[0];
    to->barycentrics[1][0] = barycentrics[1];
}

/* Takes the triangles that have passed, in order. There is at least one. False if the ray stops or ends at one. */
INLINE bool take_hits(struct walker *walker, struct leaf_test *test, uint32_t triangles, bool first_hit)
{
    do {
        size_t i = __builtin_ctz(triangles);
        triangles &= triangles - 1;
        if (UNLIKELY(!(test->sides[i] & INT32_MAX)))
            decide_edge(walker, test, i);
        uint32_t rules = rules_for(walker->rules, test->leaf->geometries[i]);
        if (!(test->t[i] < walker->t_max) || (UNLIKELY(~rules & RULE_SEES_BOTH_SIDES) &&
            !(rules & (test->sides[i] < 0 ? RULE_SEES_CLOCKWISE : RULE_SEES_TRIANGLE))))
            continue;
        if (!(rules & RULE_OPAQUE)) {
            describe_hit(walker, test, i, stop_at_candidate(walker, test->leaf, triangles));
            return false;
        }
        walker->t_max = test->t[i];
        describe_hit(walker, test, i, &walker->rays->committed);
        if (first_hit)
            return false;
    } while (triangles);
    return true;
}

INLINE void run_leaves(struct walk *walk, uint64_t slots, bool first_hit)
{
    struct leaf_test tests[SLOTS];
    _Alignas(64) uint8_t triangles[64] = { 0 };
    FOR_EACH_BIT (slot, slots) {
        struct walker *walker = walk->walkers[slot];
        const void *leaf = walker->bottom.structure + (uint64_t)walk->at[slot] * 4 - BVH_TRIANGLES * 4;
        if (UNLIKELY(walk->at[slot] >= walker->bottom.leaf_limit)) {
            go_astray(walk, slot);
            continue;
        }
        go_to(walk, slot, pop(walker));
        triangles[slot] = test_leaf(walker, leaf, &tests[slot]);
    }
    /* Those with a hit take back what they have popped. */
    uint64_t going_on = 0;
    FOR_EACH_BIT (slot, bytes_with(triangles, 0xff)) {
        struct walker *walker = walk->walkers[slot];
        bool more = walker->height++;
        going_on |= (uint64_t)(take_hits(walker, &tests[slot], triangles[slot], first_hit) & more) << slot;
        walk->kinds[slot] = BVH_EMPTY;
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
    STORE(f32x4, walker->bottom.inverse, inverse);
 STORE(f32x4, walker->bottom.bias, -origin * inverse);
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
    walker->bottom.node_limit = reference_limit(bottom, sizeof(struct bvh_node));
 walker->bottom.leaf_limit = reference_limit(bottom, sizeof(struct bvh_leaf));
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
        const struct box_ray *ray = level_of(walker, at);
        const struct structure_header *structure = (const void *)ray->structure;
        if (UNLIKELY(!ray->node_limit || !item_is_inside(structure, at)))
            go_astray(walk, slot);
        else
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
        bool at_nodes = __builtin_popcountll(nodes) * 2 > MAX(leaf_count, item_count);
        if (at_nodes && walk->two_levels)
            run_nodes(walk, nodes, (struct manner){ first_hit, true });
        else if (at_nodes)
            run_nodes(walk, nodes, (struct manner){ first_hit, false });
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
        uint32_t triangles = test_leaf(walker, walker->leaf, &test) & walker->untested;
        if (triangles && !take_hits(walker, &test, triangles, first_hit))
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
            walk->two_levels |= bvh_kind(wave_structure(rays, lane)->root) == BVH_NODE;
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
    walk.two_levels = false;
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
