/* LLVM turns a memset or memcpy of more than 64 bytes into a loop over single bytes, where a GPU has no library to
 * call. Afterwards none of a constant size is that long. */
#pragma once

#include <llvm-c/Core.h>

/* Run it after the last optimisation, since SROA needs them whole. */
void split_block_moves(LLVMModuleRef module);
