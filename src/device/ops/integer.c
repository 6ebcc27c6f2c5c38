/* Integer and bit operations (DXIL.rst, "Instructions"). */
#include "device/invocation.h"

/* DXIL counts FirstbitHi and FirstbitSHi from the top. */
#define FOR_WIDTH(bits, S, U)                                                                    \
    S op_IMax_i##bits(struct invocation *in, S a, S b) { return MAX(a, b); }                     \
    S op_IMin_i##bits(struct invocation *in, S a, S b) { return MIN(a, b); }                     \
    U op_UMax_i##bits(struct invocation *in, U a, U b) { return MAX(a, b); }                     \
    U op_UMin_i##bits(struct invocation *in, U a, U b) { return MIN(a, b); }                     \
    U op_IMad_i##bits(struct invocation *in, U a, U b, U c) { return a * b + c; }                \
    U op_UMad_i##bits(struct invocation *in, U a, U b, U c) { return a * b + c; }                \
    U op_Bfrev_i##bits(struct invocation *in, U x) { return __builtin_bitreverse##bits(x); }     \
    uint32_t op_Countbits_i##bits(struct invocation *in, U x) { return __builtin_popcountg(x); } \
    uint32_t op_FirstbitLo_i##bits(struct invocation *in, U x) { return __builtin_ctzg(x, -1); } \
    uint32_t op_FirstbitHi_i##bits(struct invocation *in, U x) { return __builtin_clzg(x, -1); } \
    uint32_t op_FirstbitSHi_i##bits(struct invocation *in, S x) { return __builtin_clzg((U)(x < 0 ? ~x : x), -1); }
FOR_WIDTH(16, int16_t, uint16_t)
FOR_WIDTH(32, int32_t, uint32_t)
FOR_WIDTH(64, int64_t, uint64_t)

INLINE void high_and_low(uint32_t *out, uint64_t product)
{
    out[0] = product >> 32;
    out[1] = product;
}

void op_IMul(struct invocation *in, uint32_t *out, int32_t a, int32_t b) { high_and_low(out, (int64_t)a * b); }
void op_UMul(struct invocation *in, uint32_t *out, uint32_t a, uint32_t b) { high_and_low(out, (uint64_t)a * b); }

void op_UDiv(struct invocation *in, uint32_t *out, uint32_t a, uint32_t b)
{
    uint32_t divisor = MAX(b, 1), ones_if_zero = b ? 0 : UINT32_MAX;
    out[0] = a / divisor | ones_if_zero;
    out[1] = a % divisor | ones_if_zero;
}

struct with_carry {
    uint32_t value;
    bool carry;
};

void op_UAddc(struct invocation *in, struct with_carry *out, uint32_t a, uint32_t b)
{
    out->value = a + b;
    out->carry = a + b < a;
}

void op_USubb(struct invocation *in, struct with_carry *out, uint32_t a, uint32_t b)
{
    out->value = a - b;
    out->carry = a < b;
}

INLINE uint32_t unsigned_byte(uint32_t word, uint32_t i) { return word >> 8 * i & 0xff; }
INLINE int32_t signed_byte(uint32_t word, uint32_t i) { return (int32_t)(word << (24 - 8 * i)) >> 24; }

uint32_t op_Msad(struct invocation *in, uint32_t reference, uint32_t source, uint32_t sum)
{
    UNROLL
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t a = unsigned_byte(reference, i), b = unsigned_byte(source, i);
        sum += a ? MAX(a, b) - MIN(a, b) : 0;
    }
    return sum;
}

uint32_t op_Ubfe_i32(struct invocation *in, uint32_t width, uint32_t offset, uint32_t value)
{
    return value >> (offset & 31) & ((1u << (width & 31)) - 1);
}

int32_t op_Ibfe_i32(struct invocation *in, uint32_t width, uint32_t offset, uint32_t value)
{
    width = MIN(width & 31, 32 - (offset & 31));
    return width ? (int32_t)(value << (32 - width - (offset & 31))) >> (32 - width) : 0;
}

uint32_t op_Bfi_i32(struct invocation *in, uint32_t width, uint32_t offset, uint32_t value, uint32_t replaced)
{
    uint32_t mask = ((1u << (width & 31)) - 1) << (offset & 31);
    return (value << (offset & 31) & mask) | (replaced & ~mask);
}

uint32_t op_Dot4AddI8Packed(struct invocation *in, uint32_t sum, uint32_t a, uint32_t b)
{
    UNROLL
    for (uint32_t i = 0; i < 4; i++)
        sum += signed_byte(a, i) * signed_byte(b, i);
    return sum;
}

uint32_t op_Dot4AddU8Packed(struct invocation *in, uint32_t sum, uint32_t a, uint32_t b)
{
    UNROLL
    for (uint32_t i = 0; i < 4; i++)
        sum += unsigned_byte(a, i) * unsigned_byte(b, i);
    return sum;
}

void op_Unpack4x8_i32(struct invocation *in, uint32_t *out, uint8_t is_signed, uint32_t word)
{
    UNROLL
    for (uint32_t i = 0; i < 4; i++)
        out[i] = is_signed ? (uint32_t)signed_byte(word, i) : unsigned_byte(word, i);
}

enum { PACK_TRUNCATE, PACK_UNSIGNED, PACK_SIGNED };

INLINE uint32_t packed_byte(uint8_t mode, int32_t value)
{
    int32_t low = mode == PACK_SIGNED ? INT8_MIN : 0;
    return (mode == PACK_TRUNCATE ? value : MIN(MAX(value, low), low + 255)) & 0xff;
}

uint32_t op_Pack4x8_i32(struct invocation *in, uint8_t mode, int32_t x, int32_t y, int32_t z, int32_t w)
{
    return packed_byte(mode, x) | packed_byte(mode, y) << 8 | packed_byte(mode, z) << 16 | packed_byte(mode, w) << 24;
}
