/* Each value that leaves a divergent loop costs a blend and a register in every turn. Shader compilers share many
 * partial results with the code after a loop. Where those come from a few values, only the few leave the loop, and
 * the rest is computed again. */
#include "compiler/widen/emit.h"

/* A loop is taken to go round a few times, and a blend to cost a few instructions. */
enum { INSTRUCTIONS_FOR_A_BLEND = 12, SLICE_MAX = 256 };

/* What an exit's phis depend on inside the loop, operands first. */
struct slice {
    const struct block *exit;
    uint32_t count, sources;
    struct node *nodes[SLICE_MAX];
    LLVMValueRef copies[SLICE_MAX];
};

static bool can_repeat(const struct widener *w, const struct node *node)
{
    return node->varying && node->opcode != LLVMPHI && is_pure(w, node);
}

static struct node *node_in_loop(const struct widener *w, const struct slice *slice, LLVMValueRef value)
{
    struct node *node = node_of(w, value);
    return node && node->block->loop && !loop_contains(node->block->loop, slice->exit) ? node : NULL;
}

static uint32_t index_of(const struct slice *slice, const struct node *node)
{
    uint32_t i = 0;
    while (i < slice->count && slice->nodes[i] != node)
        i++;
    return i;
}

/* False when the slice is too large. */
static bool add_to_slice(const struct widener *w, struct slice *slice, LLVMValueRef value, uint32_t depth)
{
    struct node *node = node_in_loop(w, slice, value);
    if (!node || index_of(slice, node) < slice->count)
        return true;
    bool repeats = can_repeat(w, node);
    for (int i = 0; repeats && i < LLVMGetNumOperands(value); i++) {
        if (depth == SLICE_MAX || !add_to_slice(w, slice, operand(node, i), depth + 1))
            return false;
    }
    if (slice->count == SLICE_MAX)
        return false;
    slice->sources += !repeats;
    slice->nodes[slice->count++] = node;
    return true;
}

static LLVMValueRef copy_of(const struct widener *w, const struct slice *slice, LLVMValueRef value)
{
    const struct node *node = node_in_loop(w, slice, value);
    return node ? slice->copies[index_of(slice, node)] : value;
}

static void repeat_after_exit(struct widener *w, struct slice *slice)
{
    const struct block *exit = slice->exit;
    LLVMBasicBlockRef from = LLVMGetIncomingBlock(exit->phis[0].instruction, 0);
    for (uint32_t i = 0; i < slice->count; i++) {
        struct node *node = slice->nodes[i];
        if (!can_repeat(w, node)) {
            LLVMPositionBuilderBefore(w->b, exit->phis[0].instruction);
            slice->copies[i] = LLVMBuildPhi(w->b, LLVMTypeOf(node->instruction), "");
            LLVMAddIncoming(slice->copies[i], &node->instruction, &from, 1);
            continue;
        }
        LLVMValueRef copy = slice->copies[i] = LLVMInstructionClone(node->instruction);
        for (int j = 0; j < LLVMGetNumOperands(copy); j++)
            LLVMSetOperand(copy, j, copy_of(w, slice, operand(node, j)));
        LLVMPositionBuilderBefore(w->b, exit->nodes[0].instruction);
        LLVMInsertIntoBuilder(w->b, copy);
    }
    /* The phis stay, unused, since the analyses still name them. */
    for (uint32_t i = 0; i < exit->phi_count; i++)
        LLVMReplaceAllUsesWith(exit->phis[i].instruction, copy_of(w, slice, operand(&exit->phis[i], 0)));
}

static bool narrow_exit(struct widener *w, const struct block *exit)
{
    if (!exit->scalar || !exit->blends || !exit->phi_count || LLVMCountIncoming(exit->phis[0].instruction) != 1)
        return false;
    struct slice *slice = NEW(w, struct slice, 1);
    slice->exit = exit;
    for (uint32_t i = 0; i < exit->phi_count; i++) {
        if (!add_to_slice(w, slice, operand(&exit->phis[i], 0), 0))
            return false;
    }
    if (slice->sources + 2 > exit->phi_count ||
        slice->count > INSTRUCTIONS_FOR_A_BLEND * (exit->phi_count - slice->sources))
        return false;
    repeat_after_exit(w, slice);
    return true;
}

bool narrow_exits(struct widener *w)
{
    bool changed = false;
    /* From the last, so that a slice never meets a copy, which the analyses do not know. */
    for (uint32_t i = w->block_count; i--;)
        changed |= narrow_exit(w, w->blocks[i]);
    return changed;
}
