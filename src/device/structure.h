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
    float bounds[2][3];
};

struct instance {
    float world_to_object[3][4];
    uint32_t id_and_mask;            /* As in D3D12_RAYTRACING_INSTANCE_DESC. */
    uint32_t contribution_and_flags; /* Likewise. */
    uint64_t bottom;                 /* GPU address. */
    float object_to_world[3][4];
    uint32_t backend[4];
};
_Static_assert(sizeof(struct instance) == 128, "traversal reads only the first cache line");
