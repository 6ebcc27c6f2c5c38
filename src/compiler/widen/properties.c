/* What the other parts ask about an instruction of the scalar kernel. */
#include "compiler/widen/emit.h"

#include <string.h>

bool is_division(LLVMOpcode opcode)
{
    return opcode == LLVMUDiv || opcode == LLVMSDiv || opcode == LLVMURem || opcode == LLVMSRem;
}

bool has_safe_divisor(const struct node *node)
{
    LLVMValueRef divisor = operand(node, 1);
    bool is_signed = node->opcode == LLVMSDiv || node->opcode == LLVMSRem;
    return LLVMIsAConstantInt(divisor) && !LLVMIsNull(divisor) &&
           !(is_signed && divisor == LLVMConstAllOnes(LLVMTypeOf(divisor)));
}

bool starts_lifetime(const struct node *node)
{
    return node->opcode == LLVMCall && !strncmp(ir_callee_name(node->instruction), "llvm.lifetime.start", 19);
}

bool can_speculate(const struct widener *w, const struct node *node)
{
    switch (node->opcode) {
    case LLVMLoad:
    case LLVMStore:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
    case LLVMFence:
    case LLVMFRem:
    case LLVMFDiv: /* Harmless, but slow. */
        return false;
    case LLVMCall:
        return node->builtin == BUILTIN_LANE || is_elementwise_intrinsic(node->instruction);
    default:
        return !is_division(node->opcode) || has_safe_divisor(node);
    }
}

bool is_pure(const struct widener *w, const struct node *node)
{
    return node->opcode == LLVMFDiv || can_speculate(w, node);
}

/* The blocks that it chooses among all dominate the node's, so the latest has the fewest lanes. */
const struct block *origin_of(struct widener *w, const struct node *node)
{
    if (node->opcode == LLVMLoad)
        return origin_of_load(w, node);
    if (!is_pure(w, node) && node->builtin != BUILTIN_QUAD_LOAD && node->builtin != BUILTIN_READ)
        return node->block;
    const struct block *origin = NULL;
    for (int i = 0, count = LLVMGetNumOperands(node->instruction); i < count; i++) {
        const struct node *source = node_of(w, operand(node, i));
        if (source && source->origin && (!origin || source->origin->index > origin->index))
            origin = source->origin;
    }
    return origin;
}

bool lets_lane_pointer_out(const struct widener *w, const struct node *node)
{
    switch (node->opcode) {
    case LLVMLoad:
    case LLVMGetElementPtr:
    case LLVMSelect:
    case LLVMFreeze:
    case LLVMICmp:
        return false;
    case LLVMStore:
        return space_of(w, operand(node, 0)) & SPACE_LANE;
    default:
        for (int i = 0, count = LLVMGetNumOperands(node->instruction); i < count; i++) {
            if (space_of(w, operand(node, i)) & SPACE_LANE)
                return node->builtin != BUILTIN_CALL;
        }
        return false;
    }
}
