/* Compiles a function named `kernel` from LLVM's text form, with no shader or library in the way. */
#pragma once

#include "cpu/jit/loader.h"

struct kernel {
    LLVMOrcLLJITRef loader;
    struct loaded_code code;
    uint32_t stack_bytes;
    atomic_uint halt_flag;
};

/* `passes` run on the scalar function first. */
HRESULT kernel_compile(struct kernel *kernel, const char *text, const char *passes, enum isa isa, uint32_t lanes);
void kernel_free(struct kernel *kernel);
bool can_run(enum isa isa);
