/* Atomics that a wave can do as one, and those that need no lock. */
#include "compiler/widen/emit.h"

#include "compiler/program.h"

static bool find_operation(const struct node *node, enum wave_operation *out)
{
    static const LLVMAtomicRMWBinOp atomics[] = {
        [WAVE_SUM] = LLVMAtomicRMWBinOpAdd,   [WAVE_MIN] = LLVMAtomicRMWBinOpMin,   [WAVE_MAX] = LLVMAtomicRMWBinOpMax,
        [WAVE_UMIN] = LLVMAtomicRMWBinOpUMin, [WAVE_UMAX] = LLVMAtomicRMWBinOpUMax, [WAVE_AND] = LLVMAtomicRMWBinOpAnd,
        [WAVE_OR] = LLVMAtomicRMWBinOpOr,     [WAVE_XOR] = LLVMAtomicRMWBinOpXor,
    };
    for (*out = 0; node->opcode == LLVMAtomicRMW && *out < COUNT(atomics); ++*out) {
        if (*out != WAVE_PRODUCT && atomics[*out] == LLVMGetAtomicRMWBinOp(node->instruction))
            return true;
    }
    return false;
}

/* All the waves of a group run on one thread. */
LLVMValueRef copy_without_lock(struct widener *w, const struct node *node, const LLVMValueRef *operands)
{
    enum wave_operation operation;
    if (!find_operation(node, &operation) || !LLVMGetMetadata(node->instruction, group_atomic_kind(w->context)))
        return copy_instruction(w, node, operands);
    LLVMValueRef old = LLVMBuildLoad2(w->b, LLVMTypeOf(operands[1]), operands[0], "");
    LLVMBuildStore(w->b, combine_values(w, operation, old, operands[1]), operands[0]);
    return old;
}

/* The lanes see what they would have seen in rising order. */
bool emit_combined_atomic(struct widener *w, struct node *node)
{
    enum wave_operation operation;
    if (!find_operation(node, &operation) || is_varying(w, operand(node, 0)))
        return false;
    LLVMValueRef operands[] = { scalar_of(w, operand(node, 0)), reduce_lanes(w, operation, operand(node, 1)) };
    LLVMValueRef old = copy_without_lock(w, node, operands);
    if (LLVMGetFirstUse(node->instruction)) {
        LLVMValueRef earlier = prefix_of_lanes(w, operation, wide_of(w, operand(node, 1)));
        define_wide(w, node, combine_values(w, operation, splat(w, old), earlier));
    }
    return true;
}
