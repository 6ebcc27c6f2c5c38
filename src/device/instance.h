/* How every builder turns the program's instance descriptions into records, and bounds them. */
#pragma once

#include "device/geometry.h"

/* D3D12_RAYTRACING_INSTANCE_DESC */
struct instance_desc {
    float transform[3][4];
    uint32_t id_and_mask, contribution_and_flags;
    uint64_t bottom;
};

/* NULL after a fault. */
INLINE const struct instance_desc *instance_find_desc(const struct build *build, uint32_t index)
{
    if (!build->instance_pointers)
        return (const struct instance_desc *)build->instances + index;
    uint64_t address = ((const uint64_t *)build->instances)[index];
    struct span span = address_resolve(build->allocations, address);
    if (span.size >= sizeof(struct instance_desc) && address % 8 == 0)
        return (const struct instance_desc *)span.data;
    BUILD_FAULT(build, "the pointer to instance %llu is 0x%llx; it must be a 16-byte aligned address in a live buffer",
                index, address, 0);
    return NULL;
}

/* NULL after a fault. */
INLINE const struct structure_header *instance_find_bottom(const struct build *build, uint32_t index, uint64_t address)
{
    struct span span = address_resolve(build->allocations, address);
    const struct structure_header *bottom = (const struct structure_header *)span.data;
    if (address % STRUCTURE_ALIGNMENT)
        BUILD_FAULT(build, "instance %llu has the bottom level 0x%llx, which is not aligned to 256 bytes", index,
                    address, 0);
    else if (span.size < sizeof *bottom)
        BUILD_FAULT(build, "instance %llu has the bottom level 0x%llx, which is in no live resource", index, address,
                    0);
    else if (bottom->magic == STRUCTURE_TOP)
        BUILD_FAULT(build, "instance %llu points to a top level at 0x%llx; it needs a bottom level", index, address, 0);
    else if (bottom->magic != STRUCTURE_BOTTOM || bottom->size > span.size)
        BUILD_FAULT(build, "instance %llu points to 0x%llx, where no bottom level was built, or it was overwritten",
                    index, address, 0);
    else
        return bottom;
    return NULL;
}

/* False when there is no finite inverse. */
INLINE bool transform_invert(const float m[3][4], float inverse[3][4])
{
    double adjugate[3][3];
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            adjugate[j][i] = (double)m[(i + 1) % 3][(j + 1) % 3] * m[(i + 2) % 3][(j + 2) % 3] -
                             (double)m[(i + 1) % 3][(j + 2) % 3] * m[(i + 2) % 3][(j + 1) % 3];
    double scale = 1 / (m[0][0] * adjugate[0][0] + m[0][1] * adjugate[1][0] + m[0][2] * adjugate[2][0]);
    point poison = 0;
    for (int i = 0; i < 3; i++) {
        double x = adjugate[i][0] * scale, y = adjugate[i][1] * scale, z = adjugate[i][2] * scale;
        point row = { (float)x, (float)y, (float)z, (float)(0 - (x * m[0][3] + y * m[1][3] + z * m[2][3])) };
        *(point *)inverse[i] = row;
        poison += row * 0;
    }
    return poison.x + poison.y + poison.z + poison.w == 0;
}

/* Fills a record. Returns its bottom level, or NULL when no ray can hit the instance. */
INLINE const struct structure_header *instance_make(const struct build *build, uint32_t index, struct instance *out)
{
    const struct instance_desc *desc = instance_find_desc(build, index);
    *out = (struct instance){ 0 };
    if (!desc)
        return NULL;
    __builtin_memcpy(out->object_to_world, desc->transform, sizeof desc->transform);
    out->id_and_mask = desc->id_and_mask;
    out->contribution_and_flags = desc->contribution_and_flags;
    out->bottom = desc->bottom;
    if (!transform_invert(out->object_to_world, out->world_to_object)) {
        __builtin_memset(out->world_to_object, 0, sizeof out->world_to_object);
        return NULL;
    }
    if (!out->bottom || !(out->id_and_mask >> 24))
        return NULL;
    const struct structure_header *bottom = instance_find_bottom(build, index, out->bottom);
    return bottom && bottom->bounds[0][0] <= bottom->bounds[1][0] ? bottom : NULL;
}

/* Where an instance that cannot be hit is placed, in a tree that an update may bring it back into. */
INLINE point instance_origin(const struct instance *instance)
{
    point origin = { instance->object_to_world[0][3], instance->object_to_world[1][3],
                     instance->object_to_world[2][3] };
    return point_min(COORDINATE_LIMIT, point_max(-COORDINATE_LIMIT, nan_lanes(origin) ? (point)0 : origin));
}

/* Whether a box stays as tight as it was. */
INLINE bool instance_keeps_axes(const struct instance *instance)
{
    int used = 0;
    UNROLL
    for (int i = 0; i < 9; i++)
        used += instance->object_to_world[i / 3][i % 3] != 0;
    return used == 3;
}

/* The world's box around one in the instance, and how far to move its planes outward, since both it and the rays that
 * enter the instance are rounded. */
INLINE point instance_bounds(const struct instance *instance, const float bounds[2][3], point *lower, point *upper)
{
    const float(*m)[4] = instance->object_to_world;
    point low = { m[0][3], m[1][3], m[2][3] }, high = low, size = __builtin_elementwise_abs(low);
    for (int axis = 0; axis < 3; axis++) {
        point column = { m[0][axis], m[1][axis], m[2][axis] };
        point a = column * bounds[0][axis], b = column * bounds[1][axis];
        low += point_min(a, b);
        high += point_max(a, b);
        size += point_max(__builtin_elementwise_abs(a), __builtin_elementwise_abs(b));
    }
    *lower = point_min(COORDINATE_LIMIT, point_max(-COORDINATE_LIMIT, low));
    *upper = point_max(-COORDINATE_LIMIT, point_min(COORDINATE_LIMIT, high));
    return point_min(COORDINATE_LIMIT, size) * 0x1p-20f;
}
