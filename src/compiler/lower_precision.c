/* Afterwards minimum-precision floats, which DXIL writes as halves, are computed in single precision. They ask for at
 * least 16 bits, and rounding each result to a half would take most of the time. */
#include "compiler/lower.h"

static bool is_half(LLVMValueRef value) { return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMHalfTypeKind; }
static LLVMTypeRef single_type(LLVMValueRef like)
{
    return LLVMFloatTypeInContext(LLVMGetTypeContext(LLVMTypeOf(like)));
}

static LLVMValueRef extended(LLVMBuilderRef b, LLVMValueRef instruction, unsigned operand)
{
    return LLVMBuildFPExt(b, LLVMGetOperand(instruction, operand), single_type(instruction), "");
}

static LLVMValueRef single_phi(LLVMBuilderRef b, LLVMValueRef phi)
{
    LLVMValueRef single = LLVMBuildPhi(b, single_type(phi), ""), after = phi;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
        unsigned first = 0;
        while (LLVMGetIncomingBlock(phi, first) != from)
            first++;
        LLVMPositionBuilderBefore(b, LLVMGetBasicBlockTerminator(from));
        LLVMValueRef value = first < i ? LLVMGetIncomingValue(single, first) : extended(b, phi, i);
        LLVMAddIncoming(single, &value, &from, 1);
    }
    while (LLVMIsAPHINode(after))
        after = LLVMGetNextInstruction(after);
    LLVMPositionBuilderBefore(b, after);
    return single;
}

static LLVMValueRef single_form(LLVMBuilderRef b, LLVMValueRef instruction, LLVMOpcode opcode)
{
    switch (opcode) {
    case LLVMPHI:
        return single_phi(b, instruction);
    case LLVMSelect:
        return LLVMBuildSelect(b, LLVMGetOperand(instruction, 0), extended(b, instruction, 1),
                               extended(b, instruction, 2), "");
    case LLVMFNeg:
        return LLVMBuildFNeg(b, extended(b, instruction, 0), "");
    case LLVMSIToFP:
    case LLVMUIToFP:
        return LLVMBuildCast(b, opcode, LLVMGetOperand(instruction, 0), single_type(instruction), "");
    default:
        return LLVMIsABinaryOperator(instruction)
                   ? LLVMBuildBinOp(b, opcode, extended(b, instruction, 0), extended(b, instruction, 1), "")
                   : NULL;
    }
}

/* Puts each operation between conversions. */
static LLVMValueRef promote(void *context, LLVMBuilderRef b, LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMFCmp && is_half(LLVMGetOperand(instruction, 0)))
        return LLVMBuildFCmp(b, LLVMGetFCmpPredicate(instruction), extended(b, instruction, 0),
                             extended(b, instruction, 1), "");
    LLVMValueRef single = is_half(instruction) ? single_form(b, instruction, opcode) : NULL;
    return single ? LLVMBuildFPTrunc(b, single, LLVMTypeOf(instruction), "") : NULL;
}

static LLVMValueRef drop_round_trip(void *context, LLVMBuilderRef b, LLVMValueRef instruction)
{
    LLVMValueRef half = LLVMIsAFPExtInst(instruction) ? LLVMIsAFPTruncInst(LLVMGetOperand(instruction, 0)) : NULL;
    return half && is_half(half) && LLVMTypeOf(LLVMGetOperand(half, 0)) == LLVMTypeOf(instruction)
               ? LLVMGetOperand(half, 0)
               : NULL;
}

void lower_precision(struct lowering *lowering)
{
    if (has_native_16_bit(lowering))
        return;
    rewrite_instructions(lowering->function, promote, NULL);
    rewrite_instructions(lowering->function, drop_round_trip, NULL);
}
