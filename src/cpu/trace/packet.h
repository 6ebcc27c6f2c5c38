/* The state of the loop for coherent rays. */
#pragma once

#include "cpu/trace/steps.h"

/* A chunk is one vector of rays: a wave, or half of one. Sets of chunks are bits. */
enum { WAVE_CHUNKS = TRACE_LANES / VECTOR_LANES, MAX_CHUNKS = TRACE_MAX_WAVES * WAVE_CHUNKS };

/* A chunk in one level's space, with the axes rotated as the triangle test wants them. */
struct chunk {
    floats inverse[3], bias[3];
    integers entry, exit; /* A ray that is not in the group, or has ended, has EXIT_NEVER. */
    floats origin[3], slopes[2], direction_z;
    integers members;
    integers passed; /* The last box. */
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
    bool one_origin;
};

/* The rays that go through one level together. They share an octant, and in a bottom level a dominant axis. */
struct group {
    const uint8_t *structure;
    uint8_t axes[4];
    uint32_t planes[2][3]; /* Offsets in a node. */
    uint32_t octant, chunk_set;
    uint32_t instance, instance_flags;
    struct frustum frustum;
    _Alignas(64) struct chunk chunks[MAX_CHUNKS];
};

struct packet {
    const struct launch *launch;
    struct trace_request *const *requests;
    const struct structure_header *top;
    uint32_t flags, instance_mask;
    uint32_t waves_with_candidates;
    struct wave_rays *rays[TRACE_MAX_WAVES];
    uint16_t candidates[TRACE_MAX_WAVES]; /* Lanes whose candidate has not been considered yet. */
    uint16_t returned[TRACE_MAX_WAVES];   /* Lanes that must start again in the other loop. */
    struct group world, object;
};

/* A chunk's part of a member of struct wave_rays. */
#define CHUNK_OF(type, packet, chunk, member) \
    (*(type *)((packet)->rays[(chunk) / WAVE_CHUNKS]->member + (chunk) % WAVE_CHUNKS * VECTOR_LANES))
