/* The loop for incoherent rays. A single ray's traversal mispredicts at every step, so this one has no branch on
 * what a ray meets: rays wait in a queue for each kind of step, and a step files its ray by arithmetic. */
#include "cpu/trace/steps.h"

/* More would push the rays' own state out of the first-level cache. */
#ifndef IN_FLIGHT
#define IN_FLIGHT 32
#endif
#ifndef KEEP
#define KEEP 6
#endif

/* A ray as the box test wants it, in one level's space. */
struct box_ray {
    f32x4 inverse, bias; /* The distance to a plane is plane * inverse + bias. */
    const uint8_t *structure;
    uint8_t offsets[8]; /* In a node, in units of 8 bytes: the planes it enters by, those it leaves by, its order. */
};

/* All that a ray keeps between steps, and between calls. */
struct walker {
    uint32_t at;     /* The reference that the next step is for. */
    uint32_t height; /* Of the stack. */
    int32_t entry, exit;
    struct box_ray levels[2]; /* Bottom, then top. */
    struct wave_rays *rays;
    uint32_t lane;
    uint32_t untested; /* Of the leaf in which it stopped at a candidate. */

    struct sheared_ray sheared;
    float t_min, t_max;
    uint8_t axes[4];
    uint32_t flags, instance, instance_flags, leaf;

    _Alignas(64) int32_t references[TRACE_STACK_ENTRIES];
    int32_t distances[TRACE_STACK_ENTRIES];
};
_Static_assert(sizeof(struct walker) <= TRACE_RAY_BYTES && TRACE_RAY_BYTES % 128 == 64, "see TRACE_RAY_BYTES");

enum { RING = 256 };

struct queues {
    struct walker *nodes[RING], *leaves[IN_FLIGHT + 1], *items[IN_FLIGHT + 1];
};

/* Kept apart from the queues, so that they live in registers. */
struct cursors {
    size_t first_node, nodes, leaves, items;
};

INLINE void file(struct queues *queues, struct cursors *cursors, struct walker *walker, uint32_t reference)
{
    walker->at = reference;
    queues->nodes[cursors->nodes % RING] = queues->leaves[cursors->leaves] = queues->items[cursors->items] = walker;
    cursors->nodes += bvh_kind(reference) == BVH_NODE;
    cursors->leaves += bvh_kind(reference) == BVH_TRIANGLES;
    cursors->items += bvh_kind(reference) == BVH_ITEM;
}

/* The bottom of every stack is BVH_EMPTY, which no queue takes. */
INLINE uint32_t pop(struct walker *walker, uint32_t height)
{
    walker->height = height - 1;
    return walker->references[height - 1];
}

#define PLANE_OFFSET(axis, side) (offsetof(struct bvh_node, planes[axis][(side) & 1]) / 8)
#define OCTANT_OFFSETS(o)       \
    { PLANE_OFFSET(0, o),       \
      PLANE_OFFSET(1, o >> 1),  \
      PLANE_OFFSET(2, o >> 2),  \
      PLANE_OFFSET(0, ~o),      \
      PLANE_OFFSET(1, ~o >> 1), \
      PLANE_OFFSET(2, ~o >> 2), \
      offsetof(struct bvh_node, orders[o]) / 8 }

/* Returns the dominant axis, or 3 if the direction is not finite. */
INLINE uint32_t aim(struct box_ray *ray, const void *structure, f32x4 origin, f32x4 direction)
{
    static const uint8_t offsets[8][8] = { OCTANT_OFFSETS(0), OCTANT_OFFSETS(1), OCTANT_OFFSETS(2), OCTANT_OFFSETS(3),
                                           OCTANT_OFFSETS(4), OCTANT_OFFSETS(5), OCTANT_OFFSETS(6), OCTANT_OFFSETS(7) };
    i32x4 lengths = (i32x4)ABS(direction), longest = INTEGER_MAX(INTEGER_MAX(lengths, lengths.yzxw), lengths.zxyw);
    f32x4 inverse = BOX_INVERSE(f32x4, i32x4, direction, (f32x4)longest);
    ray->inverse = inverse;
    ray->bias = -origin * inverse;
    ray->structure = structure;
    __builtin_memcpy(ray->offsets, offsets[lanes4((i32x4)inverse) & 7], 8);
    return __builtin_ctz(lanes4((lengths == longest) & (longest < 0x7f800000)) | 8);
}

INLINE f32x4 lane_vector(const float coordinates[3][TRACE_LANES], uint32_t lane)
{
    return (f32x4){ coordinates[0][lane], coordinates[1][lane], coordinates[2][lane], 0 };
}

/* Returns the reference at which the ray goes on. */
INLINE uint32_t enter_instance(const struct launch *launch, struct walker *walker, uint32_t reference)
{
    const struct structure_header *top = (const void *)walker->levels[1].structure, *bottom;
    const struct instance *instance = (const void *)((const uint8_t *)top + bvh_offset(reference));
    const struct wave_rays *rays = walker->rays;
    uint32_t lane = walker->lane, index = (bvh_offset(reference) - top->instances) / sizeof *instance;
    if (!instance_visible(instance, rays->instance_mask[lane]) || !(bottom = instance_bottom(launch, instance, index)))
        return pop(walker, walker->height);

    __m128 columns[4] = { LOAD(f32x4, instance->world_to_object[0]), LOAD(f32x4, instance->world_to_object[1]),
                          LOAD(f32x4, instance->world_to_object[2]) };
    _MM_TRANSPOSE4_PS(columns[0], columns[1], columns[2], columns[3]);
    const float(*o)[TRACE_LANES] = rays->origin, (*d)[TRACE_LANES] = rays->direction;
    f32x4 origin = TRANSFORM_POINT((f32x4 *)columns, o[0][lane], o[1][lane], o[2][lane]);
    f32x4 direction = TRANSFORM_DIRECTION((f32x4 *)columns, d[0][lane], d[1][lane], d[2][lane]);
    uint32_t axis = aim(&walker->levels[0], bottom, origin, direction);
    if (UNLIKELY(axis == 3))
        return pop(walker, walker->height);

    static const int32_t rotations[3][4] = { { 1, 2, 0, 0 }, { 2, 0, 1, 1 }, { 0, 1, 2, 2 } };
    static const uint8_t axes[3][4] = { { 1, 2, 0 }, { 2, 0, 1 }, { 0, 1, 2 } };
    origin = permute4(origin, LOAD(i32x4, rotations[axis]));
    direction = permute4(direction, LOAD(i32x4, rotations[axis]));
    walker->sheared = shear_ray((const float *)&origin, (const float *)&direction);
    __builtin_memcpy(walker->axes, axes[axis], 4);
    walker->instance = index;
    walker->instance_flags = instance_flags(instance);
    return bottom->root;
}

INLINE struct wave_hits *stop_at_candidate(struct walker *walker, uint32_t untested)
{
    walker->untested = untested;
    walker->leaf = walker->at;
    walker->rays->status[walker->lane] = RAY_RUNNING;
    return &walker->rays->candidate;
}

INLINE void identify(const struct walker *walker, struct wave_hits *to, uint32_t type, uint32_t geometry,
                     uint32_t primitive)
{
    uint32_t lane = walker->lane;
    to->type[lane] = type;
    to->instance[lane] = walker->instance;
    to->geometry[lane] = geometry & BVH_GEOMETRY_MASK;
    to->primitive[lane] = primitive;
}

INLINE uint32_t meet_box(struct walker *walker, uint32_t reference)
{
    const struct bvh_box *box = (const void *)(walker->levels[0].structure + bvh_offset(reference));
    bool opaque = hit_is_opaque(walker->flags, walker->instance_flags, box->geometry & BVH_OPAQUE);
    if (box_is_culled(walker->flags, opaque))
        return pop(walker, walker->height);
    identify(walker, stop_at_candidate(walker, 0), opaque ? HIT_PROCEDURAL_OPAQUE : HIT_PROCEDURAL, box->geometry,
             box->primitive);
    return BVH_EMPTY;
}

INLINE uint32_t step_node(struct walker *walker)
{
    const struct box_ray *ray = &walker->levels[walker->at / BVH_TOP & 1];
    const uint64_t *node = (const void *)(ray->structure + (uint64_t)(walker->at & ~BVH_TOP) * 4);
#define DISTANCES(side, axis) \
    (i32x16) MAD(LOAD(f32x16, node + ray->offsets[3 * (side) + (axis)]), ray->inverse[axis], ray->bias[axis])
    i32x16 entry =
        INTEGER_MAX(INTEGER_MAX(DISTANCES(0, 0), DISTANCES(0, 1)), INTEGER_MAX(DISTANCES(0, 2), (i32x16)walker->entry));
    i32x16 exit =
        INTEGER_MIN(INTEGER_MIN(DISTANCES(1, 0), DISTANCES(1, 1)), INTEGER_MIN(DISTANCES(1, 2), (i32x16)walker->exit));
    entry -= SLACK_ULPS;
    uint32_t height = walker->height;
    height += store_chosen_in_order(entry < exit, node[ray->offsets[6]],
                                    LOAD(i32x16, ((const struct bvh_node *)node)->children), entry,
                                    walker->references + height, walker->distances + height);
    return pop(walker, height);
}

/* Makes the ray end at `t`, and drops what is now too far from its stack. */
INLINE void shorten(struct walker *walker, float t)
{
    walker->t_max = t;
    walker->exit = EXIT_LIMIT(int32_t, float_bits(t));
    walker->height = keep_up_to(walker->exit - 1, walker->distances, walker->references, walker->height);
}

INLINE const struct bvh_leaf *current_leaf(const struct walker *walker)
{
    return (const void *)(walker->levels[0].structure + (uint64_t)(walker->at - BVH_TRIANGLES) * 4);
}

INLINE uint32_t step_leaf(const struct walker *walker, struct leaf_test *test)
{
    return test_leaf(current_leaf(walker), walker->axes, &walker->sheared, walker->t_min, walker->t_max, test);
}

/* Takes the triangles that a leaf's test has passed, in order. There is at least one. */
INLINE uint32_t step_hits(struct walker *walker, const struct leaf_test *test, uint32_t triangles)
{
    const struct bvh_leaf *leaf = current_leaf(walker);
    float t_max = walker->t_max;
    do {
        uint32_t i = __builtin_ctz(triangles), geometry = leaf->geometries[i];
        triangles &= triangles - 1;
        const float(*weights)[8] = (const void *)test->weights;
        struct triangle_hit hit = { ((const float *)&test->t)[i],
                                    { weights[0][i], weights[1][i], weights[2][i] },
                                    test->clockwise >> i & 1 };
        if (UNLIKELY(test->on_edge >> i & 1) &&
            !(test_on_edge(leaf, i, walker->axes, &walker->sheared, &hit) && hit.t > walker->t_min))
            continue;
        bool opaque = hit_is_opaque(walker->flags, walker->instance_flags, geometry & BVH_OPAQUE);
        uint32_t kind = triangle_kind(walker->instance_flags, hit.clockwise), lane = walker->lane;
        if (!(hit.t < t_max) || geometry & BVH_DEGENERATE ||
            triangle_is_culled(walker->flags, walker->instance_flags, opaque, kind))
            continue;

        struct wave_hits *to = opaque ? &walker->rays->committed : stop_at_candidate(walker, triangles);
        identify(walker, to, HIT_TRIANGLE, geometry, leaf->primitives[i]);
        to->t[lane] = t_max = hit.t;
        to->kind[lane] = kind;
        to->barycentrics[0][lane] = hit.weights[barycentric_vertex(geometry, 0)];
        to->barycentrics[1][lane] = hit.weights[barycentric_vertex(geometry, 1)];
        if (!opaque || walker->flags & RAY_ACCEPT_FIRST_HIT)
            return BVH_EMPTY;
    } while (triangles);
    shorten(walker, t_max);
    return pop(walker, walker->height);
}

INLINE uint32_t start(const struct launch *launch, struct walker *walker)
{
    const struct wave_rays *rays = walker->rays;
    uint32_t lane = walker->lane;
    const struct structure_header *top = wave_structure(rays, lane);
    walker->entry = ENTRY_LIMIT(int32_t, float_bits(rays->t_min[lane]));
    walker->t_min = bits_float(walker->entry);
    walker->t_max = rays->committed.t[lane];
    walker->exit = EXIT_LIMIT(int32_t, float_bits(walker->t_max));
    walker->flags = rays->flags[lane];
    walker->height = 1;
    walker->references[0] = BVH_EMPTY;
    walker->distances[0] = INT32_MIN;
    if (bvh_kind(top->root) == BVH_ITEM) {
        walker->levels[1].structure = (const uint8_t *)top;
        return enter_instance(launch, walker, top->root);
    }
    uint32_t axis = aim(&walker->levels[1], top, lane_vector(rays->origin, lane), lane_vector(rays->direction, lane));
    return axis == 3 ? BVH_EMPTY : top->root;
}

/* After a candidate, which the caller may have committed. */
static uint32_t resume(struct walker *walker)
{
    shorten(walker, walker->rays->committed.t[walker->lane]);
    if (walker->untested) {
        struct leaf_test test;
        walker->at = walker->leaf;
        step_leaf(walker, &test);
        return step_hits(walker, &test, walker->untested);
    }
    return pop(walker, walker->height);
}

INLINE uint32_t admit(const struct trace_request *request, uint32_t lane, struct walker *walker)
{
    struct wave_rays *rays = request->rays;
    uint32_t status = rays->status[lane];
    walker->rays = rays;
    walker->lane = lane;
    rays->status[lane] = RAY_DONE;
    rays->candidate.type[lane] = HIT_NONE;
    return status == RAY_NEW ? start(request->launch, walker) : status == RAY_RUNNING ? resume(walker) : BVH_EMPTY;
}

INLINE void run_nodes(struct queues *queues, struct cursors *cursors, size_t keep)
{
    while (cursors->nodes - cursors->first_node > keep) {
        struct walker *walker = queues->nodes[cursors->first_node++ % RING];
        file(queues, cursors, walker, step_node(walker));
    }
}

INLINE void run_leaves(struct queues *queues, struct cursors *cursors)
{
    struct passed {
        struct leaf_test test;
        struct walker *walker;
        uint32_t triangles;
    } results[IN_FLIGHT], *passed[IN_FLIGHT];
    size_t count = cursors->leaves, passed_count = 0;
    cursors->leaves = 0;
    for (size_t i = 0; i < count; i++) {
        struct walker *walker = results[i].walker = queues->leaves[i];
        uint32_t triangles = results[i].triangles = step_leaf(walker, &results[i].test), missed = !triangles;
        passed[passed_count] = &results[i];
        passed_count += !missed;
        uint32_t at = walker->at, next = walker->references[walker->height - 1];
        walker->height -= missed;
        file(queues, cursors, walker, next | (missed - 1));
        walker->at = __builtin_unpredictable(missed) ? next : at;
    }
    for (size_t i = 0; i < passed_count; i++)
        file(queues, cursors, passed[i]->walker, step_hits(passed[i]->walker, &passed[i]->test, passed[i]->triangles));
}

INLINE void run_items(const struct launch *launch, struct queues *queues, struct cursors *cursors)
{
    size_t count = cursors->items;
    cursors->items = 0;
    for (size_t i = 0; i < count; i++) {
        struct walker *walker = queues->items[i];
        uint32_t at = walker->at;
        file(queues, cursors, walker, at & BVH_TOP ? enter_instance(launch, walker, at) : meet_box(walker, at));
    }
}

void ISA_NAME(trace_interleaved)(struct trace_request *const *requests, uint32_t count)
{
    struct queues queues;
    struct cursors cursors = { 0 };
    const struct launch *launch = requests[0]->launch;
    struct trace_request *const *end = requests + count;
    uint32_t waiting = requests[0]->lanes;
    for (;;) {
        size_t in_flight = cursors.nodes - cursors.first_node + cursors.leaves + cursors.items;
        for (; in_flight < IN_FLIGHT && requests < end; in_flight++) {
            while (!waiting && ++requests < end)
                waiting = requests[0]->lanes;
            if (!waiting)
                break;
            uint32_t lane = __builtin_ctz(waiting);
            waiting &= waiting - 1;
            struct walker *walker = (void *)(requests[0]->memory + lane * TRACE_RAY_BYTES);
            file(&queues, &cursors, walker, admit(requests[0], lane, walker));
        }
        if (!in_flight)
            return;
        run_nodes(&queues, &cursors, in_flight > 2 * KEEP ? KEEP : in_flight / 2);
        run_leaves(&queues, &cursors);
        run_items(launch, &queues, &cursors);
    }
}
