/* How device code reports a mistake. The first one is kept; the host prints it and removes the device. */
#pragma once

#include "device/builtins.h"

struct fault {
    uint32_t raised;
    uint32_t line;      /* In the shader's source, or 0. */
    uint32_t thread[3]; /* The ray's or thread's index. */
    uint64_t values[4];
    char format[240]; /* For printf, with only %llu and %llx, which take the values in turn. */
    char place[240];  /* The shader and its source file; empty outside shaders. */
};

/* A stream has one of each. A notice is a mistake that hardware hides: the debug layer prints it, and the device lives.
 */
enum { FAULT_FATAL, FAULT_NOTICE, FAULT_COUNT };

PER_LANE void fault_raise(struct fault *fault, const char *format, uint64_t a, uint64_t b, uint64_t c, uint64_t d);
PER_LANE void fault_raise_in_shader(struct fault *fault, const char *place, uint32_t line, uint32_t x, uint32_t y,
                                    uint32_t z, const char *format, uint64_t a, uint64_t b, uint64_t c);
