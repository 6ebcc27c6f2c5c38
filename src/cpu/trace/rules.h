/* The hit rules (device/hit.h) for one ray in one instance, as bits that a primitive's properties pick from. */
#pragma once

#include "cpu/bvh/layout.h"
#include "device/hit.h"

enum {
    RULE_OPAQUE = 1 << 0, /* Shifted by whether the geometry is opaque, as are the next two. */
    RULE_SEES_BOX = 1 << 2,
    RULE_SEES_TRIANGLE = 1 << 8, /* And by 2 for a degenerate one, and by 4 for a clockwise one. */
    RULE_SEES_CLOCKWISE = RULE_SEES_TRIANGLE << 4,
    RULE_SEES_BOTH_SIDES = RULE_SEES_TRIANGLE | RULE_SEES_CLOCKWISE,
    RULE_CLOCKWISE_IS_BACK = 1 << 4,
};
_Static_assert(BVH_DEGENERATE == 2 * BVH_OPAQUE, "they index the rules");

static inline uint32_t make_rules(uint32_t ray_flags, uint32_t flags_of_instance)
{
    uint32_t rules = triangle_kind(flags_of_instance, true) == HIT_KIND_BACK ? RULE_CLOCKWISE_IS_BACK : 0;
    for (int geometry = 0; geometry < 2; geometry++) {
        bool opaque = hit_is_opaque(ray_flags, flags_of_instance, geometry);
        rules |= (opaque * RULE_OPAQUE | !box_is_culled(ray_flags, opaque) * RULE_SEES_BOX) << geometry;
        for (int clockwise = 0; clockwise < 2; clockwise++)
            if (!triangle_is_culled(ray_flags, flags_of_instance, opaque, triangle_kind(flags_of_instance, clockwise)))
                rules |= RULE_SEES_TRIANGLE << (4 * clockwise + geometry);
    }
    return rules;
}

/* Flags seldom change from one ray or instance to the next. Zeroed memory is an empty cache. */
struct rule_cache {
    uint64_t key;
    uint32_t rules;
};

INLINE uint32_t find_rules(struct rule_cache *cache, uint32_t ray_flags, const struct instance *instance)
{
    uint64_t key = (uint64_t)ray_flags << 32 | instance_flags(instance) << 1 | 1;
    if (UNLIKELY(key != cache->key))
        *cache = (struct rule_cache){ key, make_rules(ray_flags, instance_flags(instance)) };
    return cache->rules;
}

INLINE uint32_t rules_for(uint32_t rules, uint32_t geometry) { return rules >> (geometry / BVH_OPAQUE & 3); }
INLINE uint32_t rules_kind(uint32_t rules, bool clockwise)
{
    return HIT_KIND_BACK - (clockwise != !!(rules & RULE_CLOCKWISE_IS_BACK));
}
