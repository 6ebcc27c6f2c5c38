/* Afterwards a function that was compiled with `-denorm ftz` flushes its single-precision denormals itself. That is
 * for shaders that run with denormals kept because they also use doubles: processors have one switch for both. */
#include "compiler/lower.h"

static bool is_single(LLVMValueRef value) { return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMFloatTypeKind; }

static bool is_arithmetic(LLVMValueRef instruction)
{
    static const char *const families[] = { "dx.op.unary.", "dx.op.binary.", "dx.op.tertiary.", "dx.op.dot" };
    for (size_t i = 0; i < COUNT(families); i++) {
        if (!strncmp(ir_callee_name(instruction), families[i], strlen(families[i])))
            return true;
    }
    return LLVMIsABinaryOperator(instruction) || LLVMIsAFCmpInst(instruction) || LLVMIsAFPExtInst(instruction) ||
           LLVMIsAFPTruncInst(instruction);
}

static LLVMValueRef flushed(LLVMBuilderRef b, LLVMValueRef x)
{
    LLVMTypeRef word = LLVMInt32TypeInContext(LLVMGetTypeContext(LLVMTypeOf(x)));
    LLVMValueRef bits = LLVMBuildBitCast(b, x, word, "");
    LLVMValueRef exponent = LLVMBuildAnd(b, bits, LLVMConstInt(word, 0x7f800000, false), "");
    LLVMValueRef sign = LLVMBuildAnd(b, bits, LLVMConstInt(word, 0x80000000, false), "");
    return LLVMBuildBitCast(b, LLVMBuildSelect(b, LLVMBuildIsNull(b, exponent, ""), sign, bits, ""), LLVMTypeOf(x), "");
}

static LLVMValueRef flush(void *context, LLVMBuilderRef b, LLVMValueRef instruction)
{
    if (!is_arithmetic(instruction))
        return NULL;
    LLVMValueRef copy = LLVMInstructionClone(instruction);
    for (int i = 0; i < LLVMGetNumOperands(copy); i++) {
        if (is_single(LLVMGetOperand(copy, i)))
            LLVMSetOperand(copy, i, flushed(b, LLVMGetOperand(copy, i)));
    }
    LLVMInsertIntoBuilder(b, copy);
    return is_single(copy) ? flushed(b, copy) : copy;
}

bool asks_to_flush(LLVMValueRef entry)
{
    static const char key[] = "fp32-denorm-mode", value[] = "ftz";
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(entry));
    return LLVMGetStringAttributeAtIndex(entry, LLVMAttributeFunctionIndex, key, sizeof key - 1) ==
           LLVMCreateStringAttribute(context, key, sizeof key - 1, value, sizeof value - 1);
}

void lower_denormals(LLVMValueRef function) { rewrite_instructions(function, flush, NULL); }
