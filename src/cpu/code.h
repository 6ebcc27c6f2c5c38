/* Machine code for a kernel: built, widened, compiled, cached and loaded. */
#pragma once

#include "compiler/program.h"
#include "util/settings.h"

enum { WAVE_LANES = 16, WAVE_LANES_MAX = 64 };

struct cpu_code {
    struct counted counted;
    wave_function *function; /* The kernel, which takes four pointers, with the mask added. */
    uint32_t lanes;
    uint32_t group_bytes;
    uint32_t stack_bytes; /* At least its frame. */
};

struct cpu_compiler;

/* Cheap: LLVM starts on first use. Code may outlive the compiler. */
HRESULT cpu_compiler_create(const struct settings *settings, struct cpu_compiler **out);
void cpu_compiler_destroy(struct cpu_compiler *compiler);

/* From now on this compiler's kernels return at the next turn of any loop. For a device that has hung. */
void cpu_compiler_halt(struct cpu_compiler *compiler);

/* Thread-safe. Equal requests share their code. `lanes` is 16, 32 or 64; or 1 for the scalar form, which tests hold the
 * widening pass against. */
HRESULT cpu_compile(struct cpu_compiler *compiler, const struct program_desc *desc, uint32_t lanes,
                    struct cpu_code **out);
