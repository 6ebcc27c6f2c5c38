/* Checks that each shader's inputs are the outputs of the one before, and lays out the vertices between them. */
#include "core/graphics/builder.h"

#include <strings.h>

enum { COMPONENT_I16 = 2 }; /* DXIL's number. */

const struct shader_element *find_semantic(const struct shader_signature *signature, uint32_t stream, const char *name,
                                           uint32_t index, uint32_t *row)
{
    for (uint32_t i = 0; i < signature->count; i++) {
        const struct shader_element *element = &signature->elements[i];
        if (element->stream != stream || strcasecmp(element->semantic, name) != 0)
            continue;
        for (*row = 0; *row < element->rows; ++*row)
            if (element->semantic_indices[*row] == index)
                return element;
    }
    return NULL;
}

const struct shader_element *find_system_value(const struct shader_signature *signature, uint32_t stream,
                                               enum system_value value)
{
    for (uint32_t i = 0; i < signature->count; i++)
        if (signature->elements[i].system_value == value && signature->elements[i].stream == stream)
            return &signature->elements[i];
    return NULL;
}

static uint32_t element_word(const struct shader_element *element, uint32_t *loose)
{
    switch (element->system_value) {
    case VALUE_DEPTH:
    case VALUE_DEPTH_LESS_EQUAL:
    case VALUE_DEPTH_GREATER_EQUAL:
        return WORD_DEPTH;
    case VALUE_COVERAGE:
        return WORD_COVERAGE;
    case VALUE_STENCIL_REFERENCE:
        return WORD_STENCIL;
    }
    if (element->row >= 0)
        return 4 * element->row + element->column;
    *loose += element->columns;
    return *loose - element->columns;
}

static bool map_signature(const struct shader_signature *signature, struct stage_element *out)
{
    uint32_t loose = WORD_LOOSE;
    for (uint32_t i = 0; i < signature->count; i++) {
        const struct shader_element *element = &signature->elements[i];
        bool packed = element->row >= 0;
        if (i == ELEMENTS_MAX || element->columns > 4 || loose + 4 > SIGNATURE_WORDS ||
            (packed && (element->row + element->rows > REGISTER_COUNT || element->column < 0 ||
                        element->column + element->columns > 4)))
            return false;
        out[i] = (struct stage_element){ element_word(element, &loose), element->system_value, element->interpolation,
                                         element->component_type == COMPONENT_I16 };
    }
    return true;
}

HRESULT build_elements(struct builder *builder)
{
    for (uint32_t stage = 0; stage < RUN_COUNT; stage++) {
        const struct shader_entry *entry = builder_entry(builder, stage);
        struct stage_constants *constants = &builder->program.constants[stage];
        if (entry &&
            !(map_signature(&entry->inputs, constants->inputs) && map_signature(&entry->outputs, constants->outputs) &&
              map_signature(&entry->patch_constants, constants->patch_constants)))
            return BUILD_FAIL(builder, "a signature of %s does not fit in %u registers", pipeline_stage_names[stage],
                              REGISTER_COUNT);
    }
    return S_OK;
}

struct link {
    enum pipeline_stage from, to;
    const struct shader_signature *outputs, *inputs;
    uint32_t stream;
    bool exact; /* The two must declare the same. */
};

/* Whether the rasteriser supplies a pixel shader's input itself. */
static bool is_generated(const struct link *link, const struct shader_element *input)
{
    if (link->to != RUN_PIXEL)
        return false;
    if (input->row < 0 || input->system_value == VALUE_SAMPLE_INDEX || input->system_value == VALUE_BARYCENTRICS)
        return true;
    bool optional = input->system_value == VALUE_FRONT_FACE || input->system_value == VALUE_LAYER ||
                    input->system_value == VALUE_VIEWPORT ||
                    (input->system_value == VALUE_PRIMITIVE_ID && link->from != RUN_GEOMETRY);
    return optional && !find_system_value(link->outputs, link->stream, input->system_value);
}

static HRESULT check_input(const struct builder *builder, const struct link *link, const struct shader_element *input,
                           uint32_t row)
{
    const char *from = pipeline_stage_names[link->from], *to = pipeline_stage_names[link->to];
    uint32_t index = input->semantic_indices[row], output_row;
    const struct shader_element *output =
        find_semantic(link->outputs, link->stream, input->semantic, index, &output_row);
    if (!output)
        return BUILD_FAIL(builder, "%s reads %s%u, which %s does not write", to, input->semantic, index, from);
    if (output->row + output_row != input->row + row || output->column != input->column)
        return BUILD_FAIL(
            builder,
            "%s reads %s%u from register %u.%c, but %s writes it to %u.%c; declare the same members in the "
            "same order in both",
            to, input->semantic, index, input->row + row, "xyzw"[input->column], from, output -> row + output_row,
            "xyzw"[output->column & 3]);
    if (input->columns > output->columns || (link->exact && input->columns != output->columns))
        return BUILD_FAIL(builder, "%s reads %u components of %s%u, but %s writes %u", to, input->columns,
                          input->semantic, index, from, output->columns);
    if (input->component_type != output->component_type && input->system_value == VALUE_ARBITRARY)
        return BUILD_FAIL(builder, "%s and %s give %s%u different types", from, to, input->semantic, index);
    return S_OK;
}

static uint32_t signature_rows(const struct shader_signature *signature)
{
    uint32_t rows = 0;
    for (uint32_t i = 0; i < signature->count; i++)
        rows += signature->elements[i].row >= 0 ? signature->elements[i].rows : 0;
    return rows;
}

static HRESULT check_link(const struct builder *builder, const struct link *link)
{
    for (uint32_t i = 0; i < link->inputs->count; i++) {
        const struct shader_element *input = &link->inputs->elements[i];
        for (uint32_t row = 0; input->row >= 0 && !is_generated(link, input) && row < input->rows; row++) {
            HRESULT hr = check_input(builder, link, input, row);
            if (FAILED(hr))
                return hr;
        }
    }
    if (link->exact && signature_rows(link->inputs) != signature_rows(link->outputs))
        return BUILD_FAIL(builder, "DS must declare every control point output and patch constant that HS does");
    return S_OK;
}

static uint32_t register_words(const struct shader_signature *signature)
{
    uint32_t registers = 1;
    for (uint32_t i = 0; i < signature->count; i++)
        if (signature->elements[i].row >= 0)
            registers = MAX(registers, signature->elements[i].row + signature->elements[i].rows);
    return 4 * registers;
}

/* Returns the word's place in the vertex. */
static uint32_t add_word(struct stage_constants *constants, uint32_t source)
{
    uint32_t word = MIN(constants->layout.words, VERTEX_WORDS_MAX - 1);
    constants->sources[word] = source;
    constants->layout.words = word + 1;
    return word;
}

static void add_registers(struct stage_constants *constants, const struct shader_signature *signature)
{
    for (uint32_t word = 0, words = register_words(signature); word < words; word++)
        add_word(constants, word);
}

/* Distances count in the order of their registers. Returns how many there are. */
static uint32_t add_distances(struct stage_constants *constants, const struct link *link, enum system_value kind)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < link->outputs->count; i++) {
        const struct shader_element *element = &link->outputs->elements[i];
        if (element->system_value != kind || element->stream != link->stream)
            continue;
        for (uint32_t k = 0; k < element->rows * element->columns && count < D3D12_CLIP_OR_CULL_DISTANCE_COUNT; k++) {
            add_word(constants, constants->outputs[i].word + 4 * (k / element->columns) + k % element->columns);
            count++;
        }
    }
    return count;
}

/* Returns the place of its first word, or 0 when the shader does not write it. */
static uint32_t add_system_value(struct stage_constants *constants, const struct link *link, enum system_value value)
{
    const struct shader_element *element = find_system_value(link->outputs, link->stream, value);
    return element ? add_word(constants, constants->outputs[element - link->outputs->elements].word) : 0;
}

static void add_pixel_inputs(struct stage_constants *from, struct stage_constants *pixel, const struct link *link)
{
    for (uint32_t i = 0; i < link->inputs->count; i++) {
        const struct shader_element *input = &link->inputs->elements[i];
        uint32_t first = pixel->inputs[i].word;
        if (input->system_value == VALUE_POSITION || is_generated(link, input)) {
            if (pixel->generated_count < COUNT(pixel->generated))
                pixel->generated[pixel->generated_count++] =
                    (struct generated_input){ first, input->system_value, input->interpolation };
            continue;
        }
        for (uint32_t k = 0; k < input->rows * input->columns && pixel->varying_count < REGISTER_WORDS; k++) {
            uint32_t word = first + 4 * (k / input->columns) + k % input->columns;
            pixel->varyings[pixel->varying_count++] = (struct varying){ word, input->interpolation };
            add_word(from, word);
        }
    }
}

/* Only what is read later is stored, so the rest of the shader falls away. */
static void lay_out_last_stage(struct builder *builder, const struct link *link)
{
    struct graphics_state *state = builder->state;
    struct stage_constants *constants = &builder->program.constants[builder->last];
    struct vertex_layout *layout = &constants->layout;
    const struct shader_element *position = find_system_value(link->outputs, link->stream, VALUE_POSITION);
    state->rasterizes = state->rasterizes && position && position->row >= 0;
    for (uint32_t i = 0; i < 4; i++)
        add_word(constants, state->rasterizes ? 4 * position->row + i : WORD_ZERO);
    if (state->rasterizes) {
        if (link->inputs)
            add_pixel_inputs(constants, &builder->program.constants[RUN_PIXEL], link);
        layout->distances = layout->words;
        layout->clip_count = add_distances(constants, link, VALUE_CLIP_DISTANCE);
        layout->cull_count = add_distances(constants, link, VALUE_CULL_DISTANCE);
        layout->layer = add_system_value(constants, link, VALUE_LAYER);
        layout->viewport = add_system_value(constants, link, VALUE_VIEWPORT);
        constants->projects = true;
        constants->clips_depth = state->clips_depth;
    }
    if (builder->last == RUN_GEOMETRY)
        layout->mark = add_word(constants, WORD_ZERO);
    if (state->copies) {
        layout->registers = layout->words;
        add_registers(constants, link->outputs);
    }
    while (layout->words % 4)
        add_word(constants, WORD_ZERO);
    state->layout = *layout;
}

static HRESULT link_tessellation(struct builder *builder)
{
    const struct shader_entry *hull = builder_entry(builder, RUN_HULL), *domain = builder_entry(builder, RUN_DOMAIN);
    struct stage_constants *constants = builder->program.constants;
    add_registers(&constants[RUN_PATCH], &hull->patch_constants);
    for (uint32_t stage = RUN_HULL; stage <= RUN_DOMAIN; stage++) {
        constants[stage].input_words = constants[RUN_VERTEX].layout.words;
        constants[stage].control_point_words = register_words(&hull->outputs);
        constants[stage].patch_words = constants[RUN_PATCH].layout.words;
    }
    return check_link(
        builder, &(struct link){ RUN_HULL, RUN_DOMAIN, &hull->patch_constants, &domain->patch_constants, 0, true });
}

HRESULT build_links(struct builder *builder)
{
    struct stage_constants *constants = builder->program.constants;
    enum pipeline_stage from = RUN_VERTEX;
    HRESULT hr = S_OK;
    for (enum pipeline_stage to = RUN_HULL; to < RUN_PIXEL && SUCCEEDED(hr); to++) {
        if (to == RUN_PATCH || !builder_entry(builder, to))
            continue;
        const struct shader_signature *outputs = &builder_entry(builder, from)->outputs;
        add_registers(&constants[from], outputs);
        constants[to].input_words = constants[from].layout.words;
        hr = check_link(builder,
                        &(struct link){ from, to, outputs, &builder_entry(builder, to)->inputs, 0, to == RUN_DOMAIN });
        from = to;
    }
    if (SUCCEEDED(hr) && builder_entry(builder, RUN_HULL))
        hr = link_tessellation(builder);

    const struct shader_entry *pixel = builder_entry(builder, RUN_PIXEL);
    struct link link = { from, RUN_PIXEL, &builder_entry(builder, from)->outputs, pixel ? &pixel->inputs : NULL,
                         builder->state->rasterized_stream };
    if (SUCCEEDED(hr) && pixel && builder->state->rasterizes)
        hr = check_link(builder, &link);
    if (FAILED(hr))
        return hr;
    lay_out_last_stage(builder, &link);
    for (uint32_t stage = 0; stage < RUN_PIXEL; stage++)
        builder->state->words[stage] = constants[stage].layout.words;
    return S_OK;
}
