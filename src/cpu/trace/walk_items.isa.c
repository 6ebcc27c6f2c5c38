/* The step of an incoherent ray at an instance, which it enters, or at a box, where it stops. */
#include "cpu/trace/walker.h"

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
    identify_hit(walker, stop_at_candidate(walker, NULL, 0), rules & RULE_OPAQUE ? HIT_PROCEDURAL_OPAQUE : HIT_PROCEDURAL,
             box->geometry, box->primitive);
    return BVH_EMPTY;
}

void walk_items(struct walk *walk, uint64_t slots)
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

