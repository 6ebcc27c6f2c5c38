/* Loads the four texels of each lane's bilinear footprint in one call. A general gather for each would spill the
 * caller's registers four times, and look for patterns that texels seldom have. */
#include "cpu/routines.h"

#include <string.h>

enum { SLICE = 16, ALL = 0xffff, TAPS = 4 };

typedef uint32_t u32x8 __attribute__((vector_size(32)));
typedef uint32_t u32x16 __attribute__((vector_size(64)));

#define UNROLLED _Pragma("clang loop unroll(full)")

INLINE uint32_t word_at(const uint8_t *at)
{
    uint32_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* A broadcast from memory and a blend, which unlike an insertion need no shuffle unit. */
INLINE u32x8 load_eight(const uint8_t *data, const uint32_t *offsets)
{
    static const u32x8 numbers = { 0, 1, 2, 3, 4, 5, 6, 7 };
    u32x8 words = { 0 };
    UNROLLED for (uint32_t lane = 0; lane < 8; lane++)
    {
#ifdef __AVX2__
        u32x8 word = (u32x8){ 0 } + word_at(data + offsets[lane]);
        __asm__("" : "+x"(word));
        u32x8 chosen = lane ? numbers == lane : ~(u32x8){ 0 };
        words = (word & chosen) | (words & ~chosen);
#else
        words[numbers[lane]] = word_at(data + offsets[lane]);
#endif
    }
    return words;
}

/* Inactive lanes read the view's first word. */
INLINE void load_slice(const uint8_t *data, uint32_t *words, size_t lanes, uint32_t mask)
{
    static const u32x16 bits = { 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768 };
    if (mask != ALL) {
        UNROLLED for (size_t tap = 0; tap < TAPS; tap++) * (u32x16 *)(words + tap * lanes) &= (bits & mask) == bits;
    }
    /* Scalar loads of the offsets are faster than the extractions that the compiler would turn them into. */
    __asm__("" : "+r"(words) : : "memory");
    UNROLLED for (size_t i = 0; i < 2 * TAPS; i++)
    {
        uint32_t *half = words + i / 2 * lanes + i % 2 * 8;
        *(u32x8 *)half = load_eight(data, half);
    }
}

void ISA_NAME(cpu_load_footprints)(void *data, void *block, void *wave_size, void *unused, uint64_t mask)
{
    for (uint32_t *words = block; mask; mask >>= SLICE, words += SLICE)
        load_slice(data, words, (size_t)wave_size, mask & ALL);
}

void ISA_NAME(cpu_load_scattered_footprints)(void *unused, void *block, void *wave_size, void *none, uint64_t mask)
{
    size_t lanes = (size_t)wave_size;
    for (; mask; mask &= mask - 1) {
        uint32_t *words = (uint32_t *)block + __builtin_ctzll(mask);
        const uint8_t *data = (const uint8_t *)((uintptr_t)words[(TAPS + 1) * lanes] << 32 | words[TAPS * lanes]);
        UNROLLED for (size_t tap = 0; tap < TAPS; tap++) words[tap * lanes] = word_at(data + words[tap * lanes]);
    }
}
