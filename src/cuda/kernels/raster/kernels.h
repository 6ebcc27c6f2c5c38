/* What the GPU's rasteriser hands to its kernels.
 *
 * Every primitive of a round has a slot, in the order of drawing, and 32 slots make a group. A bin, which is a square
 * of the screen, has a bit for each group that touches it. So a tile finds its primitives in order, with no sorting and
 * no list that could overflow. */
#pragma once

#include "cuda/kernels/launch.h"
#include "device/layout.h"
#include "device/stage.h"

enum { GROUP_SLOTS = WARP_LANES, BIN_EDGE = 64, TILE_EDGE = 16, PIXEL_THREADS = 128, STAGE_THREADS = 128 };
/* As a primitive's first corner, or a vertex's instance: there is none. */
enum { HOLE = UINT32_MAX };

struct gpu_counters {
    uint64_t samples_passed, pixel_invocations, emitted, rasterized, unclipped;
    uint64_t streamed[STREAM_COUNT], stream_wanted[STREAM_COUNT];
};

/* Of a draw with cuts. */
struct strip {
    uint32_t start;        /* A position among the vertices. */
    uint32_t first, count; /* Primitives. */
};

/* Some consecutive primitives of a draw. They begin a group. */
struct gpu_piece {
    struct draw draw;
    struct gpu_counters *counters; /* NULL when it is not counted. */
    uint32_t first_slot, count;
    uint32_t instance, first, per_instance; /* Where it begins, and how many primitives an instance has. */
    uint32_t strip_count;
    const struct strip *strips; /* NULL without cuts. */
};

/* A thread for each corner. */
struct assemble_arguments {
    const struct gpu_piece *pieces;
    uint32_t piece_count, slot_count, corner_count;
    uint32_t *vertex_ids, *instances, *corners, *primitive_ids;
    uint32_t *group_pieces;
};

/* Slots and invocations belong to the first piece unless there is a table. */
struct round_draws {
    const struct gpu_piece *pieces;
    const uint32_t *group_pieces;
};

struct stage_arguments {
    struct stage_work work;
    struct round_draws draws;
    uint32_t count, per_group; /* Invocations. */
};

/* A thread for each vertex that a geometry shader may have emitted. That is the slot of the primitive which it ends. */
struct emitted_arguments {
    const struct graphics_state *state;
    const uint32_t *vertices, *emitted;
    uint32_t count, stream;
    uint32_t *corners;
    struct gpu_counters *counters;
};

struct stream_arguments {
    struct mesh mesh;
    const struct draw *draw;
    uint32_t stream;
    uint32_t *before; /* For each group, and then for the end: the primitives before it. */
    struct gpu_counters *counters;
};

struct slot {
    _Alignas(16) int16_t box[4];
    uint32_t first; /* Among the round's primitives. */
    uint16_t count, layer;
};

struct bins {
    uint32_t *bits; /* The word before them counts the further primitives that setup has asked room for. */
    uint32_t columns, rows, words; /* Of each bin. */
    struct slot *slots;
    struct primitive *primitives;
    uint32_t capacity; /* For primitives. */
};

struct setup_arguments {
    struct mesh mesh;
    struct round_draws draws;
    struct bins bins;
    bool is_repeated; /* Nothing is counted again. */
};

struct gpu_surface {
    struct surface surface;
    uint8_t *data; /* NULL when the draws must leave it alone. */
};

/* A warp for each tile. The grid's y is the row of tiles, and its z the layer. */
struct pixel_arguments {
    const struct gpu_piece *pieces;
    struct bins bins;
    struct gpu_surface colors[TARGET_COUNT], depth, stencil;
    uint32_t width, height;
    bool is_opaque; /* A sample needs only the last primitive that passes the tests. */
};

/* A thread for each pixel. The grid's y is the row. */
struct resolve_arguments {
    struct gpu_surface from, to;
    uint32_t layer, x, y, width, to_x, to_y;
};

#ifdef WEFT_BITCODE

INLINE void count_up(uint64_t *counter, uint64_t amount)
{
    if (amount)
        __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
}

INLINE uint32_t piece_number(const struct round_draws *draws, uint32_t group)
{
    return draws->group_pieces ? draws->group_pieces[group] : 0;
}

INLINE uint8_t *surface_element(const struct gpu_surface *surface, uint32_t bytes, uint32_t x, uint32_t y,
                                uint32_t layer, uint32_t sample)
{
    return surface->data + (size_t)surface_index(&surface->surface, x, y, layer, sample) * bytes;
}

#endif
