#include "cuda/suspend.h"

#include "compiler/ir.h"
#include "cuda/kernels/launch.h"
#include "util/log.h"

#include <llvm-c/Target.h>
#include <stdlib.h>

/* The shader's parameters. TraceRay has the first three too. */
enum { LAUNCH, TRACE, PAYLOAD, CONTINUATION };

struct block {
    LLVMBasicBlockRef block;
    uint64_t search; /* The last that has reached it. A search goes on through a value's uses until it finds a trace. */
};

struct suspender {
    LLVMValueRef shader, trace, continuation;
    LLVMBuilderRef b;
    LLVMTargetDataRef layout;
    LLVMTypeRef i32;
    uint32_t bytes;
    struct block *blocks; /* By address. */
    LLVMBasicBlockRef *waiting;
    uint32_t block_count;
    uint64_t search;
};

static bool is_trace(const struct suspender *s, LLVMValueRef instruction)
{
    return instruction && LLVMIsACallInst(instruction) && LLVMGetCalledValue(instruction) == s->trace;
}

/* Once the blocks have been split, a TraceRay is the last thing before a branch. */
static LLVMValueRef trace_in(const struct suspender *s, LLVMBasicBlockRef block)
{
    LLVMValueRef last = LLVMGetPreviousInstruction(LLVMGetBasicBlockTerminator(block));
    return is_trace(s, last) ? last : NULL;
}

static uint32_t take_room(struct suspender *s, LLVMTypeRef type, uint32_t alignment)
{
    uint32_t offset = align_up(s->bytes, alignment);
    s->bytes = offset + LLVMABISizeOfType(s->layout, type);
    return offset;
}

static LLVMValueRef prepare(void *context, LLVMBuilderRef b, LLVMValueRef instruction)
{
    struct suspender *s = context;
    if (LLVMIsAAllocaInst(instruction))
        return ir_offset(b, s->continuation,
                         take_room(s, LLVMGetAllocatedType(instruction), LLVMGetAlignment(instruction)));
    return !strncmp(ir_callee_name(instruction), "llvm.lifetime.", strlen("llvm.lifetime.")) ? instruction : NULL;
}

static int compare_blocks(const void *a, const void *b) { return memcmp(a, b, sizeof(LLVMBasicBlockRef)); }

/* Whether a path from one block to another that uses its value has a TraceRay. The search goes backward. */
static bool is_traced_between(struct suspender *s, LLVMBasicBlockRef home, LLVMBasicBlockRef user)
{
    uint32_t count = user != home;
    s->waiting[0] = user;
    while (count) {
        LLVMValueRef later = LLVMBasicBlockAsValue(s->waiting[--count]);
        FOR_EACH (use, LLVMGetFirstUse(later), LLVMGetNextUse, LLVMUseRef) {
            LLVMBasicBlockRef earlier = LLVMGetInstructionParent(LLVMGetUser(use));
            struct block *known = bsearch(&earlier, s->blocks, s->block_count, sizeof *s->blocks, compare_blocks);
            if (trace_in(s, earlier)) {
                s->search++;
                return true;
            }
            if (earlier != home && known->search != s->search)
                s->waiting[count++] = earlier;
            known->search = s->search;
        }
    }
    return false;
}

/* Such a value is made anew, which keeps it known what memory a pointer is into. */
static bool follows_from_parameters(LLVMValueRef value, uint32_t steps)
{
    if (!LLVMIsAInstruction(value))
        return true;
    bool follows = steps && (LLVMIsAGetElementPtrInst(value) || LLVMIsACastInst(value) || ir_is_invariant(value));
    for (int i = 0; follows && i < LLVMGetNumOperands(value); i++)
        follows = follows_from_parameters(LLVMGetOperand(value, i), steps - 1);
    return follows;
}

static LLVMValueRef make_anew(LLVMBuilderRef b, LLVMValueRef value)
{
    if (!LLVMIsAInstruction(value))
        return value;
    LLVMValueRef copy = LLVMInstructionClone(value);
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        LLVMSetOperand(copy, i, make_anew(b, LLVMGetOperand(value, i)));
    LLVMInsertIntoBuilder(b, copy);
    return copy;
}

/* Gives its offset. */
static uint32_t save(struct suspender *s, LLVMValueRef value)
{
    LLVMValueRef next = LLVMGetNextInstruction(value);
    while (LLVMIsAPHINode(next))
        next = LLVMGetNextInstruction(next);
    uint32_t offset = take_room(s, LLVMTypeOf(value), LLVMABIAlignmentOfType(s->layout, LLVMTypeOf(value)));
    LLVMPositionBuilderBefore(s->b, next);
    LLVMBuildStore(s->b, value, ir_offset(s->b, s->continuation, offset));
    return offset;
}

/* A phi has one value for a block, however many branches come from there. */
static void replace_operand(LLVMValueRef user, unsigned operand, LLVMValueRef value)
{
    LLVMSetOperand(user, operand, value);
    for (unsigned i = 0; LLVMIsAPHINode(user) && i < LLVMCountIncoming(user); i++)
        if (LLVMGetIncomingBlock(user, i) == LLVMGetIncomingBlock(user, operand))
            LLVMSetOperand(user, i, value);
}

/* Mends the user's uses of the value that have a TraceRay before them. False if there are none. */
static bool carry_to(struct suspender *s, LLVMValueRef value, LLVMValueRef user, uint32_t *offset)
{
    enum { STEPS_MAX = 4 };
    bool changed = false;
    for (int i = 0; i < LLVMGetNumOperands(user); i++) {
        LLVMValueRef place = LLVMIsAPHINode(user) ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(user, i)) : user;
        if (LLVMGetOperand(user, i) != value ||
            !is_traced_between(s, LLVMGetInstructionParent(value), LLVMGetInstructionParent(place)))
            continue;
        if (!*offset && !follows_from_parameters(value, STEPS_MAX))
            *offset = save(s, value);
        LLVMPositionBuilderBefore(s->b, place);
        replace_operand(user, i,
                        *offset ? LLVMBuildLoad2(s->b, LLVMTypeOf(value), ir_offset(s->b, s->continuation, *offset), "")
                                : make_anew(s->b, value));
        changed = true;
    }
    return changed;
}

static LLVMValueRef carry_over_traces(void *context, LLVMBuilderRef b, LLVMValueRef value)
{
    struct suspender *s = context;
    uint32_t offset = 0;
    s->search++;
    /* A mended use leaves the list, so the walk goes on from one that has stayed. */
    for (LLVMUseRef kept = NULL, use; (use = kept ? LLVMGetNextUse(kept) : LLVMGetFirstUse(value));)
        kept = carry_to(s, value, LLVMGetUser(use), &offset) ? kept : use;
    return NULL;
}

static void set_member(const struct suspender *s, size_t member, LLVMValueRef value)
{
    LLVMBuildStore(s->b, value, ir_offset(s->b, s->continuation, member));
}

static LLVMValueRef offset_of_operand(const struct suspender *s, LLVMValueRef call, unsigned operand)
{
    return LLVMBuildSub(s->b, LLVMBuildPtrToInt(s->b, LLVMGetOperand(call, operand), s->i32, ""),
                        LLVMBuildPtrToInt(s->b, s->continuation, s->i32, ""), "");
}

static void return_at_traces(const struct suspender *s)
{
    LLVMBasicBlockRef start = LLVMGetEntryBasicBlock(s->shader);
    LLVMPositionBuilderAtEnd(s->b, LLVMInsertBasicBlockInContext(LLVMGetTypeContext(s->i32), start, ""));
    LLVMValueRef resume =
        LLVMBuildLoad2(s->b, s->i32, ir_offset(s->b, s->continuation, offsetof(struct continuation, resume)), "");
    set_member(s, offsetof(struct continuation, resume), LLVMConstNull(s->i32));
    LLVMValueRef choice = LLVMBuildSwitch(s->b, resume, start, 0);
    FOR_EACH_BLOCK (block, s->shader) {
        LLVMValueRef call = trace_in(s, block), branch = LLVMGetBasicBlockTerminator(block);
        if (!call)
            continue;
        LLVMValueRef number = LLVMConstInt(s->i32, LLVMGetNumSuccessors(choice), false);
        LLVMAddCase(choice, number, LLVMGetSuccessor(branch, 0));
        LLVMPositionBuilderBefore(s->b, call);
        set_member(s, offsetof(struct continuation, resume), number);
        set_member(s, offsetof(struct continuation, trace), offset_of_operand(s, call, TRACE));
        set_member(s, offsetof(struct continuation, payload), offset_of_operand(s, call, PAYLOAD));
        LLVMBuildRetVoid(s->b);
        LLVMInstructionEraseFromParent(call);
        LLVMInstructionEraseFromParent(branch);
    }
}

static HRESULT suspend(struct suspender *s)
{
    rewrite_instructions(s->shader, prepare, s);
    for (LLVMBasicBlockRef block = LLVMGetEntryBasicBlock(s->shader); block; block = LLVMGetNextBasicBlock(block)) {
        LLVMValueRef call = LLVMGetFirstInstruction(block);
        while (call && !is_trace(s, call))
            call = LLVMGetNextInstruction(call);
        if (call)
            ir_split_after(call);
    }
    s->blocks = calloc(LLVMCountBasicBlocks(s->shader), sizeof *s->blocks);
    s->waiting = calloc(LLVMCountBasicBlocks(s->shader) + 1, sizeof *s->waiting);
    if (!s->blocks || !s->waiting)
        return FAIL(E_OUTOFMEMORY, "no memory to compile a shader that calls TraceRay");
    FOR_EACH_BLOCK (block, s->shader)
        s->blocks[s->block_count++].block = block;
    qsort(s->blocks, s->block_count, sizeof *s->blocks, compare_blocks);
    rewrite_instructions(s->shader, carry_over_traces, s);
    return_at_traces(s);
    return S_OK;
}

HRESULT suspend_at_traces(LLVMValueRef shader, LLVMValueRef trace, uint32_t *bytes)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(shader));
    struct suspender s = { shader,
                           trace,
                           LLVMGetParam(shader, CONTINUATION),
                           LLVMCreateBuilderInContext(context),
                           LLVMGetModuleDataLayout(LLVMGetGlobalParent(shader)),
                           LLVMInt32TypeInContext(context),
                           sizeof(struct continuation) };
    HRESULT hr = suspend(&s);
    /* All three will be parts of one stack. */
    for (unsigned i = TRACE; i <= CONTINUATION; i++)
        LLVMAddAttributeAtIndex(shader, i + 1,
                                LLVMCreateEnumAttribute(context, LLVMGetEnumAttributeKindForName("noalias", 7), 0));
    *bytes = align_up(s.bytes, _Alignof(struct continuation));
    free(s.blocks);
    free(s.waiting);
    LLVMDisposeBuilder(s.b);
    return hr;
}
