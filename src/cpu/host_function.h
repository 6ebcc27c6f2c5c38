/* How generated code reaches native code, and the other way round.
 *
 * A kernel is a wave_function: four pointers that are the same in all lanes, and a mask that is not zero and has no
 * bit past the wave's size. It follows the System V rules and runs in its caller's floating-point mode. A block
 * that it gives to lane_memory() must be aligned to 4 * lanes bytes.
 *
 * A function that the bitcode only declares is a host function, found by name when the code is loaded.
 * - Given to wave_call(), it is a wave_function, and runs once for each distinct set of arguments. Lane memory arrives
 *   as a block of `words[][lanes]`, which is aligned to 4 * lanes bytes. The words
 *   of lanes outside the mask must keep their values. Pass wave_size() as an argument if the width can vary.
 * - Called directly, it runs for each active lane in rising order, like a PER_LANE function, and takes no pointer to
 *   lane memory. If it is declared `pure` or `const` and its arguments are the same in all lanes, it runs once. */
#pragma once

#include "util/isa.h"

struct host_function {
    const char *name;
    void (*code[ISA_COUNT])(void);
};

#define HOST_FUNCTION_ENTRY(name, sse2, avx2, avx512)                                                          \
    __attribute__((used, retain, section("host_functions"))) static const struct host_function host_##name = { \
        #name, { (void (*)(void))(sse2), (void (*)(void))(avx2), (void (*)(void))(avx512) }                    \
    }

/* At file scope, after the function, which may be static. */
#define HOST_FUNCTION(name) HOST_FUNCTION_ENTRY(name, name, name, name)
/* For name_sse2, name_avx2 and name_avx512, after ISA_DECLARE and in a file that is compiled once. */
#define HOST_FUNCTION_PER_ISA(name) HOST_FUNCTION_ENTRY(name, name##_sse2, name##_avx2, name##_avx512)
