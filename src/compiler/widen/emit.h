/* Writing the wide kernel's instructions, at the builder's place and for the lanes of the current block. */
#pragma once

#include "compiler/widen/widen.h"
#include "compiler/widen/widener.h"

/* values.c */

/* A part of a type that has no parts. Its place is in bits, as it would lie in memory. */
struct leaf {
    LLVMTypeRef type;
    uint32_t offset, bits;
};

struct leaves {
    uint32_t count;
    struct leaf *items;
};

/* The type of a value, or of its elements if it is a vector. */
LLVMTypeRef element_of(LLVMValueRef value);
LLVMTypeRef member_type(LLVMTypeRef type, uint32_t i);
uint32_t leaf_count(LLVMTypeRef type);
struct leaves leaves_of(struct widener *w, LLVMTypeRef type);
LLVMValueRef *split_leaves(struct widener *w, LLVMValueRef scalar);
LLVMValueRef join_leaves(struct widener *w, LLVMTypeRef type, const LLVMValueRef *leaves);

/* A varying leaf is a vector of its type, with two exceptions. Pointers are 64-bit integers. Booleans, and so masks,
 * are words of all ones or all zeros before AVX-512, where LLVM would pack and unpack vectors of bits at every use. */
LLVMTypeRef wide_type(const struct widener *w, LLVMTypeRef leaf);
LLVMTypeRef vector_type(const struct widener *w, LLVMTypeRef element);
/* Between that form and the plain vector that LLVM's instructions take and give. */
LLVMValueRef to_plain(struct widener *w, LLVMValueRef part, LLVMTypeRef leaf);
LLVMValueRef from_plain(struct widener *w, LLVMValueRef vector);
/* Between a scalar leaf and one element of its wide form. */
LLVMValueRef to_element(struct widener *w, LLVMValueRef leaf);
LLVMValueRef from_element(struct widener *w, LLVMValueRef element, LLVMTypeRef leaf);

LLVMValueRef splat(struct widener *w, LLVMValueRef element);
LLVMValueRef splat_integer(const struct widener *w, LLVMTypeRef element, uint64_t value);
/* first + step * lane. */
LLVMValueRef lane_series(const struct widener *w, LLVMTypeRef element, uint64_t first, uint64_t step);
/* `b` may be NULL. */
LLVMValueRef shuffle_lanes(struct widener *w, LLVMValueRef a, LLVMValueRef b, const uint32_t *indices, uint32_t count);

/* `count` elements of a and b put end to end, from `first` on. */
LLVMValueRef slice_lanes(struct widener *w, LLVMValueRef a, LLVMValueRef b, uint32_t first, uint32_t count);
/* The count is a power of two. */
LLVMValueRef concatenate_lanes(struct widener *w, const LLVMValueRef *pieces, uint32_t count);

/* What a value of the scalar kernel has become. Only a uniform one has a scalar form. */
LLVMValueRef scalar_of(const struct widener *w, LLVMValueRef value);
LLVMValueRef *parts_of(struct widener *w, LLVMValueRef value);
LLVMValueRef wide_of(struct widener *w, LLVMValueRef value);
/* The same, for a use that wants pointers of this space. */
LLVMValueRef *parts_in_space(struct widener *w, LLVMValueRef value, enum space space);
void define_wide(struct widener *w, struct node *node, LLVMValueRef part);
/* Repeats the instruction in the wide kernel, with these operands, or with their scalar forms if that is NULL. */
LLVMValueRef copy_instruction(struct widener *w, const struct node *node, const LLVMValueRef *operands);

/* Between a value and the vectors of words that hold its bits from `offset` on. Packing adds to words that are NULL
 * or have zeros there. */
void pack_words(struct widener *w, LLVMValueRef value, uint32_t offset, LLVMValueRef *words);
LLVMValueRef *unpack_words(struct widener *w, LLVMTypeRef type, uint32_t offset, const LLVMValueRef *words);

/* masks.c */

LLVMValueRef mask_of_bits(struct widener *w, LLVMValueRef bits);
LLVMValueRef bits_of_mask(struct widener *w, LLVMValueRef mask);
LLVMValueRef any_lane(struct widener *w, LLVMValueRef mask);
LLVMValueRef every_lane(struct widener *w, LLVMValueRef mask);
/* Whether that is known already. */
bool is_all_lanes(LLVMValueRef mask);
LLVMValueRef among_active(struct widener *w, LLVMValueRef mask);
LLVMValueRef blend_lanes(struct widener *w, LLVMValueRef mask, LLVMValueRef chosen, LLVMValueRef other);
LLVMValueRef active_bits(struct widener *w);
/* The bits must not be zero. */
LLVMValueRef first_lane(struct widener *w, LLVMValueRef bits);
LLVMValueRef last_lane(struct widener *w, LLVMValueRef bits);
LLVMBasicBlockRef new_block(struct widener *w);
void mark_likely(struct widener *w, LLVMValueRef branch, bool outcome);

/* lane_loops.c */

/* The lane may be NULL for a uniform value. */
LLVMValueRef value_in_lane(struct widener *w, LLVMValueRef value, LLVMValueRef lane);

/* waves.c */

LLVMValueRef combine_values(struct widener *w, enum wave_operation operation, LLVMValueRef x, LLVMValueRef y);
/* Of a value of the scalar kernel, over the active lanes. */
LLVMValueRef reduce_lanes(struct widener *w, enum wave_operation operation, LLVMValueRef value);
/* Of a vector, over the active lanes below each. */
LLVMValueRef prefix_of_lanes(struct widener *w, enum wave_operation operation, LLVMValueRef x);

/* atomics.c */

/* As copy_instruction(), but with no lock where none is needed. */
LLVMValueRef copy_without_lock(struct widener *w, const struct node *node, const LLVMValueRef *operands);

/* Each of these writes one kind of node. */
void emit_node(struct widener *w, struct node *node);
void emit_address(struct widener *w, struct node *node);
void emit_local(struct widener *w, struct node *node);
void emit_load(struct widener *w, struct node *node);
void emit_store(struct widener *w, struct node *node);
void emit_builtin(struct widener *w, struct node *node);
void emit_wave_call(struct widener *w, struct node *node);
/* Runs the scalar instruction for each active lane, in rising order. */
void emit_per_lane(struct widener *w, struct node *node);
/* These give false for a case that they leave to emit_per_lane(). */
bool emit_intrinsic(struct widener *w, struct node *node);
bool emit_combined_atomic(struct widener *w, struct node *node);

/* For a uniform node. False leaves it to be copied. */
bool emit_checked_load(struct widener *w, struct node *node);

/* properties.c, but for those that belong with a table or a layout elsewhere. */

bool is_division(LLVMOpcode opcode);
/* Whether it is a constant by which no division traps. */
bool has_safe_divisor(const struct node *node);
bool starts_lifetime(const struct node *node);
/* Whether the node may run with no active lane. */
bool can_speculate(const struct widener *w, const struct node *node);
/* Whether its result follows from its operands alone, whichever lanes are active. */
bool is_pure(const struct widener *w, const struct node *node);
bool lets_lane_pointer_out(const struct widener *w, const struct node *node);
/* See node.origin. */
const struct block *origin_of(struct widener *w, const struct node *node);
const struct block *origin_of_load(struct widener *w, const struct node *node);
bool is_elementwise_intrinsic(LLVMValueRef call);
/* An integer minimum or maximum. */
bool is_clamp(LLVMValueRef call);
