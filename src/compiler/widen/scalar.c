/* The kernel as a wave of one lane: it gains a mask, which it ignores, and each builtin becomes trivial. */
#include "compiler/widen/builtin.h"
#include "compiler/widen/widen.h"

static LLVMValueRef trivial_form(LLVMBuilderRef builder, LLVMValueRef call, enum builtin builtin)
{
    LLVMTypeRef type = LLVMTypeOf(call);
    LLVMContextRef context = LLVMGetTypeContext(type);
    switch (builtin) {
    case BUILTIN_CALL: {
        LLVMValueRef arguments[5] = { [4] = LLVMConstInt(LLVMInt64TypeInContext(context), 1, false) };
        for (unsigned i = 0; i < 4; i++)
            arguments[i] = LLVMGetOperand(call, i + 1);
        return LLVMBuildCall2(builder, wave_function_type(context), LLVMGetOperand(call, 0), arguments, 5, "");
    }
    case BUILTIN_SIZE:
        return LLVMConstInt(type, 1, false);
    case BUILTIN_LANE:
        return LLVMConstNull(type);
    case BUILTIN_BALLOT:
        return LLVMBuildZExt(builder, LLVMGetOperand(call, 0), type, "");
    case BUILTIN_PREFIX:
        return wave_identity(LLVMConstIntGetZExtValue(LLVMGetOperand(call, 1)), type);
    case BUILTIN_QUAD_LOAD:
        return LLVMBuildLoad2(builder, type, LLVMGetOperand(call, 0), "");
    case BUILTIN_QUAD_STORE:
        return LLVMBuildStore(builder, LLVMGetOperand(call, 0), LLVMGetOperand(call, 1));
    default:
        return LLVMGetOperand(call, 0);
    }
}

static void replace_builtins(LLVMModuleRef module)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function)) {
        enum builtin builtin = builtin_of_function(function);
        while (builtin && LLVMGetFirstUse(function)) {
            LLVMValueRef call = LLVMGetUser(LLVMGetFirstUse(function));
            LLVMPositionBuilderBefore(builder, call);
            LLVMReplaceAllUsesWith(call, trivial_form(builder, call, builtin));
            LLVMInstructionEraseFromParent(call);
        }
    }
    LLVMDisposeBuilder(builder);
}

void keep_scalar(struct program *program)
{
    replace_builtins(program->module);
    LLVMValueRef old = program->kernel;
    program->kernel = LLVMAddFunction(program->module, "", wave_function_type(program->context));
    for (LLVMBasicBlockRef block; (block = LLVMGetFirstBasicBlock(old));) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(program->kernel, block);
    }
    for (unsigned i = 0; i < LLVMCountParams(old); i++)
        LLVMReplaceAllUsesWith(LLVMGetParam(old, i), LLVMGetParam(program->kernel, i));
    LLVMDeleteFunction(old);
}
