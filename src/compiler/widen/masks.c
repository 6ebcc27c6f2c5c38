/* Sets of lanes, as wide booleans and as bits, and the branches that test them. */
#include "compiler/widen/emit.h"

LLVMValueRef mask_of_bits(struct widener *w, LLVMValueRef bits)
{
    return from_plain(w, LLVMBuildBitCast(w->b, bits, vector_type(w, w->i1), ""));
}

LLVMValueRef bits_of_mask(struct widener *w, LLVMValueRef mask)
{
    if (mask == w->blocks[0]->mask)
        return LLVMBuildTrunc(w->b, LLVMGetLastParam(w->kernel), w->bits, "");
    return LLVMBuildBitCast(w->b, to_plain(w, mask, w->i1), w->bits, "");
}

LLVMValueRef any_lane(struct widener *w, LLVMValueRef mask)
{
    return LLVMBuildIsNotNull(w->b, bits_of_mask(w, mask), "");
}

LLVMValueRef blend_lanes(struct widener *w, LLVMValueRef mask, LLVMValueRef chosen, LLVMValueRef other)
{
    if (chosen == other || LLVMIsUndef(other))
        return chosen;
    return LLVMIsUndef(chosen) ? other : LLVMBuildSelect(w->b, to_plain(w, mask, w->i1), chosen, other, "");
}

LLVMValueRef active_bits(struct widener *w) { return bits_of_mask(w, w->block->mask); }

static LLVMValueRef count_zeros(struct widener *w, const char *intrinsic, LLVMValueRef bits)
{
    LLVMValueRef arguments[] = { LLVMBuildZExt(w->b, bits, w->i64, ""), LLVMConstAllOnes(w->i1) };
    return ir_intrinsic(w->b, intrinsic, arguments, 2);
}

LLVMValueRef first_lane(struct widener *w, LLVMValueRef bits) { return count_zeros(w, "llvm.cttz", bits); }

LLVMValueRef last_lane(struct widener *w, LLVMValueRef bits)
{
    return LLVMBuildXor(w->b, count_zeros(w, "llvm.ctlz", bits), LLVMConstInt(w->i64, 63, false), "");
}

LLVMBasicBlockRef new_block(struct widener *w) { return LLVMAppendBasicBlockInContext(w->context, w->kernel, ""); }

void mark_likely(struct widener *w, LLVMValueRef branch, bool outcome)
{
    LLVMMetadataRef items[3] = { LLVMMDStringInContext2(w->context, "branch_weights", 14) };
    for (int i = 0; i < 2; i++)
        items[1 + i] = LLVMValueAsMetadata(LLVMConstInt(w->i32, outcome == !i ? 2000 : 1, false));
    LLVMSetMetadata(branch, LLVMGetMDKindIDInContext(w->context, "prof", 4),
                    LLVMMetadataAsValue(w->context, LLVMMDNodeInContext2(w->context, items, 3)));
}
