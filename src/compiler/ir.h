/* Conveniences over LLVM's C API that the passes share. */
#pragma once

#include "util/d3d.h"

#include <llvm-c/Core.h>

/* Each may delete the current item, and add others before it. */
#define FOR_EACH(item, first, next_of, type) \
    for (type item = (first), item##_next; item && (item##_next = next_of(item), true); item = item##_next)
#define FOR_EACH_FUNCTION(item, module) FOR_EACH (item, LLVMGetFirstFunction(module), LLVMGetNextFunction, LLVMValueRef)
#define FOR_EACH_GLOBAL(item, module) FOR_EACH (item, LLVMGetFirstGlobal(module), LLVMGetNextGlobal, LLVMValueRef)
#define FOR_EACH_BLOCK(item, function) \
    FOR_EACH (item, LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock, LLVMBasicBlockRef)
#define FOR_EACH_INSTRUCTION(item, block) \
    FOR_EACH (item, LLVMGetFirstInstruction(block), LLVMGetNextInstruction, LLVMValueRef)

/* Gives what replaces the instruction (anything but NULL, for one without a value), or NULL to keep it. The builder
 * stands before the instruction. */
typedef LLVMValueRef rewrite_function(void *context, LLVMBuilderRef b, LLVMValueRef instruction);
void rewrite_instructions(LLVMValueRef function, rewrite_function *rewrite, void *context);
/* The same, from one instruction of a function to its end. */
void rewrite_from(LLVMValueRef start, rewrite_function *rewrite, void *context);

/* A context whose errors are logged, where LLVM's own would end the process. */
LLVMContextRef ir_context_create(void);
HRESULT ir_run_passes(LLVMModuleRef module, const char *passes);

const char *ir_name(LLVMValueRef value);
/* The name of the function that an instruction calls, or "". */
const char *ir_callee_name(LLVMValueRef instruction);
/* The number of the dx.op that an instruction calls, or -1. */
int64_t ir_dx_opcode(LLVMValueRef instruction);
/* The opcode of an instruction or a constant expression, or 0. */
LLVMOpcode ir_opcode(LLVMValueRef value);
/* The value of a constant integer, or 0. */
uint64_t ir_integer(LLVMValueRef value);
/* The width of an integer or floating-point type, or 0. */
uint32_t ir_scalar_bits(LLVMTypeRef type);
bool ir_is_float(LLVMTypeRef type);

void ir_set_attribute(LLVMValueRef function, const char *name, uint64_t value);
void ir_remove_attribute(LLVMValueRef function, const char *name);
bool ir_has_attribute(LLVMValueRef function, const char *name);

LLVMValueRef ir_call(LLVMBuilderRef b, LLVMValueRef function, LLVMValueRef *arguments, unsigned count);
/* Calls an intrinsic that is overloaded by the type of its first argument. */
LLVMValueRef ir_intrinsic(LLVMBuilderRef b, const char *name, LLVMValueRef *arguments, unsigned count);
/* Begins the name of a variable that is already in its final layout. */
#define IR_OURS "weft.bytes"
/* An alloca at the start of the function that the builder is in. */
LLVMValueRef ir_local(LLVMBuilderRef b, uint64_t bytes, uint32_t alignment);
LLVMValueRef ir_offset(LLVMBuilderRef b, LLVMValueRef pointer, uint64_t bytes);
/* Moves all that follows an instruction to a new block, which its own then branches to. */
LLVMBasicBlockRef ir_split_after(LLVMValueRef instruction);
/* A private constant global that holds the bytes. */
LLVMValueRef ir_constant_bytes(LLVMModuleRef module, const void *data, size_t size);
/* Marks a load as one of memory that does not change. */
void ir_mark_invariant(LLVMValueRef load);
bool ir_is_invariant(LLVMValueRef instruction);
