/* Work that a wave does in turns: an instruction for each lane, and a call for each distinct set of arguments. */
#include "compiler/widen/emit.h"

struct lane_loop {
    LLVMBasicBlockRef before, body;
    LLVMValueRef remaining; /* The bits of the lanes that have not had their turn. */
};

static LLVMValueRef loop_phi(struct widener *w, struct lane_loop *loop, LLVMValueRef initial)
{
    LLVMValueRef phi = LLVMBuildPhi(w->b, LLVMTypeOf(initial), "");
    LLVMAddIncoming(phi, &initial, &loop->before, 1);
    return phi;
}

static struct lane_loop begin_loop(struct widener *w)
{
    LLVMValueRef bits = active_bits(w);
    struct lane_loop loop = { LLVMGetInsertBlock(w->b), new_block(w) };
    LLVMBuildBr(w->b, loop.body);
    LLVMPositionBuilderAtEnd(w->b, loop.body);
    loop.remaining = loop_phi(w, &loop, bits);
    return loop;
}

static void end_loop(struct widener *w, struct lane_loop *loop, LLVMValueRef remaining)
{
    LLVMBasicBlockRef after = new_block(w);
    LLVMAddIncoming(loop->remaining, &remaining, &loop->body, 1);
    LLVMBuildCondBr(w->b, LLVMBuildIsNull(w->b, remaining, ""), after, loop->body);
    LLVMPositionBuilderAtEnd(w->b, after);
}

LLVMValueRef value_in_lane(struct widener *w, LLVMValueRef value, LLVMValueRef lane)
{
    if (!is_varying(w, value))
        return scalar_of(w, value);
    struct leaves leaves = leaves_of(w, LLVMTypeOf(value));
    LLVMValueRef *parts = parts_of(w, value), *scalars = NEW(w, LLVMValueRef, leaves.count);
    for (uint32_t i = 0; i < leaves.count; i++)
        scalars[i] = from_element(w, LLVMBuildExtractElement(w->b, parts[i], lane, ""), leaves.items[i].type);
    return join_leaves(w, LLVMTypeOf(value), scalars);
}

void emit_per_lane(struct widener *w, struct node *node)
{
    struct lane_loop loop = begin_loop(w);
    struct leaves leaves = leaves_of(w, LLVMTypeOf(node->instruction));
    node->parts = NEW(w, LLVMValueRef, leaves.count);
    for (uint32_t i = 0; i < leaves.count; i++)
        node->parts[i] = loop_phi(w, &loop, LLVMGetUndef(wide_type(w, leaves.items[i].type)));

    LLVMValueRef lane = first_lane(w, loop.remaining);
    int count = LLVMGetNumOperands(node->instruction);
    LLVMValueRef *operands = NEW(w, LLVMValueRef, count);
    for (int i = 0; i < count; i++)
        operands[i] = value_in_lane(w, operand(node, i), lane);
    LLVMValueRef *results = split_leaves(w, copy_instruction(w, node, operands));
    for (uint32_t i = 0; i < leaves.count; i++) {
        LLVMValueRef phi = node->parts[i];
        node->parts[i] = LLVMBuildInsertElement(w->b, phi, to_element(w, results[i]), lane, "");
        LLVMAddIncoming(phi, &node->parts[i], &loop.body, 1);
    }
    LLVMValueRef below = LLVMBuildSub(w->b, loop.remaining, LLVMConstInt(w->bits, 1, false), "");
    end_loop(w, &loop, LLVMBuildAnd(w->b, loop.remaining, below, ""));
}

static void call_wave_function(struct widener *w, const LLVMValueRef operands[5], LLVMValueRef bits)
{
    LLVMValueRef arguments[] = { operands[1], operands[2], operands[3], operands[4], LLVMBuildZExt(w->b, bits, w->i64, "") };
    LLVMBuildCall2(w->b, wave_function_type(w->context), operands[0], arguments, COUNT(arguments), "");
}

void emit_wave_call(struct widener *w, struct node *node)
{
    LLVMValueRef operands[5];
    for (unsigned i = 0; i < COUNT(operands); i++)
        operands[i] = scalar_of(w, operand(node, i));
    if (!node->varying) {
        call_wave_function(w, operands, active_bits(w));
        return;
    }
    struct lane_loop loop = begin_loop(w);
    LLVMValueRef lane = first_lane(w, loop.remaining), same = LLVMConstAllOnes(vector_type(w, w->i1));
    for (unsigned i = 0; i < COUNT(operands); i++) {
        if (operands[i])
            continue;
        LLVMValueRef all = wide_of(w, operand(node, i)), one = LLVMBuildExtractElement(w->b, all, lane, "");
        same = LLVMBuildAnd(w->b, LLVMBuildICmp(w->b, LLVMIntEQ, all, splat(w, one), ""), same, "");
        if (space_of(w, operand(node, i)) == SPACE_MIXED)
            one = LLVMBuildAnd(w->b, one, LLVMConstInt(w->i64, INT64_MAX, false), "");
        operands[i] = from_element(w, one, w->pointer);
    }
    LLVMValueRef bits = LLVMBuildAnd(w->b, LLVMBuildBitCast(w->b, same, w->bits, ""), loop.remaining, "");
    call_wave_function(w, operands, bits);
    end_loop(w, &loop, LLVMBuildXor(w->b, loop.remaining, bits, ""));
}
