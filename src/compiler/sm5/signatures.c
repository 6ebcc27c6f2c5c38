/* Reads the input, output and patch constant signatures into DXIL's elements. */
#include "compiler/sm5/decoder.h"

#include <strings.h>

enum { ENTRIES_MAX = STREAMS * ROWS * 4 + SV_COUNT };

/* As the latest version stores it. Earlier ones lack the precision, or the stream too. */
struct entry {
    uint32_t stream;
    uint32_t name, semantic_index, system_value, component_type, row;
    uint8_t mask, used_mask, padding[2];
    uint32_t minimum_precision;
};

struct version {
    const char *part;
    bool has_stream, has_precision;
};

static enum system_value system_value(const struct decoder *d, const struct signature *signature, uint32_t stored,
                                      const char *semantic)
{
    static const uint8_t by_number[] = {
        SV_ARBITRARY,      SV_POSITION,    SV_CLIP_DISTANCE,       SV_CULL_DISTANCE, SV_TARGET_INDEX,
        SV_VIEWPORT_INDEX, SV_VERTEX_ID,   SV_PRIMITIVE_ID,        SV_INSTANCE_ID,   SV_FRONT_FACE,
        SV_SAMPLE_INDEX,   SV_TESS_FACTOR, SV_INSIDE_TESS_FACTOR,  SV_TESS_FACTOR,   SV_INSIDE_TESS_FACTOR,
        SV_TESS_FACTOR,    SV_TESS_FACTOR, [24] = SV_SHADING_RATE,
    };
    /* A pixel shader's outputs are known only by their names. */
    static const char *const by_name[SV_COUNT] = {
        [SV_DEPTH] = "SV_Depth",       [SV_DEPTH_LE] = "SV_DepthLessEqual", [SV_DEPTH_GE] = "SV_DepthGreaterEqual",
        [SV_COVERAGE] = "SV_Coverage", [SV_STENCIL_REF] = "SV_StencilRef",
    };
    if (d->stage != STAGE_PIXEL || signature != &d->outputs)
        return stored < COUNT(by_number) ? by_number[stored] : SV_ARBITRARY;
    for (enum system_value value = 0; value < SV_COUNT; value++)
        if (by_name[value] && !strcasecmp(semantic, by_name[value]))
            return value;
    return SV_TARGET;
}

/* The tessellation factors of one kind are the rows of one element. */
static struct element *add_element(struct signature *signature, const struct element *element)
{
    bool is_factor = element->system_value == SV_TESS_FACTOR || element->system_value == SV_INSIDE_TESS_FACTOR;
    for (uint32_t i = 0; i < signature->count && is_factor; i++) {
        struct element *earlier = &signature->elements[i];
        if (earlier->system_value == element->system_value && earlier->column == element->column &&
            earlier->columns == element->columns && earlier->row + (int32_t)earlier->rows == element->row) {
            earlier->rows++;
            return earlier;
        }
    }
    signature->elements[signature->count] = *element;
    return &signature->elements[signature->count++];
}

static void add_entry(struct decoder *d, struct signature *signature, struct container_part part,
                      const struct entry *entry)
{
    uint32_t stream = entry->stream;
    const char *semantic = (const char *)part.data + MIN(entry->name, part.size);
    bool packed = entry->row != UINT32_MAX;
    if (entry->name >= part.size || !memchr(semantic, 0, part.size - entry->name) || stream >= STREAMS ||
        (packed && (entry->row >= ROWS || !entry->mask || entry->mask > 15))) {
        sm5_fail(d, "has a corrupt entry in its %s signature", part.name);
        return;
    }
    uint32_t mask = packed ? entry->mask : 1, column = __builtin_ctz(mask);
    struct element element = {
        .semantic = semantic,
        .semantic_index = entry->semantic_index,
        .stream = stream,
        .system_value = system_value(d, signature, entry->system_value, semantic),
        .component_type = entry->component_type == D3D_REGISTER_COMPONENT_UINT32   ? COMPONENT_U32
                          : entry->component_type == D3D_REGISTER_COMPONENT_SINT32 ? COMPONENT_I32
                                                                                   : COMPONENT_F32,
        .minimum_precision = entry->minimum_precision,
        .row = (int32_t)entry->row,
        .rows = 1,
        .column = column,
        .columns = 32 - __builtin_clz(mask) - column,
    };
    /* An input without a register is read by an operation of its own. */
    if (!packed && (signature != &d->outputs || element.system_value == SV_TARGET || d->stage != STAGE_PIXEL))
        return;
    if (element.system_value == SV_TARGET)
        element.semantic_index = entry->row;
    struct element *owner = add_element(signature, &element);
    for (uint32_t i = 0; i < element.columns && packed; i++)
        signature->owners[stream][entry->row][column + i] = owner;
}

static void read_signature(struct decoder *d, const struct container *container, const struct version *versions,
                           struct signature *signature)
{
    struct container_part part = { 0 };
    while (versions->part && !(part = weft_container_find(container, versions->part)).data)
        versions++;
    if (!part.data)
        return;
    uint32_t header[2] = { 0, UINT32_MAX }; /* The count and the offset of the entries. */
    memcpy(header, part.data, MIN(sizeof header, part.size));
    uint64_t stride = sizeof(struct entry) - 4 * (!versions->has_stream + !versions->has_precision);
    if (header[0] > ENTRIES_MAX || header[1] + header[0] * stride > part.size) {
        sm5_fail(d, "has a corrupt %s signature", part.name);
        return;
    }
    signature->elements = sm5_alloc(d, header[0] * sizeof *signature->elements);
    for (uint32_t i = 0; i < header[0] && SUCCEEDED(d->status); i++) {
        const uint8_t *at = (const uint8_t *)part.data + header[1] + i * stride;
        struct entry entry = { 0 };
        memcpy((uint8_t *)&entry + 4 * !versions->has_stream, at, stride);
        add_entry(d, signature, part, &entry);
    }
}

void sm5_read_signatures(struct decoder *d, const struct container *container)
{
    static const struct version inputs[] = { { "ISG1", true, true }, { "ISGN" }, { 0 } };
    static const struct version outputs[] = { { "OSG1", true, true }, { "OSG5", true }, { "OSGN" }, { 0 } };
    static const struct version patch_constants[] = { { "PSG1", true, true }, { "PCSG" }, { 0 } };
    read_signature(d, container, inputs, &d->inputs);
    read_signature(d, container, outputs, &d->outputs);
    read_signature(d, container, patch_constants, &d->patch_constants);
}
