/* A build or an update, as the core hands it to a back end: checked, and with its addresses resolved. */
#pragma once

#include "device/address.h"
#include "device/fault.h"
#include "device/structure.h"

/* As Direct3D numbers them. */
enum build_flag {
    BUILD_ALLOW_UPDATE = 0x1,
    BUILD_ALLOW_COMPACTION = 0x2,
    BUILD_FAST_TRACE = 0x4,
    BUILD_FAST_BUILD = 0x8,
    BUILD_MINIMIZE_MEMORY = 0x10,
    BUILD_PERFORM_UPDATE = 0x20,
};

enum build_kind { BUILD_TRIANGLES, BUILD_BOXES, BUILD_INSTANCES };

enum vertex_encoding {
    VERTEX_FLOAT32,
    VERTEX_FLOAT16,
    VERTEX_SNORM16,
    VERTEX_UNORM16,
    VERTEX_UNORM10,
    VERTEX_SNORM8,
    VERTEX_UNORM8,
};

/* Like all device memory, `data` can be read a little past its end. */
struct geometry {
    const uint8_t *data;    /* Vertices or boxes. */
    const void *indices;    /* Or NULL. */
    const float *transform; /* 3 by 4, or NULL. */
    uint32_t stride;
    uint32_t vertex_count; /* Those that an index may name. */
    uint32_t first, count; /* Primitives: in the geometries before this one, and in this one. */
    uint8_t index_bytes;   /* 0, 2 or 4. */
    uint8_t encoding;      /* enum vertex_encoding */
    bool flat;             /* A vertex has no z. */
    uint8_t flags;         /* As in struct geometry_record. */
};

struct build_sizes {
    uint64_t result, scratch, update_scratch;
};

struct build {
    enum build_kind kind;
    uint32_t flags;
    uint32_t count;           /* Geometries or instances. */
    uint32_t primitive_count; /* Triangles, boxes or instances. */
    const struct geometry *geometries;
    const void *instances; /* Their descriptions, or the GPU addresses of those. */
    bool instance_pointers;

    uint8_t *result;
    uint8_t *scratch;
    const uint8_t *source; /* Of an update, else NULL. Its header fits the inputs, and its size the result. */
    struct build_sizes sizes;
    uint64_t address; /* The result's, for messages. */
    const struct allocation *allocations;
    struct fault *fault;
};

#define BUILD_FAULT(build, format, a, b, c) \
    fault_raise((build)->fault, "BuildRaytracingAccelerationStructure at 0x%llx: " format, (build)->address, a, b, c)

/* The geometry that holds a primitive, which is numbered through the whole build. */
INLINE uint32_t build_find_geometry(const struct build *build, uint32_t primitive)
{
    uint32_t low = 0;
    for (uint32_t left = build->count; left > 1;) {
        uint32_t half = left / 2;
        low += build->geometries[low + half].first <= primitive ? half : 0;
        left -= half;
    }
    return low;
}

/* Whether a geometry's triangles may be in several leaves, each of which bounds a part. An any-hit shader may then
 * run twice for one, which is allowed, but surprises programs that did not ask for speed. */
INLINE bool geometry_allows_splits(const struct build *build, uint32_t index)
{
    uint32_t flags = build->geometries[index].flags;
    return !(flags & GEOMETRY_NO_DUPLICATES) && (flags & GEOMETRY_OPAQUE || build->flags & BUILD_FAST_TRACE);
}

/* It is not worth trying unless most of the triangles allow it. */
INLINE bool build_allows_splits(const struct build *build)
{
    if (build->kind != BUILD_TRIANGLES ||
        build->flags & (BUILD_FAST_BUILD | BUILD_ALLOW_UPDATE | BUILD_MINIMIZE_MEMORY))
        return false;
    uint32_t allowing = 0;
    for (uint32_t i = 0; i < build->count; i++)
        allowing += geometry_allows_splits(build, i) ? build->geometries[i].count : 0;
    return allowing > build->primitive_count / 2;
}

/* All but the root, the bounds and the size. */
INLINE struct structure_header build_header(const struct build *build)
{
    if (build->source)
        return *(const struct structure_header *)build->source;
    bool top = build->kind == BUILD_INSTANCES;
    return (struct structure_header){ .magic = top ? STRUCTURE_TOP : STRUCTURE_BOTTOM,
                                      .count = build->count,
                                      .instances = top ? STRUCTURE_INSTANCES : 0,
                                      .build_flags = build->flags,
                                      .capacity = build->sizes.result };
}
