/* Reads and writes operands. Registers hold 32-bit words without a type. */
#include "compiler/sm5/decoder.h"

#define REGISTER_NAME(name, text) text,
const char *const sm5_register_names[REGISTER_TYPE_COUNT] = { SM5_REGISTERS(REGISTER_NAME) };

/* A type of symbol that no operand can name. */
static const enum register_type constant_row = REGISTER_TYPE_COUNT;

/* Subroutines share their caller's registers, which then have to be globals. Later passes make locals of those. */
LLVMValueRef sm5_variable(struct decoder *d, LLVMTypeRef type)
{
    if (d->has_subroutines) {
        LLVMValueRef global = LLVMAddGlobal(d->module, type, "");
        LLVMSetInitializer(global, LLVMConstNull(type));
        LLVMSetLinkage(global, LLVMInternalLinkage);
        return global;
    }
    LLVMValueRef local = LLVMBuildAlloca(d->prologue, type, "");
    if (type == d->i32)
        LLVMBuildStore(d->prologue, sm5_int(d, 0), local);
    return local;
}

LLVMValueRef sm5_word_variable(struct decoder *d, LLVMValueRef *slot)
{
    return *slot ? *slot : (*slot = sm5_variable(d, d->i32));
}

LLVMValueRef sm5_word_of(struct decoder *d, LLVMValueRef array, LLVMValueRef index)
{
    LLVMTypeRef type = LLVMIsAAllocaInst(array) ? LLVMGetAllocatedType(array) : LLVMGlobalGetValueType(array);
    return LLVMBuildGEP2(d->b, type, array, (LLVMValueRef[]){ sm5_int(d, 0), index }, 2, "");
}

LLVMValueRef sm5_index(struct decoder *d, const struct operand *operand, uint32_t dimension)
{
    const struct index *index = &operand->indices[dimension];
    LLVMValueRef offset = sm5_int(d, index->offset);
    return index->relative ? LLVMBuildAdd(d->b, sm5_load_scalar(d, index->relative, TYPE_INT), offset, "") : offset;
}

/* Pointers to the components of a register that is in memory; NULL for those that it lacks. */
static void locate(struct decoder *d, const struct operand *operand, uint32_t components, LLVMValueRef out[4])
{
    uint32_t number = operand->indices[0].offset, width = 4;
    if (operand->type == REGISTER_TEMP) {
        if (number >= TEMPS_MAX)
            sm5_fail(d, "uses r%u, and the limit is %u registers", number, TEMPS_MAX);
        for (uint32_t c = 0; c < 4; c++)
            out[c] = components >> c & 1 ? sm5_word_variable(d, &d->variables.temps[number % TEMPS_MAX][c]) : NULL;
        return;
    }
    LLVMValueRef array = d->table;
    if (operand->type == REGISTER_ARRAY) {
        const struct symbol *symbol = sm5_find(d, operand);
        array = symbol ? symbol->value : NULL;
        width = symbol ? symbol->element : 0;
    } else if (!array) {
        sm5_fail(d, "uses an immediate constant buffer that is not declared");
    }
    /* Clamped, so that the product cannot wrap back into the array. */
    LLVMValueRef row = sm5_index(d, operand, operand->type == REGISTER_ARRAY), limit = sm5_int(d, 1 << 20);
    row = LLVMBuildSelect(d->b, LLVMBuildICmp(d->b, LLVMIntULT, row, limit, ""), row, limit, "");
    LLVMValueRef first = LLVMBuildMul(d->b, row, sm5_int(d, width), "");
    for (uint32_t c = 0; c < 4; c++)
        out[c] = array && c < width && components >> c & 1
                     ? sm5_word_of(d, array, LLVMBuildAdd(d->b, first, sm5_int(d, c), ""))
                     : NULL;
}

/* Programs name a row again for each use. Loading it once in a block leaves later passes much less to inline. */
static LLVMValueRef load_row(struct decoder *d, const struct operand *source)
{
    struct symbol *buffer = sm5_find(d, source), *known = NULL;
    const struct index *index = &source->indices[1 + sm5_has_ranges(d)];
    if (buffer && buffer->count == 1 && !index->relative && index->offset < D3D12_REQ_CONSTANT_BUFFER_ELEMENT_COUNT)
        known = sm5_symbol(d, constant_row, buffer->id * D3D12_REQ_CONSTANT_BUFFER_ELEMENT_COUNT + index->offset);
    if (known && known->value && LLVMGetInstructionParent(known->value) == LLVMGetInsertBlock(d->b))
        return known->value;
    LLVMValueRef handle = sm5_handle(d, source, buffer);
    LLVMValueRef row = SM5_CALL(d, OP_CBufferLoadLegacy, d->i32, sm5_struct(d, d->i32, 4, false), handle,
                                sm5_index(d, source, 1 + sm5_has_ranges(d)));
    return known ? known->value = row : row;
}

static void load_constants(struct decoder *d, const struct operand *source, uint32_t components, LLVMValueRef words[4])
{
    LLVMValueRef row = load_row(d, source);
    for (uint32_t c = 0; c < 4; c++)
        if (components >> c & 1)
            words[c] = LLVMBuildExtractValue(d->b, row, c, "");
}

static void load_words(struct decoder *d, const struct operand *source, uint32_t components, LLVMValueRef words[4])
{
    LLVMValueRef pointers[4];
    for (uint32_t c = 0; c < 4; c++)
        words[c] = sm5_int(d, source->literal[c]);
    switch (source->type) {
    case REGISTER_LITERAL:
    case REGISTER_LITERAL64:
        break;
    case REGISTER_CONSTANTS:
        load_constants(d, source, components, words);
        break;
    case REGISTER_TEMP:
    case REGISTER_ARRAY:
    case REGISTER_TABLE:
        locate(d, source, components, pointers);
        for (uint32_t c = 0; c < 4; c++)
            if (pointers[c])
                words[c] = LLVMBuildLoad2(d->b, d->i32, pointers[c], "");
        break;
    default:
        sm5_load_inputs(d, source, components, words);
    }
}

LLVMValueRef sm5_modify(struct decoder *d, const struct operand *source, LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    if (type == d->i32)
        return source->negate ? LLVMBuildNeg(d->b, value, "") : value;
    if (source->absolute)
        value = SM5_CALL(d, OP_FAbs, type, type, value);
    return source->negate ? LLVMBuildFNeg(d->b, value, "") : value;
}

static LLVMValueRef join(struct decoder *d, LLVMValueRef low, LLVMValueRef high)
{
    high = LLVMBuildShl(d->b, LLVMBuildZExt(d->b, high, d->i64, ""), LLVMConstInt(d->i64, 32, false), "");
    return LLVMBuildOr(d->b, high, LLVMBuildZExt(d->b, low, d->i64, ""), "");
}

void sm5_load(struct decoder *d, const struct operand *source, enum value_type type, uint32_t lanes,
              LLVMValueRef out[4])
{
    uint32_t width = type == TYPE_DOUBLE ? 2 : 1, components = 0;
    for (uint32_t i = 0; i < 4; i++)
        components |= (lanes >> i / width & 1) << source->swizzle[i];
    LLVMValueRef words[4];
    load_words(d, source, components, words);
    for (uint32_t lane = 0; lane < 4; lane++) {
        out[lane] = LLVMGetUndef(d->types[type]);
        if (lane * width >= 4 || !(lanes >> lane & 1))
            continue;
        const uint8_t *swizzle = &source->swizzle[lane * width];
        LLVMValueRef bits = width == 2 ? join(d, words[swizzle[0]], words[swizzle[1]]) : words[swizzle[0]];
        out[lane] = sm5_modify(d, source, LLVMBuildBitCast(d->b, bits, d->types[type], ""));
    }
}

LLVMValueRef sm5_load_scalar(struct decoder *d, const struct operand *source, enum value_type type)
{
    LLVMValueRef values[4];
    sm5_load(d, source, type, 1, values);
    return values[0];
}

void sm5_store(struct decoder *d, const struct operand *destination, const LLVMValueRef values[4])
{
    LLVMValueRef words[4] = { 0 }, pointers[4];
    for (uint32_t c = 0; c < 4; c++)
        if (destination->mask >> c & 1)
            words[c] = LLVMBuildBitCast(d->b, values[c], d->i32, "");
    if (destination->type == REGISTER_TEMP || destination->type == REGISTER_ARRAY) {
        locate(d, destination, destination->mask, pointers);
        for (uint32_t c = 0; c < 4; c++)
            if (pointers[c])
                LLVMBuildStore(d->b, words[c], pointers[c]);
    } else if (destination->type != REGISTER_NULL) {
        sm5_store_outputs(d, destination, words);
    }
}

LLVMValueRef sm5_saturate(struct decoder *d, const struct instruction *in, LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return in->controls & CONTROL_SATURATE && ir_is_float(type) ? SM5_CALL(d, OP_Saturate, type, type, value) : value;
}

uint32_t sm5_components_read(const struct operand *destination, const struct operand *source)
{
    uint32_t components = 0;
    for (uint32_t c = 0; c < 4; c++)
        components |= (destination->mask >> c & 1u) << source->swizzle[c];
    return components;
}

void sm5_store_swizzled(struct decoder *d, const struct instruction *in, const struct operand *resource,
                        const LLVMValueRef values[4])
{
    LLVMValueRef swizzled[4] = { 0 };
    for (uint32_t c = 0; c < 4; c++)
        if (in->operands[0].mask >> c & 1)
            swizzled[c] = sm5_saturate(d, in, values[resource->swizzle[c]]);
    sm5_store(d, &in->operands[0], swizzled);
}
