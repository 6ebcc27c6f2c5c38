/* A tile while a block of threads draws it.
 *
 * The block lists the tile's primitives, a hundred or so at a time. Its warps then share out the strips of 8 x 4 pixels
 * that those touch, with a lane for each pixel. Depths and stencils stay in shared memory meanwhile.
 *
 * An opaque pipeline only notes which primitive each sample shows, and at the end the block shades what is left, packed
 * into full warps. In any other, each pixel goes through the primitives that cover it in order, beside neighbours that
 * may be at another one. */
#pragma once

#include "cuda/kernels/launch.h"
#include "cuda/kernels/raster/kernels.h"

enum {
    TILE_WIDTH = 1 << TILE_WIDTH_SHIFT,
    STRIP_WIDTH = 8,
    STRIP_HEIGHT = 4,
    LISTED_GROUPS = 256,
    TILE_THREADS = 256,
    TILE_WARPS = TILE_THREADS / WARP_LANES
};

/* The most that is worked out beforehand for each draw. */
enum { UNIFORM_WORDS = 128 };

/* It is hashed, so it starts as zero bytes. */
struct tile_constants {
    struct stage_constants stage;
    uint32_t height_shift, list_length;
    uint32_t resolved_bytes; /* Of the first target's element, if the tile can average its samples; otherwise 0. */
    struct comparison depth; /* This and the tests are the pipeline's; a pass may lack their planes. */
    bool tests_depth, tests_bounds, tests_stencil;
    bool has_shader, has_uniforms;
    bool is_opaque; /* A sample needs only the last primitive that passes the tests. */
    bool occludes;  /* One that covers the tile hides all that lie behind it, whether they come before or after. */
    bool sees_neighbours; /* The shader does, in other ways than by derivatives. */
};

struct tile_target {
    struct gpu_surface memory;
    uint32_t clear[4];
    uint32_t clears; /* In place of loading. */
    uint32_t stores; /* Of what is in shared memory. */
};

/* A block for each tile. The grid's z is the layer. */
struct tile_arguments {
    const struct gpu_piece *pieces;
    uint32_t *uniforms;
    uint32_t uniform_count; /* If not 0, the launch has a thread for each of so many draws, and only fills that. */
    struct bins bins;
    uint32_t *further_wanted; /* In the host's memory. Set when setup had too little room. */
    struct tile_target colors[TARGET_COUNT], depth, stencil;
    struct depth_stencil tests; /* But for the bounds and the references, all the draws have the same. */
    /* When it has a destination, the first target stays in shared memory. Other colours go straight to theirs. */
    struct resolve_arguments resolve;
    uint32_t width, height;
    uint32_t every_tile; /* Even those without primitives have work. */
    uint32_t culls_early, occludes, is_counted;
};

/* A listed primitive is a word quadruple in each of these rows. Its edges count whole pixels from the tile's corner. */
enum entry_row {
    ROW_PER_X,   /* Of each edge, and a bit for each column that is outside its box, from the highest bit down. */
    ROW_PER_Y,   /* The same for rows. */
    ROW_DEPTH,   /* At the origin, per x and per y; and the primitive's number. */
    ROW_ORIGIN,  /* And its depth range. */
    ROW_SAMPLES, /* One for each sample: the edges at the corner, and the step in depth from a pixel's centre. */
};

struct tile_counts {
    _Alignas(16) uint32_t sums[2][TILE_WARPS]; /* They take turns, since a slow warp may still read the last. */
    uint32_t touched_strips, fragments;
    int32_t horizon; /* The distance beyond which an occluder hides everything. */
};

/* Offsets in shared memory. A plane has a value for each pixel of one sample, then for the next sample. */
struct tile_layout {
    uint32_t counts, groups;
    uint32_t depths, stencils, visible; /* Planes. */
    uint32_t numbers, strips, distances, picked, rows;
    uint32_t fragments, colors; /* In an opaque pipeline they take the list's place. */
    uint32_t bytes;
};

INLINE uint32_t tile_pixels(const struct tile_constants *constants) { return TILE_WIDTH << constants->height_shift; }

INLINE struct tile_layout tile_layout(const struct tile_constants *constants)
{
    uint32_t samples = constants->stage.samples, length = constants->list_length, word = sizeof(uint32_t);
    uint32_t plane = tile_pixels(constants) * constants->stage.target_samples;
    uint32_t shown = constants->is_opaque ? tile_pixels(constants) * samples : 0;
    struct tile_layout at = { .groups = sizeof(struct tile_counts) };
    at.depths = at.groups + LISTED_GROUPS * word;
    at.stencils = at.depths + (constants->tests_depth || constants->tests_bounds ? plane * word : 0);
    at.visible = at.stencils + (constants->tests_stencil ? plane : 0);
    at.fragments = at.numbers = at.visible + shown * word;
    at.strips = at.numbers + length * word;
    at.distances = at.strips + length * word;
    at.picked = at.distances + length * word;
    at.rows = at.picked + TILE_WARPS * length;
    uint32_t list_end = at.rows + (ROW_SAMPLES + samples) * length * 4 * word;
    at.colors = constants->is_opaque ? at.fragments + shown * 2 : list_end;
    at.bytes = MAX(list_end, at.colors + plane * constants->resolved_bytes);
    return at;
}

#ifdef WEFT_BITCODE

#include "cuda/kernels/warp.h"

typedef int32_t entry_words __attribute__((ext_vector_type(4)));
typedef float entry_floats __attribute__((ext_vector_type(4)));

#define TILE ((const struct tile_constants *)&kernel_constants)
#define IN_TILE(type, member) ((type *)(dynamic_shared + tile_layout(TILE).member))
#define TILE_COUNTS IN_TILE(struct tile_counts, counts)
#define FOR_SAMPLES(sample, count) UNROLL for (uint32_t sample = 0; sample < kernel_constants.count; sample++)
/* Pixels are numbered strip by strip, and quad by quad in a strip. A thread begins and ends the same ones. */
#define FOR_OWN_PIXELS(pixel)                                                                                       \
    _Pragma("nounroll") for (uint32_t pixel = thread_in_block(), left_ = tile_pixels(TILE) / TILE_THREADS; left_--; \
                             pixel += TILE_THREADS)

INLINE int32_t tile_x(void) { return (int32_t)(block_in_grid() * TILE_WIDTH); }
INLINE int32_t tile_y(void) { return __nvvm_read_ptx_sreg_ctaid_y() << TILE->height_shift; }
INLINE uint32_t tile_layer(void) { return __nvvm_read_ptx_sreg_ctaid_z(); }
INLINE int32_t pixel_column(uint32_t pixel) { return (int32_t)((pixel & 1) | (pixel >> 1 & 6) | (pixel >> 2 & 24)); }
INLINE int32_t pixel_row(uint32_t pixel) { return (int32_t)((pixel >> 1 & 1) | (pixel >> 3 & 2) | (pixel >> 5 & 28)); }
INLINE uint32_t plane_place(uint32_t pixel, uint32_t sample) { return sample * tile_pixels(TILE) + pixel; }
INLINE uint32_t lanes_below(void) { return (1u << lane_in_warp()) - 1; }

INLINE entry_words *entry_row(uint32_t row, uint32_t entry)
{
    return &IN_TILE(entry_words, rows)[row * TILE->list_length + entry];
}

INLINE const struct primitive *tile_primitive(const struct tile_arguments *in, uint32_t number)
{
    return constant_memory(&in->bins.primitives[number]);
}

INLINE const struct draw_settings *primitive_settings(const struct tile_arguments *in, uint32_t number)
{
    return constant_pointer(&in->pieces[tile_primitive(in, number)->draw].draw.settings);
}

INLINE bool box_touches(const int16_t box[4], int32_t x, int32_t y, int32_t width, int32_t height)
{
    return (box[0] < x + width) & (box[2] >= x) & (box[1] < y + height) & (box[3] >= y);
}

/* In subpixels. */
INLINE int64_t edge_value(const struct edges *edges, uint32_t i, int32_t x, int32_t y)
{
    return (int64_t)edges->a[i] * x + (int64_t)edges->b[i] * y + edges->c[i];
}

INLINE bool holds_sample(const struct tile_target *target, uint32_t sample)
{
    return target->memory.data && !(sample >> target->memory.surface.grid.sample_shift);
}

/* search.c. Each of its two steps deals out things that the threads have found, in order, a listful at a time. */
struct search {
    uint32_t turn; /* Of the block's sums. */
    uint32_t next_word;
    uint64_t groups; /* This thread's, from `first_group` on. */
    uint32_t first_group;
    int32_t group_place, groups_found;
    uint32_t next_group, listed_groups;
    uint32_t first, count; /* This thread's primitives. */
    int32_t place, found;
};

/* Lists the numbers of the tile's next primitives, and gives how many. The whole block calls it. */
uint32_t list_primitives(const struct tile_arguments *in, struct search *search);

/* scan.c */
void prepare_entry(const struct tile_arguments *in, uint32_t entry);
void scan_list(const struct tile_arguments *in, uint32_t length);

/* Up to 32 listed primitives that touch a strip. */
struct batch {
    const uint8_t *entries;
    uint32_t covering[SAMPLES_MAX]; /* Each sample of the lane's pixel, from the highest bit down. */
};

INLINE uint32_t batch_bit(uint32_t index) { return 0x80000000u >> index; }

/* shade.c */
void shade_in_order(const struct tile_arguments *in, uint32_t pixel, struct batch *batch);
void shade_visible(const struct tile_arguments *in);

/* targets.c */
void begin_pixel(const struct tile_arguments *in, uint32_t pixel);
void end_pixel(const struct tile_arguments *in, uint32_t pixel);
void resolve_tile(const struct tile_arguments *in);
void write_colors(const struct tile_arguments *in, const struct invocation *invocation, uint32_t pixel,
                  uint32_t coverage);

#endif
