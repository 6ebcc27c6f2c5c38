/* What the CPU's rasteriser hands to its kernels. */
#pragma once

#include "device/primitive.h"

enum { RASTER_LANES = 16 };

/* One run of a stage before the rasteriser. Invocation i writes vertex i, or a geometry shader's max_vertices from
 * i * max_vertices on. The kernel's arguments are the launch, this, and the number of the wave's first invocation. */
struct stage_work {
    const struct draw *draw;
    const uint32_t *ids;    /* SV_VertexID for each invocation; in later stages, SV_PrimitiveID for each primitive. */
    const uint32_t *owners; /* For each invocation: a vertex's instance, or a domain point's patch. */
    const uint32_t *vertices, *corners; /* The primitives that go in. */
    uint32_t corner_count;
    const uint32_t *control_points, *patch_constants;
    const float *u, *v;
    uint32_t *out;
    struct projected *projected;
    uint32_t *outcodes;
    uint32_t *emitted; /* By each invocation of a geometry shader. */
};

/* A tile is 16 x 16 cells, row by row. A cell holds each sample's four quads in turn. Each word of an element has a plane of its own, and
 * smaller elements take a word. */
enum { TILE_EDGE = 64, TILE_EDGE_CELLS = 16, TILE_CELLS = 256, TILE_PIXELS = 4096 };

struct tile_view {
    const struct draw *draw;
    uint32_t *colors[TARGET_COUNT], *depth, *stencil; /* NULL for those that the draw must leave alone. */
    uint32_t passed[16];                              /* Samples, counted by each lane. */
};

/* In a quad's masks, the four pixels of a sample begin at this bit. */
INLINE uint32_t quad_sample_bit(uint32_t sample) { return 16 * (sample % 4) + 4 * (sample / 4); }

/* The pixel kernel's arguments are the launch, the tile view, four of these, and the sample to shade, if it is one. */
struct quad {
    const struct primitive *primitive;
    uint32_t offset;   /* Of its first sample's words in a plane. */
    uint32_t position; /* x, and y << 16. */
    uint64_t coverage;
    uint64_t rasterized; /* As in struct stage_state. */
};

/* The resolve kernel's arguments are the planes of a multisampled tile and of a plain one, and a number of cells. */
struct resolve_constants {
    uint32_t format, samples, mode;
};
