/* From a scalar program to an x86-64 object file. */
#pragma once

#include "compiler/program.h"
#include "util/isa.h"

#define X86_TRIPLE "x86_64-unknown-linux-gnu"
#define X86_DATA_LAYOUT "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"

/* One allocation, which is also what the disk cache holds. */
struct code_object {
    uint32_t group_bytes, stack_bytes;
    uint64_t size;
    char file[];
};

struct code_target {
    enum isa isa;
    uint32_t lanes;
    const char *symbol; /* The kernel's name in the object. */
};

/* WEFT_DUMP, or NULL. */
const char *dump_folder(void);
/* Call it before any other use of LLVM's x86 target. */
void start_x86_target(void);
/* Changes the program. Thread-safe. The caller frees the object. */
HRESULT generate_code(struct program *program, const struct code_target *target, struct code_object **out);
