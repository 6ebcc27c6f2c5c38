/* A bounds check leaves `inside ? load : 0`. When that is uniform and feeds vectors, it becomes a load from
 * `inside ? place : zeros`, which can be broadcast straight from memory instead of going through a scalar register. */
#include "compiler/widen/memory.h"

enum { ZERO_BYTES = 64 };

struct source {
    LLVMValueRef pointer;
    uint64_t offset;
};

static bool feeds_vectors(const struct widener *w, LLVMValueRef value)
{
    FOR_EACH (use, LLVMGetFirstUse(value), LLVMGetNextUse, LLVMUseRef) {
        LLVMValueRef user = LLVMGetUser(use);
        if (is_varying(w, user) || (LLVMIsABitCastInst(user) && feeds_vectors(w, user)))
            return true;
    }
    return false;
}

/* Where a word comes from, if that is memory that does not change. */
static bool find_source(const struct widener *w, LLVMValueRef word, struct source *out)
{
    *out = (struct source){ 0 };
    if (LLVMIsAExtractElementInst(word) && LLVMIsAConstantInt(LLVMGetOperand(word, 1))) {
        out->offset = 4 * ir_integer(LLVMGetOperand(word, 1));
        word = LLVMGetOperand(word, 0);
    }
    if (!LLVMIsALoadInst(word) || !ir_is_invariant(word))
        return false;
    LLVMValueRef step = LLVMIsAGetElementPtrInst(out->pointer = LLVMGetOperand(word, 0));
    if (step && LLVMGetGEPSourceElementType(step) == w->i8 && LLVMIsAConstantInt(LLVMGetOperand(step, 1)) &&
        ir_integer(LLVMGetOperand(step, 1)) < ZERO_BYTES / 2) {
        out->offset += ir_integer(LLVMGetOperand(step, 1));
        out->pointer = LLVMGetOperand(step, 0);
    }
    return out->offset + 4 <= ZERO_BYTES;
}

bool emit_checked_load(struct widener *w, struct node *node)
{
    LLVMTypeRef type = LLVMTypeOf(node->instruction);
    if (node->opcode != LLVMSelect || ir_scalar_bits(type) != 32)
        return false;
    unsigned loaded = LLVMIsNull(operand(node, 1)) ? 2 : 1;
    struct source source;
    if (!LLVMIsNull(operand(node, 3 - loaded)) || !find_source(w, operand(node, loaded), &source) ||
        !feeds_vectors(w, node->instruction))
        return false;
    if (!w->zeros)
        w->zeros = ir_constant_bytes(w->module, (char[ZERO_BYTES]){ 0 }, ZERO_BYTES);
    LLVMValueRef choices[3] = { scalar_of(w, operand(node, 0)), w->zeros, w->zeros };
    choices[loaded] = scalar_of(w, source.pointer);
    LLVMValueRef place = LLVMBuildSelect(w->b, choices[0], choices[1], choices[2], "");
    ir_mark_invariant(node->scalar = load_aligned(w, type, add_bytes(w, place, (int64_t)source.offset), 1));
    return true;
}
