/* Loads the four texels of each lane's bilinear footprint in one call. A general gather for each would spill the
 * caller's registers four times, and look for patterns that texels seldom have. */
#include "cpu/routines.h"

#include <string.h>

enum { SLICE = 16, HALF = 8, ALL = 0xffff };

typedef uint32_t words4 __attribute__((vector_size(16)));
typedef uint32_t words8 __attribute__((vector_size(32)));
typedef uint32_t words16 __attribute__((vector_size(64)));
typedef uint64_t pairs4 __attribute__((vector_size(32)));

#define UNROLLED _Pragma("clang loop unroll(full)")
#define SHUFFLE __builtin_shufflevector

/* Puts the 4 or 8 bytes at an address in one place of a vector. With AVX2 that is a broadcast from memory and a blend,
 * which unlike an insertion need no shuffle unit. */
INLINE words8 insert(words8 vector, const uint8_t *at, uint32_t words, uint32_t place)
{
    static const words8 numbers = { 0, 1, 2, 3, 4, 5, 6, 7 };
    uint64_t bits = 0;
    memcpy(&bits, at, words * sizeof(uint32_t));
    words8 everywhere = words == 1 ? (words8){ 0 } + (uint32_t)bits : (words8)((pairs4){ 0 } + bits);
#ifdef __AVX2__
    __asm__("" : "+x"(everywhere));
#endif
    words8 chosen = numbers / words == place;
    return place ? (everywhere & chosen) | (vector & ~chosen) : everywhere;
}

INLINE words8 two_rows(const uint8_t *low, const uint8_t *high)
{
    words4 first, second;
    memcpy(&first, low, sizeof first);
    memcpy(&second, high, sizeof second);
    return SHUFFLE(first, second, 0, 1, 2, 3, 4, 5, 6, 7);
}

#define EVENS(a, b) SHUFFLE(a, b, 0, 2, 8, 10, 4, 6, 12, 14)
#define ODDS(a, b) SHUFFLE(a, b, 1, 3, 9, 11, 5, 7, 13, 15)

/* One tap of eight lanes, as a vector for each word of the element. */
INLINE void load_eight(const uint8_t *data, const uint32_t *offsets, uint32_t words, words8 out[4])
{
    words8 rows[4] = { 0 };
    if (words == 1) {
        UNROLLED for (uint32_t lane = 0; lane < HALF; lane++) rows[0] = insert(rows[0], data + offsets[lane], 1, lane);
        out[0] = rows[0];
    } else if (words == 2) {
        UNROLLED for (uint32_t lane = 0; lane < HALF; lane++) rows[lane / 2 % 2] =
            insert(rows[lane / 2 % 2], data + offsets[lane], 2, lane % 2 + lane / 4 * 2);
        out[0] = EVENS(rows[0], rows[1]), out[1] = ODDS(rows[0], rows[1]);
    } else {
        UNROLLED for (uint32_t lane = 0; lane < 4; lane++) rows[lane] =
            two_rows(data + offsets[lane], data + offsets[lane + 4]);
        words8 even[] = { EVENS(rows[0], rows[1]), EVENS(rows[2], rows[3]) },
               odd[] = { ODDS(rows[0], rows[1]), ODDS(rows[2], rows[3]) };
        out[0] = EVENS(even[0], even[1]), out[1] = EVENS(odd[0], odd[1]);
        out[2] = ODDS(even[0], even[1]), out[3] = ODDS(odd[0], odd[1]);
    }
}

/* Inactive lanes read the view's first element. */
INLINE void load_slice(const uint8_t *data, uint32_t *block, size_t lanes, uint32_t words, uint32_t mask)
{
    static const words16 bits = { 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768 };
    if (mask != ALL) {
        UNROLLED for (size_t tap = 0; tap < FOOTPRINT_TAPS; tap++) * (words16 *)(block + tap * lanes) &=
            (bits & mask) == bits;
    }
    /* Scalar loads of the offsets are faster than the extractions that the compiler would turn them into. */
    __asm__("" : "+r"(block) : : "memory");
    UNROLLED for (size_t i = 0; i < 2 * FOOTPRINT_TAPS; i++)
    {
        uint32_t *half = block + i / 2 * lanes + i % 2 * HALF;
        words8 loaded[4];
        load_eight(data, half, words, loaded);
        UNROLLED for (size_t word = 0; word < words; word++) * (words8 *)(half + word * FOOTPRINT_TAPS * lanes) =
            loaded[word];
    }
}

INLINE void load_scattered(uint32_t *block, size_t lanes, uint32_t words, uint64_t mask)
{
    for (; mask; mask &= mask - 1) {
        uint32_t *lane = block + __builtin_ctzll(mask);
        const uint8_t *data =
            (const uint8_t *)((uintptr_t)lane[(FOOTPRINT_DATA + 1) * lanes] << 32 | lane[FOOTPRINT_DATA * lanes]);
        UNROLLED for (size_t tap = 0; tap < FOOTPRINT_TAPS; tap++)
        {
            const uint8_t *element = data + lane[tap * lanes];
            UNROLLED for (size_t word = 0; word < words; word++) memcpy(
                &lane[(word * FOOTPRINT_TAPS + tap) * lanes], element + word * sizeof(uint32_t), sizeof(uint32_t));
        }
    }
}

INLINE void load(const uint8_t *data, uint32_t *block, size_t lanes, uint32_t words, uint64_t mask)
{
    if (!data) {
        load_scattered(block, lanes, words, mask);
        return;
    }
    for (; mask; mask >>= SLICE, block += SLICE)
        load_slice(data, block, lanes, words, mask & ALL);
}

void ISA_NAME(cpu_load_footprints)(void *data, void *block, void *wave_size, void *element_bytes, uint64_t mask)
{
    if ((size_t)element_bytes <= sizeof(uint32_t))
        load(data, block, (size_t)wave_size, 1, mask);
    else if ((size_t)element_bytes == sizeof(uint64_t))
        load(data, block, (size_t)wave_size, 2, mask);
    else
        load(data, block, (size_t)wave_size, 4, mask);
}
