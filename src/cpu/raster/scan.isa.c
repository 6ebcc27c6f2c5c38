/* Finds the samples of a tile that a primitive covers, and tests them. One vector tells which of a row's 16 cells the
 * primitive can touch and be seen in; another tests a cell's 16 pixels. */
#include "cpu/raster/tile.h"

#include <immintrin.h>

static const i32x16 lanes = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };
static const i32x16 pixel_x = { 0, 1, 0, 1, 2, 3, 2, 3, 0, 1, 0, 1, 2, 3, 2, 3 };
static const i32x16 pixel_y = { 0, 0, 1, 1, 0, 0, 1, 1, 2, 2, 3, 3, 2, 2, 3, 3 };

/* From four bits for a cell's columns, or for its rows, to the 16 of its pixels. */
#define PIXELS(bits, first, second, step)                                                      \
    ((bits) % 2 * (first) | (bits) / 2 % 2 * (second) | (bits) / 4 % 2 * ((first) << (step)) | \
     (bits) / 8 * ((second) << (step)))
#define SIXTEEN(F) \
    { F(0), F(1), F(2), F(3), F(4), F(5), F(6), F(7), F(8), F(9), F(10), F(11), F(12), F(13), F(14), F(15) }
#define IN_COLUMNS(bits) PIXELS(bits, 0x0505, 0x0a0a, 4)
#define IN_ROWS(bits) PIXELS(bits, 0x0033, 0x00cc, 8)
static const uint16_t pixels_in_columns[16] = SIXTEEN(IN_COLUMNS), pixels_in_rows[16] = SIXTEEN(IN_ROWS);

INLINE uint32_t sign_bits(i32x16 values)
{
#if defined(__AVX2__) && !defined(__AVX512F__)
    return _mm256_movemask_ps((__m256)values.lo) | _mm256_movemask_ps((__m256)values.hi) << 8;
#else
    typedef bool mask16 __attribute__((ext_vector_type(16)));
    return __builtin_bit_cast(uint16_t, __builtin_convertvector(values < 0, mask16));
#endif
}

INLINE f32x16 to_floats(i32x16 values) { return __builtin_convertvector(values, f32x16); }

/* The bits from `first` to `last`. */
INLINE uint64_t bit_range(uint32_t first, uint32_t last) { return (UINT64_MAX << first) & (UINT64_MAX >> (63 - last)); }

/* What a copy of the scanning code is specialised for. */
struct variant {
    uint32_t samples;
    enum scan_tests tests;
    /* Otherwise the sample mask is full, nothing is counted, there is no inner coverage, and a depth test passes what
     * is nearer, or what is as near too. */
    bool is_general;
    int32_t flip;
};

/* A primitive, relative to the tile. An edge is counted in pixels: dropping the subpixels of its constant changes no
 * sign, and far from the edge only the sign matters, so 32 bits are enough. */
struct scan {
    int32_t box[4];
    edge_words a, b;
    edge_words c; /* Where each is largest in a cell. */
    edge_words
        below[SAMPLES_MAX + 1]; /* How much less at the first pixel, for each sample; then for the inner coverage. */
    float per_x, per_y, depth_steps[SAMPLES_MAX], nearest_step;
    float low, high, scale;
    bool is_unorm;
};

/* For each cell that the primitive's box touches. */
struct cells {
    i32x16 edges[3][TILE_EDGE_CELLS];
    f32x16 depths[TILE_EDGE_CELLS];
    uint64_t live[TILE_CELLS / 64]; /* A bit for each that is worth testing, from the box's first row on. */
};

/* Exact within 2^30 pixels of zero. Further out, it is within 2^24 of that limit, which no pixel of a tile undoes. */
INLINE edge_words edges_in_pixels(edge_longs c)
{
    typedef int32_t halves __attribute__((ext_vector_type(8), aligned(16)));
    halves parts = __builtin_bit_cast(halves, c);
    edge_words high = __builtin_elementwise_max(__builtin_elementwise_min(parts.odd, (edge_words)63), (edge_words)-64);
    return high << (32 - SUBPIXEL_BITS) | (parts.even >> (int32_t)SUBPIXEL_BITS & 0xffffff);
}

INLINE void prepare_edges(const struct tile *tile, const struct primitive *primitive, uint32_t samples, bool inner,
                          struct scan *scan)
{
    const int32_t step_bits = 4; /* Samples lie on a grid of sixteenths. */
    int32_t spread = samples > 1 && !(primitive->flags & PRIMITIVE_WHOLE_PIXELS) ? -1 : 0;
    edge_words a = scan->a = primitive->edges.a, b = scan->b = primitive->edges.b, most = INT32_MIN;
    edge_longs c = primitive->edges.c + WIDE(a) * WIDE((edge_words)(tile->x * SUBPIXELS)) +
                   WIDE(b) * WIDE((edge_words)(tile->y * SUBPIXELS));
    edge_words fraction = (__builtin_convertvector(c, edge_words) & (SUBPIXELS - 1)) >> step_bits;
    for (uint32_t sample = 0; sample < samples; sample++) {
        scan->below[sample] =
            (fraction + ((a * tile->sample_x[sample] + b * tile->sample_y[sample]) & spread)) >> step_bits;
        most = __builtin_elementwise_max(most, scan->below[sample]);
    }
    most +=
        (CELL_EDGE - 1) * (__builtin_elementwise_max(a, (edge_words)0) + __builtin_elementwise_max(b, (edge_words)0));
    scan->c = edges_in_pixels(c) + most;
    for (uint32_t sample = 0; sample < samples; sample++)
        scan->below[sample] = most - scan->below[sample];
    if (inner)
        scan->below[samples] = scan->c - edges_in_pixels(c - INNER_MARGIN(primitive->edges));
}

INLINE void prepare_depth(const struct tile *tile, const struct primitive *primitive, struct variant variant,
                          struct scan *scan)
{
    scan->per_x = primitive->per_x[PLANE_Z];
    scan->per_y = primitive->per_y[PLANE_Z];
    scan->low = primitive->depth_low;
    scan->high = primitive->depth_high;
    scan->scale = tile->depth_stencil.scale;
    scan->is_unorm = float_bits(scan->scale);
    for (uint32_t sample = 0; sample < variant.samples; sample++) {
        /* Adding -0 changes nothing, and folds away. */
        float step = variant.samples == 1
                         ? -0.0f
                         : DEPTH_STEP(scan->per_x, scan->per_y, (float)tile->sample_x[sample] * (1.0f / 16),
                                      (float)tile->sample_y[sample] * (1.0f / 16));
        scan->depth_steps[sample] = step;
        scan->nearest_step = !sample        ? step
                             : variant.flip ? MAX(scan->nearest_step, step)
                                            : MIN(scan->nearest_step, step);
    }
}

/* depth_clamp() and depth_code(), for a vector. */
INLINE i32x16 depth_codes(const struct scan *scan, f32x16 depths)
{
    depths = depths > scan->low ? depths : scan->low;
    depths = depths < scan->high ? depths : scan->high;
    if (!scan->is_unorm)
        return __builtin_bit_cast(i32x16, depths);
    return __builtin_convertvector(__builtin_elementwise_roundeven(depths * scan->scale), i32x16);
}

INLINE float nearest_end(float step, int32_t flip) { return flip ? MAX(step, 0.0f) : MIN(step, 0.0f); }

/* Returns whether any cell is live. */
INLINE bool find_cells(const struct tile *tile, const struct primitive *primitive, const struct scan *scan,
                       struct variant variant, struct cells *cells)
{
    uint32_t top = (uint32_t)scan->box[1] / CELL_EDGE, rows = (uint32_t)scan->box[3] / CELL_EDGE - top + 1;
    uint32_t columns = bit_range((uint32_t)scan->box[0] / CELL_EDGE, (uint32_t)scan->box[2] / CELL_EDGE), any = 0;
    edge_words first = scan->c + scan->b * (int32_t)(top * CELL_EDGE), down = scan->b * (int32_t)CELL_EDGE;
    i32x16 edges[3];
    for (uint32_t i = 0; i < 3; i++)
        edges[i] = lanes * CELL_EDGE * scan->a[i] + first[i];
    f32x16 x = tile->cell_x - primitive->origin[0];
    float nearest_pixel = nearest_end(scan->per_x * 3, variant.flip) + nearest_end(scan->per_y * 3, variant.flip);
    bool tests_coarsely = variant.tests != SCAN_UNTESTED && (!variant.is_general || tile->tests_coarsely);
    memset(cells->live, 0, sizeof cells->live);
#pragma clang loop unroll(disable)
    for (uint32_t row = 0; row < rows; row++) {
        i32x16 outside = edges[0] | edges[1] | edges[2];
        for (uint32_t i = 0; i < 3; i++) {
            cells->edges[i][row] = edges[i];
            edges[i] += down[i];
        }
        f32x16 depths = DEPTH_AT_CELL(primitive->at_origin[PLANE_Z], scan->per_x, scan->per_y, x,
                                      tile->cell_y[top + row] - primitive->origin[1]);
        if (variant.tests != SCAN_UNTESTED)
            cells->depths[row] = depths;
        if (tests_coarsely) {
            i32x16 nearest = depth_codes(scan, DEPTH_AT_SAMPLE(depths, scan->nearest_step, nearest_pixel));
            outside |= (nearest ^ variant.flip) > ((const i32x16 *)tile->farthest)[top + row];
        }
        uint32_t live = columns & ~sign_bits(outside);
        cells->live[row / 4] |= (uint64_t)live << 16 * (row % 4);
        any |= live;
    }
    return any;
}

/* `live` and `passes` are the samples that reach the test, and those of them that pass the depth test. */
static __attribute__((noinline)) void test_stencil(const struct stencil_face *from, const i32x16 *live,
                                                   i32x16 *stencils, i32x16 *passes)
{
    const struct stencil_face face = *from;
    const int32_t *restrict reached = (const int32_t *)live;
    int32_t *restrict values = (int32_t *)stencils, *restrict results = (int32_t *)passes;
#pragma clang loop vectorize(assume_safety) unroll(disable)
    for (uint32_t i = 0; i < CELL_ELEMENTS; i++) {
        int32_t value = values[i];
        results[i] &= -(int32_t)stencil_test(&face, (int32_t)face.reference, results[i] < 0, &value);
        values[i] ^= (value ^ values[i]) & reached[i] >> 31;
    }
}

/* Masks are in the sign bits. Gives the samples that fail, and raises `farthest` to the depths that are left. */
INLINE i32x16 test_samples(const struct tile *tile, const struct primitive *primitive, struct variant variant,
                           uint32_t index, i32x16 outside, i32x16 codes, i32x16 *farthest)
{
    const struct depth_stencil *state = &tile->depth_stencil;
    i32x16 *depths = (i32x16 *)tile->planes[ATTACHMENT_DEPTH] + index;
    i32x16 stored = variant.tests == SCAN_DEPTH || state->tests_depth | state->tests_bounds ? *depths : codes, fails;
    if (variant.is_general) {
        i32x16 live = variant.tests == SCAN_GENERAL ? ~outside & IN_BOUNDS(state->bounds, stored) : ~outside;
        i32x16 passes = live & COMPARE(state->depth, codes, stored);
        if (variant.tests == SCAN_GENERAL && state->tests_stencil)
            test_stencil(&state->faces[primitive->flags & PRIMITIVE_FRONT], &live,
                         (i32x16 *)tile->planes[ATTACHMENT_STENCIL] + index, &passes);
        fails = ~passes;
    } else {
        fails = outside | (variant.flip ? stored > codes - tile->is_strict : codes + tile->is_strict > stored);
    }
    if (tile->writes_depth) {
        *depths = stored = fails < 0 ? stored : codes;
        *farthest = __builtin_elementwise_max(*farthest, stored ^ variant.flip);
    }
    return fails;
}

/* With many samples, each word of the masks has four, and each quad becomes a fragment. */
static struct fragment *list_quads(struct fragment *next, const struct primitive *primitive, uint32_t cell,
                                   const uint64_t *coverage, const uint64_t *rasterized)
{
    for (uint32_t quad = 0; quad < 4; quad++) {
        *next = (struct fragment){ primitive, 4 * cell + quad };
        for (uint32_t word = 0; word < SAMPLES_MAX / 4; word++) {
            next->coverage |= (coverage[word] >> 4 * quad & 0x000f000f000f000f) << 4 * word;
            next->rasterized |= (rasterized[word] >> 4 * quad & 0x000f000f000f000f) << 4 * word;
        }
        next += next->coverage != 0;
    }
    return next;
}

INLINE i32x16 outside_box(const struct scan *scan, uint32_t cell)
{
    uint32_t x = cell % TILE_EDGE_CELLS * CELL_EDGE, y = cell / TILE_EDGE_CELLS * CELL_EDGE;
    uint32_t inside = pixels_in_columns[bit_range(scan->box[0], scan->box[2]) >> x & 0xf] &
                      pixels_in_rows[bit_range(scan->box[1], scan->box[3]) >> y & 0xf];
    return (i32x16)(int32_t)~inside << (31 - lanes);
}

/* What to add to a cell's values to have those of its pixels. */
struct pixels {
    i32x16 edges[SAMPLES_MAX + 1][3];
    f32x16 depths;
};

/* `place` counts from the box's first row. Returns where the next fragment goes. */
INLINE struct fragment *scan_cell(struct tile *restrict tile, const struct primitive *primitive, struct variant variant,
                                  const struct scan *scan, const struct cells *cells, const struct pixels *pixels,
                                  uint32_t place, struct fragment *next)
{
#define AT_CELL(type, array) ((const type *)(array))[place]
#define EDGE(sample, i) (pixels->edges[sample][i] + edges[i])
#define OUTSIDE(sample) (cut | EDGE(sample, 0) | EDGE(sample, 1) | EDGE(sample, 2))
    uint32_t cell = place + (uint32_t)scan->box[1] / CELL_EDGE * TILE_EDGE_CELLS;
    const i32x16 edges[3] = { (i32x16)AT_CELL(int32_t, cells->edges[0]), (i32x16)AT_CELL(int32_t, cells->edges[1]),
                              (i32x16)AT_CELL(int32_t, cells->edges[2]) };
    i32x16 cut = UNLIKELY(primitive->flags & PRIMITIVE_CUT) ? outside_box(scan, cell) : (i32x16)0, farthest = INT32_MIN;
    uint64_t coverage[SAMPLES_MAX / 4] = { 0 }, rasterized[SAMPLES_MAX / 4] = { 0 };
#pragma clang loop unroll_count(4)
    for (uint32_t sample = 0; sample < variant.samples; sample++) {
        i32x16 outside = OUTSIDE(sample), fails;
        if (variant.is_general)
            outside |= (int32_t)(tile->draw->state->sample_mask >> sample & 1) - 1;
        fails = outside;
        if (variant.tests != SCAN_UNTESTED) {
            f32x16 depths =
                DEPTH_AT_SAMPLE((f32x16)AT_CELL(float, cells->depths), scan->depth_steps[sample], pixels->depths);
            fails = test_samples(tile, primitive, variant, cell * variant.samples + sample, outside,
                                 depth_codes(scan, depths), &farthest);
        }
        coverage[sample / 4] |= (uint64_t)(sign_bits(fails) ^ 0xffff) << 16 * (sample % 4);
        if (tile->lists_rasterized)
            rasterized[sample / 4] |= (uint64_t)(sign_bits(outside) ^ 0xffff) << 16 * (sample % 4);
    }
    if (variant.is_general && tile->draw->state->inner_coverage)
        rasterized[0] = sign_bits(~OUTSIDE(variant.samples));
    if (variant.tests != SCAN_UNTESTED && tile->writes_depth)
        tile->farthest[cell] = __builtin_reduce_max(farthest);
    for (uint32_t word = 0; variant.is_general && tile->counts_samples && 4 * word < variant.samples; word++)
        tile->passed += __builtin_popcountll(coverage[word]);
    if (variant.samples > 4)
        return list_quads(next, primitive, cell, coverage, rasterized);
    *next = (struct fragment){ primitive, cell, coverage[0], rasterized[0] };
    return next + (coverage[0] != 0);
}

INLINE void scan_primitive(struct tile *restrict tile, const struct primitive *restrict primitive,
                           struct variant variant)
{
    bool inner = variant.is_general && tile->draw->state->inner_coverage;
    struct scan scan;
    struct cells cells;
    struct pixels pixels;
    typedef int16_t short_box __attribute__((ext_vector_type(4)));
    edge_words box = __builtin_convertvector(*(const short_box *)primitive->box, edge_words) -
                     (edge_words){ tile->x, tile->y, tile->x, tile->y };
    box = __builtin_elementwise_min(__builtin_elementwise_max(box, (edge_words)0), (edge_words)(TILE_EDGE - 1));
    memcpy(scan.box, &box, sizeof scan.box);
    prepare_edges(tile, primitive, variant.samples, inner, &scan);
    prepare_depth(tile, primitive, variant, &scan);
    if (!find_cells(tile, primitive, &scan, variant, &cells))
        return;

    pixels.depths = DEPTH_STEP(scan.per_x, scan.per_y, to_floats(pixel_x), to_floats(pixel_y));
#pragma clang loop unroll(full)
    for (uint32_t i = 0; i < 3; i++)
        for (uint32_t sample = 0; sample < variant.samples + inner; sample++)
            pixels.edges[sample][i] = pixel_x * scan.a[i] + pixel_y * scan.b[i] - scan.below[sample][i];
    struct fragment *next = &tile->fragments[tile->fragment_count];
    uint32_t last_word = ((uint32_t)scan.box[3] / CELL_EDGE - (uint32_t)scan.box[1] / CELL_EDGE) / 4;
#pragma clang loop unroll(disable)
    for (uint32_t word = 0; word <= last_word; word++)
        for (uint64_t live = cells.live[word]; live; live &= live - 1)
            next = scan_cell(tile, primitive, variant, &scan, &cells, &pixels, 64 * word + __builtin_ctzll(live), next);
    if (tile->lists_fragments)
        tile->fragment_count = next - tile->fragments;
}

#define SCAN(name, ...)                                                                      \
    static void name(struct tile *restrict tile, const struct primitive *restrict primitive) \
    {                                                                                        \
        scan_primitive(tile, primitive, (struct variant){ __VA_ARGS__ });                    \
    }
SCAN(scan_1_untested, 1, SCAN_UNTESTED)
SCAN(scan_1_less, 1, SCAN_DEPTH)
SCAN(scan_1_greater, 1, SCAN_DEPTH, .flip = -1)
SCAN(scan_4_less, 4, SCAN_DEPTH)
SCAN(scan_4_greater, 4, SCAN_DEPTH, .flip = -1)
SCAN(scan_1_any, 1, tile->tests, true, tile->flip)
SCAN(scan_any, tile->draw->state->samples, tile->tests, true, tile->flip)

static void find_farthest(struct tile *tile, int32_t flip)
{
    const i32x16 *depths = (const i32x16 *)tile->planes[ATTACHMENT_DEPTH];
    for (uint32_t cell = 0, samples = tile->pass->samples; cell < TILE_CELLS; cell++) {
        i32x16 farthest = INT32_MIN;
        for (uint32_t sample = 0; sample < samples; sample++)
            farthest = __builtin_elementwise_max(farthest, *depths++ ^ flip);
        tile->farthest[cell] = __builtin_reduce_max(farthest);
    }
    tile->flip = flip;
    tile->knows_farthest = true;
}

static enum scan_tests early_tests(const struct graphics_state *state, const struct depth_stencil *tests)
{
    if (state->late_tests)
        return can_cull_early(state, tests) ? SCAN_DEPTH : SCAN_UNTESTED;
    return tests->tests_stencil || tests->tests_bounds ? SCAN_GENERAL : tests->tests_depth ? SCAN_DEPTH : SCAN_UNTESTED;
}

void choose_scan(struct tile *tile)
{
    const struct graphics_state *state = tile->draw->state;
    const struct depth_stencil *tests = &tile->draw->settings->depth_stencil;
    bool is_ordered = tests->tests_depth && !(tests->depth.less && tests->depth.greater);
    int32_t flip = tests->depth.greater ? -1 : tests->depth.less ? 0 : tile->flip;
    tile->tests = early_tests(state, tests);
    tile->writes_depth = tests->writes_depth && !state->late_tests;
    tile->counts_samples = tile->draw->counters && !state->late_tests;
    tile->tests_coarsely = tile->tests != SCAN_UNTESTED && is_ordered && !tests->writes_stencil;
    if (tile->tests_coarsely && (!tile->knows_farthest || flip != tile->flip))
        find_farthest(tile, flip);
    else if (state->late_tests && tests->writes_depth && (!is_ordered || flip != tile->flip))
        tile->knows_farthest = false;

    tile->depth_stencil = *tests;
    tile->is_strict = !tests->depth.equal;
    tile->lists_rasterized = state->reads_rasterized;
    for (uint32_t sample = 0; sample < state->samples; sample++) {
        tile->sample_x[sample] = tile->draw->settings->sample_offsets[sample][0] / (SUBPIXELS / 16);
        tile->sample_y[sample] = tile->draw->settings->sample_offsets[sample][1] / (SUBPIXELS / 16);
    }
    tile->cell_x = to_floats(lanes * CELL_EDGE + tile->x);
    *(f32x16 *)tile->cell_y = to_floats(lanes * CELL_EDGE + tile->y);
    tile->scan = state->samples == 1 ? scan_1_any : scan_any;
    if (state->sample_mask != (1u << state->samples) - 1 || state->inner_coverage || tile->counts_samples)
        return;
    if (state->samples == 1 && tile->tests == SCAN_UNTESTED)
        tile->scan = scan_1_untested;
    if (tile->tests != SCAN_DEPTH || tests->depth.less == tests->depth.greater)
        return;
    if (state->samples == 1)
        tile->scan = flip ? scan_1_greater : scan_1_less;
    if (state->samples == 4)
        tile->scan = flip ? scan_4_greater : scan_4_less;
}
