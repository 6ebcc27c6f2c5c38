/* Small things that every layer uses. Freestanding, so that device code can include it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define INLINE static inline __attribute__((always_inline))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

INLINE uint64_t divide_up(uint64_t value, uint64_t divisor) { return (value + divisor - 1) / divisor; }
INLINE uint64_t align_up(uint64_t value, uint64_t alignment) { return divide_up(value, alignment) * alignment; }
INLINE uint32_t float_bits(float value) { return __builtin_bit_cast(uint32_t, value); }
INLINE float bits_float(uint32_t bits) { return __builtin_bit_cast(float, bits); }

const char *weft_version(void);
