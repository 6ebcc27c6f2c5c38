/* The functions of device/builtins.h, as they appear in LLVM IR. */
#pragma once

#include "device/builtins.h"

#include <llvm-c/Core.h>

enum builtin {
    BUILTIN_NONE,
    BUILTIN_LANE_MEMORY,
    BUILTIN_CALL,
    BUILTIN_SIZE,
    BUILTIN_ASSUME_FULL,
    BUILTIN_LANE,
    BUILTIN_BALLOT,
    BUILTIN_FIRST,
    BUILTIN_READ,
    BUILTIN_REDUCE,
    BUILTIN_PREFIX,
    BUILTIN_QUAD_LOAD,
    BUILTIN_QUAD_STORE,
};

enum builtin builtin_of_function(LLVMValueRef function);
/* Accepts any value. */
enum builtin builtin_called(LLVMValueRef value);
/* The value that leaves another unchanged under the operation. */
LLVMValueRef wave_identity(enum wave_operation operation, LLVMTypeRef type);
LLVMTypeRef wave_function_type(LLVMContextRef context);
