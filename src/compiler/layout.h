/* Where DXC puts things in payloads, attributes, locals and group memory. LLVM would align a vector to its size; here
 * it is aligned as its elements are, and a bool or a minimum-precision value takes four bytes. */
#pragma once

#include "compiler/ir.h"

struct layout {
    uint64_t size;
    uint32_t alignment;
};

/* `native` says whether 16-bit types are real ones. */
struct layout layout_of(LLVMTypeRef type, bool native);
/* The parts of a struct, an array or a vector. Anything else has none. */
uint64_t layout_part_count(LLVMTypeRef type);
LLVMTypeRef layout_part_type(LLVMTypeRef type, uint64_t part);
uint64_t layout_part_offset(LLVMTypeRef type, uint64_t part, bool native);
/* Writes a constant over zeros. */
void layout_store_constant(LLVMValueRef constant, bool native, uint8_t *bytes);
