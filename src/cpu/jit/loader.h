/* Puts object files into executable memory, and binds them to the host functions. */
#pragma once

#include "cpu/jit/generate.h"

#include <llvm-c/LLJIT.h>

/* Code that it loads watches `halt_flag`. */
HRESULT loader_create(enum isa isa, atomic_uint *halt_flag, LLVMOrcLLJITRef *out);
/* Accepts NULL. */
void loader_destroy(LLVMOrcLLJITRef loader);

struct loaded_code {
    wave_function *function;
    LLVMOrcResourceTrackerRef tracker;
};

/* Thread-safe. No two objects that are loaded at once may have the same symbol. */
HRESULT loader_load(LLVMOrcLLJITRef loader, const struct code_object *object, const char *symbol,
                    struct loaded_code *out);
/* Accepts one that is all zeros. */
void loader_unload(struct loaded_code *code);
