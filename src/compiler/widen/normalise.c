/* Afterwards the kernel has only two-way branches; every natural loop has a block before it, one back edge and
 * exits of its own; values leave loops only through phis; wave_size() is a constant; and copies and fills of memory
 * are plain loads and stores. */
#include "compiler/widen/widener.h"

#include <string.h>

enum { UNROLLED_UNITS_MAX = 48 };

struct normaliser {
    struct widener *w;
    bool has_loop_calls;
};

struct transfer {
    LLVMValueRef to, from; /* `from` is a byte in a fill. */
    LLVMTypeRef unit;
    unsigned unit_bytes;
};

static bool is_fill(const struct transfer *transfer)
{
    return LLVMGetTypeKind(LLVMTypeOf(transfer->from)) == LLVMIntegerTypeKind;
}

static LLVMValueRef read_unit(LLVMBuilderRef b, const struct transfer *transfer, LLVMValueRef index)
{
    if (is_fill(transfer)) {
        LLVMValueRef ones = LLVMConstInt(transfer->unit, 0x01010101u >> (32 - 8 * transfer->unit_bytes), false);
        return LLVMBuildMul(b, LLVMBuildZExt(b, transfer->from, transfer->unit, ""), ones, "");
    }
    return LLVMBuildLoad2(b, transfer->unit, LLVMBuildGEP2(b, transfer->unit, transfer->from, &index, 1, ""), "");
}

static LLVMValueRef write_unit(LLVMBuilderRef b, const struct transfer *transfer, LLVMValueRef index,
                               LLVMValueRef value)
{
    return LLVMBuildStore(b, value, LLVMBuildGEP2(b, transfer->unit, transfer->to, &index, 1, ""));
}

/* The C API cannot split a block, so the loop is a function that is inlined afterwards. */
static LLVMValueRef loop_function(struct widener *w, struct transfer transfer, bool may_overlap)
{
    LLVMTypeRef parameters[] = { LLVMTypeOf(transfer.to), LLVMTypeOf(transfer.from), w->i64 };
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(w->context), parameters, 3, false);
    LLVMValueRef function = LLVMAddFunction(w->module, "transfer", type);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    ir_set_attribute(function, "alwaysinline", 0);
    transfer.to = LLVMGetParam(function, 0);
    transfer.from = LLVMGetParam(function, 1);
    LLVMValueRef count = LLVMGetParam(function, 2), zero = LLVMConstNull(w->i64);
    LLVMBasicBlockRef blocks[3];
    for (size_t i = 0; i < COUNT(blocks); i++)
        blocks[i] = LLVMAppendBasicBlockInContext(w->context, function, "");

    LLVMBuilderRef b = w->b;
    LLVMPositionBuilderAtEnd(b, blocks[0]);
    LLVMBuildCondBr(b, LLVMBuildIsNull(b, count, ""), blocks[2], blocks[1]);
    LLVMPositionBuilderAtEnd(b, blocks[1]);
    LLVMValueRef done = LLVMBuildPhi(b, w->i64, ""), index = done;
    LLVMValueRef next = LLVMBuildAdd(b, done, LLVMConstInt(w->i64, 1, false), "");
    LLVMAddIncoming(done, (LLVMValueRef[]){ zero, next }, blocks, 2);
    if (may_overlap) {
        LLVMValueRef backward = LLVMBuildICmp(b, LLVMIntUGT, transfer.to, transfer.from, "");
        index = LLVMBuildSelect(b, backward, LLVMBuildSub(b, count, next, ""), done, "");
    }
    write_unit(b, &transfer, index, read_unit(b, &transfer, index));
    LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntEQ, next, count, ""), blocks[2], blocks[1]);
    LLVMPositionBuilderAtEnd(b, blocks[2]);
    LLVMBuildRetVoid(b);
    return function;
}

static uint64_t argument_alignment(LLVMValueRef call, unsigned argument)
{
    LLVMAttributeRef align =
        LLVMGetCallSiteEnumAttribute(call, argument + 1, LLVMGetEnumAttributeKindForName("align", 5));
    return align ? LLVMGetEnumAttributeValue(align) : 1;
}

static LLVMValueRef expand_transfer(struct normaliser *normaliser, LLVMBuilderRef b, LLVMValueRef call)
{
    struct widener *w = normaliser->w;
    struct transfer transfer = { LLVMGetOperand(call, 0), LLVMGetOperand(call, 1) };
    LLVMValueRef size = LLVMGetOperand(call, 2);
    uint64_t low_bits = 4 | argument_alignment(call, 0) | (is_fill(&transfer) ? 0 : argument_alignment(call, 1)) |
                        (LLVMIsAConstantInt(size) ? ir_integer(size) : 1);
    transfer.unit_bytes = low_bits & -low_bits;
    transfer.unit = LLVMIntTypeInContext(w->context, 8 * transfer.unit_bytes);
    LLVMValueRef count =
        LLVMBuildUDiv(b, LLVMBuildZExt(b, size, w->i64, ""), LLVMConstInt(w->i64, transfer.unit_bytes, false), "");

    if (!LLVMIsAConstantInt(count) || ir_integer(count) > UNROLLED_UNITS_MAX) {
        normaliser->has_loop_calls = true;
        LLVMValueRef function = loop_function(w, transfer, LLVMIsAMemMoveInst(call));
        return ir_call(b, function, (LLVMValueRef[]){ transfer.to, transfer.from, count }, 3);
    }
    LLVMValueRef values[UNROLLED_UNITS_MAX];
    uint64_t units = ir_integer(count);
    for (uint64_t i = 0; i < units; i++)
        values[i] = read_unit(b, &transfer, LLVMConstInt(w->i64, i, false));
    for (uint64_t i = 0; i < units; i++)
        write_unit(b, &transfer, LLVMConstInt(w->i64, i, false), values[i]);
    return count;
}

static bool is_hint(const char *name)
{
    static const char *const hints[] = { "llvm.assume", "llvm.experimental.noalias", "llvm.sideeffect",
                                         "llvm.donothing", "llvm.lifetime.end" };
    for (size_t i = 0; i < COUNT(hints); i++) {
        if (!strncmp(name, hints[i], strlen(hints[i])))
            return true;
    }
    return false;
}

static LLVMValueRef simplify_call(void *context, LLVMBuilderRef b, LLVMValueRef instruction)
{
    struct normaliser *normaliser = context;
    if (!LLVMIsACallInst(instruction))
        return NULL;
    if (LLVMIsAMemIntrinsic(instruction))
        return expand_transfer(normaliser, b, instruction);
    if (builtin_called(instruction) == BUILTIN_SIZE)
        return LLVMConstInt(LLVMTypeOf(instruction), normaliser->w->lanes, false);
    if (builtin_called(instruction) == BUILTIN_ASSUME_FULL) {
        normaliser->w->full = ir_integer(LLVMGetOperand(instruction, 0));
        return LLVMConstNull(normaliser->w->i1);
    }
    return is_hint(ir_callee_name(instruction)) ? LLVMConstNull(normaliser->w->i1) : NULL;
}

HRESULT normalise_kernel(struct widener *w)
{
    struct normaliser normaliser = { w };
    rewrite_instructions(w->scalar_kernel, simplify_call, &normaliser);
    merge_guards(w);
    HRESULT hr = normaliser.has_loop_calls ? ir_run_passes(w->module, "always-inline") : S_OK;
    if (FAILED(hr))
        return hr;
    return ir_run_passes(w->module, "function(instsimplify,lower-switch,loop-simplify,lcssa)");
}

/* LLVM 19's pass leaves broken phis unless the critical edges are split first. */
HRESULT make_loops_natural(struct widener *w)
{
    return ir_run_passes(w->module, "function(break-crit-edges,fix-irreducible,loop-simplify,lcssa)");
}
