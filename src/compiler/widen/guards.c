/* Stores that follow each other, each behind its own test of one condition, move behind the last test. A shader writes
 * a structure field by field, and each write is checked against the buffer's size. Together they can be merged. */
#include "compiler/widen/emit.h"

struct guard {
    LLVMValueRef branch;
    unsigned side;
    LLVMBasicBlockRef body, after;
};

static bool has_one_use(LLVMBasicBlockRef block)
{
    return !LLVMGetNextUse(LLVMGetFirstUse(LLVMBasicBlockAsValue(block)));
}

/* Whether the block ends in `if (condition) body`. */
static bool find_guard(LLVMBasicBlockRef block, struct guard *out)
{
    LLVMValueRef branch = LLVMIsABranchInst(LLVMGetBasicBlockTerminator(block));
    for (unsigned side = 0; branch && LLVMIsConditional(branch) && side < 2; side++) {
        *out = (struct guard){ branch, side, LLVMGetSuccessor(branch, side), LLVMGetSuccessor(branch, !side) };
        LLVMValueRef end = LLVMGetBasicBlockTerminator(out->body);
        if (has_one_use(out->body) && LLVMGetNumSuccessors(end) == 1 && LLVMGetSuccessor(end, 0) == out->after)
            return !LLVMIsAPHINode(LLVMGetFirstInstruction(out->body));
    }
    return false;
}

static bool may_be_lane_memory(LLVMValueRef pointer, uint32_t depth)
{
    while (LLVMIsAGetElementPtrInst(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    if (depth && LLVMIsASelectInst(pointer))
        return may_be_lane_memory(LLVMGetOperand(pointer, 1), depth - 1) ||
               may_be_lane_memory(LLVMGetOperand(pointer, 2), depth - 1);
    return LLVMIsAInstruction(pointer) && !LLVMIsALoadInst(pointer);
}

/* Whether no store to ordinary memory can change what it loads. */
static bool is_undisturbed(LLVMValueRef load)
{
    LLVMValueRef pointer = LLVMGetOperand(load, 0);
    while (LLVMIsAGetElementPtrInst(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    return LLVMIsAAllocaInst(pointer) || builtin_called(pointer) == BUILTIN_LANE_MEMORY || ir_is_invariant(load);
}

static bool only_computes(LLVMBasicBlockRef block, bool may_store)
{
    FOR_EACH_INSTRUCTION (instruction, block) {
        switch (LLVMGetInstructionOpcode(instruction)) {
        case LLVMStore:
            if (!may_store || LLVMGetVolatile(instruction) || may_be_lane_memory(LLVMGetOperand(instruction, 1), 3))
                return false;
            break;
        case LLVMLoad:
            if (!is_undisturbed(instruction))
                return false;
            break;
        case LLVMCall:
            if (!is_elementwise_intrinsic(instruction))
                return false;
            break;
        case LLVMAtomicRMW:
        case LLVMAtomicCmpXchg:
        case LLVMFence:
            return false;
        default:
            break;
        }
    }
    return true;
}

static LLVMValueRef value_from_body(const struct guard *guard, LLVMValueRef phi, bool taken)
{
    return LLVMGetIncomingValue(phi, (LLVMGetIncomingBlock(phi, 0) == guard->body) != taken);
}

static bool gives_values(const struct guard *guard)
{
    for (LLVMValueRef phi = LLVMGetFirstInstruction(guard->after); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi)) {
        LLVMValueRef value = value_from_body(guard, phi, true);
        if (LLVMIsAInstruction(value) && LLVMGetInstructionParent(value) == guard->body)
            return true;
    }
    return false;
}

/* The note of a stray access is such a choice. */
static void choose_without_phis(LLVMBuilderRef b, const struct guard *guard)
{
    LLVMPositionBuilderBefore(b, guard->branch);
    for (LLVMValueRef phi; (phi = LLVMIsAPHINode(LLVMGetFirstInstruction(guard->after)));) {
        LLVMReplaceAllUsesWith(phi, LLVMBuildSelect(b, LLVMGetCondition(guard->branch),
                                                    value_from_body(guard, phi, guard->side == 0),
                                                    value_from_body(guard, phi, guard->side == 1), ""));
        LLVMInstructionEraseFromParent(phi);
    }
}

static bool can_merge(const struct guard *first, const struct guard *second)
{
    LLVMUseRef second_way = LLVMGetNextUse(LLVMGetFirstUse(LLVMBasicBlockAsValue(first->after)));
    return !LLVMGetNextUse(second_way) && first->body != second->body && first->side == second->side &&
           LLVMGetCondition(first->branch) == LLVMGetCondition(second->branch) && only_computes(first->body, true) &&
           only_computes(first->after, false) && !gives_values(first);
}

void merge_guards(struct widener *w)
{
    FOR_EACH_BLOCK (block, w->scalar_kernel) {
        struct guard first, second;
        if (!find_guard(block, &first) || !find_guard(first.after, &second) || !can_merge(&first, &second))
            continue;
        choose_without_phis(w->b, &first);
        LLVMPositionBuilderBefore(w->b, LLVMGetFirstInstruction(second.body));
        FOR_EACH_INSTRUCTION (instruction, first.body) {
            if (LLVMIsATerminatorInst(instruction))
                break;
            LLVMInstructionRemoveFromParent(instruction);
            LLVMInsertIntoBuilder(w->b, instruction);
        }
        LLVMInstructionEraseFromParent(first.branch);
        LLVMPositionBuilderAtEnd(w->b, block);
        LLVMBuildBr(w->b, first.after);
    }
}
