/* Finds the samples of a tile that a primitive covers, and tests them. One vector tells which of a row's 16 cells the
 * primitive can touch and be seen in; another tests a cell's 16 pixels. */
#include "cpu/raster/tile.h"

static const i32x16 lanes = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };
static const i32x16 pixel_x = { 0, 1, 0, 1, 2, 3, 2, 3, 0, 1, 0, 1, 2, 3, 2, 3 };
static const i32x16 pixel_y = { 0, 0, 1, 1, 0, 0, 1, 1, 2, 2, 3, 3, 2, 2, 3, 3 };

/* From four bits for a cell's columns, or for its rows, to the 16 of its pixels. */
#define PIXELS(bits, first, second, step) \
    ((bits) % 2 * (first) | (bits) / 2 % 2 * (second) | (bits) / 4 % 2 * ((first) << (step)) | (bits) / 8 * ((second) << (step)))
#define SIXTEEN(F) { F(0), F(1), F(2), F(3), F(4), F(5), F(6), F(7), F(8), F(9), F(10), F(11), F(12), F(13), F(14), F(15) }
#define IN_COLUMNS(bits) PIXELS(bits, 0x0505, 0x0a0a, 4)
#define IN_ROWS(bits) PIXELS(bits, 0x0033, 0x00cc, 8)
static const uint16_t pixels_in_columns[16] = SIXTEEN(IN_COLUMNS), pixels_in_rows[16] = SIXTEEN(IN_ROWS);

INLINE uint32_t sign_bits(i32x16 values)
{
    typedef bool mask16 __attribute__((ext_vector_type(16)));
    return __builtin_bit_cast(uint16_t, __builtin_convertvector(values < 0, mask16));
}

INLINE f32x16 to_floats(i32x16 values) { return __builtin_convertvector(values, f32x16); }

/* The bits from `first` to `last`. */
INLINE uint64_t bit_range(uint32_t first, uint32_t last) { return (UINT64_MAX << first) & (UINT64_MAX >> (63 - last)); }

/* A primitive, relative to the tile. An edge is counted in pixels: dropping the subpixels of its constant changes no
 * sign, and far from the edge only the sign matters, so 32 bits are enough. */
struct scan {
    int32_t a[3], b[3];
    int32_t c[SAMPLES_MAX + 1][3]; /* For each sample; then for the inner coverage. */
    int32_t most_c[3];
    float per_x, per_y, depth_steps[SAMPLES_MAX], nearest_step;
    float low, high, scale;
};

INLINE int32_t edge_in_pixels(int64_t c)
{
    int64_t pixels = c >> SUBPIXEL_BITS, limit = 1 << 30;
    return (int32_t)MAX(MIN(pixels, limit), -limit);
}

INLINE void prepare_edges(const struct tile *tile, const struct primitive *primitive, uint32_t samples, bool inner,
                          struct scan *scan)
{
    const int32_t(*offsets)[2] = tile->draw->settings->sample_offsets;
    int64_t spread = samples > 1 && !(primitive->flags & PRIMITIVE_WHOLE_PIXELS);
    for (uint32_t i = 0; i < 3; i++) {
        const struct edge *edge = &primitive->edges[i];
        int64_t a = scan->a[i] = edge->a, b = scan->b[i] = edge->b;
        int64_t c = edge->c + (a * tile->x + b * tile->y) * SUBPIXELS;
        scan->most_c[i] = INT32_MIN;
        for (uint32_t sample = 0; sample < samples; sample++) {
            scan->c[sample][i] = edge_in_pixels(c + (a * offsets[sample][0] + b * offsets[sample][1]) * spread);
            scan->most_c[i] = MAX(scan->most_c[i], scan->c[sample][i]);
        }
        if (inner)
            scan->c[samples][i] = edge_in_pixels(c - inner_margin(edge));
    }
}

INLINE void prepare_depth(const struct tile *tile, const struct primitive *primitive, uint32_t samples,
                          struct scan *scan)
{
    const struct draw_settings *settings = tile->draw->settings;
    scan->per_x = primitive->per_x[PLANE_Z];
    scan->per_y = primitive->per_y[PLANE_Z];
    scan->low = primitive->depth_low;
    scan->high = primitive->depth_high;
    scan->scale = settings->depth_stencil.scale;
    float least = __builtin_inff(), most = -least;
    for (uint32_t sample = 0; sample < samples; sample++) {
        const int32_t *offset = settings->sample_offsets[sample];
        float step = samples == 1 ? -0.0f
                                  : DEPTH_STEP(scan->per_x, scan->per_y, (float)offset[0] * (1.0f / SUBPIXELS),
                                               (float)offset[1] * (1.0f / SUBPIXELS));
        scan->depth_steps[sample] = step;
        least = MIN(least, step);
        most = MAX(most, step);
    }
    scan->nearest_step = tile->flip ? most : least;
}

/* depth_clamp() and depth_code(), for a vector. */
INLINE i32x16 depth_codes(const struct scan *scan, f32x16 depths)
{
    depths = depths > scan->low ? depths : scan->low;
    depths = depths < scan->high ? depths : scan->high;
    if (scan->scale == 0)
        return __builtin_bit_cast(i32x16, depths);
    return __builtin_convertvector(__builtin_elementwise_roundeven(depths * scan->scale), i32x16);
}

/* For each row from `top` to `bottom`, finds the depths of its cells, and lists those cells that are worth testing. */
INLINE uint32_t find_cells(const struct tile *tile, const struct primitive *primitive, const struct scan *scan,
                           const int32_t box[4], enum scan_tests tests, f32x16 *depths, uint16_t *rows)
{
    i32x16 best[3];
    for (uint32_t i = 0; i < 3; i++)
        best[i] = lanes * (CELL_EDGE * scan->a[i]) + (scan->most_c[i] + 3 * (MAX(scan->a[i], 0) + MAX(scan->b[i], 0)));
    f32x16 x = to_floats(lanes * CELL_EDGE + tile->x) - primitive->origin[0];
    float nearest_pixel = DEPTH_STEP(scan->per_x, scan->per_y, (scan->per_x < 0) == !tile->flip ? 3.0f : 0.0f,
                                     (scan->per_y < 0) == !tile->flip ? 3.0f : 0.0f);
    uint32_t columns = bit_range(box[0] / CELL_EDGE, box[2] / CELL_EDGE), live_rows = 0;
    for (int32_t row = box[1] / CELL_EDGE; row <= box[3] / CELL_EDGE; row++) {
        int32_t y = row * CELL_EDGE;
        i32x16 outside = (best[0] + scan->b[0] * y) | (best[1] + scan->b[1] * y) | (best[2] + scan->b[2] * y);
        if (tests != SCAN_UNTESTED)
            depths[row] = DEPTH_AT_CELL(primitive->at_origin[PLANE_Z], scan->per_x, scan->per_y, x,
                                        (float)(tile->y + y) - primitive->origin[1]);
        if (tests != SCAN_UNTESTED && tile->tests_coarsely) {
            i32x16 nearest = depth_codes(scan, DEPTH_AT_SAMPLE(depths[row], scan->nearest_step, nearest_pixel));
            outside |= (nearest ^ tile->flip) > ((const i32x16 *)tile->farthest)[row];
        }
        rows[row] = columns & ~sign_bits(outside);
        live_rows |= (uint32_t)(rows[row] != 0) << row;
    }
    return live_rows;
}

/* Depth bounds and stencil. `live` and `passes` are the samples that are covered, and that pass the depth test. */
static __attribute__((noinline)) void test_generally(const struct depth_stencil *tests, bool front, const i32x16 *live,
                                                     const i32x16 *depths, i32x16 *stencils, i32x16 *passes)
{
    const struct stencil_face face = tests->faces[front];
    const int32_t bounds[2] = { tests->bounds[0], tests->bounds[1] };
    int32_t covered[16], stored[16], values[16] = { 0 }, results[16];
    memcpy(covered, live, sizeof covered);
    memcpy(stored, depths, sizeof stored);
    memcpy(results, passes, sizeof results);
    if (stencils)
        memcpy(values, stencils, sizeof values);
#pragma clang loop vectorize(enable) unroll(disable)
    for (uint32_t i = 0; i < 16; i++) {
        bool reached = (covered[i] < 0) & depth_in_bounds(bounds, stored[i]), depth_passes = results[i] < 0;
        int32_t value = values[i];
        results[i] = -(stencil_test(&face, (int32_t)face.reference, depth_passes, &value) & depth_passes & reached);
        values[i] = reached ? value : values[i];
    }
    memcpy(passes, results, sizeof results);
    if (stencils)
        memcpy(stencils, values, sizeof values);
}

/* Masks are in the sign bits. Gives the samples that pass, and raises `farthest` to the depths that are left. */
INLINE i32x16 test_samples(struct tile *tile, const struct primitive *primitive, const struct depth_stencil *state,
                           enum scan_tests tests, uint32_t index, i32x16 live, i32x16 codes, i32x16 *farthest)
{
    i32x16 *depths = (i32x16 *)tile->planes[ATTACHMENT_DEPTH] + index;
    i32x16 stored = tests == SCAN_DEPTH || state->tests_depth | state->tests_bounds ? *depths : codes;
    i32x16 passes = live & COMPARE(state->depth, codes, stored);
    if (tests == SCAN_GENERAL)
        test_generally(&tile->draw->settings->depth_stencil, primitive->flags & PRIMITIVE_FRONT, &live, &stored,
                       state->tests_stencil ? (i32x16 *)tile->planes[ATTACHMENT_STENCIL] + index : NULL, &passes);
    if (tile->writes_depth) {
        *depths = stored = passes < 0 ? codes : stored;
        *farthest = __builtin_elementwise_max(*farthest, stored ^ tile->flip);
    }
    return passes;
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

/* `general` is false when the sample mask is full and there is no inner coverage. */
INLINE void scan_primitive(struct tile *tile, const struct primitive *primitive, uint32_t samples,
                           enum scan_tests tests, bool general)
{
    const int32_t box[4] = { MAX(primitive->box[0] - tile->x, 0), MAX(primitive->box[1] - tile->y, 0),
                             MIN(primitive->box[2] - tile->x, TILE_EDGE - 1),
                             MIN(primitive->box[3] - tile->y, TILE_EDGE - 1) };
    __builtin_assume(box[2] >= 0 && box[3] >= 0);
    bool inner = general && tile->draw->state->inner_coverage;
    struct scan scan;
    f32x16 cell_depths[TILE_EDGE_CELLS];
    uint16_t rows[TILE_EDGE_CELLS];
    prepare_edges(tile, primitive, samples, inner, &scan);
    prepare_depth(tile, primitive, samples, &scan);
    uint32_t live_rows = find_cells(tile, primitive, &scan, box, tests, cell_depths, rows);
    if (!live_rows)
        return;

    const struct depth_stencil state = tile->draw->settings->depth_stencil;
    const f32x16 pixel_depths = DEPTH_STEP(scan.per_x, scan.per_y, to_floats(pixel_x), to_floats(pixel_y));
    i32x16 pixel_edges[3];
    for (uint32_t i = 0; i < 3; i++)
        pixel_edges[i] = pixel_x * scan.a[i] + pixel_y * scan.b[i];
    uint64_t box_columns = bit_range(box[0], box[2]), box_rows = bit_range(box[1], box[3]), passed = 0;
    uint32_t sample_mask = general ? tile->draw->state->sample_mask : ~0u;
    struct fragment *next = &tile->fragments[tile->fragment_count];
    for (; live_rows; live_rows &= live_rows - 1) {
        int32_t row = __builtin_ctz(live_rows), y = row * CELL_EDGE;
        for (uint32_t columns = rows[row]; columns; columns &= columns - 1) {
            int32_t column = __builtin_ctz(columns), x = column * CELL_EDGE, cell = row * TILE_EDGE_CELLS + column;
            uint32_t in_box = pixels_in_columns[box_columns >> x & 0xf] & pixels_in_rows[box_rows >> y & 0xf];
            i32x16 outside_box = (i32x16)(int32_t)~in_box << (31 - lanes), farthest = INT32_MIN;
            uint64_t coverage[SAMPLES_MAX / 4] = { 0 }, rasterized[SAMPLES_MAX / 4] = { 0 };
#define INSIDE(sample) ~(outside_box | EDGE(sample, 0) | EDGE(sample, 1) | EDGE(sample, 2))
#define EDGE(sample, i) (pixel_edges[i] + (scan.a[i] * x + scan.b[i] * y + scan.c[sample][i]))
            for (uint32_t sample = 0; sample < samples; sample++) {
                i32x16 live = INSIDE(sample) & -(int32_t)(sample_mask >> sample & 1), passes = live;
                if (tests != SCAN_UNTESTED) {
                    float at_cell = ((const float *)cell_depths)[cell];
                    i32x16 codes = depth_codes(&scan, DEPTH_AT_SAMPLE(at_cell, scan.depth_steps[sample], pixel_depths));
                    passes = test_samples(tile, primitive, &state, tests, cell * samples + sample, live, codes, &farthest);
                }
                coverage[sample / 4] |= (uint64_t)sign_bits(passes) << 16 * (sample % 4);
                rasterized[sample / 4] |= (uint64_t)sign_bits(live) << 16 * (sample % 4);
            }
            if (inner)
                rasterized[0] = sign_bits(INSIDE(samples));
            if (tests != SCAN_UNTESTED && tile->writes_depth)
                tile->farthest[cell] = __builtin_reduce_max(farthest);
            for (uint32_t word = 0; general && 4 * word < samples; word++)
                passed += __builtin_popcountll(coverage[word]);
            if (samples > 4) {
                next = list_quads(next, primitive, cell, coverage, rasterized);
                continue;
            }
            *next = (struct fragment){ primitive, cell, coverage[0], rasterized[0] };
            next += coverage[0] != 0;
        }
    }
    if (general && tile->counts_samples)
        tile->counters->samples_passed += passed;
    if (tile->lists_fragments)
        tile->fragment_count = next - tile->fragments;
}

static void scan_1_untested(struct tile *tile, const struct primitive *primitive)
{
    scan_primitive(tile, primitive, 1, SCAN_UNTESTED, false);
}

static void scan_1_depth(struct tile *tile, const struct primitive *primitive)
{
    scan_primitive(tile, primitive, 1, SCAN_DEPTH, false);
}

static void scan_4_depth(struct tile *tile, const struct primitive *primitive)
{
    scan_primitive(tile, primitive, 4, SCAN_DEPTH, false);
}

static void scan_any(struct tile *tile, const struct primitive *primitive)
{
    scan_primitive(tile, primitive, tile->draw->state->samples, tile->tests, true);
}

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
    tile->counts_samples = tile->counters && !state->late_tests;
    tile->tests_coarsely = tile->tests != SCAN_UNTESTED && is_ordered && !tests->writes_stencil;
    if (tile->tests_coarsely && (!tile->knows_farthest || flip != tile->flip))
        find_farthest(tile, flip);
    else if (state->late_tests && tests->writes_depth && (!is_ordered || flip != tile->flip))
        tile->knows_farthest = false;

    tile->scan = scan_any;
    if (state->sample_mask != (1u << state->samples) - 1 || state->inner_coverage || tile->counts_samples)
        return;
    if (state->samples == 1 && tile->tests != SCAN_GENERAL)
        tile->scan = tile->tests == SCAN_DEPTH ? scan_1_depth : scan_1_untested;
    if (state->samples == 4 && tile->tests == SCAN_DEPTH)
        tile->scan = scan_4_depth;
}
