/* Sets of lanes, as wide booleans and as bits, and the branches that test them. */
#include "compiler/widen/emit.h"

/* The lanes of a mask that one register holds. LLVM packs longer masks down to bytes before it tests them. */
static uint32_t mask_lanes(const struct widener *w) { return w->isa == ISA_AVX512 ? w->lanes : register_lanes(w->isa); }

LLVMValueRef mask_of_bits(struct widener *w, LLVMValueRef bits)
{
    if (w->isa == ISA_AVX512 || w->lanes > 32)
        return from_plain(w, LLVMBuildBitCast(w->b, bits, vector_type(w, w->i1), ""));
    LLVMValueRef own = LLVMBuildShl(w->b, splat_integer(w, w->i32, 1), lane_series(w, w->i32, 0, 1), "");
    LLVMValueRef chosen = LLVMBuildAnd(w->b, splat(w, LLVMBuildZExt(w->b, bits, w->i32, "")), own, "");
    return from_plain(w, LLVMBuildICmp(w->b, LLVMIntEQ, chosen, own, ""));
}

static LLVMValueRef register_bits(struct widener *w, LLVMValueRef piece)
{
    return LLVMBuildBitCast(w->b, to_plain(w, piece, w->i1), LLVMIntTypeInContext(w->context, mask_lanes(w)), "");
}

static LLVMValueRef register_of(struct widener *w, LLVMValueRef mask, uint32_t first)
{
    return mask_lanes(w) == w->lanes ? mask : slice_lanes(w, mask, NULL, first, mask_lanes(w));
}

LLVMValueRef bits_of_mask(struct widener *w, LLVMValueRef mask)
{
    if (is_all_lanes(mask))
        return LLVMConstAllOnes(w->bits);
    if (mask == w->blocks[0]->mask)
        return LLVMBuildTrunc(w->b, LLVMGetLastParam(w->kernel), w->bits, "");
    LLVMValueRef bits = NULL;
    for (uint32_t first = 0; first < w->lanes; first += mask_lanes(w)) {
        LLVMValueRef piece = LLVMBuildZExt(w->b, register_bits(w, register_of(w, mask, first)), w->bits, "");
        bits = bits ? LLVMBuildOr(w->b, bits, LLVMBuildShl(w->b, piece, LLVMConstInt(w->bits, first, false), ""), "")
                    : piece;
    }
    return bits;
}

static LLVMValueRef fold_registers(struct widener *w, LLVMValueRef mask, LLVMOpcode opcode)
{
    LLVMValueRef folded = register_of(w, mask, 0);
    for (uint32_t first = mask_lanes(w); first < w->lanes; first += mask_lanes(w))
        folded = LLVMBuildBinOp(w->b, opcode, folded, register_of(w, mask, first), "");
    return register_bits(w, folded);
}

LLVMValueRef any_lane(struct widener *w, LLVMValueRef mask)
{
    return LLVMBuildIsNotNull(w->b, fold_registers(w, mask, LLVMOr), "");
}

LLVMValueRef every_lane(struct widener *w, LLVMValueRef mask)
{
    LLVMValueRef bits = mask == w->blocks[0]->mask ? bits_of_mask(w, mask) : fold_registers(w, mask, LLVMAnd);
    return LLVMBuildICmp(w->b, LLVMIntEQ, bits, LLVMConstAllOnes(LLVMTypeOf(bits)), "");
}

bool is_all_lanes(LLVMValueRef mask) { return LLVMIsConstant(mask) && mask == LLVMConstAllOnes(LLVMTypeOf(mask)); }

LLVMValueRef among_active(struct widener *w, LLVMValueRef mask)
{
    LLVMValueRef active = w->block->mask;
    return is_all_lanes(active) ? mask : is_all_lanes(mask) ? active : LLVMBuildAnd(w->b, active, mask, "");
}

LLVMValueRef blend_lanes(struct widener *w, LLVMValueRef mask, LLVMValueRef chosen, LLVMValueRef other)
{
    if (chosen == other || is_all_lanes(mask) || LLVMIsUndef(other))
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
