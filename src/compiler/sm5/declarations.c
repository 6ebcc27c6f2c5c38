/* The dcl_ instructions, and the symbols that they define. */
#include "compiler/sm5/decoder.h"

enum { CUSTOM_CONSTANT_TABLE = 3, RESOURCES_MAX = 1 << 16, PHASE_INSTANCES_MAX = 4 * ROWS };
/* Well above Direct3D's 4096 registers, since compilers do not all hold to that. */
enum { ARRAY_WORDS_MAX = 1 << 17 };

static uint32_t token(struct decoder *d, const struct instruction *in, uint32_t index)
{
    if (index < in->rest_count)
        return in->rest[index];
    sm5_fail(d, "is too short");
    return 0;
}

/* Each phase of a hull shader has its own arrays and subroutines. */
static struct symbol_key key_of(const struct decoder *d, enum register_type type, uint32_t number)
{
    return (struct symbol_key){ type, number, type == REGISTER_ARRAY || type == REGISTER_LABEL ? d->phase_number : 0 };
}

struct symbol *sm5_symbol(struct decoder *d, enum register_type type, uint32_t number)
{
    struct symbol_key key = key_of(d, type, number);
    struct symbol *symbol = table_get(&d->symbols, &key, sizeof key);
    if (symbol || !(symbol = sm5_alloc(d, sizeof *symbol)))
        return symbol;
    symbol->key = key;
    return table_set(&d->symbols, &symbol->key, sizeof key, symbol) ? symbol : sm5_out_of_memory(d);
}

struct symbol *sm5_find(struct decoder *d, const struct operand *operand)
{
    struct symbol_key key = key_of(d, operand->type, operand->indices[0].offset);
    struct symbol *symbol = table_get(&d->symbols, &key, sizeof key);
    if (symbol && !operand->indices[0].relative)
        return symbol;
    sm5_fail(d, "uses %s%u, which is not declared", sm5_register_names[operand->type], key.number);
    return NULL;
}

static struct symbol *define(struct decoder *d, enum register_type type, uint32_t number)
{
    struct symbol *symbol = sm5_symbol(d, type, number);
    if (symbol && (symbol->value || symbol->shape))
        sm5_fail(d, "declares %s%u a second time", sm5_register_names[type], number);
    return SUCCEEDED(d->status) ? symbol : NULL;
}

static void read_typed(struct decoder *d, const struct instruction *in, struct symbol *resource)
{
    static const uint8_t shapes[] = {
        0,          SHAPE_TYPED_BUFFER, SHAPE_1D,       SHAPE_2D,          SHAPE_2D_MS,     SHAPE_3D,
        SHAPE_CUBE, SHAPE_1D_ARRAY,     SHAPE_2D_ARRAY, SHAPE_2D_MS_ARRAY, SHAPE_CUBE_ARRAY
    };
    static const uint8_t components[] = {
        0, COMPONENT_UNORM, COMPONENT_SNORM, COMPONENT_I32, COMPONENT_U32, COMPONENT_F32
    };
    uint32_t dimension = in->controls & 31, component = token(d, in, 0) & 15;
    resource->shape = dimension < COUNT(shapes) ? shapes[dimension] : 0;
    resource->element = component && component < COUNT(components) ? components[component] : COMPONENT_U32;
    if (!resource->shape)
        sm5_fail(d, "has the unknown dimension %u", dimension);
}

/* In model 5.1 the operand is an id and a range of registers, and the last token is their space. */
void sm5_decode_declare_resource(struct decoder *d, const struct instruction *in)
{
    static const enum register_type types[] = { [CLASS_SRV] = REGISTER_RESOURCE,
                                                [CLASS_UAV] = REGISTER_UAV,
                                                [CLASS_CBV] = REGISTER_CONSTANTS,
                                                [CLASS_SAMPLER] = REGISTER_SAMPLER };
    const struct operand *operand = &in->sources[0];
    uint32_t shape = in->rule->detail;
    enum resource_class kind = shape == SHAPE_CONSTANT_BUFFER  ? CLASS_CBV
                               : shape == SHAPE_SAMPLER        ? CLASS_SAMPLER
                               : operand->type == REGISTER_UAV ? CLASS_UAV
                                                               : CLASS_SRV;
    if (operand->type != types[kind])
        sm5_fail(d, "has an operand of the wrong type");
    if (d->resource_counts[kind] == RESOURCES_MAX)
        sm5_fail(d, "is past the limit of %u resources", RESOURCES_MAX);
    struct symbol *resource = define(d, operand->type, operand->indices[0].offset);
    if (!resource)
        return;
    resource->resource_class = kind;
    resource->id = d->resource_counts[kind]++;
    resource->controls = in->controls;
    resource->shape = shape;
    if (!shape)
        read_typed(d, in, resource);
    else if (shape == SHAPE_STRUCTURED_BUFFER)
        resource->element = token(d, in, 0);

    bool ranged = sm5_has_ranges(d);
    uint32_t first = operand->indices[ranged].offset, last = ranged ? operand->indices[2].offset : first;
    if (last < first)
        sm5_fail(d, "has a range from register %u to register %u", first, last);
    resource->first_register = first;
    resource->count = last == UINT32_MAX ? UINT32_MAX : last - first + 1;
    resource->space = ranged ? token(d, in, shape != SHAPE_RAW_BUFFER && shape != SHAPE_SAMPLER) : 0;
    *d->last_resource = resource;
    d->last_resource = &resource->next_resource;
}

void sm5_decode_declare_shared(struct decoder *d, const struct instruction *in)
{
    bool structured = in->rule->detail == SHAPE_STRUCTURED_BUFFER;
    uint64_t words = divide_up(token(d, in, 0), 4) * (structured ? token(d, in, 1) : 1);
    d->shared_words += words;
    if (d->shared_words > D3D12_CS_TGSM_REGISTER_COUNT)
        sm5_fail(d, "takes group memory past its limit of %u bytes", 4 * D3D12_CS_TGSM_REGISTER_COUNT);
    struct symbol *shared = define(d, REGISTER_SHARED, in->sources[0].indices[0].offset);
    if (!shared)
        return;
    LLVMTypeRef type = LLVMArrayType2(d->i32, words);
    shared->value = LLVMAddGlobalInAddressSpace(d->module, type, "shared", GROUP_ADDRESS_SPACE);
    LLVMSetInitializer(shared->value, LLVMGetUndef(type));
    shared->shape = in->rule->detail;
    shared->element = structured ? token(d, in, 0) : 0;
}

/* The tokens are the array's number, its length, and how many components its registers have. */
void sm5_decode_declare_array(struct decoder *d, const struct instruction *in)
{
    uint32_t components = token(d, in, 2);
    uint64_t words = (uint64_t)token(d, in, 1) * components;
    if (!words || components > 4)
        sm5_fail(d, "has %u registers of %u components", token(d, in, 1), components);
    else if ((d->array_words += words) > ARRAY_WORDS_MAX)
        sm5_fail(d, "takes the indexable temporaries past their limit of %u values", ARRAY_WORDS_MAX);
    struct symbol *array = define(d, REGISTER_ARRAY, token(d, in, 0));
    if (!array)
        return;
    array->value = sm5_variable(d, LLVMArrayType2(d->i32, words));
    array->element = components;
}

void sm5_decode_custom_data(struct decoder *d, const struct instruction *in)
{
    if (in->controls != CUSTOM_CONSTANT_TABLE)
        return;
    if (d->table || in->rest_count > ARRAY_WORDS_MAX) {
        sm5_fail(d, "is a second immediate constant buffer, or one of more than %u values", ARRAY_WORDS_MAX);
        return;
    }
    LLVMValueRef *words = sm5_alloc(d, in->rest_count * sizeof *words);
    if (!words)
        return;
    for (uint32_t i = 0; i < in->rest_count; i++)
        words[i] = sm5_int(d, in->rest[i]);
    LLVMValueRef contents = LLVMConstArray2(d->i32, words, in->rest_count);
    d->table = LLVMAddGlobal(d->module, LLVMTypeOf(contents), "table");
    LLVMSetInitializer(d->table, contents);
    LLVMSetGlobalConstant(d->table, true);
    LLVMSetLinkage(d->table, LLVMInternalLinkage);
}

static uint32_t declared_row(struct decoder *d, const struct operand *operand)
{
    uint32_t row = operand->indices[MAX(operand->dimensions, 1) - 1].offset;
    if (row >= ROWS)
        sm5_fail(d, "names register %u, and there are %u", row, ROWS);
    return row % ROWS;
}

void sm5_decode_declare_range(struct decoder *d, const struct instruction *in)
{
    uint64_t rows = (1ull << MIN(token(d, in, 0), ROWS)) - 1;
    d->indexed_rows[in->sources[0].type] |= rows << declared_row(d, &in->sources[0]);
}

/* DXIL numbers the modes in the same way. */
void sm5_decode_declare_interpolation(struct decoder *d, const struct instruction *in)
{
    const struct operand *input = &in->sources[0];
    for (uint32_t column = 0; column < 4 && input->type == REGISTER_INPUT; column++) {
        struct element *element = d->inputs.owners[0][declared_row(d, input)][column];
        if (element && input->mask >> column & 1)
            element->interpolation = in->controls & 7;
    }
}

/* An emit may come before the first write, in a loop, and must know which registers to pass on. */
void sm5_decode_declare_output(struct decoder *d, const struct instruction *in)
{
    for (uint32_t column = 0; column < 4; column++) {
        LLVMValueRef *slot = in->sources[0].mask >> column & 1 ? sm5_output_slot(d, &in->sources[0], column) : NULL;
        if (slot)
            sm5_word_variable(d, slot);
    }
}

void sm5_decode_declare_stream(struct decoder *d, const struct instruction *in)
{
    d->properties[PROPERTY_STREAMS] |= 1u << in->sources[0].indices[0].offset % STREAMS;
}

void sm5_decode_declare_control(struct decoder *d, const struct instruction *in)
{
    d->properties[in->rule->detail] = in->controls;
}

void sm5_decode_declare_number(struct decoder *d, const struct instruction *in)
{
    uint32_t value = d->properties[in->rule->detail] = token(d, in, 0);
    if (in->rule->detail == PROPERTY_PHASE_INSTANCES && value > PHASE_INSTANCES_MAX)
        sm5_fail(d, "asks for %u instances, and the limit is %u", value, PHASE_INSTANCES_MAX);
}

void sm5_decode_declare_group(struct decoder *d, const struct instruction *in)
{
    for (uint32_t axis = 0; axis < 3; axis++)
        d->group_size[axis] = token(d, in, axis);
}
