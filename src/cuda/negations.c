#include "cuda/negations.h"

#include "compiler/ir.h"

static bool is_minimum_or_maximum(LLVMValueRef instruction)
{
    static const char *const names[] = { "llvm.smin.i32", "llvm.smax.i32", "llvm.umin.i32", "llvm.umax.i32" };
    for (size_t i = 0; i < COUNT(names); i++)
        if (!strcmp(ir_callee_name(instruction), names[i]))
            return true;
    return false;
}

static bool is_negation(LLVMValueRef value)
{
    if (ir_opcode(value) == LLVMFreeze)
        return is_negation(LLVMGetOperand(value, 0));
    if (ir_opcode(value) == LLVMMul)
        return ir_integer(LLVMGetOperand(value, 1)) == UINT32_MAX;
    return ir_opcode(value) == LLVMSub && LLVMIsNull(LLVMGetOperand(value, 0));
}

static LLVMValueRef hide(void *module, LLVMBuilderRef b, LLVMValueRef instruction)
{
    static const char permute[] = "llvm.nvvm.prmt";
    for (unsigned i = 0; i < 2 && is_minimum_or_maximum(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        if (!is_negation(operand))
            continue;
        LLVMTypeRef type = LLVMTypeOf(operand);
        LLVMValueRef arguments[] = { operand, LLVMConstNull(type), LLVMConstInt(type, 0x3210, false) };
        LLVMValueRef function =
            LLVMGetIntrinsicDeclaration(module, LLVMLookupIntrinsicID(permute, sizeof permute - 1), NULL, 0);
        LLVMSetOperand(instruction, i, ir_call(b, function, arguments, COUNT(arguments)));
    }
    return NULL;
}

void hide_negations(LLVMModuleRef module)
{
    FOR_EACH_FUNCTION (function, module) {
        if (!LLVMIsDeclaration(function))
            rewrite_instructions(function, hide, module);
    }
}
