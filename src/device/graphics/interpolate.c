/* A pixel shader's inputs, from its primitive's planes and vertices. */
#include "device/stage.h"

void sample_offset(const struct stage_state *state, uint32_t sample, float offset[2])
{
    const int32_t *subpixels = stage_settings(state)->sample_offsets[sample % SAMPLES_MAX];
    UNROLL
    for (uint32_t i = 0; i < 2; i++)
        offset[i] = kernel_constants.samples > 1 ? (float)(int32_t)constant_u32(&subpixels[i]) * (1.0f / SUBPIXELS) : 0;
}

/* The centre of a full pixel, or else its first covered sample; a helper counts as covered by the sample mask. */
void centroid_offset(const struct stage_state *state, float offset[2])
{
    uint32_t covered = state->rasterized ? state->rasterized : kernel_constants.sample_mask;
    bool full = covered == (1u << kernel_constants.samples) - 1 || kernel_constants.conservative;
    offset[0] = offset[1] = 0;
    UNROLL
    for (uint32_t sample = kernel_constants.samples; sample--;) {
        float candidate[2];
        sample_offset(state, sample, candidate);
        UNROLL
        for (uint32_t i = 0; i < 2; i++)
            offset[i] = !full & (covered >> sample & 1) ? candidate[i] : offset[i];
    }
}

static void mode_offset(const struct stage_state *state, uint32_t mode, float offset[2])
{
    offset[0] = offset[1] = 0;
    if (mode == INTERPOLATE_CENTROID || mode == INTERPOLATE_SCREEN_CENTROID) {
        if (kernel_constants.per_sample)
            sample_offset(state, state->sample, offset);
        else
            centroid_offset(state, offset);
    }
    if (mode == INTERPOLATE_SAMPLE || mode == INTERPOLATE_SCREEN_SAMPLE)
        sample_offset(state, state->sample, offset);
}

float interpolate_depth(const struct invocation *in, const float offset[2])
{
    const struct pixel_planes *planes = &((const struct stage_state *)in->state)->planes;
    float per_x = planes->per_x[PLANE_Z], per_y = planes->per_y[PLANE_Z];
    int32_t x = in->thread[0], y = in->thread[1];
    float at_cell = DEPTH_AT_CELL(planes->at_origin[PLANE_Z], per_x, per_y, (float)(x & ~3) - planes->origin[0],
                                  (float)(y & ~3) - planes->origin[1]);
    return DEPTH_AT_SAMPLE(at_cell, DEPTH_STEP(per_x, per_y, offset[0], offset[1]),
                           DEPTH_STEP(per_x, per_y, (float)(x & 3), (float)(y & 3)));
}

static float plane_value(const struct invocation *in, uint32_t plane, const float offset[2])
{
    const struct pixel_planes *planes = &((const struct stage_state *)in->state)->planes;
    float x = (float)(int32_t)in->thread[0] + offset[0] - planes->origin[0];
    float y = (float)(int32_t)in->thread[1] + offset[1] - planes->origin[1];
    return mad(planes->per_x[plane], x, mad(planes->per_y[plane], y, planes->at_origin[plane]));
}

/* The weight of vertex 1 or 2. Over w, times that vertex's own w, it is linear on the screen. */
static float weight(const struct invocation *in, uint32_t vertex, uint32_t mode, const float offset[2])
{
    const struct stage_state *state = in->state;
    bool on_screen =
        mode == INTERPOLATE_SCREEN || mode == INTERPOLATE_SCREEN_CENTROID || mode == INTERPOLATE_SCREEN_SAMPLE;
    float w = on_screen ? state->planes.w[vertex] : 1 / plane_value(in, PLANE_Q, offset);
    return plane_value(in, PLANE_U + vertex - 1, offset) * w;
}

static uint32_t interpolate(const struct invocation *in, uint32_t word, uint32_t mode, const float offset[2])
{
    uint32_t *const *values = ((const struct stage_state *)in->state)->vertex_inputs;
    if (mode <= INTERPOLATE_CONSTANT)
        return values[0][word];
    float first = bits_float(values[0][word]);
    float along = mad(bits_float(values[1][word]) - first, weight(in, 1, mode, offset), first);
    return float_bits(mad(bits_float(values[2][word]) - first, weight(in, 2, mode, offset), along));
}

static float position(const struct invocation *in, uint32_t component, const float offset[2])
{
    if (component < 2)
        return (float)(int32_t)in->thread[component] + 0.5f + offset[component];
    return component == 2 ? interpolate_depth(in, offset) : 1 / plane_value(in, PLANE_Q, offset);
}

static float barycentric(const struct invocation *in, uint32_t vertex, uint32_t mode, const float offset[2])
{
    return vertex ? weight(in, vertex, mode, offset) : 1 - weight(in, 1, mode, offset) - weight(in, 2, mode, offset);
}

uint32_t evaluate_input(const struct invocation *in, const struct stage_element *element, uint32_t word,
                        const float offset[2])
{
    if (element->system_value == VALUE_POSITION)
        return float_bits(position(in, word - element->word, offset));
    if (element->system_value == VALUE_BARYCENTRICS)
        return float_bits(barycentric(in, word - element->word, element->interpolation, offset));
    return interpolate(in, word, element->interpolation, offset);
}

static void generate_input(const struct invocation *in, const struct generated_input *input)
{
    const struct stage_state *state = in->state;
    uint32_t *value = &state->inputs[input->word];
    float offset[2];
    mode_offset(state, input->interpolation, offset);
    if (input->system_value == VALUE_POSITION) {
        UNROLL
        for (uint32_t i = 0; i < 4; i++)
            value[i] = float_bits(position(in, i, offset));
    } else if (input->system_value == VALUE_BARYCENTRICS) {
        UNROLL
        for (uint32_t i = 0; i < 3; i++)
            value[i] = float_bits(barycentric(in, i, input->interpolation, offset));
    } else if (input->system_value == VALUE_FRONT_FACE) {
        *value = state->primitive_flags & PRIMITIVE_FRONT ? ~0u : 0;
    } else if (input->system_value == VALUE_PRIMITIVE_ID) {
        *value = state->primitive_id;
    } else if (input->system_value == VALUE_SAMPLE_INDEX) {
        *value = state->sample;
    }
}

void interpolate_inputs(const struct invocation *in)
{
    const struct stage_state *state = in->state;
    UNROLL
    for (uint32_t i = 0; i < kernel_constants.varying_count; i++) {
        const struct varying *varying = &kernel_constants.varyings[i];
        float offset[2];
        mode_offset(state, varying->interpolation, offset);
        state->inputs[varying->word] = interpolate(in, varying->word, varying->interpolation, offset);
    }
    UNROLL
    for (uint32_t i = 0; i < kernel_constants.generated_count; i++)
        generate_input(in, &kernel_constants.generated[i]);
}
