/* Vectors for the traversal kernels, and the few operations that each instruction set does in its own way. */
#pragma once

#include "util/base.h"

#include <immintrin.h>

#define VECTOR(type, lanes) type __attribute__((ext_vector_type(lanes), aligned(4)))
typedef VECTOR(float, 4) f32x4;
typedef VECTOR(float, 8) f32x8;
typedef VECTOR(float, 16) f32x16;
typedef VECTOR(int32_t, 4) i32x4;
typedef VECTOR(int32_t, 8) i32x8;
typedef VECTOR(int32_t, 16) i32x16;
typedef bool bits8 __attribute__((ext_vector_type(8)));
typedef bool bits16 __attribute__((ext_vector_type(16)));

#define LOAD(type, address) (*(const type *)(address))
#define STORE(type, address, value) (*(type *)(address) = (value))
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
#define lanes_of lanes16
#else
typedef f32x8 floats;
typedef i32x8 integers;
#define lanes_of lanes8
#endif
enum { VECTOR_LANES = sizeof(floats) / sizeof(float) };

INLINE integers lanes_from_bits(uint32_t bits)
{
    static const int32_t each[16] = { 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768 };
    return (LOAD(integers, each) & (int32_t)bits) != 0;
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

#if defined(__AVX2__) && !defined(__AVX512F__)

/* Eight indices of four bits, one to a lane. The bits above the fourth are left as they fall. */
INLINE __m256i spread_nibbles(uint32_t nibbles)
{
    return _mm256_srlv_epi32(_mm256_set1_epi32(nibbles), _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
}

INLINE i32x8 permute16(i32x16 x, __m256i indices)
{
    __m256 low = _mm256_permutevar8x32_ps((__m256)x.lo, indices),
           high = _mm256_permutevar8x32_ps((__m256)x.hi, indices);
    return (i32x8)_mm256_blendv_ps(low, high, (__m256)_mm256_slli_epi32(indices, 28));
}

#endif

/* Takes the lanes of `a` and `b` in the order of `order`'s nibbles, and stores those that are chosen, packed.
 * Returns how many there are. Up to 16 words are written to each place. */
INLINE uint32_t store_chosen_in_order(i32x16 chosen, uint64_t order, i32x16 a, i32x16 b, int32_t *to_a, int32_t *to_b)
{
#if defined(__AVX512F__)
    i32x16 words = __builtin_shufflevector((i32x4)_mm_cvtsi64_si128(order), (i32x4){ 0 }, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1,
                                           1, 1, 1, 1, 1, 1);
    __m512i indices = (__m512i)(words >> (i32x16){ 0, 4, 8, 12, 16, 20, 24, 28, 0, 4, 8, 12, 16, 20, 24, 28 });
    __mmask16 mask = _mm512_movepi32_mask(_mm512_permutexvar_epi32(indices, (__m512i)chosen));
    indices = _mm512_mask_compress_epi32(indices, mask, indices);
    _mm512_storeu_si512(to_a, _mm512_permutexvar_epi32(indices, (__m512i)a));
    _mm512_storeu_si512(to_b, _mm512_permutexvar_epi32(indices, (__m512i)b));
    return __builtin_popcount(mask);
#elif defined(__AVX2__)
    __m128i nibbles = _mm_cvtsi64_si128(order);
    __m128i slots = _mm_unpacklo_epi8(nibbles, _mm_srli_epi16(nibbles, 4)) & _mm_set1_epi8(15);
    __m256i halves = _mm256_packs_epi32((__m256i)chosen.lo, (__m256i)chosen.hi);
    __m128i bytes = _mm_packs_epi16(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
    uint32_t mask = _mm_movemask_epi8(_mm_shuffle_epi8(_mm_shuffle_epi32(bytes, 0xd8), slots));
    uint64_t packed = _pext_u64(order, _pdep_u64(mask, 0x1111111111111111) * 15);
    uint32_t count = __builtin_popcount(mask);
    STORE(i32x8, to_a, permute16(a, spread_nibbles(packed)));
    STORE(i32x8, to_b, permute16(b, spread_nibbles(packed)));
    if (UNLIKELY(count > 8)) {
        STORE(i32x8, to_a + 8, permute16(a, spread_nibbles(packed >> 32)));
        STORE(i32x8, to_b + 8, permute16(b, spread_nibbles(packed >> 32)));
    }
    return count;
#else
    uint32_t count = 0, mask = lanes16(chosen);
    for (; mask; order >>= 4) {
        uint32_t slot = order & 15;
        to_a[count] = a[slot];
        to_b[count] = b[slot];
        count += mask >> slot & 1;
        mask &= ~(1u << slot);
    }
    return count;
#endif
}

/* Keeps the pairs whose key is at most `limit`, in order, and returns how many. Touches up to 15 more of each. */
INLINE uint32_t keep_up_to(int32_t limit, int32_t *keys, int32_t *values, uint32_t count)
{
    uint32_t kept = 0;
#if defined(__AVX512F__)
    for (uint32_t i = 0; i < count; i += 16) {
        __m512i key = _mm512_loadu_si512(keys + i), value = _mm512_loadu_si512(values + i);
        __mmask16 mask = _bzhi_u32(lanes16((i32x16)key <= limit), MIN(count - i, 16));
        _mm512_storeu_si512(keys + kept, _mm512_mask_compress_epi32(key, mask, key));
        _mm512_storeu_si512(values + kept, _mm512_mask_compress_epi32(value, mask, value));
        kept += __builtin_popcount(mask);
    }
#elif defined(__AVX2__)
    for (uint32_t i = 0; i < count; i += 8) {
        i32x8 key = LOAD(i32x8, keys + i), value = LOAD(i32x8, values + i);
        uint32_t mask = _bzhi_u32(lanes8(key <= limit), MIN(count - i, 8));
        __m256i indices = spread_nibbles(_pext_u32(0x76543210, _pdep_u32(mask, 0x11111111) * 15));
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
