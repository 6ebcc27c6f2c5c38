/* Sorts a packet's rays into groups, and takes each into one level's space. */
#include "cpu/trace/frustum.h"

/* The first ray of a group, whose octant and axis the others must share. */
struct leader {
    float origin[3], direction[3];
    const float *rows[3]; /* Of the instance's transform. */
};

/* Fills in the rest of a chunk of rays that `leader` leads, and returns the lanes that are of its group. */
INLINE integers aim_chunk(const struct packet *packet, struct group *group, const struct leader *leader, uint32_t index,
                          integers wanted, struct extremes *extremes, bool is_bottom, bool one_origin)
{
    floats world[2][3], origin[3], direction[3];
#pragma unroll
    for (int i = 0; i < 3; i++) {
        world[0][i] = CHUNK_OF(floats, packet, index, origin[i]);
        world[1][i] = CHUNK_OF(floats, packet, index, direction[i]);
    }
    integers members = wanted, lengths[3];
#pragma unroll
    for (int i = 0; i < 3; i++) {
        origin[i] = is_bottom ? TRANSFORM_POINT(leader->rows[i], world[0][0], world[0][1], world[0][2]) : world[0][i];
        direction[i] =
            is_bottom ? TRANSFORM_DIRECTION(leader->rows[i], world[1][0], world[1][1], world[1][2]) : world[1][i];
        members &= (direction[i] < 0) == -(leader->direction[i] < 0);
        lengths[i] = (integers)ABS(direction[i]);
    }
    if (is_bottom) /* Among equals, the first axis is the dominant one. */
        members &=
            (lengths[0] + (group->axes[2] == 2) <= lengths[2]) & (lengths[1] + (group->axes[2] != 0) <= lengths[2]);

    struct chunk *chunk = &group->chunks[index];
#pragma unroll
    for (int i = 0; i < 3; i++) {
        origin[i] = one_origin ? (floats)leader->origin[i] : members ? origin[i] : (floats)leader->origin[i];
        direction[i] = members ? direction[i] : (floats)leader->direction[i];
        lengths[i] = (integers)ABS(direction[i]);
    }
    floats longest = (floats)(is_bottom ? lengths[2] : INTEGER_MAX(INTEGER_MAX(lengths[0], lengths[1]), lengths[2]));
#pragma unroll
    for (int i = 0; i < 3; i++) {
        floats inverse = BOX_INVERSE(floats, integers, direction[i], longest);
        chunk->inverse[i] = inverse;
        chunk->bias[i] = -origin[i] * inverse;
        if (!one_origin)
            extremes_add(extremes, EXTREME_ORIGIN + i, origin[i]);
        extremes_add(extremes, EXTREME_INVERSE + i, inverse);
    }
    if (is_bottom) {
#pragma unroll
        for (int i = 0; i < 3 && !one_origin; i++)
            chunk->origin[i] = origin[i];
#pragma unroll
        for (int i = 0; i < 2; i++)
            extremes_add(extremes, EXTREME_SLOPE + i, chunk->slopes[i] = -direction[i] / direction[2]);
        chunk->direction_z = direction[2];
    }
    integers entry = members ? ENTRY_LIMIT(integers, CHUNK_OF(floats, packet, index, t_min)) : INT32_MAX;
    integers exit = members ? EXIT_LIMIT(integers, CHUNK_OF(floats, packet, index, committed.t)) : EXIT_NEVER;
    extremes->entry = INTEGER_MIN(extremes->entry, chunk->entry = entry);
    extremes->exit = INTEGER_MAX(extremes->exit, chunk->exit = exit);
    return chunk->members = chunk->passed = members;
}

/* False if the ray is not finite, and so meets nothing. */
INLINE bool choose_leader(const struct packet *packet, struct group *group, const struct instance *instance,
                          uint32_t chunk, uint32_t lane, struct leader *leader)
{
    const struct wave_rays *rays = packet->rays[chunk];
    float world[2][3], origin[3], direction[3], zero = 0;
#pragma unroll
    for (int i = 0; i < 3; i++) {
        world[0][i] = rays->origin[i][lane];
        world[1][i] = rays->direction[i][lane];
    }
#pragma unroll
    for (int i = 0; i < 3; i++) {
        origin[i] = instance ? object_origin(instance->world_to_object[i], world[0]) : world[0][i];
        direction[i] = instance ? object_direction(instance->world_to_object[i], world[1]) : world[1][i];
        zero += (origin[i] - origin[i]) + (direction[i] - direction[i]); /* NOLINT(misc-redundant-expression) */
    }
    static const uint8_t rotations[3][4] = { { 1, 2, 0 }, { 2, 0, 1 }, { 0, 1, 2 } };
    __builtin_memcpy(group->axes, rotations[instance ? dominant_axis(direction) : 2], 4);
    group->octant = 0;
#pragma unroll
    for (int i = 0; i < 3; i++) {
        uint32_t axis = group->axes[i], backward = direction[axis] < 0;
        leader->origin[i] = origin[axis];
        leader->direction[i] = direction[axis];
        leader->rows[i] = instance ? instance->world_to_object[axis] : NULL;
        group->octant |= backward << axis;
        group->planes[0][i] = offsetof(struct bvh_node, planes[axis][backward]);
        group->planes[1][i] = offsetof(struct bvh_node, planes[axis][!backward]);
    }
    return zero == 0;
}

INLINE bool next_group(const struct packet *packet, struct group *group, const struct instance *instance,
                       struct waiting *waiting, bool one_origin)
{
    struct leader leader;
    for (;;) {
        if (!waiting->chunk_set)
            return false;
        uint32_t chunk = __builtin_ctz(waiting->chunk_set), lane = __builtin_ctz(waiting->rays.chunks[chunk]);
        if (LIKELY(choose_leader(packet, group, instance, chunk, lane, &leader)))
            break;
        if (!(waiting->rays.chunks[chunk] ^= 1u << lane))
            waiting->chunk_set ^= 1u << chunk;
    }
    struct extremes extremes;
    extremes_init(&extremes);
    uint32_t chunk_set = 0, left = 0;
    FOR_EACH_BIT (i, waiting->chunk_set) {
        uint32_t wanted = waiting->rays.chunks[i];
        uint32_t members =
            lanes_of(aim_chunk(packet, group, &leader, i, lanes_from_bits(wanted), &extremes, instance, one_origin));
        waiting->rays.chunks[i] = wanted ^ members;
        chunk_set |= (uint32_t)!!members << i;
        left |= (uint32_t)(wanted != members) << i;
    }
    group->chunk_set = chunk_set;
    group->farthest = 0;
    waiting->chunk_set = left;
    frustum_init(&group->frustum, &extremes, one_origin ? leader.origin : NULL, instance);
    return true;
}

bool next_world_group(struct packet *packet, struct waiting *waiting)
{
    packet->aimed = &no_instance;
    return packet->one_origin ? next_group(packet, &packet->world, NULL, waiting, true)
                              : next_group(packet, &packet->world, NULL, waiting, false);
}

bool next_object_group(struct packet *packet, const struct instance *instance, struct waiting *waiting)
{
    __builtin_assume(instance);
    packet->aimed = instance;
    packet->aimed_chunks = 0;
    packet->credit -= GROUP_COST;
    return packet->one_origin ? next_group(packet, &packet->object, instance, waiting, true)
                              : next_group(packet, &packet->object, instance, waiting, false);
}

static void aim_all(struct packet *packet, const struct instance *instance)
{
    struct waiting all = { packet->world.chunk_set };
    FOR_EACH_BIT (i, all.chunk_set)
        all.rays.chunks[i] = lanes_of(packet->world.chunks[i].members);
    if (next_object_group(packet, instance, &all))
        packet->aimed_chunks = packet->object.chunk_set;
}

bool rejoin_object_group(struct packet *packet, const struct entrance *entrance, struct waiting *waiting)
{
    bool same = same_transform(entrance->instance, packet->aimed);
    if (!same && entrance->whole)
        return false;
    if (!same || !packet->aimed_chunks)
        aim_all(packet, entrance->instance);
    struct group *group = &packet->object;
    uint32_t chunk_set = 0, done = 0;
    integers exit = EXIT_NEVER;
    FOR_EACH_BIT (i, waiting->chunk_set & packet->aimed_chunks) {
        struct chunk *chunk = &group->chunks[i];
        chunk->passed = chunk->members & lanes_from_bits(waiting->rays.chunks[i]);
        chunk->exit = chunk->passed ? packet->world.chunks[i].exit : EXIT_NEVER;
        exit = INTEGER_MAX(exit, chunk->exit);
        uint32_t lanes = lanes_of(chunk->passed);
        chunk_set |= (uint32_t)!!lanes << i;
        done |= (uint32_t)!(waiting->rays.chunks[i] ^= lanes) << i;
    }
    group->chunk_set = chunk_set;
    group->frustum.exit = __builtin_reduce_max(exit);
    waiting->chunk_set &= ~done;
    return chunk_set;
}
