/* Work that a wave does in turns: an instruction for each lane, and a call for each distinct set of arguments. */
#include "compiler/widen/memory.h"

struct lane_loop {
    LLVMBasicBlockRef before, body;
    LLVMValueRef remaining; /* The bits of the lanes that have not had their turn. */
};

static struct lane_loop begin_loop(struct widener *w)
{
    LLVMValueRef bits = active_bits(w);
    struct lane_loop loop = { LLVMGetInsertBlock(w->b), new_block(w) };
    LLVMBuildBr(w->b, loop.body);
    LLVMPositionBuilderAtEnd(w->b, loop.body);
    loop.remaining = LLVMBuildPhi(w->b, w->bits, "");
    LLVMAddIncoming(loop.remaining, &bits, &loop.before, 1);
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

/* An array with an element for each lane, since memory is the only fast way to reach one by a variable index. */
struct column {
    LLVMValueRef memory;
    LLVMTypeRef leaf, element, stored;
};

static struct column *new_columns(struct widener *w, struct leaves leaves)
{
    struct column *columns = NEW(w, struct column, leaves.count);
    for (uint32_t i = 0; i < leaves.count; i++) {
        LLVMTypeRef element = LLVMGetElementType(wide_type(w, leaves.items[i].type));
        uint32_t bytes = LLVMABISizeOfType(w->layout, element);
        columns[i] = (struct column){ ir_local(w->b, bytes * w->lanes, 64), leaves.items[i].type, element,
                                      ir_is_float(element) ? element : LLVMIntTypeInContext(w->context, 8 * bytes) };
    }
    return columns;
}

static struct column *store_columns(struct widener *w, LLVMValueRef value)
{
    struct leaves leaves = leaves_of(w, LLVMTypeOf(value));
    struct column *columns = new_columns(w, leaves);
    for (uint32_t i = 0; i < leaves.count; i++)
        store_aligned(w, LLVMBuildZExt(w->b, parts_of(w, value)[i], vector_type(w, columns[i].stored), ""),
                      columns[i].memory, 64);
    return columns;
}

static LLVMValueRef cell(struct widener *w, const struct column *column, LLVMValueRef lane)
{
    return LLVMBuildGEP2(w->b, column->stored, column->memory, &lane, 1, "");
}

static LLVMValueRef load_row(struct widener *w, const struct column *columns, LLVMTypeRef type, LLVMValueRef lane)
{
    uint32_t count = leaf_count(type);
    LLVMValueRef *leaves = NEW(w, LLVMValueRef, count);
    for (uint32_t i = 0; i < count; i++) {
        LLVMValueRef stored = LLVMBuildLoad2(w->b, columns[i].stored, cell(w, &columns[i], lane), "");
        leaves[i] = from_element(w, LLVMBuildTrunc(w->b, stored, columns[i].element, ""), columns[i].leaf);
    }
    return join_leaves(w, type, leaves);
}

void emit_per_lane(struct widener *w, struct node *node)
{
    int count = LLVMGetNumOperands(node->instruction);
    struct column **inputs = NEW(w, struct column *, count);
    for (int i = 0; i < count; i++)
        inputs[i] = is_varying(w, operand(node, i)) ? store_columns(w, operand(node, i)) : NULL;
    struct leaves leaves =
        LLVMGetFirstUse(node->instruction) ? leaves_of(w, LLVMTypeOf(node->instruction)) : (struct leaves){ 0 };
    struct column *outputs = new_columns(w, leaves);

    struct lane_loop loop = begin_loop(w);
    LLVMValueRef lane = first_lane(w, loop.remaining), *operands = NEW(w, LLVMValueRef, count);
    for (int i = 0; i < count; i++)
        operands[i] =
            inputs[i] ? load_row(w, inputs[i], LLVMTypeOf(operand(node, i)), lane) : scalar_of(w, operand(node, i));
    LLVMValueRef *results = split_leaves(w, copy_without_lock(w, node, operands));
    for (uint32_t i = 0; i < leaves.count; i++)
        LLVMBuildStore(w->b, LLVMBuildZExt(w->b, to_element(w, results[i]), outputs[i].stored, ""),
                       cell(w, &outputs[i], lane));
    LLVMValueRef below = LLVMBuildSub(w->b, loop.remaining, LLVMConstInt(w->bits, 1, false), "");
    end_loop(w, &loop, LLVMBuildAnd(w->b, loop.remaining, below, ""));

    node->parts = NEW(w, LLVMValueRef, leaves.count);
    for (uint32_t i = 0; i < leaves.count; i++) {
        LLVMValueRef stored = load_aligned(w, vector_type(w, outputs[i].stored), outputs[i].memory, 64);
        node->parts[i] = LLVMBuildTrunc(w->b, stored, vector_type(w, outputs[i].element), "");
    }
}

static void call_wave_function(struct widener *w, const LLVMValueRef operands[5], LLVMValueRef bits)
{
    LLVMValueRef arguments[] = { operands[1], operands[2], operands[3], operands[4],
                                 LLVMBuildZExt(w->b, bits, w->i64, "") };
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
