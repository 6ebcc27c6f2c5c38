#include "compiler/layout.h"

static bool is_struct(LLVMTypeRef type) { return LLVMGetTypeKind(type) == LLVMStructTypeKind; }

uint64_t layout_part_count(LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMStructTypeKind:
        return LLVMCountStructElementTypes(type);
    case LLVMArrayTypeKind:
        return LLVMGetArrayLength2(type);
    case LLVMVectorTypeKind:
        return LLVMGetVectorSize(type);
    default:
        return 0;
    }
}

LLVMTypeRef layout_part_type(LLVMTypeRef type, uint64_t part)
{
    return is_struct(type) ? LLVMStructGetTypeAtIndex(type, part) : LLVMGetElementType(type);
}

/* The first `count` members, unpadded. */
static struct layout layout_of_members(LLVMTypeRef type, uint64_t count, bool native)
{
    struct layout whole = { 0, 1 };
    for (uint64_t i = 0; i < count; i++) {
        struct layout member = layout_of(layout_part_type(type, i), native);
        whole.size = align_up(whole.size, member.alignment) + member.size;
        whole.alignment = MAX(whole.alignment, member.alignment);
    }
    return whole;
}

struct layout layout_of(LLVMTypeRef type, bool native)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMStructTypeKind: {
        struct layout whole = layout_of_members(type, layout_part_count(type), native);
        return (struct layout){ align_up(whole.size, whole.alignment), whole.alignment };
    }
    case LLVMArrayTypeKind:
    case LLVMVectorTypeKind: {
        struct layout element = layout_of(LLVMGetElementType(type), native);
        /* Saturates far above any limit, so that no product wraps. */
        double size = (double)element.size * (double)layout_part_count(type);
        return (struct layout){ (uint64_t)MIN(size, 0x1p40), element.alignment };
    }
    default: {
        uint32_t bits = ir_scalar_bits(type), size = bits == 8              ? 1
                                                     : bits == 16 && native ? 2
                                                     : bits && bits <= 32   ? 4
                                                                            : 8;
        return (struct layout){ size, size };
    }
    }
}

uint64_t layout_part_offset(LLVMTypeRef type, uint64_t part, bool native)
{
    struct layout own = layout_of(layout_part_type(type, part), native);
    return is_struct(type) ? align_up(layout_of_members(type, part, native).size, own.alignment) : part * own.size;
}

void layout_store_constant(LLVMValueRef constant, bool native, uint8_t *bytes)
{
    if (!constant || LLVMIsUndef(constant) || LLVMIsNull(constant))
        return;
    LLVMTypeRef type = LLVMTypeOf(constant);
    uint32_t bits = ir_scalar_bits(type);
    if (bits && bits <= 64) {
        uint64_t value = ir_integer(LLVMConstBitCast(constant, LLVMIntTypeInContext(LLVMGetTypeContext(type), bits)));
        memcpy(bytes, &value, divide_up(bits, 8));
    }
    for (uint64_t i = 0; i < layout_part_count(type); i++)
        layout_store_constant(LLVMGetAggregateElement(constant, i), native,
                              bytes + layout_part_offset(type, i, native));
}
