#include "device/fault.h"

/* On the CPU these are host functions, so that each shader need not compile them. */
#if !defined(WEFT_BITCODE) || defined(__NVPTX__)

static void copy_text(char *to, size_t size, const char *from)
{
    size_t length = 0;
#pragma clang loop unroll(disable)
    for (; length + 1 < size && from[length]; length++)
        to[length] = from[length];
    to[length] = 0;
}

static bool claim(struct fault *fault, const char *format, uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
    if (__atomic_exchange_n(&fault->raised, 1, __ATOMIC_RELAXED))
        return false;
    copy_text(fault->format, sizeof fault->format, format);
    fault->values[0] = a;
    fault->values[1] = b;
    fault->values[2] = c;
    fault->values[3] = d;
    return true;
}

void fault_raise(struct fault *fault, const char *format, uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
    claim(fault, format, a, b, c, d);
}

void fault_raise_in_shader(struct fault *fault, const char *place, uint32_t line, uint32_t x, uint32_t y, uint32_t z,
                           const char *format, uint64_t a, uint64_t b, uint64_t c)
{
    if (!claim(fault, format, a, b, c, 0))
        return;
    copy_text(fault->place, sizeof fault->place, place);
    fault->line = line;
    fault->thread[0] = x;
    fault->thread[1] = y;
    fault->thread[2] = z;
}

#endif
