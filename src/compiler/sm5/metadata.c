/* Describes the decoded shader in DXIL's metadata (DXIL.rst, "Shader resources" and "Shader Properties"). */
#include "compiler/shader.h"
#include "compiler/sm5/decoder.h"

enum { TAG_FLAGS, TAG_GEOMETRY_STATE, TAG_DOMAIN_STATE, TAG_HULL_STATE, TAG_GROUP_SIZE };
enum { TAG_STREAM = 0, TAG_COMPONENT_TYPE = 0, TAG_STRIDE = 1 };
enum { GLOBAL_EARLY_DEPTH = 1 << 2, UAV_COHERENT = 1 << 5, UAV_ORDERED = 1 << 6, UAV_COUNTER = 1 << 12 };
enum { INTERPOLATION_CONSTANT = 1 };

#define NODE(d, ...)                                                       \
    LLVMMDNodeInContext2((d)->context, (LLVMMetadataRef[]){ __VA_ARGS__ }, \
                         sizeof((LLVMMetadataRef[]){ __VA_ARGS__ }) / sizeof(LLVMMetadataRef))

static LLVMMetadataRef number(struct decoder *d, uint32_t value) { return LLVMValueAsMetadata(sm5_int(d, value)); }
static LLVMMetadataRef text(struct decoder *d, const char *value)
{
    return LLVMMDStringInContext2(d->context, value, strlen(value));
}
static LLVMMetadataRef property(struct decoder *d, enum property which) { return number(d, d->properties[which]); }

static void add_named(struct decoder *d, const char *name, LLVMMetadataRef node)
{
    LLVMAddNamedMetadataOperand(d->module, name, LLVMMetadataAsValue(d->context, node));
}

static LLVMMetadataRef describe_resource(struct decoder *d, const struct symbol *resource)
{
    LLVMMetadataRef items[11] = { number(d, resource->id),
                                  NULL,
                                  text(d, ""),
                                  number(d, resource->space),
                                  number(d, resource->first_register),
                                  number(d, resource->count),
                                  number(d, 0) };
    uint32_t count = 7;
    if (resource->resource_class == CLASS_SRV || resource->resource_class == CLASS_UAV) {
        items[6] = number(d, resource->shape);
        bool uav = resource->resource_class == CLASS_UAV;
        items[count++] = number(d, uav && resource->controls & UAV_COHERENT);
        if (uav) {
            items[count++] = number(d, !!(resource->controls & UAV_COUNTER));
            items[count++] = number(d, !!(resource->controls & UAV_ORDERED));
        }
        uint32_t tag = resource->shape == SHAPE_STRUCTURED_BUFFER ? TAG_STRIDE : TAG_COMPONENT_TYPE;
        items[count] = resource->element ? NODE(d, number(d, tag), number(d, resource->element)) : NULL;
    }
    return LLVMMDNodeInContext2(d->context, items, count + 1);
}

static LLVMMetadataRef describe_resources(struct decoder *d, enum resource_class kind)
{
    LLVMMetadataRef *nodes = sm5_alloc(d, d->resource_counts[kind] * sizeof *nodes);
    for (const struct symbol *resource = d->resources; resource && nodes; resource = resource->next_resource)
        if (resource->resource_class == kind)
            nodes[resource->id] = describe_resource(d, resource);
    return nodes ? LLVMMDNodeInContext2(d->context, nodes, d->resource_counts[kind]) : NULL;
}

static LLVMMetadataRef describe_element(struct decoder *d, const struct element *element, uint32_t id)
{
    static const uint8_t narrow[] = {
        [COMPONENT_I32] = COMPONENT_I16, [COMPONENT_U32] = COMPONENT_U16, [COMPONENT_F32] = COMPONENT_F16
    };
    LLVMMetadataRef indices[ROWS];
    for (uint32_t row = 0; row < element->rows; row++)
        indices[row] = number(d, element->semantic_index + row);
    return NODE(d, number(d, id), text(d, element->semantic),
                number(d, element->minimum_precision ? narrow[element->component_type] : element->component_type),
                number(d, element->system_value), LLVMMDNodeInContext2(d->context, indices, element->rows),
                number(d, element->interpolation), number(d, element->rows), number(d, element->columns),
                number(d, element->row), number(d, element->row < 0 ? UINT32_MAX : element->column),
                NODE(d, number(d, TAG_STREAM), number(d, element->stream)));
}

static LLVMMetadataRef describe_signature(struct decoder *d, const struct signature *signature)
{
    LLVMMetadataRef *nodes = sm5_alloc(d, signature->count * sizeof *nodes);
    for (uint32_t id = 0; id < signature->count && nodes; id++)
        nodes[id] = describe_element(d, &signature->elements[id], id);
    return nodes ? LLVMMDNodeInContext2(d->context, nodes, signature->count) : NULL;
}

/* The enumerations have the same values in both. */
static LLVMMetadataRef describe_properties(struct decoder *d)
{
    uint32_t flags = (d->uses_doubles ? SHADER_FLAG_DOUBLES : 0) |
                     (d->properties[PROPERTY_FLAGS] & GLOBAL_EARLY_DEPTH ? SHADER_FLAG_EARLY_DEPTH : 0);
    LLVMMetadataRef items[4] = { number(d, TAG_FLAGS), number(d, flags) };
    switch (d->stage) {
    case STAGE_GEOMETRY:
        items[2] = number(d, TAG_GEOMETRY_STATE);
        items[3] = NODE(d, property(d, PROPERTY_PRIMITIVE), property(d, PROPERTY_VERTICES),
                        number(d, MAX(d->properties[PROPERTY_STREAMS], 1)), property(d, PROPERTY_TOPOLOGY),
                        property(d, PROPERTY_INSTANCES));
        break;
    case STAGE_HULL:
        items[2] = number(d, TAG_HULL_STATE);
        items[3] = NODE(d, LLVMValueAsMetadata(d->patch_function), property(d, PROPERTY_INPUT_POINTS),
                        property(d, PROPERTY_OUTPUT_POINTS), property(d, PROPERTY_DOMAIN),
                        property(d, PROPERTY_PARTITIONING), property(d, PROPERTY_TESSELLATED),
                        LLVMValueAsMetadata(LLVMConstReal(d->f32, bits_float(d->properties[PROPERTY_MAX_FACTOR]))));
        break;
    case STAGE_DOMAIN:
        items[2] = number(d, TAG_DOMAIN_STATE);
        items[3] = NODE(d, property(d, PROPERTY_DOMAIN), property(d, PROPERTY_INPUT_POINTS));
        break;
    case STAGE_COMPUTE:
        items[2] = number(d, TAG_GROUP_SIZE);
        items[3] = NODE(d, number(d, d->group_size[0]), number(d, d->group_size[1]), number(d, d->group_size[2]));
        break;
    default:
        break;
    }
    return LLVMMDNodeInContext2(d->context, items, items[2] ? 4 : 2);
}

void sm5_write_metadata(struct decoder *d)
{
    static const char *const profiles[] = { "ps", "vs", "gs", "hs", "ds", "cs" };
    /* An input that a pixel shader does not declare is never read. */
    for (uint32_t i = 0; i < d->inputs.count && d->stage == STAGE_PIXEL; i++)
        d->inputs.elements[i].interpolation = MAX(d->inputs.elements[i].interpolation, INTERPOLATION_CONSTANT);
    LLVMMetadataRef resources = NODE(d, describe_resources(d, CLASS_SRV), describe_resources(d, CLASS_UAV),
                                     describe_resources(d, CLASS_CBV), describe_resources(d, CLASS_SAMPLER));
    LLVMMetadataRef signatures = NODE(d, describe_signature(d, &d->inputs), describe_signature(d, &d->outputs),
                                      describe_signature(d, &d->patch_constants));
    add_named(d, "dx.shaderModel", NODE(d, text(d, profiles[d->stage]), number(d, d->major), number(d, d->minor)));
    add_named(d, "dx.resources", resources);
    add_named(d, "dx.entryPoints",
              NODE(d, LLVMValueAsMetadata(d->main), text(d, "main"), signatures, resources, describe_properties(d)));
}
