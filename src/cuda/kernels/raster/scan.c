/* Finds the samples that listed primitives cover, and runs the tests that come before the shader. */
#include "cuda/kernels/raster/tile.h"

/* Across a tile an edge changes by less than 2^29, so one that is further off than this stays on its side. */
enum { EDGE_LIMIT = 1 << 30 };

/* A bit for each of the tile's columns or rows that is outside a range, from the highest bit down. */
static int32_t outside_range(uint32_t first, uint32_t last)
{
    return (int32_t)~(UINT32_MAX >> first & UINT32_MAX << (31 - last));
}

/* `box` is relative to the tile and inside it. `highest` has each edge at the tile's corner, for the sample that is
 * furthest inside it. */
static uint32_t touched_strips(entry_words box, entry_words per_x, entry_words per_y, entry_words highest)
{
    enum { ACROSS = TILE_WIDTH / STRIP_WIDTH };
    const entry_words zero = 0;
    highest += __builtin_elementwise_max(per_x, zero) * (STRIP_WIDTH - 1) +
               __builtin_elementwise_max(per_y, zero) * (STRIP_HEIGHT - 1);
    uint32_t columns = (2u << (uint32_t)box.z / STRIP_WIDTH) - (1u << (uint32_t)box.x / STRIP_WIDTH), strips = 0;
#pragma nounroll
    for (int32_t y = box.y & -STRIP_HEIGHT; y <= box.w; y += STRIP_HEIGHT) {
        uint32_t missed = 0;
        UNROLL
        for (int32_t column = ACROSS; column--;) {
            entry_words edges = highest + per_y * y + per_x * (column * STRIP_WIDTH);
            missed = missed << 1 | (uint32_t)(edges.x | edges.y | edges.z) >> 31;
        }
        strips |= (columns & ~missed) << (uint32_t)y / STRIP_HEIGHT * ACROSS;
    }
    return strips;
}

/* A depth's code, or its complement if greater is nearer, where the depth is least or greatest in the tile. `steps` has
 * the samples' least and greatest. Rounding is monotonic, so the extremes of the terms give that of the sum. */
static int32_t extreme_distance(const struct tile_arguments *in, const struct primitive *primitive,
                                const float steps[2], bool is_far)
{
    bool is_greatest = is_far != (TILE->depth.greater != 0);
    float per_x = primitive->per_x[PLANE_Z], per_y = primitive->per_y[PLANE_Z];
    int32_t x = tile_x() + ((per_x > 0) == is_greatest ? TILE_WIDTH - 1 : 0);
    int32_t y = tile_y() + ((per_y > 0) == is_greatest ? (1 << TILE->height_shift) - 1 : 0);
    float at_cell = DEPTH_AT_CELL(primitive->at_origin[PLANE_Z], per_x, per_y, (float)(x & ~3) - primitive->origin[0],
                                  (float)(y & ~3) - primitive->origin[1]);
    float depth =
        DEPTH_AT_SAMPLE(at_cell, steps[is_greatest], DEPTH_STEP(per_x, per_y, (float)(x & 3), (float)(y & 3)));
    if (!__builtin_isfinite(depth))
        return is_far ? INT32_MAX : INT32_MIN;
    return depth_code(depth_clamp(depth, primitive->depth_low, primitive->depth_high), in->tests.scale) ^
           TILE->depth.greater;
}

/* `lowest` has each edge at the tile's corner, for the sample that is least inside it. */
static bool covers_tile(entry_words per_x, entry_words per_y, entry_words lowest)
{
    const entry_words zero = 0;
    int32_t height = 1 << TILE->height_shift;
    lowest += __builtin_elementwise_min(per_x, zero) * (TILE_WIDTH - 1) +
              __builtin_elementwise_min(per_y, zero) * (height - 1);
    return ((lowest.x | lowest.y | lowest.z) >= 0) & !(per_x.w | per_y.w >> (32 - height));
}

void prepare_entry(const struct tile_arguments *in, uint32_t entry)
{
    uint32_t number = IN_TILE(uint32_t, numbers)[entry];
    const struct primitive *primitive = tile_primitive(in, number);
    const struct edges edges = { primitive->edges.a, primitive->edges.b, primitive->edges.c };
    const struct draw_settings *settings = constant_memory(primitive_settings(in, number));
    const entry_words box = { MAX(primitive->box[0] - tile_x(), 0), MAX(primitive->box[1] - tile_y(), 0),
                              MIN(primitive->box[2] - tile_x(), TILE_WIDTH - 1),
                              MIN(primitive->box[3] - tile_y(), (1 << TILE->height_shift) - 1) };
    entry_words per_x = edges.a, per_y = edges.b, highest = -EDGE_LIMIT, lowest = EDGE_LIMIT;
    float steps[2] = { 0, 0 };
    entry_floats depth = { primitive->at_origin[PLANE_Z], primitive->per_x[PLANE_Z], primitive->per_y[PLANE_Z],
                           bits_float(number) };
    int32_t spread = !(primitive->flags & PRIMITIVE_WHOLE_PIXELS);
    FOR_SAMPLES (sample, samples) {
        int32_t x = kernel_constants.samples > 1 ? settings->sample_offsets[sample][0] : 0;
        int32_t y = kernel_constants.samples > 1 ? settings->sample_offsets[sample][1] : 0;
        entry_words row;
        UNROLL
        for (uint32_t i = 0; i < 3; i++) {
            int64_t value = edge_value(&edges, i, tile_x() * SUBPIXELS + x * spread, tile_y() * SUBPIXELS + y * spread);
            row[i] = (int32_t)MAX(MIN(value >> SUBPIXEL_BITS, EDGE_LIMIT), -EDGE_LIMIT);
        }
        row.w = (int32_t)float_bits(
            DEPTH_STEP(depth.y, depth.z, (float)x * (1.0f / SUBPIXELS), (float)y * (1.0f / SUBPIXELS)));
        *entry_row(ROW_SAMPLES + sample, entry) = row;
        highest = __builtin_elementwise_max(highest, row);
        lowest = __builtin_elementwise_min(lowest, row);
        if (kernel_constants.samples > 1) {
            steps[0] = __builtin_fminf(steps[0], bits_float(row.w));
            steps[1] = __builtin_fmaxf(steps[1], bits_float(row.w));
        }
    }
    per_x.w = outside_range(box.x % 32u, box.z % 32u);
    per_y.w = outside_range(box.y % 32u, box.w % 32u);
    *entry_row(ROW_PER_X, entry) = per_x;
    *entry_row(ROW_PER_Y, entry) = per_y;
    *entry_row(ROW_DEPTH, entry) = (entry_words)depth;
    *entry_row(ROW_ORIGIN, entry) = (entry_words)(entry_floats){ primitive->origin[0], primitive->origin[1],
                                                                 primitive->depth_low, primitive->depth_high };
    /* A slot's box holds all of its primitives, so this one's may miss the tile. */
    uint32_t strips = box.x <= box.z ? touched_strips(box, per_x, per_y, highest) : 0;
    IN_TILE(uint32_t, strips)[entry] = strips;
    __atomic_fetch_or(&TILE_COUNTS->touched_strips, strips, __ATOMIC_RELAXED);
    if (!TILE->occludes)
        return;
    IN_TILE(int32_t, distances)[entry] = extreme_distance(in, primitive, steps, false);
    if (in->occludes && strips && covers_tile(per_x, per_y, lowest))
        __atomic_fetch_min(&TILE_COUNTS->horizon, extreme_distance(in, primitive, steps, true), __ATOMIC_RELAXED);
}

/* Copies the entries that touch a strip to the warp's own list, and gives how many. */
static uint32_t pick_entries(uint32_t strip, uint32_t length, uint8_t *picked)
{
    uint32_t count = 0;
    warp_sync(FULL_WARP);
#pragma nounroll
    for (uint32_t first = 0; first < length; first += WARP_LANES) {
        uint32_t entry = first + lane_in_warp();
        bool touches = (entry < length) & IN_TILE(uint32_t, strips)[entry] >> strip;
        if (TILE->occludes)
            touches &= IN_TILE(int32_t, distances)[entry] <= TILE_COUNTS->horizon;
        uint32_t lanes = warp_ballot(FULL_WARP, touches);
        if (touches)
            picked[count + __builtin_popcount(lanes & lanes_below())] = entry;
        count += __builtin_popcount(lanes);
    }
    warp_sync(FULL_WARP);
    return count;
}

static void cover_batch(int32_t column, int32_t row, uint32_t count, struct batch *batch)
{
    uint32_t outside[SAMPLES_MAX] = { 0 }, index = 0;
#pragma nounroll
    do {
        uint32_t entry = batch->entries[index];
        entry_words per_x = *entry_row(ROW_PER_X, entry), per_y = *entry_row(ROW_PER_Y, entry);
        uint32_t beside = (uint32_t)per_x.w << column | (uint32_t)per_y.w << row;
        FOR_SAMPLES (sample, samples) {
            entry_words edges = *entry_row(ROW_SAMPLES + sample, entry);
            edges = kernel_constants.samples > 1 ? per_x * column + per_y * row + edges
                                                 : per_x * column + (per_y * row + edges);
            outside[sample] = outside[sample] << 1 | (edges.x | edges.y | edges.z | beside) >> 31;
        }
    } while (++index < count);
    FOR_SAMPLES (sample, samples)
        batch->covering[sample] = kernel_constants.sample_mask >> sample & 1 ? ~outside[sample] << (32 - count) : 0;
}

/* What the tests of a pixel's samples share. */
struct candidate {
    uint32_t entry, number;
    float at_cell, pixel_step, low, high;
};

static struct candidate make_candidate(uint32_t entry, int32_t x, int32_t y)
{
    entry_floats plane = (entry_floats)*entry_row(ROW_DEPTH, entry),
                 origin = (entry_floats)*entry_row(ROW_ORIGIN, entry);
    return (struct candidate){
        entry,
        float_bits(plane.w),
        DEPTH_AT_CELL(plane.x, plane.y, plane.z, (float)(x & ~3) - origin.x, (float)(y & ~3) - origin.y),
        DEPTH_STEP(plane.y, plane.z, (float)(x & 3), (float)(y & 3)),
        origin.z,
        origin.w,
    };
}

static bool test_stencil(const struct tile_arguments *in, const struct candidate *candidate, uint32_t place,
                         bool depth_passes)
{
    uint32_t is_front = tile_primitive(in, candidate->number)->flags & PRIMITIVE_FRONT;
    const struct stencil_face *face =
        constant_memory(&primitive_settings(in, candidate->number)->depth_stencil.faces[is_front]);
    int32_t stencil = IN_TILE(uint8_t, stencils)[place];
    bool passes = stencil_test(face, (int32_t)face->reference, depth_passes, &stencil);
    IN_TILE(uint8_t, stencils)[place] = stencil;
    return passes;
}

/* Where the tests follow the shader, this only finds samples that will fail them. */
static bool test_sample(const struct tile_arguments *in, const struct candidate *candidate, uint32_t pixel,
                        uint32_t sample)
{
    bool is_final = !kernel_constants.late_tests, passes = true;
    uint32_t place = plane_place(pixel, sample);
    int32_t *stored = &IN_TILE(int32_t, depths)[place], code = 0;
    if (TILE->tests_bounds && is_final) {
        const int32_t *bounds = constant_memory(primitive_settings(in, candidate->number)->depth_stencil.bounds);
        if (!IN_BOUNDS(bounds, *stored))
            return false;
    }
    if (TILE->tests_depth) {
        float step =
            kernel_constants.samples > 1 ? bits_float(entry_row(ROW_SAMPLES + sample, candidate->entry)->w) : -0.0f;
        float depth = DEPTH_AT_SAMPLE(candidate->at_cell, step, candidate->pixel_step);
        code = depth_code(depth_clamp(depth, candidate->low, candidate->high), in->tests.scale);
        passes = (COMPARE(TILE->depth, code, *stored) != 0) | !in->tests.tests_depth;
    }
    if (TILE->tests_stencil && is_final)
        passes &= test_stencil(in, candidate, place, passes);
    if (TILE->tests_depth && is_final && (passes & (in->tests.writes_depth != 0)))
        *stored = code;
    return passes;
}

/* Each lane goes through the primitives that cover its own pixel. */
static void test_batch(const struct tile_arguments *in, uint32_t pixel, int32_t x, int32_t y, struct batch *batch)
{
    uint32_t left = 0;
    FOR_SAMPLES (sample, samples)
        left |= batch->covering[sample];
    while (left) {
        uint32_t index = __builtin_clz(left), bit = batch_bit(index), passed = 0;
        left ^= bit;
        struct candidate candidate = make_candidate(batch->entries[index], x, y);
        FOR_SAMPLES (sample, samples) {
            bool is_covered = kernel_constants.samples == 1 || batch->covering[sample] & bit;
            bool passes = is_covered && test_sample(in, &candidate, pixel, sample);
            passed += passes;
            batch->covering[sample] &= passes ? UINT32_MAX : ~bit;
            if (passes && TILE->is_opaque)
                IN_TILE(uint32_t, visible)[plane_place(pixel, sample)] = candidate.number;
        }
        if (!kernel_constants.late_tests && UNLIKELY(in->is_counted))
            count_up(in->pieces[tile_primitive(in, candidate.number)->draw].counters, COUNTER(samples_passed), passed);
    }
}

static void scan_strip(const struct tile_arguments *in, uint32_t strip, uint32_t length)
{
    /* In two parts, of which the lane's is the same for every strip. */
    uint32_t pixel = strip * WARP_LANES + thread_in_block() % WARP_LANES;
    int32_t column = pixel_column(strip * WARP_LANES) | pixel_column(thread_in_block() % WARP_LANES);
    int32_t row = pixel_row(strip * WARP_LANES) | pixel_row(thread_in_block() % WARP_LANES);
    uint8_t *picked = IN_TILE(uint8_t, picked) + thread_in_block() / WARP_LANES * TILE->list_length;
    uint32_t count = pick_entries(strip, length, picked);
#pragma nounroll
    for (uint32_t first = 0; first < count; first += 32) {
        struct batch batch = { picked + first };
        cover_batch(column, row, MIN(count - first, 32), &batch);
        if (!kernel_constants.late_tests || (TILE->tests_depth && in->culls_early))
            test_batch(in, pixel, tile_x() | column, tile_y() | row, &batch);
        if (TILE->has_shader && !TILE->is_opaque)
            shade_in_order(in, pixel, &batch);
    }
}

void scan_list(const struct tile_arguments *in, uint32_t length)
{
    uint32_t touched = TILE_COUNTS->touched_strips, lane = lane_in_warp();
    uint32_t owner = __builtin_popcount(touched & lanes_below()) % TILE_WARPS;
    uint32_t own = warp_ballot(FULL_WARP, touched >> lane & (owner == thread_in_block() / WARP_LANES));
#pragma nounroll
    while (own) {
        uint32_t strip = 31 - __builtin_clz(own);
        own ^= 1u << strip;
        scan_strip(in, strip, length);
    }
}
