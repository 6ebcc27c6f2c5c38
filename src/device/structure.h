/* The part of an acceleration structure that both back ends lay out alike. Structures hold offsets only. */
#pragma once

#include "util/base.h"

enum { STRUCTURE_TOP = 0x504f5457, STRUCTURE_BOTTOM = 0x544f4257 }; /* "WTOP", "WBOT" */

struct structure_header {
    uint32_t magic;
    uint32_t count;     /* Instances, or geometries. */
    uint64_t size;      /* Bytes in use. */
    uint64_t instances; /* Offset of a top level's struct instance[count], in the program's order. */
    uint32_t root;      /* The back end's reference to the root of the tree. */
    uint32_t build_flags;
    float bounds[2][3]; /* Lower above upper when there is nothing to hit. */
    uint64_t capacity;  /* What the program was told to set aside: the current size of the post-build info. */
};

/* A bottom level's header is followed by one for each geometry. */
struct geometry_record {
    uint32_t count; /* Primitives, the inactive ones included. */
    uint32_t flags;
};
enum { GEOMETRY_OPAQUE = 1, GEOMETRY_NO_DUPLICATES = 2, GEOMETRY_BOXES = 4 };

struct instance {
    float world_to_object[3][4];
    uint32_t id_and_mask;            /* As in D3D12_RAYTRACING_INSTANCE_DESC. */
    uint32_t contribution_and_flags; /* Likewise. */
    uint64_t bottom;                 /* GPU address. */
    float object_to_world[3][4];
    uint32_t backend[4];
};
_Static_assert(sizeof(struct instance) == 128, "traversal reads only the first cache line");

enum { STRUCTURE_ALIGNMENT = 256, STRUCTURE_INSTANCES = 128 /* Their offset. */ };

/* The offset of the back end's own part. */
INLINE uint64_t structure_tree_offset(bool top, uint32_t count)
{
    return top ? STRUCTURE_INSTANCES + count * sizeof(struct instance)
               : align_up(sizeof(struct structure_header) + count * sizeof(struct geometry_record), 128);
}
