/* The state of the loop for coherent rays. */
#pragma once

#include "cpu/trace/steps.h"

/* A chunk is one vector of rays: a wave, or half of one. Sets of chunks are bits. */
enum { WAVE_CHUNKS = TRACE_LANES / VECTOR_LANES, MAX_CHUNKS = 16, PACKET_WAVES = MAX_CHUNKS / WAVE_CHUNKS };

/* In cycles, roughly: a ray's step in the other loop; a visit to a child, and each chunk's part in it. */
enum { STEP_COST = 24, VISIT_COST = 60, CHUNK_COST = 10, GROUP_COST = 200, MAX_CREDIT = 500 * PACKET_WAVES };

typedef VECTOR(lane_bits, MAX_CHUNKS) all_lane_bits;

/* Some of a batch's rays. */
union ray_set {
    uint16_t waves[PACKET_WAVES];
    lane_bits chunks[MAX_CHUNKS];
    all_lane_bits all;
};

/* A chunk in one level's space, with the axes rotated as the triangle test wants them. */
struct chunk {
    floats inverse[3], bias[3];
    integers entry, exit; /* A ray that is not in the group, or has ended, has EXIT_NEVER. */
    integers passed;      /* The last box. */
    floats slopes[2], direction_z;
    integers members;
    floats origin[3]; /* Unless the packet has only one. */
};

struct range {
    float low, high;
};

/* Bounds on a group's rays. */
struct frustum {
    float origins[2][3], inverses[2][3]; /* For the planes that they enter by, and those that they leave by. */
    int32_t entry, exit;
    /* The sheared ray in the middle, and how far the others' slopes and sheared origins are from its. */
    float origin[3], slopes[2], slope_radii[2], origin_radii[2], reach;
};

enum { GROUP_STACK_ENTRIES = (BVH_MAX_DEPTH + 2) * BVH_WIDTH, ONE_DEEPER = 1 << 16 };

/* The rays that go through one level together. They share an octant, and in a bottom level a dominant axis. */
struct group {
    const uint8_t *structure;
    uint8_t axes[4];
    uint32_t planes[2][3]; /* Offsets in a node. */
    uint32_t octant, chunk_set, rules;
    uint32_t farthest; /* A chunk that may have a ray as long as the frustum. */
    uint32_t seen;     /* The sides, as frustum_test_leaf() gives them, that are not culled. */
    struct frustum frustum;
    _Alignas(64) struct chunk chunks[MAX_CHUNKS];
    /* The children that it has yet to visit, from 1 on: their places, a distance that no ray enters them before, and
     * the chunks that passed their parents, with the depth. The height is kept up to date only for giving up. */
    uint32_t places[GROUP_STACK_ENTRIES];
    int32_t entries[GROUP_STACK_ENTRIES];
    uint32_t visitors[GROUP_STACK_ENTRIES];
    uint32_t height;
};

/* Rays that wait for a group. Only the chunks in the set count. */
struct waiting {
    uint32_t chunk_set;
    union ray_set rays;
};

struct packet {
    const struct launch *launch;
    struct known_bottoms *bottoms;
    struct trace_request *const *requests;
    const struct structure_header *top;
    uint32_t flags, instance_mask;
    bool one_origin;
    bool some_stop; /* Some request cannot consider candidates. */
    uint32_t waves_with_candidates;
    struct wave_rays *rays[MAX_CHUNKS]; /* Moved along, so that the chunk comes first. */
    union ray_set candidates;           /* Whose candidate has not been considered yet. */
    struct source source;               /* Of those. */
    union ray_set returned;             /* That must start again in the other loop. */
    /* Cycles that it may yet lose to the other loop before it gives up, and leaves its rays to that. */
    int32_t credit;
    struct waiting at_instance;
    const struct instance *aimed; /* Whose transform the object group is for. */
    uint32_t aimed_chunks;        /* If it was made of all the world group's rays, those that it has. */
    uint32_t left_in;             /* The instance or part in which it gave up, or BVH_EMPTY. */
    struct group world, object;
};

/* A chunk's part of a member of struct wave_rays. */
#define CHUNK_OF(type, packet, chunk, member) (*(type *)(packet)->rays[chunk]->member)

/* After some rays have become shorter, or ended. */
INLINE void shorten_frustum(struct group *group)
{
    if (group->chunk_set >> group->farthest & 1 && lanes_of(group->chunks[group->farthest].exit == group->frustum.exit))
        return;
    integers exit = EXIT_NEVER, chunk = 0;
    FOR_EACH_BIT (i, group->chunk_set) {
        chunk = group->chunks[i].exit > exit ? (integers)(int32_t)i : chunk;
        exit = INTEGER_MAX(exit, group->chunks[i].exit);
    }
    group->frustum.exit = __builtin_reduce_max(exit);
    group->farthest = chunk[__builtin_ctz(lanes_of(exit == group->frustum.exit))];
}

#define next_world_group ISA_NAME(next_world_group)
#define next_object_group ISA_NAME(next_object_group)
#define rejoin_object_group ISA_NAME(rejoin_object_group)
#define packet_meet_triangles ISA_NAME(packet_meet_triangles)
#define packet_meet_box ISA_NAME(packet_meet_box)

/* Each makes a group of the first waiting ray and those like it. False when none is left. */
bool next_world_group(struct packet *packet, struct waiting *waiting);
bool next_object_group(struct packet *packet, const struct instance *instance, struct waiting *waiting);
/* The same, for rays of the world group, where one object group is likely to serve several of its leaves. False if
 * that is not so, or none of the rays is of that group. */
bool rejoin_object_group(struct packet *packet, const struct entrance *entrance, struct waiting *waiting);

/* For the object group's rays that have passed the last box. `sides` are from frustum_test_leaf(). */
void packet_meet_triangles(struct packet *packet, const struct bvh_leaf *leaf, uint32_t sides, uint32_t chunk_set);
void packet_meet_box(struct packet *packet, const struct bvh_box *box, uint32_t chunk_set);
