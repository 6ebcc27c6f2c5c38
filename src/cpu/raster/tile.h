/* A tile while it is drawn.
 *
 * Scanning runs the depth and stencil tests and lists the fragments that pass. Shading comes later, for the whole
 * list: by then it is known which samples a later fragment replaces, and those are never shaded. */
#pragma once

#include "cpu/raster/renderer.h"
#include "device/format.h"

/* One value for each pixel of a cell, or for each cell of a row. */
typedef int32_t i32x16 __attribute__((ext_vector_type(16), aligned(64)));
typedef float f32x16 __attribute__((ext_vector_type(16), aligned(64)));

/* The samples of one cell that a primitive covers, 16 bits for each sample. With more than four samples, it is a quad's
 * instead, laid out as in struct quad. */
struct fragment {
    const struct primitive *primitive;
    uint32_t place; /* The number of the cell, or of the quad. */
    uint64_t coverage, rasterized;
};

/* The fragments of one draw. */
struct fragment_span {
    const struct draw *draw;
    uint32_t first;
};

enum { FRAGMENTS_MAX = 8192, PRIMITIVES_MAX = 6144, SPANS_MAX = 1024, PRIMITIVE_FRAGMENTS_MAX = 4 * TILE_CELLS };

enum scan_tests {
    SCAN_UNTESTED,
    SCAN_DEPTH,   /* Only the depth test. */
    SCAN_GENERAL, /* Depth bounds or stencil too. */
};

struct tile {
    const struct renderer *renderer;
    const struct pass *pass;
    struct watch *watch;
    int32_t x, y;
    uint32_t layer;
    uint32_t *planes[ATTACHMENT_COUNT], *resolved;
    uint32_t written_colors; /* A bit for each target that a draw of the pass writes. */
    uint32_t begun;          /* For each attachment whose planes hold its contents. */

    /* How the present draw is scanned. */
    const struct draw *draw;
    void (*scan)(struct tile *tile, const struct primitive *primitive);
    enum scan_tests tests;
    bool writes_depth, tests_coarsely, lists_fragments, lists_rasterized, counts_samples;
    uint64_t passed;   /* Samples, if they are counted. */
    int32_t is_strict; /* 1 when an equal depth fails. */
    struct depth_stencil depth_stencil;
    int32_t sample_x[SAMPLES_MAX], sample_y[SAMPLES_MAX]; /* In sixteenths of a pixel. */
    f32x16 cell_x;                                        /* Where the columns of cells begin, and the rows. */
    float cell_y[TILE_EDGE_CELLS];

    /* For each cell, the depth code that is hardest to hide behind, XOR `flip`: all ones when greater is nearer. */
    _Alignas(64) int32_t farthest[TILE_CELLS];
    int32_t flip;
    bool knows_farthest;

    struct tile_view view;
    uint32_t fragment_count, span_count, primitive_count;
    struct fragment_span spans[SPANS_MAX + 1];
    struct fragment fragments[FRAGMENTS_MAX + PRIMITIVE_FRAGMENTS_MAX + 1];
    struct primitive primitives[PRIMITIVES_MAX];

    size_t words; /* That follow. */
    _Alignas(64) uint32_t storage[];
};

static inline void count_up(uint64_t *counter, uint64_t amount)
{
    __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
}

static inline uint32_t attachment_words(const struct attachment *attachment)
{
    return attachment->data ? divide_up(format_info(attachment->surface.format)->bytes, 4) : 0;
}

#ifdef ISA

#define choose_scan ISA_NAME(choose_scan)
#define shade_fragments ISA_NAME(shade_fragments)
#define begin_attachments ISA_NAME(begin_attachments)
#define end_attachments ISA_NAME(end_attachments)

/* scan.isa.c: prepares to scan the primitives of tile->draw. */
void choose_scan(struct tile *tile);
/* shade.isa.c: empties the list. */
void shade_fragments(struct tile *tile);
/* attachments.isa.c: loads or clears those in the mask that have not begun. */
void begin_attachments(struct tile *tile, uint32_t mask);
void end_attachments(struct tile *tile);

#endif
