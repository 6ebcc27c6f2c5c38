/* Vectors for the traversal kernels, and the few operations that each instruction set does in its own way. */
#pragma once

#include "util/base.h"

#include <immintrin.h>

#define FOR_EACH_BIT(index, bits)                              \
    for (__typeof__((bits) + 0u) index##_left = (bits), index; \
         index##_left && (index = __builtin_ctzg(index##_left), true); index##_left &= index##_left - 1)

#define VECTOR(type, lanes) type __attribute__((ext_vector_type(lanes), aligned(4)))
typedef VECTOR(float, 4) f32x4;
typedef VECTOR(float, 8) f32x8;
typedef VECTOR(float, 16) f32x16;
typedef VECTOR(int32_t, 4) i32x4;
typedef VECTOR(int32_t, 8) i32x8;
typedef VECTOR(int32_t, 16) i32x16;
typedef VECTOR(uint32_t, 16) u32x16;
typedef bool bits8 __attribute__((ext_vector_type(8)));
typedef bool bits16 __attribute__((ext_vector_type(16)));

#define LOAD(type, address) (*(const type *)(address))
#define STORE(type, address, value) (*(type *)(address) = (value))
#define SET_WHERE(type, place, condition, value) ((place) = (condition) ? (type)(value) : (place))
#define ABS(x) __builtin_elementwise_abs(x)
#define INTEGER_MIN(a, b) __builtin_elementwise_min(a, b)
#define INTEGER_MAX(a, b) __builtin_elementwise_max(a, b)

/* A bit for each lane in which a comparison holds. */
INLINE uint32_t lanes4(i32x4 condition) { return _mm_movemask_ps((__m128)condition); }
INLINE uint32_t lanes8(i32x8 condition)
{
    return __builtin_bit_cast(uint8_t, __builtin_convertvector(condition < 0, bits8));
}
INLINE uint32_t lanes16(i32x16 condition)
{
    return __builtin_bit_cast(uint16_t, __builtin_convertvector(condition < 0, bits16));
}

/* The widest vectors that are worth having: a whole wave, or half of one. */
#ifdef __AVX512F__
typedef f32x16 floats;
typedef i32x16 integers;
typedef uint16_t lane_bits;
#define lanes_of lanes16
#else
typedef f32x8 floats;
typedef i32x8 integers;
typedef uint8_t lane_bits;
#define lanes_of lanes8
#endif
enum { VECTOR_LANES = sizeof(floats) / sizeof(float) };

INLINE integers lanes_from_bits(uint32_t bits)
{
    static const int32_t each[16] = { 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768 };
    return (LOAD(integers, each) & (int32_t)bits) != 0;
}

INLINE uint32_t lanes_equal(const uint32_t words[16], uint32_t value)
{
    return lanes16(LOAD(i32x16, words) == (int32_t)value);
}

INLINE void set_lanes(void *words, uint32_t lanes, i32x16 values)
{
    const i32x16 each = { 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768 };
    SET_WHERE(i32x16, *(i32x16 *)words, (each & (int32_t)lanes) != 0, values);
}

INLINE float lowest(floats x)
{
#ifdef __AVX512F__
    f32x8 half = MIN(x.lo, x.hi);
#else
    f32x8 half = x;
#endif
    f32x4 quarter = MIN(half.lo, half.hi);
    quarter = MIN(quarter, quarter.zwzw);
    return MIN(quarter.x, quarter.y);
}

INLINE float highest(floats x) { return -lowest(-x); }

INLINE f32x8 swap_pairs(f32x8 x) { return __builtin_shufflevector(x, x, 1, 0, 3, 2, 5, 4, 7, 6); }

INLINE f32x4 permute4(f32x4 x, i32x4 indices)
{
#ifdef __AVX2__
    return _mm_permutevar_ps(x, (__m128i)indices);
#else
    return (f32x4){ x[indices[0]], x[indices[1]], x[indices[2]], x[indices[3]] };
#endif
}

/* Turns four vectors into groups of four, one from each: lane i's goes to places[i] + offset. */
INLINE void scatter_quads(uint8_t *const *places, size_t offset, floats a, floats b, floats c, floats d)
{
#ifdef __AVX512F__
#define IN_QUADS(x, y, i, j, k, l) \
    __builtin_shufflevector(x, y, QUAD(0, i, j, k, l), QUAD(4, i, j, k, l), QUAD(8, i, j, k, l), QUAD(12, i, j, k, l))
#else
#define IN_QUADS(x, y, i, j, k, l) __builtin_shufflevector(x, y, QUAD(0, i, j, k, l), QUAD(4, i, j, k, l))
#endif
#define QUAD(first, i, j, k, l) (first) + (i), (first) + (j), (first) + (k), (first) + (l)
    enum { Y = VECTOR_LANES };
    floats ab[2] = { IN_QUADS(a, b, 0, Y, 1, Y + 1), IN_QUADS(a, b, 2, Y + 2, 3, Y + 3) };
    floats cd[2] = { IN_QUADS(c, d, 0, Y, 1, Y + 1), IN_QUADS(c, d, 2, Y + 2, 3, Y + 3) };
    union {
        floats whole;
        f32x4 quads[VECTOR_LANES / 4];
    } rows[4] = { { IN_QUADS(ab[0], cd[0], 0, 1, Y, Y + 1) },
                  { IN_QUADS(ab[0], cd[0], 2, 3, Y + 2, Y + 3) },
                  { IN_QUADS(ab[1], cd[1], 0, 1, Y, Y + 1) },
                  { IN_QUADS(ab[1], cd[1], 2, 3, Y + 2, Y + 3) } };
#pragma unroll
    for (int i = 0; i < VECTOR_LANES; i++)
        STORE(f32x4, places[i] + offset, rows[i % 4].quads[i / 4]);
}

/* An order is sixteen lane numbers of four bits each. */
#define NATURAL_ORDER 0xfedcba9876543210

typedef VECTOR(int8_t, 16) i8x16;

INLINE uint32_t lanes_of_bytes(i8x16 condition) { return _mm_movemask_epi8((__m128i)condition); }

/* Bit i tells whether the comparison holds in the order's lane i. */
INLINE uint32_t lanes_in_order(i8x16 condition, const uint64_t *order)
{
#ifdef __AVX2__
    __m128i nibbles = _mm_cvtsi64_si128(*order);
    __m128i lanes = _mm_unpacklo_epi8(nibbles, _mm_srli_epi16(nibbles, 4)) & _mm_set1_epi8(15);
    return _mm_movemask_epi8(_mm_shuffle_epi8((__m128i)condition, lanes));
#else
    uint32_t bits = lanes_of_bytes(condition), ordered = 0;
    for (int i = 0; i < 16; i++)
        ordered |= (bits >> (*order >> 4 * i & 15) & 1) << i;
    return ordered;
#endif
}

INLINE i8x16 to_bytes(i32x16 condition) { return __builtin_convertvector(condition, i8x16); }

/* The bytes, of 64, that have a bit set. */
INLINE uint64_t bytes_with(const uint8_t *bytes, uint8_t bit)
{
    typedef VECTOR(uint8_t, 64) u8x64;
    typedef bool bits64 __attribute__((ext_vector_type(64)));
    return __builtin_bit_cast(uint64_t, __builtin_convertvector((LOAD(u8x64, bytes) & bit) != 0, bits64));
}

/* The part of an order that is chosen by the bits of `lanes`. */
INLINE uint64_t pick(uint64_t order, uint32_t lanes)
{
#ifdef __AVX2__
    return _pext_u64(order, _pdep_u64(lanes, 0x1111111111111111) * 15);
#else
    uint64_t picked = 0;
    for (int i = 0; lanes; lanes &= lanes - 1, i += 4)
        picked |= (order >> 4 * __builtin_ctz(lanes) & 15) << i;
    return picked;
#endif
}

#ifdef __AVX2__
/* Eight lane numbers, one to a lane. The bits above the fourth are left as they fall. */
INLINE __m256i spread_order(uint32_t order)
{
    return _mm256_srlv_epi32(_mm256_set1_epi32(order), _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
}
#endif

/* Copies the words that the first eight numbers of an order name. */
INLINE void copy_in_order(void *to, const void *sixteen, uint32_t order)
{
#ifdef __AVX2__
    __m256i lanes = spread_order(order);
    __m256 low = _mm256_permutevar8x32_ps(LOAD(f32x16, sixteen).lo, lanes);
    __m256 high = _mm256_permutevar8x32_ps(LOAD(f32x16, sixteen).hi, lanes);
    STORE(f32x8, to, _mm256_blendv_ps(low, high, (__m256)_mm256_slli_epi32(lanes, 28)));
#else
    for (int i = 0; i < 8; i++)
        ((int32_t *)to)[i] = ((const int32_t *)sixteen)[order >> 4 * i & 15];
#endif
}

#ifdef __AVX512F__
INLINE i32x16 spread_whole_order(const uint64_t *order)
{
    i32x4 halves = (i32x4)_mm_cvtsi64_si128(*order);
    return halves.xxxxxxxxyyyyyyyy >> (i32x16){ 0, 4, 8, 12, 16, 20, 24, 28, 0, 4, 8, 12, 16, 20, 24, 28 };
}

INLINE i32x16 permute16(i32x16 x, i32x16 lanes) { return (i32x16)_mm512_permutexvar_epi32((__m512i)lanes, (__m512i)x); }
INLINE i32x16 compress16(i32x16 x, uint32_t lanes) { return (i32x16)_mm512_mask_compress_epi32((__m512i)x, lanes, (__m512i)x); }
#endif

/* Keeps the pairs whose key is at most `limit`, in order, and returns how many. Touches up to 15 more of each. */
INLINE uint32_t keep_up_to(int32_t limit, int32_t *keys, int32_t *values, uint32_t count)
{
    uint32_t kept = 0;
#if defined(__AVX512F__)
    uint32_t i = 0;
    do {
        i32x16 key = LOAD(i32x16, keys + i), value = LOAD(i32x16, values + i);
        uint32_t lanes = _bzhi_u32(lanes16(key <= limit), MIN(count - i, 16));
        STORE(i32x16, keys + kept, compress16(key, lanes));
        STORE(i32x16, values + kept, compress16(value, lanes));
        kept += __builtin_popcount(lanes);
    } while (UNLIKELY((i += 16) < count));
#elif defined(__AVX2__)
    for (uint32_t i = 0; i < count; i += 8) {
        i32x8 key = LOAD(i32x8, keys + i), value = LOAD(i32x8, values + i);
        uint32_t mask = _bzhi_u32(lanes8(key <= limit), MIN(count - i, 8));
        __m256i indices = spread_order(pick(NATURAL_ORDER, mask));
        STORE(i32x8, keys + kept, (i32x8)_mm256_permutevar8x32_epi32((__m256i)key, indices));
        STORE(i32x8, values + kept, (i32x8)_mm256_permutevar8x32_epi32((__m256i)value, indices));
        kept += __builtin_popcount(mask);
    }
#else
    for (uint32_t i = 0; i < count; i++) {
        int32_t key = keys[i];
        keys[kept] = key;
        values[kept] = values[i];
        kept += key <= limit;
    }
#endif
    return kept;
}
