/* Runs the pixel shader on a tile's fragments. The lanes of a warp need not have the same primitive, nor, unless the
 * shader can tell, the same draw. A unit is what must be shaded together: a quad, or else a single pixel. */
#include "cuda/kernels/raster/tile.h"

/* cuda/raster/derivatives.c answers this: whether it has let each pixel work out its derivatives by itself. */
PURE_BUILTIN bool derives_alone(void);

static bool needs_quads(void) { return shader_constants.uses_quads && (TILE->sees_neighbours || !derives_alone()); }

/* With `inner`, whether the whole pixel is inside a conservative primitive. */
INLINE uint32_t covered_samples(const struct primitive *primitive, const struct draw_settings *settings, int32_t x,
                                int32_t y, bool inner)
{
    int32_t spread = kernel_constants.samples > 1 && !(primitive->flags & PRIMITIVE_WHOLE_PIXELS);
    uint32_t coverage = 0;
    FOR_SAMPLES (sample, samples) {
        int64_t signs = 0;
        UNROLL
        for (uint32_t i = 0; i < 3; i++)
            signs |= edge_value(&primitive->edges, i, x * SUBPIXELS + settings->sample_offsets[sample][0] * spread,
                                y * SUBPIXELS + settings->sample_offsets[sample][1] * spread) -
                     (inner ? INNER_MARGIN(primitive->edges)[i] : 0);
        coverage |= (uint32_t)(signs >= 0) << sample;
    }
    return box_touches(primitive->box, x, y, 1, 1) ? coverage & (inner ? 1 : kernel_constants.sample_mask) : 0;
}

INLINE void load_primitive(const struct primitive *primitive, struct stage_state *state)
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
    for (uint32_t vertex = 0; vertex < 3; vertex++)
        state->planes.w[vertex] = constant_float((const float *)primitive->vertices[vertex] + 3);
}

void load_varyings(const struct stage_state *state, uint32_t first)
{
    const struct primitive *primitive = constant_memory(state->source);
    UNROLL
    for (uint32_t vertex = 0; vertex < 3; vertex++) {
        entry_words row = *(const entry_words *)constant_memory(primitive->vertices[vertex] + 4 + first);
        UNROLL
        for (uint32_t i = 0; i < 4; i++)
            if (first + i < kernel_constants.varying_count)
                state->vertex_inputs[vertex][kernel_constants.varyings[first + i].word] = row[i];
    }
}

/* Otherwise LLVM moves each interpolation to its first use, and keeps three vertices in registers until then. */
INLINE void pin_inputs(const uint32_t *inputs)
{
    UNROLL
    for (uint32_t i = 0; i < kernel_constants.varying_count; i++)
        __asm__ volatile("" : : "f"(bits_float(inputs[kernel_constants.varyings[i].word])));
}

INLINE uint32_t test_late(const struct invocation *invocation, const struct primitive *primitive, uint32_t pixel,
                          uint32_t coverage)
{
    const float range[2] = { primitive->depth_low, primitive->depth_high };
    FOR_SAMPLES (sample, target_samples) {
        if (!(coverage >> sample & 1))
            continue;
        uint32_t place = plane_place(pixel, sample);
        int32_t stencil = TILE->tests_stencil ? IN_TILE(uint8_t, stencils)[place] : 0;
        if (!test_sample_late(invocation, sample, range, &IN_TILE(int32_t, depths)[place], &stencil))
            coverage &= ~(1u << sample);
        if (TILE->tests_stencil)
            IN_TILE(uint8_t, stencils)[place] = stencil;
    }
    return coverage;
}

/* Shades the lanes in `mask`. The name keeps the rest of the kernel out of compiler/widen/converge.h's work.
 * cuda/raster/passes.h knows the order of the parameters. */
OUT_OF_LINE void converged_part(uint32_t mask, int32_t x, int32_t y, const struct tile_arguments *in,
                                const struct primitive *any_primitive, const struct gpu_piece *any_piece,
                                const uint32_t *uniforms, uint32_t sample, uint32_t pixel, uint32_t coverage)
{
    uint32_t inputs[SIGNATURE_WORDS] = { 0 }, outputs[SIGNATURE_WORDS] = { 0 };
    uint32_t first[SIGNATURE_WORDS] = { 0 }, second[SIGNATURE_WORDS] = { 0 }, third[SIGNATURE_WORDS] = { 0 };
    const struct primitive *primitive = constant_memory(any_primitive);
    const struct gpu_piece *piece = constant_memory(any_piece);
    struct stage_state state = {
        .draw = &piece->draw,
        .inputs = inputs,
        .outputs = outputs,
        .source = primitive,
        .vertex_inputs = { first, second, third },
        .sample = sample,
        .rasterized =
            covered_samples(primitive, constant_memory(piece->draw.settings), x, y, kernel_constants.conservative),
        .coverage = coverage,
        .is_covered = coverage != 0,
    };
    struct invocation invocation = {
        .launch = piece->draw.launch, .state = &state, .thread = { x, y }, .helper = !coverage
    };
    load_primitive(primitive, &state);
    interpolate_inputs(&invocation);
    pin_inputs(inputs);
    shader_main(&invocation);
    fade_smooth_line(&invocation);
    coverage = shaded_coverage(&state);
    if (kernel_constants.late_tests)
        coverage = test_late(&invocation, primitive, pixel, coverage);
    write_colors(in, &invocation, pixel, coverage);
    if (UNLIKELY(in->is_counted)) {
        count_up(piece->counters, COUNTER(pixel_invocations), state.is_covered);
        if (kernel_constants.late_tests)
            count_up(piece->counters, COUNTER(samples_passed), __builtin_popcount(coverage));
    }
}

/* The whole warp calls it. */
static void shade(const struct tile_arguments *in, bool is_needed, uint32_t pixel, uint32_t number, uint32_t sample,
                  uint32_t coverage)
{
    uint32_t mask = warp_ballot(FULL_WARP, is_needed);
    if (!is_needed)
        return;
    const struct primitive *primitive = tile_primitive(in, number);
    bool may_help = needs_quads();
    __builtin_assume(may_help || coverage);
    converged_part(mask, tile_x() + pixel_column(pixel), tile_y() + pixel_row(pixel), in, primitive,
                   &in->pieces[primitive->draw], in->uniforms + (size_t)primitive->draw * UNIFORM_WORDS,
                   kernel_constants.per_sample ? sample : 0, pixel, coverage);
}

static uint32_t any_in_unit(uint32_t bits)
{
    if (needs_quads()) {
        bits |= warp_read(FULL_WARP, bits, lane_in_warp() ^ 1);
        bits |= warp_read(FULL_WARP, bits, lane_in_warp() ^ 2);
    }
    return bits;
}

/* Of the lanes that wait for a primitive, whether this one's is of the same draw as the first's. */
static bool has_first_draw(const struct tile_arguments *in, bool waits, uint32_t number)
{
    uint32_t piece = waits ? tile_primitive(in, number)->draw : 0;
    return piece == warp_read(FULL_WARP, piece, __builtin_ctz(warp_ballot(FULL_WARP, waits)));
}

void shade_in_order(const struct tile_arguments *in, uint32_t pixel, struct batch *batch)
{
    for (;;) {
        uint32_t left = 0, coverage = 0, sample = 0;
        FOR_SAMPLES (each, samples)
            left |= batch->covering[each];
        if (!warp_ballot(FULL_WARP, left))
            return;
        left = any_in_unit(left);
        uint32_t index = left ? __builtin_clz(left) : 0, bit = batch_bit(index);
        uint32_t number = IN_TILE(uint32_t, numbers)[batch->entries[index]];
        bool is_needed = left != 0;
        if (TILE->sees_neighbours)
            is_needed &= has_first_draw(in, is_needed, number);
        FOR_SAMPLES (each, samples)
            coverage |= (uint32_t)(is_needed && batch->covering[each] & bit) << each;
        if (kernel_constants.per_sample) {
            sample = __builtin_ctz(any_in_unit(coverage) | 1u << SAMPLES_MAX);
            coverage &= 1u << sample;
        }
        FOR_SAMPLES (each, samples)
            batch->covering[each] ^= coverage >> each & 1 ? bit : 0;
        shade(in, is_needed, pixel, number, sample, coverage);
    }
}

static bool fragments_are_pixels(void) { return kernel_constants.samples == 1 && !needs_quads(); }

/* The samples of a pixel that are shaded together with the one at `place`. */
static uint32_t fragment_samples(uint32_t pixel, uint32_t place)
{
    const uint32_t *visible = IN_TILE(uint32_t, visible);
    uint32_t samples = 0;
    if (fragments_are_pixels())
        return 1;
    FOR_SAMPLES (sample, samples)
        samples |= (uint32_t)(visible[plane_place(pixel, sample)] == visible[place]) << sample;
    return kernel_constants.per_sample ? samples & 1u << place / tile_pixels(TILE) : samples;
}

/* Gives the warp's place in the list. */
static uint32_t reserve_fragments(uint32_t count)
{
    return warp_read(FULL_WARP,
                     lane_in_warp() ? 0 : __atomic_fetch_add(&TILE_COUNTS->fragments, count, __ATOMIC_RELAXED), 0);
}

/* All of a thread's pixels at once. */
static void list_pixels(void)
{
    enum { OWN_PIXELS = TILE_WIDTH * TILE_WIDTH / TILE_THREADS }; /* With one sample, a tile is square. */
    uint32_t shown[OWN_PIXELS], count = 0;
    UNROLL
    for (uint32_t i = 0; i < OWN_PIXELS; i++) {
        shown[i] = warp_ballot(FULL_WARP, IN_TILE(uint32_t, visible)[thread_in_block() + i * TILE_THREADS] != HOLE);
        count += __builtin_popcount(shown[i]);
    }
    uint16_t *list = IN_TILE(uint16_t, fragments) + reserve_fragments(count);
    UNROLL
    for (uint32_t i = 0; i < OWN_PIXELS; i++) {
        if (shown[i] >> lane_in_warp() & 1)
            list[__builtin_popcount(shown[i] & lanes_below())] = thread_in_block() + i * TILE_THREADS;
        list += __builtin_popcount(shown[i]);
    }
}

/* A fragment is the samples of a unit that show one primitive. The list has the place of the first of them. */
static void list_fragments(uint32_t pixel)
{
    uint32_t waiting = 0, lane = lane_in_warp();
    FOR_SAMPLES (sample, samples)
        waiting |= (uint32_t)(IN_TILE(uint32_t, visible)[plane_place(pixel, sample)] != HOLE) << sample;
    for (uint32_t lanes; (lanes = warp_ballot(FULL_WARP, waiting));) {
        uint32_t place = plane_place(pixel, kernel_constants.samples > 1 && waiting ? __builtin_ctz(waiting) : 0);
        bool leads = waiting != 0;
        if (needs_quads()) {
            uint32_t leader = (lane & ~3u) + __builtin_ctz(lanes >> (lane & ~3u) | 8);
            place = warp_read(FULL_WARP, place, leader);
            leads &= leader == lane;
            lanes = warp_ballot(FULL_WARP, leads);
        }
        uint32_t first = reserve_fragments(__builtin_popcount(lanes));
        if (leads)
            IN_TILE(uint16_t, fragments)[first + __builtin_popcount(lanes & lanes_below())] = place;
        waiting &= ~fragment_samples(pixel, place);
    }
}

void shade_visible(const struct tile_arguments *in)
{
    if (fragments_are_pixels()) {
        list_pixels();
    } else {
        FOR_OWN_PIXELS (pixel)
            list_fragments(pixel);
    }
    block_sync();
    uint32_t unit_shift = needs_quads() ? 2 : 0, lanes = TILE_COUNTS->fragments << unit_shift, lane = lane_in_warp();
#pragma nounroll
    for (uint32_t first = 0; first < lanes; first += TILE_THREADS) {
        uint32_t index = first + thread_in_block();
        uint32_t place = IN_TILE(uint16_t, fragments)[MIN(index, lanes - 1) >> unit_shift];
        uint32_t pixel = place % tile_pixels(TILE);
        pixel = needs_quads() ? (pixel & ~3u) | (lane & 3) : pixel;
        shade(in, index < lanes, pixel, IN_TILE(uint32_t, visible)[place], place / tile_pixels(TILE),
              fragment_samples(pixel, place));
    }
}
