/* Vectors for the native kernels. They are clang's, so the same code serves every instruction set. */
#pragma once

#include "util/halves.h"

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
#define TO_FLOATS(values) __builtin_convertvector(values, float __attribute__((ext_vector_type(sizeof(values) / 4))))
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
#if defined(__AVX2__) && !defined(__AVX512F__)
    return _mm256_movemask_ps((__m256)condition.lo) | _mm256_movemask_ps((__m256)condition.hi) << 8;
#else
    return __builtin_bit_cast(uint16_t, __builtin_convertvector(condition < 0, bits16));
#endif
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

/* All ones in the lanes that have their bit set. */
INLINE i32x16 spread_bits(uint32_t bits)
{
    return -__builtin_convertvector(__builtin_bit_cast(bits16, (uint16_t)bits), i32x16);
}

INLINE integers lanes_from_bits(uint32_t bits)
{
#ifdef __AVX512F__
    return spread_bits(bits);
#else
    return ((integers){ 1, 2, 4, 8, 16, 32, 64, 128 } & (int32_t)bits) != 0;
#endif
}

/* For words that are not read again at once: a load cannot take its value from a masked store. */
INLINE void store_where(void *place, integers condition, integers value)
{
#ifdef __AVX512F__
    _mm512_mask_storeu_epi32(place, lanes16(condition), (__m512i)value);
#else
    SET_WHERE(integers, *(integers *)place, condition, value);
#endif
}

INLINE uint32_t lanes_equal(const uint32_t words[16], uint32_t value)
{
    return lanes16(LOAD(i32x16, words) == (int32_t)value);
}

INLINE void set_lanes(void *words, uint32_t lanes, i32x16 values)
{
    SET_WHERE(i32x16, *(i32x16 *)words, spread_bits(lanes), values);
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

/* Only the lowest two bits of an index count. */
INLINE f32x4 permute4(f32x4 x, i32x4 indices)
{
#ifdef __AVX2__
    return _mm_permutevar_ps(x, (__m128i)indices);
#else
    indices &= 3;
    return (f32x4){ x[indices[0]], x[indices[1]], x[indices[2]], x[indices[3]] };
#endif
}

/* Of eight words, the one that each lane's index names. */
INLINE integers look_up8(const void *words, integers indices)
{
#if defined(__AVX512F__)
    return (integers)_mm512_permutexvar_epi32((__m512i)indices, _mm512_zextsi256_si512((__m256i)LOAD(i32x8, words)));
#elif defined(__AVX2__)
    return (integers)_mm256_permutevar8x32_epi32((__m256i)LOAD(i32x8, words), (__m256i)indices);
#else
    i32x8 all = LOAD(i32x8, words), found;
    for (int i = 0; i < 8; i++)
        found[i] = all[indices[i]];
    return found;
#endif
}

/* Four words for each lane, side by side. */
struct quads {
    floats rows[4];
};

/* For quad_of(). */
INLINE void store_quads(struct quads *to, struct quads quads)
{
#ifdef __AVX512F__
#pragma unroll
    for (int i = 0; i < 4; i++)
        store_halves(&to->rows[i], (halved_words)quads.rows[i]);
#else
    *to = quads;
#endif
}

INLINE f32x4 quad_of(const struct quads *quads, size_t lane)
{
    return ((const f32x4 *)&quads->rows[lane % 4])[lane / 4];
}

INLINE struct quads make_quads(floats a, floats b, floats c, floats d)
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
    return (struct quads){ { IN_QUADS(ab[0], cd[0], 0, 1, Y, Y + 1), IN_QUADS(ab[0], cd[0], 2, 3, Y + 2, Y + 3),
                             IN_QUADS(ab[1], cd[1], 0, 1, Y, Y + 1), IN_QUADS(ab[1], cd[1], 2, 3, Y + 2, Y + 3) } };
}

/* Eight words for each lane in turn. */
INLINE void store_quad_pairs(void *to, const struct quads halves[2])
{
    enum { Y = VECTOR_LANES };
#pragma unroll
    for (int i = 0; i < 4; i++) {
        floats a = halves[0].rows[i], b = halves[1].rows[i];
#define PAIR(q) __builtin_shufflevector(a, b, QUAD(4 * (q), 0, 1, 2, 3), QUAD(Y + 4 * (q), 0, 1, 2, 3))
        ((f32x8 *)to)[i] = PAIR(0), ((f32x8 *)to)[i + 4] = PAIR(1);
#ifdef __AVX512F__
        ((f32x8 *)to)[i + 8] = PAIR(2), ((f32x8 *)to)[i + 12] = PAIR(3);
#endif
    }
}

typedef VECTOR(int8_t, 16) i8x16;

INLINE uint32_t lanes_of_bytes(i8x16 condition) { return _mm_movemask_epi8((__m128i)condition); }

INLINE i8x16 to_bytes(i32x16 condition) { return __builtin_convertvector(condition, i8x16); }

/* The bytes, of 64, that have a bit set. */
INLINE uint64_t bytes_with(const uint8_t *bytes, uint8_t bit)
{
    typedef VECTOR(uint8_t, 64) u8x64;
    typedef bool bits64 __attribute__((ext_vector_type(64)));
    return __builtin_bit_cast(uint64_t, __builtin_convertvector((LOAD(u8x64, bytes) & bit) != 0, bits64));
}
