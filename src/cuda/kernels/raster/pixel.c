/* Draws a tile with one warp. It lists the tile's primitives, then takes them through each strip of 8 x 4 pixels, a
 * lane for each pixel. A lane keeps its depths, and the primitive that each of its samples still waits to be shaded by.
 * Opaque primitives replace the ones that wait; others wait for their quad to be free. Either way, the quads of a warp
 * are shaded together though their primitives differ. */
#include "cuda/kernels/raster/kernels.h"

#include "cuda/kernels/warp.h"
#include "device/format.h"

enum { LIST_LENGTH = 512, STRIP_WIDTH = 8, STRIP_HEIGHT = 4, STRIPS = 8, WARPS = PIXEL_THREADS / WARP_LANES };

SHARED uint32_t listed[WARPS][LIST_LENGTH];
SHARED uint8_t listed_strips[WARPS][LIST_LENGTH];

struct tile {
    const struct pixel_arguments *in;
    int32_t x, y;
    uint32_t layer, warp;
    const uint32_t *bin;
    uint32_t length, strips; /* Of the list, and the OR of its strips. */
    /* Where the search goes on: the next words of the bin, those of the last 32 that are left, this lane's one of
     * them, and the groups that are left of one word. */
    uint32_t next_word, words, word, first_group, groups;
};

struct pixel {
    int32_t x, y;
    uint32_t waiting; /* Samples. */
    uint32_t primitives[SAMPLES_MAX];
    int32_t depths[SAMPLES_MAX], stencils[SAMPLES_MAX];
};

#define FOR_SAMPLES(sample, count) UNROLL for (uint32_t sample = 0; sample < kernel_constants.count; sample++)

static bool box_touches(const int16_t box[4], int32_t x, int32_t y, int32_t width, int32_t height)
{
    return (box[0] < x + width) & (box[2] >= x) & (box[1] < y + height) & (box[3] >= y);
}

static int64_t edge_value(const struct edges *edges, uint32_t i, int32_t x, int32_t y)
{
    return (int64_t)edges->a[i] * x + (int64_t)edges->b[i] * y + edges->c[i];
}

static int32_t strip_x(const struct tile *tile, uint32_t strip) { return tile->x + (int32_t)(strip % 2) * STRIP_WIDTH; }
static int32_t strip_y(const struct tile *tile, uint32_t strip)
{
    return tile->y + (int32_t)(strip / 2) * STRIP_HEIGHT;
}

static uint32_t touched_strips(const struct tile *tile, const struct primitive *primitive)
{
    uint32_t strips = 0;
    UNROLL
    for (uint32_t strip = 0; strip < STRIPS; strip++) {
        int32_t x = strip_x(tile, strip), y = strip_y(tile, strip);
        bool touches = box_touches(primitive->box, x, y, STRIP_WIDTH, STRIP_HEIGHT);
        UNROLL
        for (uint32_t i = 0; i < 3; i++) {
            const struct edges *edges = &primitive->edges;
            touches &= edge_value(edges, i, (x + (edges->a[i] > 0 ? STRIP_WIDTH : 0)) * SUBPIXELS - SUBPIXELS / 2,
                                  (y + (edges->b[i] > 0 ? STRIP_HEIGHT : 0)) * SUBPIXELS - SUBPIXELS / 2) >= 0;
        }
        strips |= (uint32_t)touches << strip;
    }
    return strips;
}

/* Lanes append in their order. */
static void append(struct tile *tile, uint32_t number, uint32_t count)
{
    uint32_t before = 0, total = 0, lane = lane_in_warp();
    /* A prefix sum, bit by bit. Only a clipped primitive has a count above 1. */
    for (uint32_t bit = 0; warp_ballot(FULL_WARP, count >> bit); bit++) {
        uint32_t lanes = warp_ballot(FULL_WARP, count >> bit & 1);
        before += __builtin_popcount(lanes & ((1u << lane) - 1)) << bit;
        total += __builtin_popcount(lanes) << bit;
    }
    for (uint32_t i = 0; i < count; i++)
        listed[tile->warp][tile->length + before + i] = number + i;
    tile->length += total;
}

/* False when the bin has no more. */
static bool find_groups(struct tile *tile)
{
    while (!tile->groups) {
        if (tile->words) {
            uint32_t lane = __builtin_ctz(tile->words);
            tile->words &= tile->words - 1;
            tile->groups = warp_read(FULL_WARP, tile->word, lane);
            tile->first_group = 32 * (tile->next_word - WARP_LANES + lane);
            continue;
        }
        if (tile->next_word >= tile->in->bins.words)
            return false;
        uint32_t index = tile->next_word + lane_in_warp();
        tile->word = index < tile->in->bins.words ? constant_u32(&tile->bin[index]) : 0;
        tile->words = warp_ballot(FULL_WARP, tile->word);
        tile->next_word += WARP_LANES;
    }
    return true;
}

/* Lists primitives until the next group's do not fit. */
static void fill_list(struct tile *tile)
{
    _Static_assert(LIST_LENGTH >= GROUP_SLOTS * SETUP_PRIMITIVES_MAX, "any group fits an empty list");
    const struct bins *bins = &tile->in->bins;
    tile->length = 0;
    warp_sync(FULL_WARP);
    while (find_groups(tile)) {
        uint32_t group = tile->first_group + __builtin_ctz(tile->groups);
        const struct slot slot =
            *(const struct slot *)constant_memory(&bins->slots[group * GROUP_SLOTS + lane_in_warp()]);
        uint32_t count =
            slot.layer == tile->layer && box_touches(slot.box, tile->x, tile->y, TILE_EDGE, TILE_EDGE) ? slot.count : 0;
        uint32_t most = __builtin_popcount(warp_ballot(FULL_WARP, count)) +
                        (SETUP_PRIMITIVES_MAX - 1) * __builtin_popcount(warp_ballot(FULL_WARP, count > 1));
        if (tile->length + most > LIST_LENGTH)
            break;
        append(tile, slot.first, count);
        tile->groups &= tile->groups - 1;
    }
    warp_sync(FULL_WARP);
    uint32_t strips = 0;
    for (uint32_t i = lane_in_warp(); i < tile->length; i += WARP_LANES)
        strips |= listed_strips[tile->warp][i] =
            touched_strips(tile, constant_memory(&bins->primitives[listed[tile->warp][i]]));
    for (uint32_t step = 1; step < WARP_LANES; step *= 2)
        strips |= warp_read(FULL_WARP, strips, lane_in_warp() ^ step);
    tile->strips = strips;
    warp_sync(FULL_WARP);
}

static const struct draw *primitive_draw(const struct tile *tile, const struct primitive *primitive)
{
    return constant_memory(&tile->in->pieces[primitive->draw].draw);
}

static struct gpu_counters *primitive_counters(const struct tile *tile, const struct primitive *primitive)
{
    return constant_pointer(&tile->in->pieces[primitive->draw].counters);
}

/* With `inner`, whether the whole pixel is inside a conservative primitive. */
static uint32_t covered_samples(const struct primitive *primitive, const struct draw_settings *settings,
                                const struct pixel *pixel, bool inner)
{
    int32_t spread = kernel_constants.samples > 1 && !(primitive->flags & PRIMITIVE_WHOLE_PIXELS);
    uint32_t coverage = 0;
    FOR_SAMPLES(sample, samples)
    {
        int32_t x = pixel->x * SUBPIXELS + settings->sample_offsets[sample][0] * spread;
        int32_t y = pixel->y * SUBPIXELS + settings->sample_offsets[sample][1] * spread;
        int64_t signs = 0;
        UNROLL
        for (uint32_t i = 0; i < 3; i++)
            signs |= edge_value(&primitive->edges, i, x, y) - (inner ? INNER_MARGIN(primitive->edges)[i] : 0);
        coverage |= (uint32_t)(signs >= 0) << sample;
    }
    return box_touches(primitive->box, pixel->x, pixel->y, 1, 1) ? coverage & (inner ? 1 : kernel_constants.sample_mask)
                                                                 : 0;
}

static uint32_t test_early(const struct primitive *primitive, const struct draw *draw, struct pixel *pixel,
                           uint32_t coverage)
{
    const struct draw_settings *settings = constant_memory(draw->settings);
    const struct depth_stencil *tests = &settings->depth_stencil;
    bool late = kernel_constants.late_tests;
    if (late ? !can_cull_early(constant_memory(draw->state), tests)
             : !(tests->tests_depth | tests->tests_bounds | tests->tests_stencil))
        return coverage;
    const struct stencil_face *face = &tests->faces[primitive->flags & PRIMITIVE_FRONT];
    FOR_SAMPLES(sample, target_samples)
    {
        const float offset[2] = { (float)settings->sample_offsets[sample][0] * (1.0f / SUBPIXELS),
                                  (float)settings->sample_offsets[sample][1] * (1.0f / SUBPIXELS) };
        float depth = depth_at(primitive->at_origin[PLANE_Z], primitive->per_x[PLANE_Z], primitive->per_y[PLANE_Z],
                               primitive->origin, pixel->x, pixel->y, offset);
        int32_t code = depth_code(depth_clamp(depth, primitive->depth_low, primitive->depth_high), tests->scale);
        bool reached = coverage >> sample & 1 && (late || IN_BOUNDS(tests->bounds, pixel->depths[sample]));
        bool passes = reached && COMPARE(tests->depth, code, pixel->depths[sample]);
        if (!late && tests->tests_stencil && reached)
            passes &= stencil_test(face, (int32_t)face->reference, passes, &pixel->stencils[sample]);
        if (!late && passes && tests->writes_depth)
            pixel->depths[sample] = code;
        coverage &= ~((uint32_t)!passes << sample);
    }
    return coverage;
}

static bool any_in_quad(bool condition) { return warp_ballot(FULL_WARP, condition) >> (lane_in_warp() & ~3u) & 0xf; }

/* False when a quad must be shaded first. */
static bool scan_primitive(const struct tile *tile, struct pixel *pixel, uint32_t number, bool has_shader)
{
    const struct primitive *primitive = constant_memory(&tile->in->bins.primitives[number]);
    const struct draw *draw = primitive_draw(tile, primitive);
    uint32_t coverage = covered_samples(primitive, constant_memory(draw->settings), pixel, false);
    if (!warp_ballot(FULL_WARP, coverage))
        return true;
    if (has_shader && !tile->in->is_opaque &&
        warp_ballot(FULL_WARP, (int)any_in_quad(pixel->waiting) & (coverage != 0)))
        return false;
    coverage = test_early(primitive, draw, pixel, coverage);
    struct gpu_counters *counters = primitive_counters(tile, primitive);
    if (counters && !kernel_constants.late_tests)
        count_up(&counters->samples_passed, __builtin_popcount(coverage));
    pixel->waiting |= has_shader ? coverage : 0;
    FOR_SAMPLES(sample, samples)
    pixel->primitives[sample] = coverage >> sample & 1 ? number : pixel->primitives[sample];
    return true;
}

static void load_primitive(const struct primitive *primitive, struct stage_state *state)
{
    UNROLL
    for (uint32_t i = 0; i < PLANE_COUNT; i++) {
        state->planes.at_origin[i] = primitive->at_origin[i];
        state->planes.per_x[i] = primitive->per_x[i];
        state->planes.per_y[i] = primitive->per_y[i];
    }
    state->planes.origin[0] = primitive->origin[0];
    state->planes.origin[1] = primitive->origin[1];
    state->planes.first_edge[0] = primitive->edges.a[0];
    state->planes.first_edge[1] = primitive->edges.b[0];
    state->primitive_id = primitive->id;
    state->primitive_flags = primitive->flags;
    UNROLL
    for (uint32_t vertex = 0; vertex < 3; vertex++) {
        const uint32_t *words = constant_memory(__builtin_assume_aligned(primitive->vertices[vertex], 16));
        state->planes.w[vertex] = bits_float(words[3]);
        UNROLL
        for (uint32_t i = 0; i < kernel_constants.varying_count; i++)
            state->vertex_inputs[vertex][kernel_constants.varyings[i].word] = words[4 + i];
    }
}

static bool holds_sample(const struct gpu_surface *surface, uint32_t sample)
{
    return surface->data && !(sample >> surface->surface.grid.sample_shift);
}

static void write_target(const struct tile *tile, const struct invocation *in, uint32_t target, uint32_t coverage)
{
    const struct gpu_surface *surface = &tile->in->colors[target];
    uint32_t bytes = format_info(kernel_constants.targets[target].format)->bytes;
    if (!bytes)
        return;
    FOR_SAMPLES(sample, target_samples)
    {
        uint8_t *address = surface_element(surface, bytes, in->thread[0], in->thread[1], tile->layer, sample);
        uint32_t element[4] = { 0 };
        bool is_written = coverage >> sample & 1 && holds_sample(surface, sample);
        if (is_written)
            element_load(address, bytes, element);
        merge_color(in->state, target, element);
        if (is_written)
            element_store(address, bytes, element);
    }
}

/* Shades the lanes in `mask`. The name keeps the rest of the kernel out of compiler/widen/converge.h's work. */
OUT_OF_LINE void converged_part(uint32_t mask, const struct tile *tile, struct pixel *pixel,
                                const struct primitive *primitive, uint32_t coverage, uint32_t sample)
{
    uint32_t inputs[SIGNATURE_WORDS] = { 0 }, outputs[SIGNATURE_WORDS] = { 0 };
    uint32_t first[SIGNATURE_WORDS] = { 0 }, second[SIGNATURE_WORDS] = { 0 }, third[SIGNATURE_WORDS] = { 0 };
    const struct draw *draw = primitive_draw(tile, primitive);
    struct stage_state state = {
        .draw = draw,
        .inputs = inputs,
        .outputs = outputs,
        .vertex_inputs = { first, second, third },
        .sample = sample,
        .rasterized = covered_samples(primitive, constant_memory(draw->settings), pixel, kernel_constants.conservative),
        .coverage = coverage,
        .is_covered = coverage != 0,
    };
    struct invocation in = {
        .launch = draw->launch, .state = &state, .thread = { pixel->x, pixel->y }, .helper = !coverage
    };
    struct gpu_counters *counters = primitive_counters(tile, primitive);
    if (counters)
        count_up(&counters->pixel_invocations, coverage != 0);
    load_primitive(primitive, &state);
    interpolate_inputs(&in);
    shader_main(&in);
    fade_smooth_line(&in);
    coverage = shaded_coverage(&state);
    if (kernel_constants.late_tests) {
        const float range[2] = { primitive->depth_low, primitive->depth_high };
        FOR_SAMPLES(each, target_samples)
        if (coverage >> each & 1 && !test_sample_late(&in, each, range, &pixel->depths[each], &pixel->stencils[each]))
            coverage &= ~(1u << each);
        if (counters)
            count_up(&counters->samples_passed, __builtin_popcount(coverage));
    }
#define WRITE(target) write_target(tile, &in, target, coverage)
    FOR_EACH_TARGET(WRITE);
}

/* Each quad takes one of the primitives that it waits for, and one sample if it is shaded by samples. A warp keeps to
 * one draw, as a shader's wave operations expect. */
static void shade_some(const struct tile *tile, struct pixel *pixel)
{
    uint32_t lane = lane_in_warp(), sample = pixel->waiting ? __builtin_ctz(pixel->waiting) : 0, number = 0;
    FOR_SAMPLES(each, samples)
    number = each == sample ? pixel->primitives[each] : number;
    bool is_needed = pixel->waiting != 0;
    if (shader_constants.uses_quads) {
        uint32_t waiting = warp_ballot(FULL_WARP, is_needed) >> (lane & ~3u) & 0xf;
        uint32_t leader = waiting ? (lane & ~3u) + __builtin_ctz(waiting) : lane;
        number = warp_read(FULL_WARP, number, leader);
        sample = warp_read(FULL_WARP, sample, leader);
        is_needed = waiting != 0;
    }
    const struct primitive *primitive = constant_memory(&tile->in->bins.primitives[number]);
    uint32_t draw = is_needed ? primitive->draw : 0, coverage = 0;
    is_needed &= draw == warp_read(FULL_WARP, draw, __builtin_ctz(warp_ballot(FULL_WARP, is_needed)));
    FOR_SAMPLES(each, samples)
    coverage |= (uint32_t)(is_needed & (pixel->primitives[each] == number)) << each;
    coverage &= pixel->waiting & (kernel_constants.per_sample ? 1u << sample : ~0u);
    pixel->waiting &= ~coverage;
    uint32_t mask = warp_ballot(FULL_WARP, is_needed);
    if (is_needed)
        converged_part(mask, tile, pixel, primitive, coverage, kernel_constants.per_sample ? sample : 0);
}

static int32_t load_plane(const struct gpu_surface *plane, const struct tile *tile, const struct pixel *pixel,
                          uint32_t sample)
{
    const struct format *format = format_info(plane->surface.format);
    const uint8_t *address = surface_element(plane, format->bytes, pixel->x, pixel->y, tile->layer,
                                             sample & ((1u << plane->surface.grid.sample_shift) - 1));
    uint32_t bits = format->bytes == 4   ? *(const uint32_t *)address
                    : format->bytes == 2 ? *(const uint16_t *)address
                                         : *address;
    return (int32_t)(bits & UINT32_MAX >> (32 - format->bits[0]));
}

static void store_plane(const struct gpu_surface *plane, const struct tile *tile, const struct pixel *pixel,
                        uint32_t sample, int32_t value)
{
    uint32_t bytes = format_info(plane->surface.format)->bytes;
    uint8_t *address = surface_element(plane, bytes, pixel->x, pixel->y, tile->layer, sample);
    if (bytes == 4)
        *(int32_t *)address = value;
    else if (bytes == 2)
        *(uint16_t *)address = value;
    else
        *address = value;
}

INLINE void draw_list(const struct tile *tile, struct pixel *pixel, uint32_t strip, bool has_shader)
{
    uint32_t next = 0, left = 0; /* The entries that are left of the 32 before `next`. */
    for (;;) {
        while (left || next < tile->length) {
            if (!left) {
                uint32_t index = next + lane_in_warp();
                left = warp_ballot(FULL_WARP, index < tile->length && listed_strips[tile->warp][index] >> strip & 1);
                next += WARP_LANES;
            } else if (scan_primitive(tile, pixel, listed[tile->warp][next - WARP_LANES + __builtin_ctz(left)],
                                      has_shader)) {
                left &= left - 1;
            } else {
                break;
            }
        }
        if (!has_shader || !warp_ballot(FULL_WARP, pixel->waiting))
            return;
        shade_some(tile, pixel);
    }
}

INLINE void draw_strip(const struct tile *tile, uint32_t strip, bool has_shader)
{
    const struct pixel_arguments *in = tile->in;
    int32_t lane = (int32_t)lane_in_warp(), depths[SAMPLES_MAX], stencils[SAMPLES_MAX];
    struct pixel pixel = { strip_x(tile, strip) + (lane & 1) + (lane >> 1 & 6),
                           strip_y(tile, strip) + (lane >> 1 & 1) + (lane >> 3 & 2) };
    bool is_inside = (uint32_t)pixel.x < in->width && (uint32_t)pixel.y < in->height;
    FOR_SAMPLES(sample, target_samples)
    {
        depths[sample] = pixel.depths[sample] =
            is_inside && in->depth.data ? load_plane(&in->depth, tile, &pixel, sample) : 0;
        stencils[sample] = pixel.stencils[sample] =
            is_inside && in->stencil.data ? load_plane(&in->stencil, tile, &pixel, sample) : 0;
    }
    draw_list(tile, &pixel, strip, has_shader);
    FOR_SAMPLES(sample, target_samples)
    {
        if (pixel.depths[sample] != depths[sample] && holds_sample(&in->depth, sample))
            store_plane(&in->depth, tile, &pixel, sample, pixel.depths[sample]);
        if (pixel.stencils[sample] != stencils[sample] && holds_sample(&in->stencil, sample))
            store_plane(&in->stencil, tile, &pixel, sample, pixel.stencils[sample]);
    }
}

INLINE void draw_tile(const struct pixel_arguments *in, bool has_shader)
{
    struct tile tile = { in, (int32_t)(thread_in_grid() / WARP_LANES) * TILE_EDGE,
                         __nvvm_read_ptx_sreg_ctaid_y() * TILE_EDGE, __nvvm_read_ptx_sreg_ctaid_z(),
                         thread_in_block() / WARP_LANES };
    if ((uint32_t)tile.x >= in->width)
        return;
    size_t bin = (tile.layer * in->bins.rows + tile.y / BIN_EDGE) * in->bins.columns + tile.x / BIN_EDGE;
    tile.bin = in->bins.bits + bin * in->bins.words;
    for (fill_list(&tile); tile.length; fill_list(&tile))
        for (; tile.strips; tile.strips &= tile.strips - 1)
            draw_strip(&tile, __builtin_ctz(tile.strips), has_shader);
}

void pixel_kernel(const struct pixel_arguments *in) { draw_tile(in, true); }
void depth_kernel(const struct pixel_arguments *in) { draw_tile(in, false); }
