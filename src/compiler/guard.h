/* LLVM ends the process on what it calls a fatal error. This turns one into a failure. */
#pragma once

#include "util/d3d.h"

#include <llvm-c/Error.h>

/* Returns work(context), or fails with LLVM's message. In that case whatever the work held is lost, and the LLVM
 * objects that it touched must not be used or freed. Calls may nest. */
HRESULT llvm_guard(HRESULT (*work)(void *context), void *context);
/* Consumes the error, and logs it if there is one. */
HRESULT llvm_check(LLVMErrorRef error, const char *doing);
