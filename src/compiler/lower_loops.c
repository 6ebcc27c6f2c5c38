/* Afterwards every loop that might never end calls loop_turn(), if the back end's library has one. That is for a
 * machine on which nothing outside can stop a shader. */
#include "compiler/lower.h"
#include "util/log.h"

#include <stdlib.h>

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

/* A block's name says how far the search has got with it. */
static const char on_path[] = "weft.on_path", finished[] = "weft.finished";

static void mark(LLVMBasicBlockRef block, const char *name)
{
    LLVMSetValueName2(LLVMBasicBlockAsValue(block), name, strlen(name));
}

static bool is_marked(LLVMBasicBlockRef block, const char *name)
{
    return !strncmp(LLVMGetBasicBlockName(block), name, strlen(name));
}

struct step {
    LLVMBasicBlockRef block;
    unsigned way;
    bool may_spin;
};

/* In a depth-first search, any cycle has a branch back to a block on the path. */
void lower_loops(struct lowering *lowering)
{
    if (!LLVMGetNamedFunction(lowering->library, "loop_turn"))
        return;
    struct step *path = calloc(LLVMCountBasicBlocks(lowering->function), sizeof *path);
    if (!path) {
        lowering->status = FAIL(E_OUTOFMEMORY, "no memory to find a shader's loops");
        return;
    }
    LLVMBuilderRef b = LLVMCreateBuilderInContext(lowering->context);
    FOR_EACH_BLOCK (block, lowering->function)
        mark(block, "");
    path->block = LLVMGetEntryBasicBlock(lowering->function);
    mark(path->block, on_path);
    for (uint32_t depth = 1; depth;) {
        struct step *step = &path[depth - 1];
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(step->block);
        if (step->way == LLVMGetNumSuccessors(branch)) {
            LLVMPositionBuilderBefore(b, branch);
            if (step->may_spin)
                library_call(lowering, b, "loop_turn", NULL, 0);
            mark(step->block, finished);
            depth--;
            continue;
        }
        LLVMBasicBlockRef next = LLVMGetSuccessor(branch, step->way);
        if (is_marked(next, on_path)) {
            step->may_spin |= !is_counted(branch, step->way);
        } else if (!is_marked(next, finished)) {
            mark(next, on_path);
            path[depth++] = (struct step){ next };
        }
        step->way++;
    }
    LLVMDisposeBuilder(b);
    free(path);
}
