/* The wide forms of types and values. */
#include "compiler/widen/emit.h"

static bool is_kind(LLVMTypeRef type, LLVMTypeKind kind) { return LLVMGetTypeKind(type) == kind; }

static bool is_leaf(LLVMTypeRef type)
{
    return !is_kind(type, LLVMStructTypeKind) && !is_kind(type, LLVMArrayTypeKind) &&
           !is_kind(type, LLVMVectorTypeKind);
}

static uint32_t member_count(LLVMTypeRef type)
{
    return is_kind(type, LLVMStructTypeKind)  ? LLVMCountStructElementTypes(type)
           : is_kind(type, LLVMArrayTypeKind) ? LLVMGetArrayLength2(type)
                                              : LLVMGetVectorSize(type);
}

LLVMTypeRef element_of(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

LLVMTypeRef member_type(LLVMTypeRef type, uint32_t i)
{
    return is_kind(type, LLVMStructTypeKind) ? LLVMStructGetTypeAtIndex(type, i) : LLVMGetElementType(type);
}

static uint32_t member_offset(const struct widener *w, LLVMTypeRef type, uint32_t i)
{
    return is_kind(type, LLVMStructTypeKind)  ? 8 * LLVMOffsetOfElement(w->layout, type, i)
           : is_kind(type, LLVMArrayTypeKind) ? 8 * LLVMABISizeOfType(w->layout, LLVMGetElementType(type)) * i
                                              : LLVMSizeOfTypeInBits(w->layout, LLVMGetElementType(type)) * i;
}

uint32_t leaf_count(LLVMTypeRef type)
{
    if (is_leaf(type))
        return !is_kind(type, LLVMVoidTypeKind);
    uint32_t count = 0;
    for (uint32_t i = 0; i < member_count(type); i++)
        count += leaf_count(member_type(type, i));
    return count;
}

static void list_leaves(const struct widener *w, LLVMTypeRef type, uint32_t offset, struct leaves *leaves)
{
    if (is_leaf(type)) {
        leaves->items[leaves->count++] = (struct leaf){ type, offset, LLVMSizeOfTypeInBits(w->layout, type) };
        return;
    }
    for (uint32_t i = 0; i < member_count(type); i++)
        list_leaves(w, member_type(type, i), offset + member_offset(w, type, i), leaves);
}

struct leaves leaves_of(struct widener *w, LLVMTypeRef type)
{
    struct leaves leaves = { 0, NEW(w, struct leaf, leaf_count(type)) };
    if (!is_kind(type, LLVMVoidTypeKind))
        list_leaves(w, type, 0, &leaves);
    return leaves;
}

static LLVMValueRef *split_into(struct widener *w, LLVMValueRef scalar, LLVMValueRef *out)
{
    LLVMTypeRef type = LLVMTypeOf(scalar);
    if (is_leaf(type)) {
        *out = scalar;
        return out + 1;
    }
    for (uint32_t i = 0; i < member_count(type); i++) {
        LLVMValueRef member = is_kind(type, LLVMVectorTypeKind)
                                  ? LLVMBuildExtractElement(w->b, scalar, LLVMConstInt(w->i32, i, false), "")
                                  : LLVMBuildExtractValue(w->b, scalar, i, "");
        out = split_into(w, member, out);
    }
    return out;
}

LLVMValueRef *split_leaves(struct widener *w, LLVMValueRef scalar)
{
    LLVMValueRef *leaves = NEW(w, LLVMValueRef, MAX(leaf_count(LLVMTypeOf(scalar)), 1));
    split_into(w, scalar, leaves);
    return leaves;
}

LLVMValueRef join_leaves(struct widener *w, LLVMTypeRef type, const LLVMValueRef *leaves)
{
    if (is_leaf(type))
        return *leaves;
    LLVMValueRef whole = LLVMGetPoison(type);
    for (uint32_t i = 0; i < member_count(type); i++) {
        LLVMValueRef member = join_leaves(w, member_type(type, i), leaves);
        leaves += leaf_count(member_type(type, i));
        whole = is_kind(type, LLVMVectorTypeKind)
                    ? LLVMBuildInsertElement(w->b, whole, member, LLVMConstInt(w->i32, i, false), "")
                    : LLVMBuildInsertValue(w->b, whole, member, i, "");
    }
    return whole;
}

static bool is_word_boolean(const struct widener *w, LLVMTypeRef leaf) { return leaf == w->i1 && w->isa != ISA_AVX512; }

LLVMTypeRef vector_type(const struct widener *w, LLVMTypeRef element) { return LLVMVectorType(element, w->lanes); }

LLVMTypeRef wide_type(const struct widener *w, LLVMTypeRef leaf)
{
    return vector_type(w, is_kind(leaf, LLVMPointerTypeKind) ? w->i64 : is_word_boolean(w, leaf) ? w->i32 : leaf);
}

/* Only the sign is tested, since blends and mask moves read nothing else. */
static LLVMValueRef is_negative(struct widener *w, LLVMValueRef value)
{
    return LLVMBuildICmp(w->b, LLVMIntSLT, value, LLVMConstNull(LLVMTypeOf(value)), "");
}

LLVMValueRef to_plain(struct widener *w, LLVMValueRef part, LLVMTypeRef leaf)
{
    return is_word_boolean(w, leaf) ? is_negative(w, part) : part;
}

LLVMValueRef from_plain(struct widener *w, LLVMValueRef vector)
{
    bool extends = is_word_boolean(w, LLVMGetElementType(LLVMTypeOf(vector)));
    return extends ? LLVMBuildSExt(w->b, vector, vector_type(w, w->i32), "") : vector;
}

LLVMValueRef to_element(struct widener *w, LLVMValueRef leaf)
{
    if (is_kind(LLVMTypeOf(leaf), LLVMPointerTypeKind))
        return LLVMBuildPtrToInt(w->b, leaf, w->i64, "");
    return is_word_boolean(w, LLVMTypeOf(leaf)) ? LLVMBuildSExt(w->b, leaf, w->i32, "") : leaf;
}

LLVMValueRef from_element(struct widener *w, LLVMValueRef element, LLVMTypeRef leaf)
{
    return is_kind(leaf, LLVMPointerTypeKind) ? LLVMBuildIntToPtr(w->b, element, leaf, "") : to_plain(w, element, leaf);
}

LLVMValueRef splat(struct widener *w, LLVMValueRef element)
{
    LLVMValueRef none = LLVMGetPoison(vector_type(w, LLVMTypeOf(element)));
    LLVMValueRef first = LLVMBuildInsertElement(w->b, none, element, LLVMConstNull(w->i64), "");
    return LLVMBuildShuffleVector(w->b, first, none, LLVMConstNull(vector_type(w, w->i32)), "");
}

LLVMValueRef lane_series(const struct widener *w, LLVMTypeRef element, uint64_t first, uint64_t step)
{
    LLVMValueRef elements[LANES_MAX];
    for (uint32_t i = 0; i < w->lanes; i++)
        elements[i] = i && !step ? elements[0] : LLVMConstInt(element, first + step * i, false);
    return LLVMConstVector(elements, w->lanes);
}

LLVMValueRef splat_integer(const struct widener *w, LLVMTypeRef element, uint64_t value)
{
    return lane_series(w, element, value, 0);
}

LLVMValueRef shuffle_lanes(struct widener *w, LLVMValueRef a, LLVMValueRef b, const uint32_t *indices, uint32_t count)
{
    LLVMValueRef elements[LANES_MAX];
    for (uint32_t i = 0; i < count; i++)
        elements[i] = LLVMConstInt(w->i32, indices[i], false);
    return LLVMBuildShuffleVector(w->b, a, b ? b : LLVMGetPoison(LLVMTypeOf(a)), LLVMConstVector(elements, count), "");
}

LLVMValueRef slice_lanes(struct widener *w, LLVMValueRef a, LLVMValueRef b, uint32_t first, uint32_t count)
{
    uint32_t indices[LANES_MAX];
    for (uint32_t i = 0; i < count; i++)
        indices[i] = first + i;
    return shuffle_lanes(w, a, b, indices, count);
}

LLVMValueRef concatenate_lanes(struct widener *w, const LLVMValueRef *pieces, uint32_t count)
{
    if (count == 1)
        return *pieces;
    LLVMValueRef low = concatenate_lanes(w, pieces, count / 2),
                 high = concatenate_lanes(w, pieces + count / 2, count / 2);
    return slice_lanes(w, low, high, 0, 2 * LLVMGetVectorSize(LLVMTypeOf(low)));
}

LLVMValueRef scalar_of(const struct widener *w, LLVMValueRef value)
{
    const struct node *node = node_of(w, value);
    return node ? node->scalar : value;
}

/* The outermost loop around the current block that the node is not in. NULL stands for an argument. */
static struct loop *outermost_loop_without(const struct widener *w, const struct node *node)
{
    struct loop *found = NULL;
    for (struct loop *loop = w->block->loop; loop && !(node && loop_contains(loop, node->block)); loop = loop->parent)
        found = loop;
    return found;
}

LLVMValueRef *parts_of(struct widener *w, LLVMValueRef value)
{
    const struct node *node = node_of(w, value);
    if (node && node->varying)
        return node->parts;

    LLVMBasicBlockRef here = LLVMGetInsertBlock(w->b);
    struct loop *loop = outermost_loop_without(w, node);
    if (loop)
        LLVMPositionBuilderBefore(w->b, LLVMGetBasicBlockTerminator(loop->before));
    LLVMValueRef *parts = split_leaves(w, scalar_of(w, value));
    for (uint32_t i = leaf_count(LLVMTypeOf(value)); i--;)
        parts[i] = LLVMIsUndef(parts[i]) ? LLVMGetUndef(wide_type(w, LLVMTypeOf(parts[i])))
                                         : splat(w, to_element(w, parts[i]));
    LLVMPositionBuilderAtEnd(w->b, here);
    return parts;
}

LLVMValueRef wide_of(struct widener *w, LLVMValueRef value) { return parts_of(w, value)[0]; }

LLVMValueRef *parts_in_space(struct widener *w, LLVMValueRef value, enum space space)
{
    if (space != SPACE_MIXED || space_of(w, value) != SPACE_LANE)
        return parts_of(w, value);
    LLVMValueRef *tagged = NEW(w, LLVMValueRef, 1);
    *tagged = LLVMBuildOr(w->b, wide_of(w, value), splat_integer(w, w->i64, 1ull << 63), "");
    return tagged;
}

void define_wide(struct widener *w, struct node *node, LLVMValueRef part)
{
    node->parts = NEW(w, LLVMValueRef, 1);
    node->parts[0] = part;
}

LLVMValueRef copy_instruction(struct widener *w, const struct node *node, const LLVMValueRef *operands)
{
    LLVMValueRef copy = LLVMInstructionClone(node->instruction);
    for (int i = 0, count = LLVMGetNumOperands(copy); i < count; i++)
        LLVMSetOperand(copy, i, operands ? operands[i] : scalar_of(w, operand(node, i)));
    LLVMInsertIntoBuilder(w->b, copy);
    return copy;
}

/* Shifts left by `left`, which may be negative, and changes the width without losing the bits that stay. */
static LLVMValueRef move_bits(struct widener *w, LLVMValueRef vector, int32_t left, LLVMTypeRef element)
{
    if (left < 0)
        vector = LLVMBuildLShr(w->b, vector, splat_integer(w, LLVMGetElementType(LLVMTypeOf(vector)), -left), "");
    vector = LLVMBuildIntCast2(w->b, vector, vector_type(w, element), false, "");
    return left > 0 ? LLVMBuildShl(w->b, vector, splat_integer(w, element, left), "") : vector;
}

static void add_bits(struct widener *w, LLVMValueRef *sum, LLVMValueRef bits)
{
    *sum = *sum ? LLVMBuildOr(w->b, *sum, bits, "") : bits;
}

void pack_words(struct widener *w, LLVMValueRef value, uint32_t offset, LLVMValueRef *words)
{
    struct leaves leaves = leaves_of(w, LLVMTypeOf(value));
    LLVMValueRef *parts = parts_of(w, value);
    for (uint32_t i = 0; i < leaves.count; i++) {
        struct leaf leaf = leaves.items[i];
        uint32_t start = offset + leaf.offset;
        LLVMTypeRef integer = vector_type(w, LLVMIntTypeInContext(w->context, leaf.bits));
        LLVMValueRef bits = LLVMIsUndef(parts[i])
                                ? LLVMConstNull(integer)
                                : LLVMBuildBitCast(w->b, to_plain(w, parts[i], leaf.type), integer, "");
        for (uint32_t word = start / 32; 32 * word < start + leaf.bits; word++)
            add_bits(w, &words[word], move_bits(w, bits, (int32_t)(start - 32 * word), w->i32));
    }
}

LLVMValueRef *unpack_words(struct widener *w, LLVMTypeRef type, uint32_t offset, const LLVMValueRef *words)
{
    struct leaves leaves = leaves_of(w, type);
    LLVMValueRef *parts = NEW(w, LLVMValueRef, leaves.count);
    for (uint32_t i = 0; i < leaves.count; i++) {
        struct leaf leaf = leaves.items[i];
        uint32_t start = offset + leaf.offset;
        LLVMTypeRef integer = LLVMIntTypeInContext(w->context, leaf.bits);
        for (uint32_t word = start / 32; 32 * word < start + leaf.bits; word++)
            add_bits(w, &parts[i], move_bits(w, words[word], (int32_t)(32 * word - start), integer));
        parts[i] = leaf.type == w->i1 ? from_plain(w, parts[i])
                                      : LLVMBuildBitCast(w->b, parts[i], wide_type(w, leaf.type), "");
    }
    return parts;
}
