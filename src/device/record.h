/* Shader tables: which record a hit names, and which shaders a record names. */
#pragma once

#include "device/invocation.h"
#include "device/shader_group.h"

/* Raytracing.md, "Hit group table indexing". For vectors too. */
#define HIT_GROUP_INDEX(of_ray, multiplier, geometry, of_instance) \
    ((of_ray) + (multiplier) * (geometry) + (of_instance))

INLINE const struct shader_table *table_of_stage(const struct launch *launch, enum shader_stage stage)
{
    return stage == STAGE_RAY_GENERATION ? &launch->ray_generation
           : stage == STAGE_MISS         ? &launch->miss
           : stage == STAGE_CALLABLE     ? &launch->callable
                                         : &launch->hit_groups;
}

PER_LANE void report_bad_record(const struct launch *launch, enum shader_stage stage, uint32_t index, uint32_t x,
                                uint32_t y, uint32_t z);

/* The group that a record names, for the ray at x, y, z. After a fault, and for the null identifier, it has no shaders.
 */
INLINE const struct shader_group *record_group(const struct launch *launch, enum shader_stage stage, uint32_t index,
                                               uint32_t x, uint32_t y, uint32_t z)
{
    static const struct shader_group no_group;
    const struct shader_table *table = table_of_stage(launch, stage);
    enum group_kind kind = stage == STAGE_RAY_GENERATION ? GROUP_RAY_GENERATION
                           : stage == STAGE_MISS         ? GROUP_MISS
                           : stage == STAGE_CALLABLE     ? GROUP_CALLABLE
                                                         : GROUP_TRIANGLES;
    if (LIKELY(index < constant_u32(&table->count))) {
        uint32_t record = index * constant_u32(&table->stride);
        u32x2 identifier = *(const u32x2 *)constant_memory((const uint8_t *)constant_pointer(&table->records) + record);
        uint32_t number = MIN(identifier.x, constant_u32(&launch->group_count) - 1);
        const uint8_t *groups = constant_pointer(&launch->groups);
        const struct shader_group *group = (const void *)(groups + number * (uint32_t)sizeof *group);
        u32x2 found = *(const u32x2 *)constant_memory(group);
        if (LIKELY((found.x == identifier.y) & (MIN(found.y, GROUP_TRIANGLES) == kind)))
            return group;
        if (!(identifier.x | identifier.y))
            return &no_group;
    }
    report_bad_record(launch, stage, index, x, y, z);
    return &no_group;
}
