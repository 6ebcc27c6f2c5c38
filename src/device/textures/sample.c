/* Sampling across mip levels and along the line of anisotropy, by sections 5.8, 7.18.10 and 7.18.11 of the Direct3D
 * 11.3 functional specification. Loops run while any lane needs them, and give the others no weight, so that they
 * need no masks. */
#include "device/textures/filter.h"

/* The border colour in the units of texels, within the format's range. */
static void set_border(uint64_t key, const struct sampler_view *sampler, struct probe *probe)
{
    uint32_t encoding = key_info(key)->encoding;
    UNROLL
    for (uint32_t channel = 0; channel < 4; channel++) {
        float color = bits_float(sampler->border[channel]);
        if (encoding <= ENCODING_SNORM)
            color = clamp_float(color, encoding == ENCODING_SNORM ? -1 : 0, 1) * texel_scale(key, channel);
        probe->border[channel] = color;
    }
}

/* Rounded as a depth buffer of this format would round it. */
static float quantise_reference(uint64_t key, float reference)
{
    if (key_info(key)->encoding != ENCODING_UNORM || key_info(key)->block_kind)
        return key_info(key)->encoding == ENCODING_FLOAT ? reference : reference * texel_scale(key, 0);
    return (float)(int32_t)pack_unorm(clamp_float(reference, 0, 1), key_info(key)->bits[0]);
}

/* Moves a cube's direction and gradients into its face. */
static void project_cube(struct probe *probe, float gradients[2][3])
{
    float turned[3];
    probe->face = cube_face(probe->at);
    cube_to_face(probe->face, probe->at, turned);
    float u = turned[0] / turned[2], v = turned[1] / turned[2], scale = 0.5f / turned[2];
    probe->at[0] = mad(u, 0.5f, 0.5f);
    probe->at[1] = mad(v, 0.5f, 0.5f);
    UNROLL
    for (uint32_t i = 0; i < 2; i++) {
        cube_to_face(probe->face, gradients[i], turned);
        gradients[i][0] = mad(-u, turned[2], turned[0]) * scale;
        gradients[i][1] = mad(-v, turned[2], turned[1]) * scale;
    }
}

static void place_probe(uint64_t key, const struct texture *texture, const struct request *request, struct probe *probe,
                        float gradients[2][3])
{
    uint32_t shape = key_shape(key), axes = shape_axes(shape), faces = shape_is_cube(shape) ? 6 : 1;
    probe->layer = probe->face = 0;
    UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
        probe->at[axis] = axis < axes ? bits_float(request->coordinates[axis]) : 0;
        probe->offsets[axis] = request_offset(key, request, axis);
        gradients[0][axis] = axis < axes ? request->gradients[0][axis] : 0;
        gradients[1][axis] = axis < axes ? request->gradients[1][axis] : 0;
    }
    if (key_sampler(key) & SAMPLER_IN_TEXELS) {
        probe->at[0] /= (float)(int32_t)texture->view.width;
        probe->at[1] /= (float)(int32_t)texture->view.height;
    }
    if (shape_is_array(shape)) {
        float last = (float)MAX((int32_t)(texture->view.layers / faces) - 1, 0);
        probe->layer = faces * (int32_t)__builtin_rintf(clamp_float(bits_float(request->coordinates[axes]), 0, last));
    }
    if (shape_is_cube(shape))
        project_cube(probe, gradients);
}

/* Within 0.001, and exact at powers of two. A level of detail has 8 bits of fraction. */
INLINE float rough_log2(float value)
{
    float fraction = bits_float((float_bits(value) & 0x7fffff) | float_bits(1)) - 1;
    float curve = mad(mad(0.1646f, fraction, -0.5892f), fraction, 1.4246f);
    return mad(curve, fraction, (float)((int32_t)(float_bits(value) >> 23) - 127));
}

/* The taps of an anisotropic filter: `count` of them, `step` apart. */
struct line {
    float count, step[2];
};

INLINE bool is_anisotropic(uint64_t key)
{
    return (key_sampler(key) & SAMPLER_ANISOTROPIC) && shape_axes(key_shape(key)) == 2 &&
           key_operation(key) != ROUTINE_SAMPLE_LEVEL;
}

/* Returns the square of the length that chooses the level. */
static float find_line(float gradients[2][3], const float squares[2], float area, float max_ratio, struct line *line)
{
    bool first = squares[0] > squares[1];
    float major = first ? squares[0] : squares[1], ratio = clamp_float(major / area, 1, clamp_float(max_ratio, 1, 16));
    float minor = major / (ratio * ratio);
    /* Taps closer together than a texel add nothing. */
    ratio = clamp_float(__builtin_sqrtf(major), 1, ratio);
    line->count = __builtin_ceilf(ratio - 0.125f);
    float spread = line->count > 1 ? (1 - 1 / ratio) / (line->count - 1) : 0;
    UNROLL
    for (uint32_t axis = 0; axis < 2; axis++) {
        float along_x = gradients[0][axis], along_y = gradients[1][axis];
        line->step[axis] = line->count > 1 ? (first ? along_x : along_y) * spread : 0;
    }
    return minor;
}

static float level_from_gradients(uint64_t key, const struct texture_view *view, const struct sampler_view *sampler,
                                  float gradients[2][3], struct line *line)
{
    float width = (float)(int32_t)view->width, height = (float)(int32_t)view->height, squares[2], scaled[2][2];
    UNROLL
    for (uint32_t i = 0; i < 2; i++) {
        float u = scaled[i][0] = gradients[i][0] * width, v = scaled[i][1] = gradients[i][1] * height;
        float w = gradients[i][2] * (float)(int32_t)view->layers;
        squares[i] = mad(u, u, v * v);
        if (key_shape(key) == SHAPE_3D)
            squares[i] = mad(w, w, squares[i]);
    }
    if (!is_anisotropic(key))
        return 0.5f * rough_log2(squares[0] > squares[1] ? squares[0] : squares[1]);
    float area = __builtin_fabsf(scaled[0][0] * scaled[1][1] - scaled[0][1] * scaled[1][0]);
    return 0.5f * rough_log2(find_line(gradients, squares, area, sampler->max_anisotropy, line));
}

/* A GPU's lanes are threads, and can leave a loop one by one. */
INLINE bool any_lane(bool condition)
{
#ifdef __NVPTX__
    return condition;
#else
    return wave_ballot(condition);
#endif
}

/* On a GPU the loop over two levels costs a twentieth of a simple pixel shader. Elsewhere short code matters more. */
INLINE bool unrolls_levels(uint64_t key)
{
#ifdef __NVPTX__
    return key_operation(key) == ROUTINE_SAMPLE_GRADIENT && !(key >> 32 & KEY_GENERAL);
#else
    return false;
#endif
}

/* `lod` is from 0 to the last level. */
static void filter_levels(uint64_t key, struct texture *texture, const struct probe *probe, float lod, float out[4])
{
    bool between = (key & VIEW_MIPMAPPED) && (key_sampler(key) & SAMPLER_MIP_LINEAR);
    int32_t fixed = (int32_t)mad(lod, 256, between ? 0.5f : 128.5f), fraction = between ? fixed & 255 : 0;
    uint32_t level = key & VIEW_MIPMAPPED ? fixed >> 8 : 0;
    uint32_t coarser = unrolls_levels(key);
    if (coarser) {
        filter_level(key, texture, probe, level++, out);
        if (!fraction)
            return;
    }
#pragma nounroll
    do {
        float texel[4];
        filter_level(key, texture, probe, level, texel);
        filter_accumulate(key, out, texel, (float)fraction * (1.0f / 256), !coarser);
        level += fraction != 0;
    } while (between && !coarser++ && any_lane(fraction));
}

static void filter_line(uint64_t key, struct texture *texture, struct probe *probe, const struct line *line, float lod,
                        float out[4])
{
    float u = probe->at[0], v = probe->at[1], last = line->count - 1;
    int32_t tap = 0;
#pragma nounroll
    do {
        float place = MIN((float)tap, last) - last / 2, texel[4];
        if (is_anisotropic(key)) {
            probe->at[0] = mad(line->step[0], place, u);
            probe->at[1] = mad(line->step[1], place, v);
        }
        filter_levels(key, texture, probe, lod, texel);
        filter_accumulate(key, out, texel, (float)tap <= last ? 1 / (float)(tap + 1) : 0, !tap);
    } while (is_anisotropic(key) && any_lane((float)++tap <= last));
}

static void gather(uint64_t key, struct texture *texture, struct probe *probe, bool inside, uint32_t result[4])
{
    float taps[4][4];
    probe->linear = true;
    filter_gather(key, texture, probe, taps);
    UNROLL
    for (uint32_t i = 0; i < 4; i++) {
        const float *tap = taps[i < 2 ? 2 + i : 3 - i]; /* Anticlockwise from the lower left. */
        uint32_t value[4];
        texel_finish(key, texture, inside, tap, value);
        result[i] = value[key >> (32 + KEY_CHANNEL_SHIFT) & 3];
    }
}

INLINE float at_least(float value, float low) { return low > value ? low : value; }

void texture_sample(uint64_t key, struct texture *texture, const struct sampler_view *sampler,
                    const struct request *request, uint32_t result[4])
{
    uint32_t operation = key_operation(key), filter = key_sampler(key);
    float view_min = key & VIEW_MIPMAPPED ? texture->view.min_lod : 0;
    float last = key & VIEW_MIPMAPPED ? (float)(int32_t)(texture->view.levels - 1) : 0, gradients[2][3], texel[4];
    bool inside = view_min <= last;
    struct probe probe;
    struct line line = { 1 };
    place_probe(key, texture, request, &probe, gradients);
    set_border(key, sampler, &probe);
    probe.reference = quantise_reference(key, request->reference);
    if (operation == ROUTINE_GATHER) {
        gather(key, texture, &probe, inside & (view_min < 1), result);
        return;
    }

    float unclamped = bits_float(request->level) + sampler->bias;
    if (operation != ROUTINE_SAMPLE_LEVEL)
        unclamped += level_from_gradients(key, &texture->view, sampler, gradients, &line);
    float lod =
        at_least(at_least(unclamped < sampler->max_lod ? unclamped : sampler->max_lod, sampler->min_lod), view_min);
    if (operation == ROUTINE_SAMPLE_GRADIENT)
        lod = at_least(lod, request->min_lod);
    bool magnifies = filter & SAMPLER_MAG_LINEAR, minifies = filter & SAMPLER_MIN_LINEAR;
    probe.linear = magnifies == minifies ? magnifies : (lod > 0) == minifies;
    lod = lod < last ? lod : last;
    if (operation == ROUTINE_LEVEL_OF_DETAIL) {
        result[0] = float_bits(inside ? lod : 0);
        result[1] = float_bits(unclamped);
        return;
    }

    filter_line(key, texture, &probe, &line, lod, texel);
    texel_finish(key, texture, inside, texel, result);
}
