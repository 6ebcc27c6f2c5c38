/* An index into group memory is clamped to its array, and is mostly a uniform number plus a constant for each lane.
 * One scalar comparison then shows that the clamp changes no lane. */
#include "compiler/widen/memory.h"

#include <string.h>

enum { LOOK_DEPTH = 6 };

/* Modulo 2^32. */
struct sum {
    LLVMValueRef uniform, constants;
};

static bool split_sum(struct widener *w, LLVMValueRef value, struct sum *out, uint32_t depth)
{
    const struct node *node = node_of(w, value);
    if (!node || !node->varying) {
        *out = (struct sum){ scalar_of(w, value), splat_integer(w, w->i32, 0) };
        return true;
    }
    if (LLVMIsConstant(node->parts[0])) {
        *out = (struct sum){ LLVMConstNull(w->i32), node->parts[0] };
        return true;
    }
    LLVMOpcode opcode = node->opcode == LLVMOr && LLVMGetIsDisjoint(value) ? LLVMAdd : node->opcode;
    bool scales = (opcode == LLVMMul || opcode == LLVMShl) && LLVMIsAConstantInt(operand(node, 1));
    struct sum a, b;
    if (!depth || (!scales && opcode != LLVMAdd && opcode != LLVMSub) ||
        !split_sum(w, operand(node, 0), &a, depth - 1) || !split_sum(w, operand(node, 1), &b, depth - 1))
        return false;
    *out = (struct sum){ LLVMBuildBinOp(w->b, opcode, a.uniform, b.uniform, ""),
                         LLVMBuildBinOp(w->b, opcode, a.constants, scales ? splat(w, b.uniform) : b.constants, "") };
    return true;
}

static int32_t constant_in_lane(const struct sum *sum, uint32_t lane)
{
    return (int32_t)ir_integer(LLVMGetAggregateElement(sum->constants, lane));
}

/* The address's one varying term, if that is a word clamped to a constant and the base is uniform. */
static struct term *clamped_term(const struct widener *w, struct address *address)
{
    struct term *found = NULL;
    for (struct term *term = address->terms; term < address->terms + address->term_count; term++) {
        if (is_varying(w, term->index) && found)
            return NULL;
        found = is_varying(w, term->index) ? term : found;
    }
    return found && !is_varying(w, address->base) && !strcmp(ir_callee_name(found->index), "llvm.umin.i32") &&
                   found->scale > 0 && found->scale <= UINT16_MAX &&
                   ir_integer(LLVMGetOperand(found->index, 1)) <= UINT16_MAX
               ? found
               : NULL;
}

LLVMValueRef places_if_unclamped(struct widener *w, struct address address, struct places *out)
{
    struct term *term = clamped_term(w, &address);
    struct sum sum;
    if (!term || !split_sum(w, LLVMGetOperand(term->index, 0), &sum, LOOK_DEPTH))
        return NULL;
    int64_t low = INT32_MAX, high = INT32_MIN, limit = (int64_t)ir_integer(LLVMGetOperand(term->index, 1));
    for (uint32_t lane = 0; lane < w->lanes; lane++) {
        low = MIN(low, constant_in_lane(&sum, lane));
        high = MAX(high, constant_in_lane(&sum, lane));
    }
    if (!limit || high - low > limit)
        return NULL;
    LLVMValueRef lowest = LLVMBuildAdd(w->b, sum.uniform, LLVMConstInt(w->i32, low, true), "");
    LLVMValueRef bytes =
        LLVMBuildMul(w->b, LLVMBuildZExt(w->b, lowest, w->i64, ""), LLVMConstInt(w->i64, term->scale, false), "");
    LLVMValueRef steps = LLVMBuildSub(w->b, sum.constants, splat_integer(w, w->i32, low), "");
    out->offsets = LLVMBuildMul(w->b, steps, splat_integer(w, w->i32, term->scale), "");
    *term = address.terms[--address.term_count];
    out->base = LLVMBuildGEP2(w->b, w->i8, places_of(w, &address).base, &bytes, 1, "");
    return LLVMBuildICmp(w->b, LLVMIntULE, lowest, LLVMConstInt(w->i32, limit - (high - low), false), "");
}
