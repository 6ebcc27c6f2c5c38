/* From a scalar program to PTX for compute capability 7.0 or 8.0, which the driver compiles for whichever GPU it has.
 */
#pragma once

#include "compiler/program.h"

struct ptx {
    uint32_t group_bytes;
    uint32_t stack_bytes; /* For each thread, if the code is recursive. */
    char entry[48];       /* Its name, which a profiler shows: "weft_" and the kernel's. */
    char text[];
};

struct ptx_entry {
    uint32_t argument_bytes;
    uint32_t threads; /* The most in a block. */
    uint32_t blocks;  /* So many should fit a multiprocessor, which limits a thread's registers; 0 leaves that open. */
    bool keeps_denormals;
};

/* How many threads a multiprocessor holds when each has so many registers. */
enum {
    THREADS_OF_64_REGISTERS = 1024,
    THREADS_OF_72_REGISTERS = 896,
    THREADS_OF_80_REGISTERS = 768,
    THREADS_OF_128_REGISTERS = 512
};

/* For ptx_entry.blocks. No GPU is limited to fewer than 16. */
INLINE uint32_t resident_blocks(uint32_t threads, uint32_t in_block) { return MAX(MIN(threads / in_block, 16), 1); }

/* program_build() on this back end's library, with the lanes of each wave operation made explicit. */
HRESULT ptx_build_program(const struct program_desc *desc, struct program *out);
/* `capability` is the major one, 7 or 8. The caller frees the result. */
HRESULT ptx_write(struct program *program, struct ptx_entry entry, uint32_t capability, struct ptx **out);
/* With WEFT_DUMP, writes it to a file. */
HRESULT ptx_dump(const char *name, const struct ptx *ptx);
