/* Afterwards every instruction has the result that Direct3D defines, on any machine.
 *
 * DXC marks most arithmetic `fast`, with which LLVM would fold `x == INF` to false and divide by an estimate that
 * differs between instruction sets. So the flags go, and only this is kept of them: a product that goes into a
 * sum is fused with it, whatever else uses it. What LLVM leaves undefined (long shifts, division by zero, floats out of
 * an integer's range, overflow, undef) gets its value here, before any optimiser can exploit it. */
#include "compiler/lower.h"

#include "compiler/opcodes.h"

#include <math.h>

static bool may_fuse(LLVMValueRef value)
{
    return LLVMGetInstructionOpcode(value) == LLVMFMul && LLVMGetFastMathFlags(value) & LLVMFastMathAllowContract;
}

static LLVMValueRef fuse(void *context, LLVMBuilderRef b, LLVMValueRef sum)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(sum);
    if ((opcode != LLVMFAdd && opcode != LLVMFSub) || !(LLVMGetFastMathFlags(sum) & LLVMFastMathAllowContract) ||
        LLVMGetTypeKind(LLVMTypeOf(sum)) != LLVMFloatTypeKind)
        return NULL;
    for (int side = 0; side < 2; side++) {
        LLVMValueRef product = LLVMGetOperand(sum, side);
        if (!may_fuse(product))
            continue;
        LLVMValueRef terms[] = { LLVMGetOperand(product, 0), LLVMGetOperand(product, 1), LLVMGetOperand(sum, !side) };
        int subtracted = side ? 0 : 2;
        if (opcode == LLVMFSub)
            terms[subtracted] = LLVMBuildFNeg(b, terms[subtracted], "");
        return ir_intrinsic(b, "llvm.fmuladd", terms, COUNT(terms));
    }
    return NULL;
}

/* HLSL's pow(x, n) arrives as Exp(Log(x) * n). With a small whole n, squaring is faster and more exact. */
static LLVMValueRef raise_to_power(void *context, LLVMBuilderRef b, LLVMValueRef call)
{
    enum { POWER_MAX = 256 };
    LLVMValueRef product = ir_dx_opcode(call) == OP_Exp ? LLVMIsABinaryOperator(LLVMGetOperand(call, 1)) : NULL;
    if (!product || ir_opcode(product) != LLVMFMul || !LLVMIsAConstantFP(LLVMGetOperand(product, 1)) ||
        ir_dx_opcode(LLVMGetOperand(product, 0)) != OP_Log || ir_scalar_bits(LLVMTypeOf(call)) != 32)
        return NULL;
    double power = LLVMConstRealGetDouble(LLVMGetOperand(product, 1), &(LLVMBool){ 0 });
    if (!(power >= 1 && power <= POWER_MAX && power == floor(power)))
        return NULL;
    LLVMValueRef x = LLVMGetOperand(LLVMGetOperand(product, 0), 1), result = NULL;
    LLVMValueRef square = ir_intrinsic(b, "llvm.fabs", &x, 1);
    for (uint32_t left = (uint32_t)power; left; left /= 2, square = LLVMBuildFMul(b, square, square, "")) {
        if (left & 1)
            result = result ? LLVMBuildFMul(b, result, square, "") : square;
    }
    LLVMValueRef negative = LLVMBuildFCmp(b, LLVMRealOLT, x, LLVMConstNull(LLVMTypeOf(x)), "");
    return LLVMBuildSelect(b, negative, LLVMConstReal(LLVMTypeOf(x), NAN), result, "");
}

/* Division by zero gives all ones (DXIL.rst, "UDiv"). The divisor itself must change, because x86 traps, and a
 * shader's own `if (y != 0)` is no protection when masked-off lanes divide too. */
static LLVMValueRef divide(LLVMBuilderRef b, LLVMOpcode opcode, LLVMValueRef x, LLVMValueRef y)
{
    LLVMTypeRef type = LLVMTypeOf(y);
    LLVMValueRef zero = LLVMBuildIsNull(b, y, ""), traps = zero;
    if (opcode == LLVMSDiv || opcode == LLVMSRem) {
        LLVMValueRef lowest = LLVMConstInt(type, 1ull << (ir_scalar_bits(type) - 1), false);
        LLVMValueRef overflows = LLVMBuildAnd(b, LLVMBuildICmp(b, LLVMIntEQ, x, lowest, ""),
                                              LLVMBuildICmp(b, LLVMIntEQ, y, LLVMConstAllOnes(type), ""), "");
        traps = LLVMBuildOr(b, zero, overflows, "");
    }
    LLVMValueRef result =
        LLVMBuildBinOp(b, opcode, x, LLVMBuildSelect(b, traps, LLVMConstInt(type, 1, false), y, ""), "");
    return LLVMBuildSelect(b, zero, LLVMConstAllOnes(type), result, "");
}

/* Saturates, and gives 0 for NaN. LLVM's own intrinsic for this is not vectorised on x86. */
static LLVMValueRef to_integer(LLVMBuilderRef b, LLVMOpcode opcode, LLVMValueRef x, LLVMTypeRef type)
{
    if (ir_scalar_bits(LLVMTypeOf(x)) == 16)
        x = LLVMBuildFPExt(b, x, LLVMFloatTypeInContext(LLVMGetTypeContext(type)), "");
    bool is_signed = opcode == LLVMFPToSI;
    uint32_t bits = ir_scalar_bits(type) - is_signed;
    LLVMValueRef zero = LLVMConstNull(type), highest = LLVMConstInt(type, ~0ull >> (64 - bits), false);
    LLVMValueRef low = LLVMConstReal(LLVMTypeOf(x), is_signed ? -ldexp(1, bits) : 0);
    LLVMValueRef high = LLVMConstReal(LLVMTypeOf(x), ldexp(1, bits));
    LLVMValueRef raised = LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealOGT, x, low, ""), x, low, "");
    LLVMValueRef result = LLVMBuildCast(b, opcode, raised, type, "");
    result = LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealOGE, x, high, ""), highest, result, "");
    return is_signed ? LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealUNO, x, x, ""), zero, result, "") : result;
}

static void define_operands(LLVMValueRef instruction)
{
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        if (LLVMIsUndef(operand))
            LLVMSetOperand(instruction, i, LLVMConstNull(LLVMTypeOf(operand)));
    }
}

static LLVMValueRef define(void *context, LLVMBuilderRef b, LLVMValueRef instruction)
{
    define_operands(instruction);
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    LLVMTypeRef type = LLVMTypeOf(instruction);
    LLVMValueRef x = LLVMGetNumOperands(instruction) ? LLVMGetOperand(instruction, 0) : NULL;
    LLVMValueRef y = LLVMIsABinaryOperator(instruction) ? LLVMGetOperand(instruction, 1) : NULL;
    switch (opcode) {
    case LLVMShl:
    case LLVMLShr:
    case LLVMAShr:
        return LLVMBuildBinOp(b, opcode, x, LLVMBuildAnd(b, y, LLVMConstInt(type, ir_scalar_bits(type) - 1, false), ""),
                              "");
    case LLVMUDiv:
    case LLVMURem:
    case LLVMSDiv:
    case LLVMSRem:
        return divide(b, opcode, x, y);
    case LLVMFPToSI:
    case LLVMFPToUI:
        return to_integer(b, opcode, x, type);
    case LLVMFRem: {
        LLVMValueRef quotient = LLVMBuildFDiv(b, x, y, "");
        return LLVMBuildFSub(b, x, LLVMBuildFMul(b, y, ir_intrinsic(b, "llvm.trunc", &quotient, 1), ""), "");
    }
    default:
        /* Built again, an instruction has none of the flags. */
        if (y)
            return LLVMBuildBinOp(b, opcode, x, y, "");
        if (opcode == LLVMFCmp)
            return LLVMBuildFCmp(b, LLVMGetFCmpPredicate(instruction), x, LLVMGetOperand(instruction, 1), "");
        return NULL;
    }
}

void lower_arithmetic(LLVMValueRef function)
{
    rewrite_instructions(function, raise_to_power, NULL);
    rewrite_instructions(function, fuse, NULL);
    rewrite_instructions(function, define, NULL);
}
