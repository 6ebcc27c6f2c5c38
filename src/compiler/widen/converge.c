#include "compiler/widen/converge.h"

#include "compiler/widen/widener.h"
#include "util/log.h"

static const char part_name[] = "converged_part";

struct walk {
    struct widener *w;
    LLVMValueRef wave;        /* The lanes that entered. */
    LLVMValueRef next;        /* A local: the index of the block that this lane runs next. */
    LLVMBasicBlockRef *gates; /* One before each block, through which all lanes pass. */
};

static LLVMValueRef call_nvvm(struct widener *w, const char *name, LLVMValueRef *arguments, unsigned count)
{
    LLVMValueRef function = LLVMGetIntrinsicDeclaration(w->module, LLVMLookupIntrinsicID(name, strlen(name)), NULL, 0);
    return ir_call(w->b, function, arguments, count);
}

static LLVMValueRef ballot(const struct walk *walk, LLVMValueRef condition)
{
    return call_nvvm(walk->w, "llvm.nvvm.vote.ballot.sync", (LLVMValueRef[]){ walk->wave, condition }, 2);
}

static LLVMValueRef index_of(const struct widener *w, const struct block *block)
{
    return LLVMConstInt(w->i32, block->index, false);
}

static void answer_masks(const struct walk *walk, const struct block *block, LLVMValueRef chosen)
{
    LLVMValueRef mask = chosen ? NULL : walk->wave;
    FOR_EACH_INSTRUCTION (instruction, block->scalar) {
        if (strcmp(ir_callee_name(instruction), "wave_mask") != 0)
            continue;
        mask = mask ? mask : ballot(walk, chosen);
        LLVMReplaceAllUsesWith(instruction, mask);
        LLVMInstructionEraseFromParent(instruction);
    }
}

/* A block's branch becomes a note of where the lane goes, and the way on to the next gate. */
static void note_choice(const struct walk *walk, const struct block *block)
{
    struct widener *w = walk->w;
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block->scalar), choice = index_of(w, block->successors[0]);
    LLVMPositionBuilderBefore(w->b, branch);
    if (block->successor_count == 2)
        choice = LLVMBuildSelect(w->b, LLVMGetCondition(branch), choice, index_of(w, block->successors[1]), "");
    LLVMBuildStore(w->b, choice, walk->next);
    LLVMBuildBr(w->b, walk->gates[block->index + 1]);
    LLVMInstructionEraseFromParent(branch);
}

static void build_gate(const struct walk *walk, const struct block *block)
{
    struct widener *w = walk->w;
    LLVMPositionBuilderAtEnd(w->b, walk->gates[block->index]);
    LLVMValueRef next = LLVMBuildLoad2(w->b, w->i32, walk->next, "");
    LLVMValueRef chosen = LLVMBuildICmp(w->b, LLVMIntEQ, next, index_of(w, block), "");
    if (block->scalar) {
        answer_masks(walk, block, chosen);
        LLVMBuildCondBr(w->b, chosen, block->scalar, walk->gates[block->index + 1]);
        note_choice(walk, block);
        return;
    }
    /* A loop's turn: all go round while any lane does. */
    const struct block *header = block->loop->header;
    LLVMBuildStore(w->b, LLVMBuildSelect(w->b, chosen, index_of(w, header), next, ""), walk->next);
    LLVMBuildCondBr(w->b, LLVMBuildIsNotNull(w->b, ballot(walk, chosen), ""), walk->gates[header->index],
                    walk->gates[block->index + 1]);
}

static unsigned own_local_mark(const struct widener *w)
{
    return LLVMGetMDKindIDInContext(w->context, "local", strlen("local"));
}

/* Tells the function's own locals from the slots that reg2mem will add. */
static void mark_own_locals(const struct widener *w)
{
    LLVMValueRef mark = LLVMMetadataAsValue(w->context, LLVMMDNodeInContext2(w->context, NULL, 0));
    FOR_EACH_INSTRUCTION (instruction, LLVMGetEntryBasicBlock(w->scalar_kernel)) {
        if (LLVMIsAAllocaInst(instruction))
            LLVMSetMetadata(instruction, own_local_mark(w), mark);
    }
}

/* The innermost loop that holds every use, or NULL. */
static const struct loop *loop_around_uses(const struct widener *w, LLVMValueRef slot)
{
    const struct loop *loop = NULL;
    FOR_EACH (use, LLVMGetFirstUse(slot), LLVMGetNextUse, LLVMUseRef) {
        LLVMBasicBlockRef place = LLVMGetInstructionParent(LLVMGetUser(use));
        uint32_t i = 0;
        while (i + 1 < w->block_count && w->blocks[i]->scalar != place)
            i++;
        for (loop = loop ? loop : w->blocks[i]->loop; loop && !loop_contains(loop, w->blocks[i]);)
            loop = loop->parent;
        if (!loop)
            break;
    }
    return loop;
}

/* A lane that skips a block keeps that block's values from the turn before, though it never reads them. Unless that is
 * said, every value in a loop holds a register all the way round. */
static void forget_at_headers(const struct walk *walk)
{
    struct widener *w = walk->w;
    FOR_EACH_INSTRUCTION (slot, w->blocks[0]->scalar) {
        bool is_slot = LLVMIsAAllocaInst(slot) && !LLVMGetMetadata(slot, own_local_mark(w));
        const struct loop *loop = is_slot ? loop_around_uses(w, slot) : NULL;
        if (!loop || !loop->header)
            continue;
        LLVMPositionBuilderAtEnd(w->b, walk->gates[loop->header->index]);
        LLVMBuildStore(w->b, LLVMGetUndef(LLVMGetAllocatedType(slot)), slot);
    }
}

static HRESULT build_walk(struct widener *w)
{
    if (setjmp(w->way_out))
        return w->result;
    if (!analyse_flow(w))
        return FAIL(E_FAIL, "a shader has a loop with several entries, which could not be untangled");
    struct walk walk = { w, .gates = NEW(w, LLVMBasicBlockRef, w->block_count) };
    for (uint32_t i = 1; i < w->block_count; i++)
        walk.gates[i] = LLVMAppendBasicBlockInContext(w->context, w->scalar_kernel, "");

    forget_at_headers(&walk);
    LLVMPositionBuilderBefore(w->b, LLVMGetFirstInstruction(w->blocks[0]->scalar));
    walk.next = LLVMBuildAlloca(w->b, w->i32, "");
    bool is_part = strcmp(ir_name(w->scalar_kernel), part_name) == 0;
    walk.wave = is_part ? LLVMGetParam(w->scalar_kernel, 0) : call_nvvm(w, "llvm.nvvm.activemask", NULL, 0);
    answer_masks(&walk, w->blocks[0], NULL);
    note_choice(&walk, w->blocks[0]);
    for (uint32_t i = 1; i + 1 < w->block_count; i++)
        build_gate(&walk, w->blocks[i]);
    LLVMPositionBuilderAtEnd(w->b, walk.gates[w->block_count - 1]);
    LLVMBuildRetVoid(w->b);
    return S_OK;
}

HRESULT converge(struct program *program)
{
    if (!LLVMGetNamedFunction(program->module, "wave_mask"))
        return S_OK;
    LLVMValueRef part = LLVMGetNamedFunction(program->module, part_name);
    struct widener w = {
        .context = program->context,
        .module = program->module,
        .scalar_kernel = part ? part : program->kernel,
        .i32 = LLVMInt32TypeInContext(program->context),
        .b = LLVMCreateBuilderInContext(program->context),
    };
    mark_own_locals(&w);
    /* Values wait in memory while the edges change. */
    HRESULT hr =
        ir_run_passes(w.module, "function(lower-switch,break-crit-edges,fix-irreducible,loop-simplify,reg2mem)");
    if (SUCCEEDED(hr))
        hr = build_walk(&w);
    LLVMDisposeBuilder(w.b);
    free_allocations(&w);
    return SUCCEEDED(hr) ? ir_run_passes(w.module, "function(sroa)") : hr;
}
