/* The operations of graphics shaders: their inputs and outputs, and what each stage has of its own. */
#include "device/layout.h"
#include "device/stage.h"

static struct stage_state *stage(const struct invocation *in) { return in->state; }

/* A row past the element stays inside the registers. */
static uint32_t element_word(const struct stage_element *element, uint32_t row, uint8_t column)
{
    if (element->word >= REGISTER_WORDS)
        return element->word + column % 4;
    return (element->word + 4 * row + column) % REGISTER_WORDS;
}

static uint32_t load_word(const uint32_t *vertices, uint32_t words, uint32_t number, uint32_t word)
{
    return constant_u32(&vertices[number * words + MIN(word, words - 1)]);
}

static uint32_t load_control_point(const struct stage_state *state, uint32_t point, uint32_t word)
{
    return load_word(state->control_points, kernel_constants.control_point_words,
                     MIN(point, kernel_constants.control_points - 1), word);
}

uint32_t op_LoadInput_32(struct invocation *in, uint32_t id, uint32_t row, uint8_t column, uint32_t corner)
{
    const struct stage_state *state = stage(in);
    uint32_t word = element_word(&kernel_constants.inputs[id], row, column);
    if (kernel_constants.stage == RUN_VERTEX || kernel_constants.stage == RUN_PIXEL)
        return state->inputs[word];
    if (kernel_constants.stage == RUN_DOMAIN)
        return load_control_point(state, corner, word);
    uint32_t number = constant_u32(&state->corners[MIN(corner, state->corner_count - 1)]);
    return load_word(state->vertices, kernel_constants.input_words, number, word);
}

uint32_t op_LoadOutputControlPoint_32(struct invocation *in, uint32_t id, uint32_t row, uint8_t column, uint32_t point)
{
    return load_control_point(stage(in), point, element_word(&kernel_constants.outputs[id], row, column));
}

uint32_t op_LoadPatchConstant_32(struct invocation *in, uint32_t id, uint32_t row, uint8_t column)
{
    uint32_t word = element_word(&kernel_constants.patch_constants[id], row, column);
    if (kernel_constants.stage == RUN_PATCH)
        return stage(in)->outputs[word];
    return load_word(stage(in)->patch_constants, kernel_constants.patch_words, 0, word);
}

uint32_t op_AttributeAtVertex_32(struct invocation *in, uint32_t id, uint32_t row, uint8_t column, uint8_t vertex)
{
    uint32_t word = element_word(&kernel_constants.inputs[id], row, column), *const *values = stage(in)->vertex_inputs;
    uint32_t first = values[0][word], second = values[1][word], third = values[2][word];
    return vertex == 0 ? first : vertex == 1 ? second : third;
}

static uint32_t evaluate(struct invocation *in, uint32_t id, uint32_t row, uint8_t column, const float offset[2])
{
    const struct stage_element *element = &kernel_constants.inputs[id];
    return evaluate_input(in, element, element_word(element, row, column), offset);
}

uint32_t op_EvalCentroid_32(struct invocation *in, uint32_t id, uint32_t row, uint8_t column)
{
    float offset[2];
    centroid_offset(stage(in), offset);
    return evaluate(in, id, row, column, offset);
}

uint32_t op_EvalSampleIndex_32(struct invocation *in, uint32_t id, uint32_t row, uint8_t column, uint32_t sample)
{
    float offset[2];
    sample_offset(stage(in), sample, offset);
    return evaluate(in, id, row, column, offset);
}

/* Each offset is a signed nibble of sixteenths. */
uint32_t op_EvalSnapped_32(struct invocation *in, uint32_t id, uint32_t row, uint8_t column, uint32_t x, uint32_t y)
{
    const float offset[2] = { (float)((int32_t)(x << 28) >> 28) / 16, (float)((int32_t)(y << 28) >> 28) / 16 };
    return evaluate(in, id, row, column, offset);
}

void op_StoreOutput_32(struct invocation *in, uint32_t id, uint32_t row, uint8_t column, uint32_t value)
{
    stage(in)->outputs[element_word(&kernel_constants.outputs[id], row, column)] = value;
}

void op_StorePatchConstant_32(struct invocation *in, uint32_t id, uint32_t row, uint8_t column, uint32_t value)
{
    stage(in)->outputs[element_word(&kernel_constants.patch_constants[id], row, column)] = value;
}

/* Signatures hold 16-bit values as 32-bit ones, and only the element tells whether they have a sign. */
void op_StoreOutput_i16(struct invocation *in, uint32_t id, uint32_t row, uint8_t column, uint16_t value)
{
    op_StoreOutput_32(in, id, row, column, kernel_constants.outputs[id].is_signed ? (int16_t)value : value);
}

uint32_t op_PrimitiveID(struct invocation *in) { return stage(in)->primitive_id; }
uint32_t op_GSInstanceID(struct invocation *in) { return stage(in)->instance; }
uint32_t op_OutputControlPointID(struct invocation *in) { return stage(in)->instance; }
uint32_t op_ViewID(struct invocation *in) { return constant_u32(&stage_settings(stage(in))->view_id); }
uint32_t op_StartVertexLocation(struct invocation *in) { return constant_u32(&stage(in)->draw->first_vertex); }
uint32_t op_StartInstanceLocation(struct invocation *in) { return constant_u32(&stage(in)->draw->first_instance); }

float op_DomainLocation(struct invocation *in, uint8_t component)
{
    float u = stage(in)->location[0], v = stage(in)->location[1], w = stage(in)->location[2];
    return component == 0 ? u : component == 1 ? v : w;
}

void op_CutStream(struct invocation *in, uint8_t stream) { stage(in)->open_strips &= ~(1u << stream); }

void op_EmitStream(struct invocation *in, uint8_t stream)
{
    struct stage_state *state = stage(in);
    if (state->emitted >= kernel_constants.max_vertices)
        return;
    uint32_t mark = stream | (state->open_strips >> stream & 1 ? 0 : MARK_NEW_STRIP);
    store_vertex(state, state->first_vertex + state->emitted++, mark);
    state->open_strips |= 1u << stream;
}

void op_EmitThenCutStream(struct invocation *in, uint8_t stream)
{
    op_EmitStream(in, stream);
    op_CutStream(in, stream);
}

/* The pixel goes on as a helper for as long as its quad may need it. */
void op_Discard(struct invocation *in, bool condition)
{
    stage(in)->coverage = condition ? 0 : stage(in)->coverage;
    in->helper |= condition;
    bool done = condition;
    if (shader_constants.uses_quads)
        done = (wave_ballot(in->helper) >> (wave_lane() & ~3u) & 0xf) == 0xf;
    if (done)
        shader_exit();
}

uint32_t op_SampleIndex(struct invocation *in) { return stage(in)->sample; }
uint32_t op_InnerCoverage(struct invocation *in) { return stage(in)->rasterized & 1; }
uint32_t op_RenderTargetGetSampleCount(struct invocation *in) { return kernel_constants.samples; }

uint32_t op_Coverage(struct invocation *in)
{
    const struct stage_state *state = stage(in);
    if (kernel_constants.conservative)
        return state->is_covered ? kernel_constants.sample_mask : 0;
    return state->rasterized;
}

void op_RenderTargetGetSamplePosition(struct invocation *in, float out[2], uint32_t sample)
{
    sample_offset(stage(in), sample, out);
    for (uint32_t i = 0; i < 2; i++)
        out[i] = sample < kernel_constants.samples ? out[i] : 0;
}
