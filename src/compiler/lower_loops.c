/* Afterwards every loop that might never end calls loop_turn(), if the back end's library has one. That is for a
 * machine on which nothing outside can stop a shader. */
#include "compiler/lower.h"

enum { SHORT_LOOP_TURNS = 1 << 12 };

/* `i + 1`, where i starts at a constant and is that sum in the next turn. */
static bool counts_up(LLVMValueRef sum, uint64_t limit)
{
    LLVMValueRef phi = ir_opcode(sum) == LLVMAdd ? LLVMIsAPHINode(LLVMGetOperand(sum, 0)) : NULL;
    for (unsigned i = 0; phi && i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef value = LLVMGetIncomingValue(phi, i);
        if (value != sum && !(LLVMIsAConstantInt(value) && ir_integer(value) < limit))
            return false;
    }
    return phi && ir_integer(LLVMGetOperand(sum, 1)) == 1;
}

/* Whether the branch takes that way only until a counter reaches a small constant. */
static bool is_counted(LLVMValueRef branch, unsigned way)
{
    LLVMValueRef test =
        LLVMIsABranchInst(branch) && LLVMIsConditional(branch) ? LLVMIsAICmpInst(LLVMGetCondition(branch)) : NULL;
    if (!test)
        return false;
    uint64_t limit = ir_integer(LLVMGetOperand(test, 1));
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
    bool stays =
        way ? predicate == LLVMIntEQ : predicate == LLVMIntNE || predicate == LLVMIntULT || predicate == LLVMIntSLT;
    return stays && limit <= SHORT_LOOP_TURNS && counts_up(LLVMGetOperand(test, 0), limit);
}

/* Any cycle has a branch to a block that is not later in the function. A block is given a name once it is passed. */
void lower_loops(struct lowering *lowering)
{
    static const char passed[] = "weft.passed";
    if (!LLVMGetNamedFunction(lowering->library, "loop_turn"))
        return;
    LLVMBuilderRef b = LLVMCreateBuilderInContext(lowering->context);
    FOR_EACH_BLOCK (block, lowering->function) {
        LLVMSetValueName2(LLVMBasicBlockAsValue(block), passed, sizeof passed - 1);
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
        bool may_spin = false;
        for (unsigned way = 0; way < LLVMGetNumSuccessors(branch); way++)
            may_spin |= !strncmp(LLVMGetBasicBlockName(LLVMGetSuccessor(branch, way)), passed, sizeof passed - 1) &&
                        !is_counted(branch, way);
        LLVMPositionBuilderBefore(b, branch);
        if (may_spin)
            library_call(lowering, b, "loop_turn", NULL, 0);
    }
    LLVMDisposeBuilder(b);
}
