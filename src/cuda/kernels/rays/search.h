/* One ray's search through the tree of cuda/bvh/layout.h, a step at a time.
 *
 * A group is the children of one node that the ray has yet to visit: its nodes, or its leaves. The ray holds one group
 * of each kind, and its stack holds the rest. */
#pragma once

#include "cuda/bvh/layout.h"
#include "cuda/kernels/warp.h"
#include "device/trace.h"
#include "device/triangle.h"

typedef float float4 __attribute__((ext_vector_type(4)));
typedef uint32_t uint4 __attribute__((ext_vector_type(4)));
typedef _Float16 half8 __attribute__((ext_vector_type(8)));
#define READ(type, address) (*GLOBAL(const type, constant_memory(address)))

/* The low byte of `bits` is the children still to visit; for nodes it is in the ray's order. The next byte is the
 * slots of all the children of that kind. */
struct group {
    _Alignas(8) uint32_t first;
    uint32_t bits;
};
enum { SLOTS_SHIFT = 8, PENDING = 0xff, GROUP_OF_LEAVES = 1 << 16, SECOND_TRIANGLE = 1 << 17 };

/* Each level of the top can leave a group of nodes, the last one its leaves too, and each level of a bottom one. */
enum { STACK_SIZE = 2 * WIDE_MAX_DEPTH + 4, NO_INSTANCE = UINT32_MAX };

/* Where a search stands, apart from what follows from the ray and the instance. */
struct position {
    struct group nodes, leaves;
    uint32_t depth;
    uint32_t instance, instance_depth;
};

/* The ray in the space of the structure that it is in. */
struct frame {
    const uint8_t *structure;
    uint32_t units; /* Its size, in those of a box. */
    float origin[3], inverse[3];
    uint32_t octant;
    uint32_t flags_of_instance;
    bool boxes;
    uint32_t axis;
    float slopes[2], direction_z;
};

/* By its bits, or LLVM makes a switch of it, and a warp's rays differ in their axes. */
INLINE float pick(uint32_t axis, float x, float y, float z)
{
    float x_or_y = axis & 1 ? y : x;
    return axis & 2 ? z : x_or_y;
}

INLINE void rotate(uint32_t axis, float x, float y, float z, float out[3])
{
    out[0] = pick(axis, y, z, x);
    out[1] = pick(axis, z, x, y);
    out[2] = pick(axis, x, y, z);
}

/* A direction that is nearly zero on an axis counts as 2^-60 of its length there, which keeps products finite. */
INLINE void aim(struct frame *frame, const void *structure, const float origin[3], const float direction[3])
{
    float least =
        0x1p-60f * __builtin_fmaxf(__builtin_fmaxf(__builtin_fabsf(direction[0]), __builtin_fabsf(direction[1])),
                                   __builtin_fabsf(direction[2]));
    frame->structure = structure;
    frame->units =
        divide_up(READ(uint64_t, &((const struct structure_header *)structure)->size), sizeof(struct wide_box));
    frame->octant = 0;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float size = __builtin_fmaxf(__builtin_fabsf(direction[axis]), least);
        frame->origin[axis] = origin[axis];
        frame->inverse[axis] = __nvvm_rcp_approx_ftz_f(__builtin_copysignf(size, direction[axis]));
        frame->octant |= float_bits(direction[axis]) >> 31 << axis;
    }
}

INLINE void aim_at_top(struct frame *frame, const struct ray *ray)
{
    aim(frame, (const void *)(uintptr_t)words_join(ray->structure), ray->origin, ray->direction);
}

/* Gives the bottom level's root, or 0 if the ray has nothing to do in it. */
INLINE uint32_t aim_at_instance(struct frame *frame, const struct launch *launch, const struct ray *ray, uint32_t index)
{
    const struct instance *record = ray_instance(ray, index);
    uint4 words = READ(uint4, &record->id_and_mask);
    struct instance instance = { .id_and_mask = words.x,
                                 .contribution_and_flags = words.y,
                                 .bottom = (uint64_t)words.w << 32 | words.z };
    if (!instance_visible(&instance, ray->instance_mask) || !instance.bottom)
        return 0;
    const struct structure_header *bottom = instance_bottom(launch, &instance, index);
    if (!bottom)
        return 0;
    uint32_t root = READ(uint32_t, &bottom->root);
    if (!root || ray->flags & (root & WIDE_ROOT_BOXES ? RAY_SKIP_PROCEDURAL : RAY_SKIP_TRIANGLES))
        return 0;

    float origin[3], direction[3], turned[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float4 row = READ(float4, record->world_to_object[axis]);
        origin[axis] = TRANSFORM_POINT(row, ray->origin[0], ray->origin[1], ray->origin[2]);
        direction[axis] = TRANSFORM_DIRECTION(row, ray->direction[0], ray->direction[1], ray->direction[2]);
    }
    aim(frame, bottom, origin, direction);
    frame->flags_of_instance = instance_flags(&instance);
    frame->boxes = root & WIDE_ROOT_BOXES;
    frame->axis = dominant_axis(direction);
    rotate(frame->axis, direction[0], direction[1], direction[2], turned);
    struct sheared_ray sheared = shear_ray(origin, turned);
    frame->slopes[0] = sheared.slopes[0];
    frame->slopes[1] = sheared.slopes[1];
    frame->direction_z = sheared.direction_z;
    return root;
}

/* The root is the only child, in whichever slot comes first. */
INLINE void begin_tree(struct position *at, uint32_t root)
{
    uint32_t index = root & WIDE_ROOT_INDEX;
    at->nodes = (struct group){ index, root && !(root & WIDE_ROOT_LEAF) };
    at->leaves = (struct group){ index, root & WIDE_ROOT_LEAF ? 1 | GROUP_OF_LEAVES : 0 };
}

INLINE uint32_t child_index(struct group group, uint32_t slot)
{
    return group.first + __builtin_popcount(group.bits >> SLOTS_SHIFT & PENDING & ((1u << slot) - 1));
}

/* Bit i moves to bit i ^ octant. */
INLINE uint32_t in_ray_order(uint32_t slots, uint32_t octant)
{
    slots = octant & 1 ? (slots & 0x55) << 1 | (slots >> 1 & 0x55) : slots;
    slots = octant & 2 ? (slots & 0x33) << 2 | (slots >> 2 & 0x33) : slots;
    return octant & 4 ? (slots * 0x101 >> 4) & PENDING : slots;
}

/* The slots whose boxes the ray meets. Distances are compared as integers, which is right for those that are not
 * negative, and lets newer GPUs take three at a time. Each range is widened by more than its rounding error. */
INLINE uint32_t test_node(const struct frame *frame, const struct wide_node *node, float t_min, float t_max)
{
    float4 grid = READ(float4, node);
    half8 near[3], far[3];
    float step[3], near_start[3], far_start[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        uint32_t backward = frame->octant >> axis & 1;
        near[axis] = READ(half8, node->planes[axis][backward]);
        far[axis] = READ(half8, node->planes[axis][!backward]);
        step[axis] = grid.w * frame->inverse[axis];
        float start = (grid[axis] - frame->origin[axis]) * frame->inverse[axis];
        float size = mad(__builtin_fabsf(step[axis]), 1024, __builtin_fabsf(start));
        near_start[axis] = mad(size, -0x1p-20f, start);
        far_start[axis] = mad(size, 0x1p-20f, start);
    }
    uint32_t hits = 0;
    UNROLL
    for (int slot = 0; slot < WIDE_CHILDREN; slot++) {
        int32_t enter = float_bits(t_min), leave = float_bits(t_max);
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            enter = __builtin_elementwise_max(enter,
                                              (int32_t)float_bits(mad(near[axis][slot], step[axis], near_start[axis])));
            leave = __builtin_elementwise_min(leave,
                                              (int32_t)float_bits(mad(far[axis][slot], step[axis], far_start[axis])));
        }
        hits |= enter <= leave ? 1u << slot : 0;
    }
    return hits;
}

/* An item that ends in the last unit is inside, since an allocation is padded. */
INLINE bool is_inside(const struct frame *frame, uint32_t index, uint32_t item_bytes)
{
    return index < (item_bytes < sizeof(struct wide_box) ? frame->units * (sizeof(struct wide_box) / item_bytes)
                                                         : frame->units / (item_bytes / sizeof(struct wide_box)));
}

/* Gives false in a tree that has been overwritten. A node comes before its children, so no path is a cycle. */
INLINE bool visit_node(struct position *at, struct group *stack, const struct frame *frame, const struct ray *ray)
{
    uint32_t slot = __builtin_ctz(at->nodes.bits) ^ frame->octant;
    uint32_t index = child_index(at->nodes, slot);
    if (UNLIKELY(!is_inside(frame, index, sizeof(struct wide_node)) || at->depth > STACK_SIZE - 3))
        return false;
    const struct wide_node *node = (const struct wide_node *)frame->structure + index;
    at->nodes.bits &= at->nodes.bits - 1;
    if (at->nodes.bits & PENDING)
        stack[at->depth++] = at->nodes;
    uint4 children = READ(uint4, &node->first_node);
    uint32_t hits = test_node(frame, node, ray->t_min, ray->committed.t);
    at->nodes =
        (struct group){ children.x, children.z << SLOTS_SHIFT | in_ray_order(hits & children.z, frame->octant) };
    at->leaves = (struct group){ children.y, children.w << SLOTS_SHIFT | (hits & children.w) | GROUP_OF_LEAVES };
    return children.x > index || !children.z;
}

INLINE bool same_side(float u, float v, float w)
{
    return (__builtin_fminf(__builtin_fminf(u, v), w) >= 0) | (__builtin_fmaxf(__builtin_fmaxf(u, v), w) <= 0);
}

/* Both triangles get the edge test, and the first that passes gets the rest. If both do, the ray visits again. */
INLINE void visit_quad(struct position *at, const struct frame *frame, struct ray *ray, uint32_t index, bool asks)
{
    const struct wide_quad *quad = (const struct wide_quad *)frame->structure + index;
    struct sheared_ray sheared = { .slopes = { frame->slopes[0], frame->slopes[1] } };
    float corners[4][3];
    uint32_t words[4];
    UNROLL
    for (int i = 0; i < 4; i++) {
        float4 vertex = READ(float4, &quad->vertices[i]);
        float turned[3];
        rotate(frame->axis, vertex.x - frame->origin[0], vertex.y - frame->origin[1], vertex.z - frame->origin[2],
               turned);
        shear_vertex(&sheared, turned, corners[i]);
        words[i] = float_bits(vertex.w);
    }
#define EDGE(a, b) EDGE_FUNCTION(corners[a][0], corners[a][1], corners[b][0], corners[b][1])
    float shared = EDGE(1, 0);
    bool first =
        same_side(shared, EDGE(0, 2), EDGE(2, 1)) & !(words[2] & WIDE_ABSENT) & !(at->leaves.bits & SECOND_TRIANGLE);
    bool second = same_side(-shared, EDGE(1, 3), EDGE(3, 0)) & !(words[3] & WIDE_ABSENT);
    at->leaves.bits = first && second ? at->leaves.bits | SECOND_TRIANGLE
                                      : at->leaves.bits & (at->leaves.bits - 1) & ~SECOND_TRIANGLE;
    if (!first && !second)
        return;

    float vertices[3][3];
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        vertices[0][axis] = first ? corners[2][axis] : corners[3][axis];
        vertices[1][axis] = first ? corners[1][axis] : corners[0][axis];
        vertices[2][axis] = first ? corners[0][axis] : corners[1][axis];
    }
    struct triangle_hit hit;
    if (!triangle_test(&(struct sheared_ray){ .direction_z = frame->direction_z }, vertices, &hit) ||
        !TRIANGLE_IN_EXTENTS(hit.t, ray->t_min, ray->committed.t))
        return;
    uint32_t geometry = first ? words[2] : words[3], apex = geometry >> WIDE_ROTATION_SHIFT & 3;
    bool opaque = hit_is_opaque(ray->flags, frame->flags_of_instance, geometry & WIDE_OPAQUE);
    uint32_t kind = triangle_kind(frame->flags_of_instance, hit.clockwise);
    if (triangle_is_culled(ray->flags, frame->flags_of_instance, opaque, kind))
        return;
    const float *w = hit.weights;
    ray->candidate = (struct hit){ HIT_TRIANGLE,
                                   hit.t,
                                   at->instance,
                                   geometry & WIDE_GEOMETRY_MASK,
                                   first ? words[0] : words[1],
                                   kind,
                                   { pick(apex, w[1], w[0], w[2]), pick(apex, w[2], w[1], w[0]) } };
    if (opaque || !asks) {
        ray_commit(ray, false);
        ray->candidate.type = HIT_NONE;
    }
}

INLINE void visit_box(struct position *at, const struct frame *frame, struct ray *ray, uint32_t index)
{
    const struct wide_box *box = (const struct wide_box *)frame->structure + index;
    float4 lower = READ(float4, box->lower), upper = READ(float4, box->upper);
    float enter = ray->t_min, leave = ray->committed.t;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float slack = 0x1p-20f * (__builtin_fabsf(lower[axis]) + __builtin_fabsf(upper[axis]) +
                                  __builtin_fabsf(frame->origin[axis]));
        float a = (lower[axis] - frame->origin[axis] - slack) * frame->inverse[axis];
        float b = (upper[axis] - frame->origin[axis] + slack) * frame->inverse[axis];
        enter = __builtin_fmaxf(enter, __builtin_fminf(a, b));
        leave = __builtin_fminf(leave, __builtin_fmaxf(a, b));
    }
    at->leaves.bits &= at->leaves.bits - 1;
    uint32_t geometry = float_bits(upper.w);
    bool opaque = hit_is_opaque(ray->flags, frame->flags_of_instance, geometry & WIDE_OPAQUE);
    if (enter > leave || geometry & WIDE_ABSENT || box_is_culled(ray->flags, opaque))
        return;
    ray->candidate = (struct hit){ opaque ? HIT_PROCEDURAL_OPAQUE : HIT_PROCEDURAL, .instance = at->instance,
                                   .geometry = geometry & WIDE_GEOMETRY_MASK, .primitive = float_bits(lower.w) };
}

INLINE bool visit_instance(struct position *at, struct group *stack, struct frame *frame, const struct launch *launch,
                           const struct ray *ray, uint32_t index)
{
    uint32_t instance = READ(uint32_t, (const uint32_t *)frame->structure + index);
    at->leaves.bits &= at->leaves.bits - 1;
    if (UNLIKELY(instance >= READ(uint32_t, frame->structure + offsetof(struct structure_header, count))))
        return false;
    uint32_t root = aim_at_instance(frame, launch, ray, instance);
    if (!root)
        return true;
    if (at->nodes.bits & PENDING)
        stack[at->depth++] = at->nodes;
    if (at->leaves.bits & PENDING)
        stack[at->depth++] = at->leaves;
    at->instance = instance;
    at->instance_depth = at->depth;
    begin_tree(at, root);
    return true;
}

/* False when there is nothing left. */
INLINE bool take_group(struct position *at, const struct group *stack, struct frame *frame, const struct ray *ray)
{
    if (!at->depth)
        return false;
    if (at->depth == at->instance_depth && at->instance != NO_INSTANCE) {
        at->instance = NO_INSTANCE;
        aim_at_top(frame, ray);
    }
    struct group group = stack[--at->depth];
    if (group.bits & GROUP_OF_LEAVES)
        at->leaves = group;
    else
        at->nodes = group;
    return true;
}

INLINE bool can_hit(const struct ray *ray)
{
    const float *o = ray->origin, *d = ray->direction;
    float length = __builtin_fabsf(d[0]) + __builtin_fabsf(d[1]) + __builtin_fabsf(d[2]);
    return length > 0 && (length + o[0] + o[1] + o[2]) * 0 == 0 && ray->t_min <= ray->committed.t;
}

struct search {
    struct position at;
    struct frame frame;
    bool damaged;
};

INLINE void search_begin(struct search *search, struct ray *ray)
{
    *search = (struct search){ .at.instance = NO_INSTANCE };
    aim_at_top(&search->frame, ray);
    const uint8_t *top = search->frame.structure;
    begin_tree(&search->at, can_hit(ray) ? READ(uint32_t, top + offsetof(struct structure_header, root)) : 0);
    ray->status = RAY_RUNNING;
}

/* False in a tree that has been overwritten. */
INLINE bool visit_leaf(struct search *search, struct group *stack, const struct launch *launch, struct ray *ray,
                       bool asks)
{
    struct position *at = &search->at;
    struct frame *frame = &search->frame;
    uint32_t index = child_index(at->leaves, __builtin_ctz(at->leaves.bits));
    if (at->instance == NO_INSTANCE)
        return is_inside(frame, index, sizeof(uint32_t)) && visit_instance(at, stack, frame, launch, ray, index);
    bool boxes = frame->boxes && !(ray->flags & RAY_SKIP_PROCEDURAL);
    if (UNLIKELY(!(boxes ? is_inside(frame, index, sizeof(struct wide_box))
                         : is_inside(frame, index, sizeof(struct wide_quad)))))
        return false;
    if (boxes)
        visit_box(at, frame, ray, index);
    else
        visit_quad(at, frame, ray, index, asks);
    return true;
}

/* Visits a node, a leaf or both, and may leave a candidate. Unless the caller `asks` about triangles that are not
 * opaque, they are committed like the others. */
INLINE void search_step(struct search *search, struct group *stack, const struct launch *launch, struct ray *ray,
                        bool asks)
{
    struct position *at = &search->at;
    if (!((at->nodes.bits | at->leaves.bits) & PENDING) && !take_group(at, stack, &search->frame, ray)) {
        ray->status = RAY_DONE;
        return;
    }
    bool sound = at->leaves.bits & PENDING || visit_node(at, stack, &search->frame, ray);
    if (sound && at->leaves.bits & PENDING)
        sound = visit_leaf(search, stack, launch, ray, asks);
    search->damaged = !sound;
    ray->status = sound ? ray->status : RAY_DONE;
}

INLINE void search_end(const struct search *search, const struct launch *launch)
{
    if (UNLIKELY(search->damaged))
        report_damaged_tree(launch);
}
