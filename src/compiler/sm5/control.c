/* Structured control flow, subroutines, and a hull shader's phases. The builder always stands in an open block: what
 * follows a jump goes into one that nothing reaches. */
#include "compiler/sm5/decoder.h"

static LLVMBasicBlockRef new_block(struct decoder *d)
{
    return LLVMAppendBasicBlockInContext(d->context, d->function, "");
}

/* Leaves for one block, and goes on in another. */
static void jump(struct decoder *d, LLVMBasicBlockRef to, LLVMBasicBlockRef next)
{
    LLVMBuildBr(d->b, to);
    LLVMPositionBuilderAtEnd(d->b, next);
}

static void enter(struct decoder *d, LLVMBasicBlockRef block) { jump(d, block, block); }

static LLVMValueRef condition(struct decoder *d, const struct instruction *in)
{
    LLVMValueRef value = sm5_load_scalar(d, &in->sources[0], TYPE_INT);
    return (in->controls & CONTROL_NONZERO ? LLVMBuildIsNotNull : LLVMBuildIsNull)(d->b, value, "");
}

void sm5_decode_discard(struct decoder *d, const struct instruction *in)
{
    SM5_CALL(d, OP_Discard, NULL, d->none, condition(d, in));
}

void sm5_decode_begin(struct decoder *d, const struct instruction *in)
{
    if (d->depth == NESTING_MAX) {
        sm5_fail(d, "is nested more than %u deep", NESTING_MAX);
        return;
    }
    struct frame *frame = &d->frames[d->depth++];
    *frame = (struct frame){ in->rule->detail, .start = new_block(d) };
    frame->end = new_block(d);
    if (frame->kind == FRAME_IF)
        frame->branch = LLVMBuildCondBr(d->b, condition(d, in), frame->start, frame->end);
    else if (frame->kind == FRAME_SWITCH)
        frame->branch = LLVMBuildSwitch(d->b, sm5_load_scalar(d, &in->sources[0], TYPE_INT), frame->end, 0);
    else
        LLVMBuildBr(d->b, frame->start);
    LLVMPositionBuilderAtEnd(d->b, frame->start);
}

static struct frame *innermost(struct decoder *d, enum frame_kind kind)
{
    if (d->depth && d->frames[d->depth - 1].kind == kind)
        return &d->frames[d->depth - 1];
    sm5_fail(d, "does not match the innermost if, loop or switch");
    return NULL;
}

void sm5_decode_else(struct decoder *d, const struct instruction *in)
{
    struct frame *frame = innermost(d, FRAME_IF);
    if (!frame)
        return;
    LLVMBasicBlockRef otherwise = frame->end;
    frame->kind = FRAME_ELSE;
    frame->end = new_block(d);
    jump(d, frame->end, otherwise);
}

void sm5_decode_case(struct decoder *d, const struct instruction *in)
{
    struct frame *frame = innermost(d, FRAME_SWITCH);
    if (!frame)
        return;
    LLVMBasicBlockRef block = LLVMGetInsertBlock(d->b);
    if (LLVMGetFirstInstruction(block))
        enter(d, block = new_block(d));
    if (in->rule->sources)
        LLVMAddCase(frame->branch, sm5_int(d, in->sources[0].literal[0]), block);
    else
        LLVMSetSuccessor(frame->branch, 0, block);
}

void sm5_decode_end(struct decoder *d, const struct instruction *in)
{
    bool has_else = in->rule->detail == FRAME_IF && d->depth && d->frames[d->depth - 1].kind == FRAME_ELSE;
    struct frame *frame = innermost(d, has_else ? FRAME_ELSE : in->rule->detail);
    if (!frame)
        return;
    jump(d, frame->kind == FRAME_LOOP ? frame->start : frame->end, frame->end);
    d->depth--;
}

static LLVMBasicBlockRef jump_target(struct decoder *d, enum jump kind)
{
    if (kind == JUMP_RETURN)
        return d->return_block;
    for (const struct frame *frame = d->frames + d->depth; frame-- > d->frames;)
        if (frame->kind == FRAME_LOOP || (frame->kind == FRAME_SWITCH && kind == JUMP_BREAK))
            return kind == JUMP_BREAK ? frame->end : frame->start;
    sm5_fail(d, "is outside any loop");
    return d->return_block;
}

void sm5_decode_jump(struct decoder *d, const struct instruction *in)
{
    LLVMBasicBlockRef target = jump_target(d, in->rule->detail), next = new_block(d);
    if (in->rule->sources)
        LLVMBuildCondBr(d->b, condition(d, in), target, next);
    else
        LLVMBuildBr(d->b, target);
    LLVMPositionBuilderAtEnd(d->b, next);
}

static LLVMValueRef new_function(struct decoder *d, const char *name)
{
    return LLVMAddFunction(d->module, name, LLVMFunctionType(d->none, NULL, 0, false));
}

static void resume_function(struct decoder *d, LLVMValueRef function)
{
    d->function = function;
    LLVMPositionBuilderBefore(d->prologue, LLVMGetLastInstruction(LLVMGetEntryBasicBlock(function)));
}

static void begin_function(struct decoder *d, LLVMValueRef function)
{
    d->function = function;
    LLVMPositionBuilderAtEnd(d->b, new_block(d));
    enter(d, new_block(d));
    resume_function(d, function);
}

static LLVMValueRef subroutine(struct decoder *d, const struct operand *label)
{
    struct symbol *symbol = sm5_symbol(d, REGISTER_LABEL, label->indices[0].offset);
    if (symbol && !symbol->value) {
        symbol->value = new_function(d, "subroutine");
        d->undefined_labels++;
    }
    return symbol ? symbol->value : NULL;
}

/* The shared passes inline it, and refuse recursion. */
void sm5_decode_call(struct decoder *d, const struct instruction *in)
{
    LLVMValueRef function = subroutine(d, &in->sources[in->rule->sources - 1]);
    LLVMBasicBlockRef call = new_block(d), next = new_block(d);
    LLVMBuildCondBr(d->b, in->rule->sources == 2 ? condition(d, in) : LLVMConstInt(d->i1, 1, false), call, next);
    LLVMPositionBuilderAtEnd(d->b, call);
    if (function)
        ir_call(d->b, function, NULL, 0);
    enter(d, next);
}

static bool in_subroutine(const struct decoder *d) { return d->return_block != d->phase_end; }

/* Ends the text of a phase or of a subroutine. */
static void end_body(struct decoder *d)
{
    if (d->depth)
        sm5_fail(d, "leaves an if, loop or switch open");
    enter(d, d->return_block);
    if (in_subroutine(d))
        LLVMBuildRetVoid(d->b);
}

void sm5_decode_label(struct decoder *d, const struct instruction *in)
{
    LLVMValueRef function = subroutine(d, &in->sources[0]);
    if (function && !LLVMIsDeclaration(function))
        sm5_fail(d, "is defined a second time");
    if (FAILED(d->status))
        return;
    d->undefined_labels--;
    end_body(d);
    begin_function(d, function);
    d->return_block = new_block(d);
}

static void begin_phase(struct decoder *d, enum phase phase)
{
    d->phase = phase;
    d->phase_number++;
    d->properties[PROPERTY_PHASE_INSTANCES] = 1;
    memset(d->indexed_rows, 0, sizeof d->indexed_rows);
    if (phase == PHASE_PATCH)
        LLVMBuildStore(d->b, sm5_int(d, 0), sm5_word_variable(d, &d->variables.phase_instance));
    enter(d, d->phase_start = new_block(d));
    d->return_block = d->phase_end = new_block(d);
}

/* The instances of a fork or join phase run one after another. */
static void end_phase(struct decoder *d)
{
    end_body(d);
    resume_function(d, LLVMGetBasicBlockParent(d->phase_end));
    LLVMPositionBuilderAtEnd(d->b, d->phase_end);
    if (d->phase != PHASE_PATCH)
        return;
    LLVMValueRef variable = d->variables.phase_instance, count = sm5_int(d, d->properties[PROPERTY_PHASE_INSTANCES]);
    LLVMValueRef instance = LLVMBuildAdd(d->b, LLVMBuildLoad2(d->b, d->i32, variable, ""), sm5_int(d, 1), "");
    LLVMBuildStore(d->b, instance, variable);
    LLVMBasicBlockRef next = new_block(d);
    LLVMBuildCondBr(d->b, LLVMBuildICmp(d->b, LLVMIntULT, instance, count, ""), d->phase_start, next);
    LLVMPositionBuilderAtEnd(d->b, next);
}

static void end_function(struct decoder *d)
{
    if (d->stage == STAGE_HULL && d->phase == PHASE_MAIN && !d->has_control_point_phase)
        sm5_pass_control_point(d);
    if (d->stage != STAGE_GEOMETRY)
        sm5_flush_outputs(d, 0);
    LLVMBuildRetVoid(d->b);
}

static void begin_patch_phase(struct decoder *d)
{
    end_phase(d);
    if (d->phase == PHASE_MAIN) {
        end_function(d);
        memset(&d->variables, 0, sizeof d->variables);
        begin_function(d, d->patch_function = new_function(d, "patch_constants"));
    }
    begin_phase(d, PHASE_PATCH);
}

void sm5_decode_phase(struct decoder *d, const struct instruction *in)
{
    if (d->stage != STAGE_HULL || (in->rule->detail == PHASE_MAIN && (d->phase != PHASE_MAIN || in_subroutine(d))))
        sm5_fail(d, "is not in a hull shader, or is out of order");
    else if (in->rule->detail == PHASE_MAIN)
        d->has_control_point_phase = true;
    else
        begin_patch_phase(d);
}

void sm5_begin_program(struct decoder *d)
{
    begin_function(d, d->main = new_function(d, "main"));
    begin_phase(d, PHASE_MAIN);
}

void sm5_end_program(struct decoder *d)
{
    if (d->stage == STAGE_HULL && d->phase == PHASE_MAIN)
        begin_patch_phase(d);
    end_phase(d);
    end_function(d);
    if (d->undefined_labels)
        sm5_fail(d, "calls a label that it does not define");
}
