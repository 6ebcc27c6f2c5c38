/* Handles; raw and structured buffers and group memory; atomics and barriers. */
#include "compiler/sm5/decoder.h"

/* The handle of a single resource is made once, where its function starts. */
LLVMValueRef sm5_handle(struct decoder *d, const struct operand *operand, struct symbol *resource)
{
    if (!resource || !resource->count) {
        sm5_fail(d, "has %s where it needs a resource", sm5_register_names[operand->type]);
        return LLVMGetUndef(d->handle);
    }
    bool single = resource->count == 1 || !sm5_has_ranges(d);
    if (single && resource->value && LLVMGetBasicBlockParent(LLVMGetInstructionParent(resource->value)) == d->function)
        return resource->value;
    LLVMValueRef index = single ? sm5_int(d, resource->first_register) : sm5_index(d, operand, 1);
    LLVMValueRef handle = SM5_CALL(d, OP_CreateHandle, NULL, d->handle, sm5_byte(d, resource->resource_class),
                                   sm5_int(d, resource->id), index, LLVMConstInt(d->i1, operand->non_uniform, false));
    if (single) {
        LLVMInstructionRemoveFromParent(handle);
        LLVMInsertIntoBuilder(d->prologue, resource->value = handle);
    }
    return handle;
}

static void store_status(struct decoder *d, const struct instruction *in, LLVMValueRef status)
{
    if (in->rule->destinations == 2)
        sm5_store(d, &in->operands[1], (LLVMValueRef[]){ status, status, status, status });
}

void sm5_store_result(struct decoder *d, const struct instruction *in, const struct operand *resource,
                      LLVMValueRef result)
{
    LLVMValueRef values[5];
    for (uint32_t i = 0; i < COUNT(values); i++)
        values[i] = LLVMBuildExtractValue(d->b, result, i, "");
    sm5_store_swizzled(d, in, resource, values);
    store_status(d, in, values[4]);
}

/* A byte offset, or a structure's index and an offset within it. */
struct address {
    LLVMValueRef index, offset;
};

static struct address load_address(struct decoder *d, const struct operand *sources, bool structured)
{
    return (struct address){ sm5_load_scalar(d, &sources[0], TYPE_INT),
                             structured ? sm5_load_scalar(d, &sources[1], TYPE_INT) : LLVMGetUndef(d->i32) };
}

static LLVMValueRef shared_word(struct decoder *d, const struct symbol *shared, struct address address, uint32_t word)
{
    LLVMValueRef bytes = address.index;
    if (!LLVMIsUndef(address.offset))
        bytes = LLVMBuildAdd(d->b, LLVMBuildMul(d->b, bytes, sm5_int(d, shared->element), ""), address.offset, "");
    return sm5_word_of(d, shared->value,
                       LLVMBuildAdd(d->b, LLVMBuildLShr(d->b, bytes, sm5_int(d, 2), ""), sm5_int(d, word), ""));
}

void sm5_decode_load_words(struct decoder *d, const struct instruction *in)
{
    const struct operand *source = &in->sources[in->rule->sources - 1];
    struct symbol *symbol = sm5_find(d, source);
    struct address address = load_address(d, in->sources, in->rule->sources == 3);
    uint32_t components = sm5_components_read(&in->operands[0], source);
    if (symbol && source->type == REGISTER_SHARED) {
        LLVMValueRef words[4] = { 0 };
        for (uint32_t c = 0; c < 4; c++)
            if (components >> c & 1)
                words[c] = LLVMBuildLoad2(d->b, d->i32, shared_word(d, symbol, address, c), "");
        sm5_store_swizzled(d, in, source, words);
        return;
    }
    uint32_t leading = UINT32_MAX >> __builtin_clz(components | 1);
    sm5_store_result(d, in, source,
                     SM5_CALL(d, OP_RawBufferLoad, d->i32, sm5_struct(d, d->i32, 4, true),
                              sm5_handle(d, source, symbol), address.index, address.offset, sm5_byte(d, leading),
                              sm5_int(d, 4)));
}

void sm5_decode_store_words(struct decoder *d, const struct instruction *in)
{
    const struct operand *destination = &in->operands[0];
    struct symbol *symbol = sm5_find(d, destination);
    struct address address = load_address(d, in->sources, in->rule->sources == 3);
    LLVMValueRef words[4];
    sm5_load(d, &in->sources[in->rule->sources - 1], TYPE_INT, destination->mask, words);
    if (symbol && destination->type == REGISTER_SHARED) {
        for (uint32_t c = 0; c < 4; c++)
            if (destination->mask >> c & 1)
                LLVMBuildStore(d->b, words[c], shared_word(d, symbol, address, c));
        return;
    }
    SM5_CALL(d, OP_RawBufferStore, d->i32, d->none, sm5_handle(d, destination, symbol), address.index, address.offset,
             words[0], words[1], words[2], words[3], sm5_byte(d, destination->mask), sm5_int(d, 4));
}

static LLVMValueRef shared_atomic(struct decoder *d, enum atomic kind, LLVMValueRef pointer, LLVMValueRef first,
                                  LLVMValueRef second)
{
    static const LLVMAtomicRMWBinOp operations[] = {
        LLVMAtomicRMWBinOpAdd,  LLVMAtomicRMWBinOpAnd,  LLVMAtomicRMWBinOpOr,
        LLVMAtomicRMWBinOpXor,  LLVMAtomicRMWBinOpMin,  LLVMAtomicRMWBinOpMax,
        LLVMAtomicRMWBinOpUMin, LLVMAtomicRMWBinOpUMax, LLVMAtomicRMWBinOpXchg,
    };
    const LLVMAtomicOrdering order = LLVMAtomicOrderingSequentiallyConsistent;
    if (kind != ATOMIC_COMPARE)
        return LLVMBuildAtomicRMW(d->b, operations[kind], pointer, first, order, false);
    return LLVMBuildExtractValue(d->b, LLVMBuildAtomicCmpXchg(d->b, pointer, first, second, order, order, false), 0,
                                 "");
}

/* The memory is the last destination, after the one for the old value if there is one. */
void sm5_decode_atomic(struct decoder *d, const struct instruction *in)
{
    const struct operand *memory = &in->operands[in->rule->destinations - 1];
    struct symbol *symbol = sm5_find(d, memory);
    enum atomic kind = in->rule->detail;
    LLVMValueRef at[4], old;
    sm5_load_coordinates(d, &in->sources[0], TYPE_INT, symbol ? symbol->shape : 0, at);
    LLVMValueRef first = sm5_load_scalar(d, &in->sources[1], TYPE_INT);
    LLVMValueRef second = kind == ATOMIC_COMPARE ? sm5_load_scalar(d, &in->sources[2], TYPE_INT) : NULL;
    if (symbol && memory->type == REGISTER_SHARED)
        old = shared_atomic(d, kind, shared_word(d, symbol, (struct address){ at[0], at[1] }, 0), first, second);
    else if (kind == ATOMIC_COMPARE)
        old = SM5_CALL(d, OP_AtomicCompareExchange, d->i32, d->i32, sm5_handle(d, memory, symbol), at[0], at[1], at[2],
                       first, second);
    else
        old = SM5_CALL(d, OP_AtomicBinOp, d->i32, d->i32, sm5_handle(d, memory, symbol), sm5_int(d, kind), at[0], at[1],
                       at[2], first);
    if (in->rule->destinations == 2)
        sm5_store(d, &in->operands[0], (LLVMValueRef[]){ old, old, old, old });
}

void sm5_decode_counter(struct decoder *d, const struct instruction *in)
{
    LLVMValueRef handle = sm5_handle(d, &in->operands[1], sm5_find(d, &in->operands[1]));
    LLVMValueRef count = SM5_CALL(d, OP_BufferUpdateCounter, NULL, d->i32, handle, sm5_byte(d, in->rule->detail));
    sm5_store(d, &in->operands[0], (LLVMValueRef[]){ count, count, count, count });
}

/* The four flags are DXIL's, with the fences of group memory and of the device swapped. */
void sm5_decode_barrier(struct decoder *d, const struct instruction *in)
{
    uint32_t mode = (in->controls & 5) | (in->controls & 2) << 2 | (in->controls & 8) >> 2;
    SM5_CALL(d, OP_Barrier, NULL, d->none, sm5_int(d, mode));
}
