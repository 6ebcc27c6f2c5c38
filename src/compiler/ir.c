#include "compiler/ir.h"

#include "compiler/guard.h"
#include "util/log.h"

#include <llvm-c/Transforms/PassBuilder.h>

static LLVMContextRef context_of(LLVMValueRef value) { return LLVMGetTypeContext(LLVMTypeOf(value)); }

void rewrite_instructions(LLVMValueRef function, rewrite_function *rewrite, void *context)
{
    rewrite_from(LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)), rewrite, context);
}

void rewrite_from(LLVMValueRef start, rewrite_function *rewrite, void *context)
{
    LLVMBuilderRef b = LLVMCreateBuilderInContext(context_of(start));
    LLVMBasicBlockRef first = LLVMGetInstructionParent(start);
    FOR_EACH (block, first, LLVMGetNextBasicBlock, LLVMBasicBlockRef) {
        FOR_EACH (instruction, block == first ? start : LLVMGetFirstInstruction(block), LLVMGetNextInstruction,
                  LLVMValueRef) {
            LLVMPositionBuilderBefore(b, instruction);
            LLVMValueRef replacement = rewrite(context, b, instruction);
            if (!replacement)
                continue;
            if (LLVMGetFirstUse(instruction))
                LLVMReplaceAllUsesWith(instruction, replacement);
            LLVMInstructionEraseFromParent(instruction);
        }
    }
    LLVMDisposeBuilder(b);
}

static void report(LLVMDiagnosticInfoRef diagnostic, void *context)
{
    if (LLVMGetDiagInfoSeverity(diagnostic) != LLVMDSError)
        return;
    char *text = LLVMGetDiagInfoDescription(diagnostic);
    (void)FAIL(E_FAIL, "LLVM reports: %s", text);
    LLVMDisposeMessage(text);
}

LLVMContextRef ir_context_create(void)
{
    LLVMContextRef context = LLVMContextCreate();
    LLVMContextSetDiagnosticHandler(context, report, NULL);
    return context;
}

HRESULT ir_run_passes(LLVMModuleRef module, const char *passes)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    HRESULT hr = llvm_check(LLVMRunPasses(module, passes, NULL, options), "optimising a shader");
    LLVMDisposePassBuilderOptions(options);
    return hr;
}

const char *ir_name(LLVMValueRef value)
{
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

const char *ir_callee_name(LLVMValueRef instruction)
{
    LLVMValueRef callee = LLVMIsACallInst(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
    return callee ? ir_name(callee) : "";
}

int64_t ir_dx_opcode(LLVMValueRef instruction)
{
    if (strncmp(ir_callee_name(instruction), "dx.op.", strlen("dx.op.")) != 0 || !LLVMGetNumArgOperands(instruction))
        return -1;
    return (uint32_t)ir_integer(LLVMGetOperand(instruction, 0));
}

LLVMOpcode ir_opcode(LLVMValueRef value)
{
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

uint64_t ir_integer(LLVMValueRef value)
{
    return value && LLVMIsAConstantInt(value) ? LLVMConstIntGetZExtValue(value) : 0;
}

uint32_t ir_scalar_bits(LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMIntegerTypeKind:
        return LLVMGetIntTypeWidth(type);
    case LLVMHalfTypeKind:
        return 16;
    case LLVMFloatTypeKind:
        return 32;
    case LLVMDoubleTypeKind:
        return 64;
    default:
        return 0;
    }
}

bool ir_is_float(LLVMTypeRef type) { return ir_scalar_bits(type) && LLVMGetTypeKind(type) != LLVMIntegerTypeKind; }

static unsigned attribute_kind(const char *name) { return LLVMGetEnumAttributeKindForName(name, strlen(name)); }

void ir_set_attribute(LLVMValueRef function, const char *name, uint64_t value)
{
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(context_of(function), attribute_kind(name), value));
}

void ir_remove_attribute(LLVMValueRef function, const char *name)
{
    if (attribute_kind(name))
        LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute_kind(name));
    else
        LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, name, strlen(name));
}

bool ir_has_attribute(LLVMValueRef function, const char *name)
{
    return LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute_kind(name));
}

LLVMValueRef ir_call(LLVMBuilderRef b, LLVMValueRef function, LLVMValueRef *arguments, unsigned count)
{
    return LLVMBuildCall2(b, LLVMGlobalGetValueType(function), function, arguments, count, "");
}

LLVMValueRef ir_intrinsic(LLVMBuilderRef b, const char *name, LLVMValueRef *arguments, unsigned count)
{
    LLVMModuleRef module = LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(b)));
    LLVMTypeRef type = LLVMTypeOf(arguments[0]);
    LLVMValueRef function = LLVMGetIntrinsicDeclaration(module, LLVMLookupIntrinsicID(name, strlen(name)), &type, 1);
    return ir_call(b, function, arguments, count);
}

LLVMValueRef ir_local(LLVMBuilderRef b, uint64_t bytes, uint32_t alignment)
{
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(b));
    LLVMContextRef context = context_of(function);
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function);
    LLVMBuilderRef start = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilder(start, entry, LLVMGetFirstInstruction(entry));
    LLVMValueRef local =
        LLVMBuildAlloca(start, LLVMArrayType2(LLVMInt32TypeInContext(context), divide_up(bytes, 4)), IR_OURS);
    LLVMSetAlignment(local, alignment);
    LLVMDisposeBuilder(start);
    return local;
}

LLVMValueRef ir_offset(LLVMBuilderRef b, LLVMValueRef pointer, uint64_t bytes)
{
    LLVMContextRef context = context_of(pointer);
    LLVMValueRef offset = LLVMConstInt(LLVMInt64TypeInContext(context), bytes, false);
    return bytes ? LLVMBuildGEP2(b, LLVMInt8TypeInContext(context), pointer, &offset, 1, "") : pointer;
}

LLVMBasicBlockRef ir_split_after(LLVMValueRef instruction)
{
    LLVMContextRef context = context_of(instruction);
    LLVMBasicBlockRef head = LLVMGetInstructionParent(instruction);
    LLVMBasicBlockRef tail = LLVMAppendBasicBlockInContext(context, LLVMGetBasicBlockParent(head), "");
    LLVMMoveBasicBlockAfter(tail, head);
    /* The first also renames the block in its successors' phis. The second, having none yet, only mends branches. */
    LLVMReplaceAllUsesWith(LLVMBasicBlockAsValue(head), LLVMBasicBlockAsValue(tail));
    LLVMReplaceAllUsesWith(LLVMBasicBlockAsValue(tail), LLVMBasicBlockAsValue(head));
    LLVMBuilderRef b = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(b, tail);
    FOR_EACH (later, LLVMGetNextInstruction(instruction), LLVMGetNextInstruction, LLVMValueRef) {
        LLVMInstructionRemoveFromParent(later);
        LLVMInsertIntoBuilder(b, later);
    }
    LLVMPositionBuilderAtEnd(b, head);
    LLVMBuildBr(b, tail);
    LLVMDisposeBuilder(b);
    return tail;
}

LLVMValueRef ir_constant_bytes(LLVMModuleRef module, const void *data, size_t size)
{
    LLVMValueRef bytes = LLVMConstStringInContext2(LLVMGetModuleContext(module), data, size, true);
    LLVMValueRef global = LLVMAddGlobal(module, LLVMTypeOf(bytes), IR_OURS);
    LLVMSetInitializer(global, bytes);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetAlignment(global, 16);
    return global;
}

static unsigned invariant_kind(LLVMValueRef value)
{
    return LLVMGetMDKindIDInContext(context_of(value), "invariant.load", strlen("invariant.load"));
}

void ir_mark_invariant(LLVMValueRef load)
{
    LLVMContextRef context = context_of(load);
    LLVMSetMetadata(load, invariant_kind(load), LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, NULL, 0)));
}

bool ir_is_invariant(LLVMValueRef instruction) { return LLVMGetMetadata(instruction, invariant_kind(instruction)); }
