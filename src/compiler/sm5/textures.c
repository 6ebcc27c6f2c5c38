/* Sampling, typed loads and stores, and questions about resources. */
#include "compiler/sm5/decoder.h"

/* For each shape: the coordinates that address it; and of those, the axes that have sizes and take offsets. */
static const struct {
    uint8_t coordinates, axes;
    bool is_array, is_cube;
} shapes[SHAPE_STRUCTURE] = {
    [SHAPE_1D] = { 1, 1 },
    [SHAPE_2D] = { 2, 2 },
    [SHAPE_2D_MS] = { 2, 2 },
    [SHAPE_3D] = { 3, 3 },
    [SHAPE_CUBE] = { 3, 2, false, true },
    [SHAPE_1D_ARRAY] = { 2, 1, true },
    [SHAPE_2D_ARRAY] = { 3, 2, true },
    [SHAPE_2D_MS_ARRAY] = { 3, 2, true },
    [SHAPE_CUBE_ARRAY] = { 4, 2, true, true },
    [SHAPE_TYPED_BUFFER] = { 1 },
    [SHAPE_RAW_BUFFER] = { 1 },
    [SHAPE_STRUCTURED_BUFFER] = { 2 },
};

struct texture {
    LLVMValueRef handle;
    uint32_t shape;
    enum value_type type; /* Of its texels. */
    bool has_levels;
};

/* The arguments of an operation, as they are gathered. */
struct arguments {
    LLVMValueRef values[17];
    uint32_t count;
};

static bool is_multisampled(uint32_t shape) { return shape == SHAPE_2D_MS || shape == SHAPE_2D_MS_ARRAY; }

static struct texture find_texture(struct decoder *d, const struct operand *operand)
{
    struct symbol *symbol = sm5_find(d, operand);
    struct texture texture = { sm5_handle(d, operand, symbol) };
    if (symbol) {
        texture.shape = symbol->shape;
        texture.type = symbol->element == COMPONENT_I32 || symbol->element == COMPONENT_U32 ? TYPE_INT : TYPE_FLOAT;
        texture.has_levels = symbol->resource_class == CLASS_SRV && !is_multisampled(symbol->shape);
    }
    return texture;
}

void sm5_load_coordinates(struct decoder *d, const struct operand *source, enum value_type type, uint32_t shape,
                          LLVMValueRef out[4])
{
    sm5_load(d, source, type, (1u << shapes[shape].coordinates) - 1, out);
}

static void add(struct arguments *arguments, const LLVMValueRef *values, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        arguments->values[arguments->count++] = values[i];
}

static void add_one(struct arguments *arguments, LLVMValueRef value) { add(arguments, &value, 1); }

static void add_offsets(struct decoder *d, struct arguments *arguments, const struct instruction *in, uint32_t shape,
                        uint32_t count)
{
    for (uint32_t axis = 0; axis < count; axis++)
        add_one(arguments, sm5_int(d, axis < shapes[shape].axes && !shapes[shape].is_cube ? in->offsets[axis] : 0));
}

/* Three values, of which those that are not a direction in the texture are undefined. */
static void add_direction(struct decoder *d, struct arguments *arguments, const struct operand *source, uint32_t shape)
{
    LLVMValueRef values[4];
    sm5_load(d, source, TYPE_FLOAT, (1u << (shapes[shape].coordinates - shapes[shape].is_array)) - 1, values);
    add(arguments, values, 3);
}

/* `resource` is followed by the sampler. */
static struct arguments begin_sampling(struct decoder *d, const struct texture *texture, const struct operand *resource)
{
    return (struct arguments){ { texture->handle, sm5_handle(d, resource + 1, sm5_find(d, resource + 1)) }, 2 };
}

static void add_coordinates(struct decoder *d, struct arguments *arguments, const struct operand *source,
                            enum value_type type, uint32_t shape, uint32_t count)
{
    LLVMValueRef values[4];
    sm5_load_coordinates(d, source, type, shape, values);
    add(arguments, values, count);
}

static void read_texels(struct decoder *d, const struct instruction *in, const struct operand *resource,
                        enum opcode opcode, enum value_type type, const struct arguments *arguments)
{
    LLVMTypeRef texel = d->types[type];
    sm5_store_result(d, in, resource,
                     sm5_call(d, opcode, texel, sm5_struct(d, texel, 4, true), arguments->values, arguments->count));
}

/* After the sampler come the level, bias, reference or gradients, and then a clamp in the instructions that have one.
 */
void sm5_decode_sample(struct decoder *d, const struct instruction *in)
{
    enum opcode opcode = in->rule->detail;
    const struct operand *resource = &in->sources[1], *next = &in->sources[3];
    struct texture texture = find_texture(d, resource);
    struct arguments arguments = begin_sampling(d, &texture, resource);
    add_coordinates(d, &arguments, &in->sources[0], TYPE_FLOAT, texture.shape, 4);
    add_offsets(d, &arguments, in, texture.shape, 3);
    if (opcode == OP_SampleGrad) {
        add_direction(d, &arguments, next++, texture.shape);
        add_direction(d, &arguments, next++, texture.shape);
    } else if (opcode != OP_Sample) {
        add_one(&arguments, sm5_load_scalar(d, next++, TYPE_FLOAT));
    }
    if (opcode != OP_SampleLevel && opcode != OP_SampleCmpLevelZero)
        add_one(&arguments,
                next < in->sources + in->rule->sources ? sm5_load_scalar(d, next, TYPE_FLOAT) : LLVMGetUndef(d->f32));
    read_texels(d, in, resource, opcode, TYPE_FLOAT, &arguments);
}

void sm5_decode_gather(struct decoder *d, const struct instruction *in)
{
    bool compares = in->rule->detail == OP_TextureGatherCmp, has_offsets = in->rule->sources - compares == 4;
    const struct operand *resource = &in->sources[1 + has_offsets];
    struct texture texture = find_texture(d, resource);
    struct arguments arguments = begin_sampling(d, &texture, resource);
    add_coordinates(d, &arguments, &in->sources[0], TYPE_FLOAT, texture.shape, 4);
    if (has_offsets) {
        LLVMValueRef offsets[4], spare = sm5_int(d, 32 - 6); /* Only six bits count. */
        sm5_load(d, &in->sources[1], TYPE_INT, 3, offsets);
        for (uint32_t axis = 0; axis < 2; axis++)
            add_one(&arguments, LLVMBuildAShr(d->b, LLVMBuildShl(d->b, offsets[axis], spare, ""), spare, ""));
    } else {
        add_offsets(d, &arguments, in, texture.shape, 2);
    }
    add_one(&arguments, sm5_int(d, resource[1].swizzle[0]));
    if (compares)
        add_one(&arguments, sm5_load_scalar(d, &resource[2], TYPE_FLOAT));
    read_texels(d, in, resource, in->rule->detail, texture.type, &arguments);
}

/* The clamped level, and the unclamped one. */
void sm5_decode_level_of_detail(struct decoder *d, const struct instruction *in)
{
    const struct operand *resource = &in->sources[1];
    struct texture texture = find_texture(d, resource);
    struct arguments arguments = begin_sampling(d, &texture, resource);
    add_direction(d, &arguments, &in->sources[0], texture.shape);
    LLVMValueRef zero = LLVMConstNull(d->f32), values[4] = { zero, zero, zero, zero };
    for (uint32_t i = 0; i < 2; i++) {
        arguments.values[arguments.count] = LLVMConstInt(d->i1, i == 0, false);
        values[i] = sm5_call(d, OP_CalculateLOD, d->f32, d->f32, arguments.values, arguments.count + 1);
    }
    sm5_store_swizzled(d, in, resource, values);
}

void sm5_decode_load_typed(struct decoder *d, const struct instruction *in)
{
    const struct operand *resource = &in->sources[1];
    struct texture texture = find_texture(d, resource);
    struct arguments arguments = { { texture.handle }, 1 };
    if (texture.shape == SHAPE_TYPED_BUFFER) {
        add_coordinates(d, &arguments, &in->sources[0], TYPE_INT, texture.shape, 2);
        read_texels(d, in, resource, OP_BufferLoad, texture.type, &arguments);
        return;
    }
    LLVMValueRef address[4]; /* Its w is the level. */
    sm5_load(d, &in->sources[0], TYPE_INT, texture.has_levels ? 8 : 0, address);
    add_one(&arguments, in->rule->sources == 3 ? sm5_load_scalar(d, &in->sources[2], TYPE_INT) : address[3]);
    add_coordinates(d, &arguments, &in->sources[0], TYPE_INT, texture.shape, 3);
    add_offsets(d, &arguments, in, texture.shape, 3);
    read_texels(d, in, resource, OP_TextureLoad, texture.type, &arguments);
}

void sm5_decode_store_typed(struct decoder *d, const struct instruction *in)
{
    struct texture texture = find_texture(d, &in->operands[0]);
    bool buffer = texture.shape == SHAPE_TYPED_BUFFER;
    struct arguments arguments = { { texture.handle }, 1 };
    LLVMValueRef texel[4];
    add_coordinates(d, &arguments, &in->sources[0], TYPE_INT, texture.shape, buffer ? 2 : 3);
    sm5_load(d, &in->sources[1], texture.type, 15, texel);
    add(&arguments, texel, 4);
    add_one(&arguments, sm5_byte(d, 15));
    sm5_call(d, buffer ? OP_BufferStore : OP_TextureStore, d->types[texture.type], d->none, arguments.values,
             arguments.count);
}

static void get_dimensions(struct decoder *d, LLVMValueRef handle, LLVMValueRef level, LLVMValueRef out[4])
{
    LLVMValueRef result = SM5_CALL(d, OP_GetDimensions, NULL, sm5_struct(d, d->i32, 4, false), handle, level);
    for (uint32_t i = 0; i < 4; i++)
        out[i] = LLVMBuildExtractValue(d->b, result, i, "");
}

/* The sizes, then the array's length, zeros, and last the number of levels. */
void sm5_decode_texture_info(struct decoder *d, const struct instruction *in)
{
    enum { AS_FLOAT, AS_RECIPROCAL, AS_INTEGER } form = in->controls & 3;
    struct texture texture = find_texture(d, &in->sources[1]);
    uint32_t axes = shapes[texture.shape].axes;
    LLVMValueRef values[4];
    get_dimensions(d, texture.handle, sm5_load_scalar(d, &in->sources[0], TYPE_INT), values);
    for (uint32_t i = axes + shapes[texture.shape].is_array; i < 3; i++)
        values[i] = sm5_int(d, 0);
    if (!texture.has_levels)
        values[3] = LLVMBuildZExt(d->b, LLVMBuildIsNotNull(d->b, values[0], ""), d->i32, "");
    for (uint32_t i = 0; i < 4 && form != AS_INTEGER; i++) {
        values[i] = LLVMBuildUIToFP(d->b, values[i], d->f32, "");
        if (form == AS_RECIPROCAL && i < axes)
            values[i] = LLVMBuildFDiv(d->b, LLVMConstReal(d->f32, 1), values[i], "");
    }
    sm5_store_swizzled(d, in, &in->sources[1], values);
}

void sm5_decode_buffer_info(struct decoder *d, const struct instruction *in)
{
    LLVMValueRef values[4];
    get_dimensions(d, find_texture(d, &in->sources[0]).handle, LLVMGetUndef(d->i32), values);
    sm5_store(d, &in->operands[0], (LLVMValueRef[]){ values[0], values[0], values[0], values[0] });
}

void sm5_decode_sample_count(struct decoder *d, const struct instruction *in)
{
    LLVMValueRef values[4], zero = sm5_int(d, 0);
    if (in->sources[0].type == REGISTER_RASTERIZER)
        values[3] = sm5_call(d, OP_RenderTargetGetSampleCount, NULL, d->i32, NULL, 0);
    else
        get_dimensions(d, find_texture(d, &in->sources[0]).handle, LLVMGetUndef(d->i32), values);
    bool as_integer = in->controls & 1;
    LLVMValueRef count = as_integer ? values[3] : LLVMBuildUIToFP(d->b, values[3], d->f32, "");
    sm5_store_swizzled(d, in, &in->sources[0], (LLVMValueRef[]){ count, zero, zero, zero });
}

void sm5_decode_sample_position(struct decoder *d, const struct instruction *in)
{
    const struct operand *resource = &in->sources[0];
    LLVMTypeRef type = sm5_struct(d, d->f32, 2, false);
    LLVMValueRef index = sm5_load_scalar(d, &in->sources[1], TYPE_INT), zero = sm5_int(d, 0);
    LLVMValueRef position =
        resource->type == REGISTER_RASTERIZER
            ? SM5_CALL(d, OP_RenderTargetGetSamplePosition, NULL, type, index)
            : SM5_CALL(d, OP_Texture2DMSGetSamplePosition, NULL, type, find_texture(d, resource).handle, index);
    LLVMValueRef values[] = { LLVMBuildExtractValue(d->b, position, 0, ""),
                              LLVMBuildExtractValue(d->b, position, 1, ""), zero, zero };
    sm5_store_swizzled(d, in, resource, values);
}
