/* The output merger: coverage from the shader, the late depth and stencil tests, blending and logic operations. */
#include "device/format.h"
#include "device/stage.h"

/* As D3D12_BLEND and D3D12_BLEND_OP number them. */
enum blend_factor {
    BLEND_ZERO = 1,
    BLEND_ONE,
    BLEND_SOURCE,
    BLEND_INVERSE_SOURCE,
    BLEND_SOURCE_ALPHA,
    BLEND_INVERSE_SOURCE_ALPHA,
    BLEND_DESTINATION_ALPHA,
    BLEND_INVERSE_DESTINATION_ALPHA,
    BLEND_DESTINATION,
    BLEND_INVERSE_DESTINATION,
    BLEND_SOURCE_ALPHA_SATURATED,
    BLEND_FACTOR = 14,
    BLEND_INVERSE_FACTOR,
    BLEND_SECOND,
    BLEND_INVERSE_SECOND,
    BLEND_SECOND_ALPHA,
    BLEND_INVERSE_SECOND_ALPHA,
    BLEND_FACTOR_ALPHA,
    BLEND_INVERSE_FACTOR_ALPHA,
};
enum blend_operation { BLEND_ADD = 1, BLEND_SUBTRACT, BLEND_REVERSE_SUBTRACT, BLEND_MIN, BLEND_MAX };

void fade_smooth_line(const struct invocation *in)
{
    const struct stage_state *state = in->state;
    const struct pixel_planes *planes = &state->planes;
    if (!kernel_constants.smooth_lines)
        return;
    float a = (float)planes->first_edge[0], b = (float)planes->first_edge[1];
    float x = (float)(int32_t)in->thread[0] - planes->origin[0], y = (float)(int32_t)in->thread[1] - planes->origin[1];
    float distance = __builtin_fabsf(a * x + b * y) / __builtin_sqrtf(a * a + b * b);
    float alpha = bits_float(state->outputs[3]);
    state->outputs[3] = float_bits(state->primitive_flags & PRIMITIVE_SMOOTH ? alpha * (1 - MIN(distance, 1)) : alpha);
}

uint32_t shaded_coverage(const struct stage_state *state)
{
    uint32_t samples = kernel_constants.samples, coverage = state->coverage;
    if (kernel_constants.alpha_to_coverage) {
        float alpha = clamp_float(bits_float(state->outputs[3]), 0, 1);
        coverage &= (1u << (int32_t)(alpha * (float)samples + 0.5f)) - 1;
    }
    /* Under ForcedSampleCount, any sample covers the target's only one. */
    if (samples != kernel_constants.target_samples)
        coverage = coverage != 0;
    return kernel_constants.writes_coverage ? coverage & state->outputs[WORD_COVERAGE] : coverage;
}

static struct comparison load_comparison(const struct comparison *from)
{
    return (struct comparison){ constant_u32(&from->less), constant_u32(&from->equal), constant_u32(&from->greater) };
}

static struct stencil_face load_face(const struct stencil_face faces[2], bool front)
{
    union {
        struct stencil_face face;
        uint32_t words[sizeof(struct stencil_face) / 4];
    } chosen;
    UNROLL
    for (uint32_t i = 0; i < COUNT(chosen.words); i++) {
        uint32_t back_word = constant_u32((const uint32_t *)&faces[0] + i);
        uint32_t front_word = constant_u32((const uint32_t *)&faces[1] + i);
        chosen.words[i] = front ? front_word : back_word;
    }
    return chosen.face;
}

bool test_sample_late(const struct invocation *in, uint32_t sample, const float depth_range[2], int32_t *depth,
                      int32_t *stencil)
{
    const struct stage_state *state = in->state;
    const struct depth_stencil *tests = &stage_settings(state)->depth_stencil;
    bool passes = true;
    int32_t code = 0;
    if (kernel_constants.tests_depth) {
        const int32_t bounds[2] = { constant_u32(&tests->bounds[0]), constant_u32(&tests->bounds[1]) };
        if (!IN_BOUNDS(bounds, *depth))
            return false;
        float offset[2];
        sample_offset(state, sample, offset);
        float value =
            kernel_constants.writes_depth ? bits_float(state->outputs[WORD_DEPTH]) : interpolate_depth(in, offset);
        code = depth_code(depth_clamp(value, depth_range[0], depth_range[1]), constant_float(&tests->scale));
        struct comparison comparison = load_comparison(&tests->depth);
        passes = COMPARE(comparison, code, *depth) != 0;
    }
    if (kernel_constants.tests_stencil) {
        struct stencil_face face = load_face(tests->faces, state->primitive_flags & PRIMITIVE_FRONT);
        uint32_t reference = kernel_constants.writes_stencil ? state->outputs[WORD_STENCIL] & 0xff : face.reference;
        passes &= stencil_test(&face, reference, passes, stencil);
    }
    if (kernel_constants.tests_depth)
        *depth = passes && constant_u32(&tests->writes_depth) ? code : *depth;
    return passes;
}

struct blend_inputs {
    float source[4], second[4], destination[4], factor[4];
};

static float blend_weight(const struct blend_inputs *in, uint32_t factor, uint32_t channel)
{
    if (factor <= BLEND_ONE)
        return factor == BLEND_ONE;
    if (factor == BLEND_SOURCE_ALPHA_SATURATED)
        return channel == 3 ? 1 : MIN(in->source[3], 1 - in->destination[3]);
    /* Each inverse follows its plain form. */
    bool inverse = (factor < BLEND_FACTOR) == (factor % 2 == 0);
    uint32_t plain = factor - inverse;
    float value = plain == BLEND_SOURCE              ? in->source[channel]
                  : plain == BLEND_SOURCE_ALPHA      ? in->source[3]
                  : plain == BLEND_DESTINATION       ? in->destination[channel]
                  : plain == BLEND_DESTINATION_ALPHA ? in->destination[3]
                  : plain == BLEND_SECOND            ? in->second[channel]
                  : plain == BLEND_SECOND_ALPHA      ? in->second[3]
                  : plain == BLEND_FACTOR            ? in->factor[channel]
                                                     : in->factor[3];
    return inverse ? 1 - value : value;
}

static float blend_channel(const struct target_blend *blend, const struct blend_inputs *in, uint32_t channel)
{
    uint32_t part = channel == 3, operation = blend->operation[part];
    if (operation == BLEND_MIN)
        return __builtin_fminf(in->source[channel], in->destination[channel]);
    if (operation == BLEND_MAX)
        return __builtin_fmaxf(in->source[channel], in->destination[channel]);
    float source = in->source[channel] * blend_weight(in, blend->source[part], channel);
    float destination = in->destination[channel] * blend_weight(in, blend->destination[part], channel);
    return operation == BLEND_ADD        ? source + destination
           : operation == BLEND_SUBTRACT ? source - destination
                                         : destination - source;
}

static float clamp_to_format(uint32_t format, uint32_t bits)
{
    uint32_t encoding = format_info(format)->encoding;
    float value = bits_float(bits);
    if (encoding == ENCODING_SNORM)
        return clamp_float(value == value ? value : 0, -1, 1); /* NOLINT(misc-redundant-expression) */
    return encoding == ENCODING_UNORM || encoding == ENCODING_SRGB ? clamp_float(value, 0, 1) : value;
}

static void blend_color(const struct stage_state *state, const struct target_blend *blend, const uint32_t element[4],
                        uint32_t color[4])
{
    struct blend_inputs in;
    uint32_t destination[4];
    format_unpack(blend->format, element, destination);
    UNROLL
    for (uint32_t i = 0; i < 4; i++) {
        in.source[i] = clamp_to_format(blend->format, color[i]);
        in.second[i] = clamp_to_format(blend->format, state->outputs[4 + i]);
        in.factor[i] = clamp_to_format(blend->format, constant_u32(&stage_settings(state)->blend_factor[i]));
        in.destination[i] = bits_float(destination[i]);
    }
    UNROLL
    for (uint32_t i = 0; i < 4; i++)
        color[i] = float_bits(blend_channel(blend, &in, i));
}

static uint32_t logic_result(uint32_t operation, uint32_t source, uint32_t destination)
{
    /* For each D3D12_LOGIC_OP, a nibble that is its truth table: bit 2 * source + destination. */
    uint32_t table = 0xbd24961e785a3cf0 >> 4 * operation & 0xf;
    return (table & 1 ? ~source & ~destination : 0) | (table & 2 ? ~source & destination : 0) |
           (table & 4 ? source & ~destination : 0) | (table & 8 ? source & destination : 0);
}

void merge_color(const struct stage_state *state, uint32_t target, uint32_t element[4])
{
    const struct target_blend *blend = &kernel_constants.targets[target];
    uint32_t color[4], packed[4], written[4], all[4];
    UNROLL
    for (uint32_t i = 0; i < 4; i++)
        color[i] = state->outputs[4 * target + i];
    if (blend->blends)
        blend_color(state, blend, element, color);
    format_pack(blend->format, color, packed);
    format_channel_mask(blend->format, blend->write_mask, written);
    format_channel_mask(blend->format, 0xf, all);
    UNROLL
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t bits = blend->has_logic ? logic_result(blend->logic, packed[i], element[i]) & all[i] : packed[i];
        uint32_t kept = all[i] & ~written[i];
        element[i] = (bits & ~kept) | (element[i] & kept);
    }
}
