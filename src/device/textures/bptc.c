/* One texel of a BC6H or BC7 block, bit for bit as in sections 19.5.13 and 19.5.14 of the Direct3D 11.3 functional
 * specification. A mode is data, not a branch, since the lanes of a wave seldom share one. */
#include "device/textures/texture.h"

/* 64 partitions into two subsets, 64 into three, and the one into one. */
enum { ONE_SUBSET = 128 };
static const struct partition {
    uint32_t subsets;    /* Two bits for each texel. */
    uint16_t anchors[2]; /* The texels besides the first whose indices lack their top bit; 16 for none. */
} partitions[] = {
    /* clang-format off */
    { 0x50505050, { 15, 16 } }, { 0x40404040, { 15, 16 } }, { 0x54545454, { 15, 16 } }, { 0x54505040, { 15, 16 } },
    { 0x50404000, { 15, 16 } }, { 0x55545450, { 15, 16 } }, { 0x55545040, { 15, 16 } }, { 0x54504000, { 15, 16 } },
    { 0x50400000, { 15, 16 } }, { 0x55555450, { 15, 16 } }, { 0x55544000, { 15, 16 } }, { 0x54400000, { 15, 16 } },
    { 0x55555440, { 15, 16 } }, { 0x55550000, { 15, 16 } }, { 0x55555500, { 15, 16 } }, { 0x55000000, { 15, 16 } },
    { 0x55150100, { 15, 16 } }, { 0x00004054, {  2, 16 } }, { 0x15010000, {  8, 16 } }, { 0x00405054, {  2, 16 } },
    { 0x00004050, {  2, 16 } }, { 0x15050100, {  8, 16 } }, { 0x05010000, {  8, 16 } }, { 0x40505054, { 15, 16 } },
    { 0x00404050, {  2, 16 } }, { 0x05010100, {  8, 16 } }, { 0x14141414, {  2, 16 } }, { 0x05141450, {  2, 16 } },
    { 0x01155440, {  8, 16 } }, { 0x00555500, {  8, 16 } }, { 0x15014054, {  2, 16 } }, { 0x05414150, {  2, 16 } },
    { 0x44444444, { 15, 16 } }, { 0x55005500, { 15, 16 } }, { 0x11441144, {  6, 16 } }, { 0x05055050, {  8, 16 } },
    { 0x05500550, {  2, 16 } }, { 0x11114444, {  8, 16 } }, { 0x41144114, { 15, 16 } }, { 0x44111144, { 15, 16 } },
    { 0x15055054, {  2, 16 } }, { 0x01055040, {  8, 16 } }, { 0x05041050, {  2, 16 } }, { 0x05455150, {  2, 16 } },
    { 0x14414114, {  2, 16 } }, { 0x50050550, { 15, 16 } }, { 0x41411414, { 15, 16 } }, { 0x00141400, {  6, 16 } },
    { 0x00041504, {  6, 16 } }, { 0x00105410, {  2, 16 } }, { 0x10541000, {  6, 16 } }, { 0x04150400, {  8, 16 } },
    { 0x50410514, { 15, 16 } }, { 0x41051450, { 15, 16 } }, { 0x05415014, {  2, 16 } }, { 0x14054150, {  2, 16 } },
    { 0x41050514, { 15, 16 } }, { 0x41505014, { 15, 16 } }, { 0x40011554, { 15, 16 } }, { 0x54150140, { 15, 16 } },
    { 0x50505500, { 15, 16 } }, { 0x00555050, {  2, 16 } }, { 0x15151010, {  2, 16 } }, { 0x54540404, { 15, 16 } },
    { 0xaa685050, {  3, 15 } }, { 0x6a5a5040, {  3,  8 } }, { 0x5a5a4200, { 15,  8 } }, { 0x5450a0a8, { 15,  3 } },
    { 0xa5a50000, {  8, 15 } }, { 0xa0a05050, {  3, 15 } }, { 0x5555a0a0, { 15,  3 } }, { 0x5a5a5050, { 15,  8 } },
    { 0xaa550000, {  8, 15 } }, { 0xaa555500, {  8, 15 } }, { 0xaaaa5500, {  6, 15 } }, { 0x90909090, {  6, 15 } },
    { 0x94949494, {  6, 15 } }, { 0xa4a4a4a4, {  5, 15 } }, { 0xa9a59450, {  3, 15 } }, { 0x2a0a4250, {  3,  8 } },
    { 0xa5945040, {  3, 15 } }, { 0x0a425054, {  3,  8 } }, { 0xa5a5a500, {  8, 15 } }, { 0x55a0a0a0, { 15,  3 } },
    { 0xa8a85454, {  3, 15 } }, { 0x6a6a4040, {  3,  8 } }, { 0xa4a45000, {  6, 15 } }, { 0x1a1a0500, { 10,  8 } },
    { 0x0050a4a4, {  5,  3 } }, { 0xaaa59090, {  8, 15 } }, { 0x14696914, {  8,  6 } }, { 0x69691400, {  6, 10 } },
    { 0xa08585a0, {  8, 15 } }, { 0xaa821414, {  5, 15 } }, { 0x50a4a450, { 15, 10 } }, { 0x6a5a0200, { 15,  8 } },
    { 0xa9a58000, {  8, 15 } }, { 0x5090a0a8, { 15,  3 } }, { 0xa8a09050, {  3, 15 } }, { 0x24242424, {  5, 10 } },
    { 0x00aa5500, {  6, 10 } }, { 0x24924924, { 10,  8 } }, { 0x24499224, {  8,  9 } }, { 0x50a50a50, { 15, 10 } },
    { 0x500aa550, { 15,  6 } }, { 0xaaaa4444, {  3, 15 } }, { 0x66660000, { 15,  8 } }, { 0xa5a0a5a0, {  5, 15 } },
    { 0x50a050a0, { 15,  3 } }, { 0x69286928, { 15,  6 } }, { 0x44aaaa44, { 15,  6 } }, { 0x66666600, { 15,  8 } },
    { 0xaa444444, {  3, 15 } }, { 0x54a854a8, { 15,  3 } }, { 0x95809580, {  5, 15 } }, { 0x96969600, {  5, 15 } },
    { 0xa85454a8, {  5, 15 } }, { 0x80959580, {  8, 15 } }, { 0xaa141414, {  5, 15 } }, { 0x96960000, { 10, 15 } },
    { 0xaaaa1414, {  5, 15 } }, { 0xa05050a0, { 10, 15 } }, { 0xa0a5a5a0, {  8, 15 } }, { 0x96000000, { 13, 15 } },
    { 0x40804080, { 15,  3 } }, { 0xa9a8a9a8, { 12, 15 } }, { 0xaaaaaa44, {  3, 15 } }, { 0x2a4a5254, {  3,  8 } },
    { 0x00000000, { 16, 16 } },
    /* clang-format on */
};

INLINE uint32_t low_bits(uint32_t value, uint32_t count) { return value & ((1u << count) - 1); }

/* The block's bits from number `at` on. */
INLINE uint32_t bits_from(const uint32_t block[4], uint32_t at)
{
    uint32_t a = block[0], b = block[1], c = block[2], d = block[3];
    uint32_t low = at & 64 ? (at & 32 ? d : c) : (at & 32 ? b : a), high = at & 64 ? d : at & 32 ? c : b;
    return low >> (at & 31) | high << 1 << (~at & 31);
}

struct place {
    uint32_t subset;
    uint32_t anchors_before, is_anchor;
};

INLINE struct place find_place(uint32_t partition, uint32_t texel)
{
    u32x2 row = *(const u32x2 *)&partitions[partition];
    int32_t at = (int32_t)texel, first = (int32_t)(row.y & 0xffff), second = (int32_t)(row.y >> 16);
    return (struct place){ row.x >> 2 * texel & 3, (at > 0) + (at > first) + (at > second),
                           (at == 0) | (at == first) | (at == second) };
}

/* From 0 to 64. The specification's tables are the even steps, rounded. */
INLINE int32_t read_weight(const uint32_t block[4], uint32_t start, uint32_t bits, uint32_t texel, struct place place)
{
    uint32_t index = low_bits(bits_from(block, start + texel * bits - place.anchors_before), bits - place.is_anchor);
    return (int32_t)(index * (bits == 2 ? 16384 / 3 : bits == 3 ? 16384 / 7 + 1 : 16384 / 15) + 128) >> 8;
}

INLINE int32_t interpolate(int32_t from, int32_t to, int32_t weight)
{
    return from + (((to - from) * weight + 32) >> 6);
}

/* A property of each BC7 mode, from 0 to 7. */
#define BY_MODE(mode, a, b, c, d, e, f, g, h) \
    ((a | b << 4 | c << 8 | d << 12 | e << 16 | f << 20 | g << 24 | (uint32_t)h << 28) >> 4 * (mode) & 15)

/* To 8 bits, by repeating the top ones. */
INLINE int32_t widen_end(uint32_t field, uint32_t bits, uint32_t has_parity, uint32_t parity)
{
    uint32_t value = (low_bits(field, bits) << has_parity | parity) << (8 - bits - has_parity);
    return (int32_t)(value | value >> (bits + has_parity));
}

void bc7_decode(const uint32_t block[4], uint32_t texel, float out[4])
{
    uint32_t mode = __builtin_ctz(block[0] | 0x80), header = block[0] >> (mode + 1);
    uint32_t subsets = BY_MODE(mode, 3, 2, 3, 2, 1, 1, 1, 2), header_bits = BY_MODE(mode, 4, 6, 6, 6, 3, 2, 0, 6);
    uint32_t color_bits = BY_MODE(mode, 4, 6, 5, 7, 5, 7, 7, 5), alpha_bits = BY_MODE(mode, 0, 0, 0, 0, 6, 8, 7, 5);
    uint32_t parities = BY_MODE(mode, 2, 1, 0, 2, 0, 0, 2, 2); /* For each subset. */
    uint32_t index_bits = BY_MODE(mode, 3, 3, 2, 2, 2, 2, 4, 2);
    struct place place =
        find_place(subsets == 1 ? ONE_SUBSET : (subsets - 2) * 64 + low_bits(header, header_bits), texel);

    uint32_t ends_start = mode + 1 + header_bits, channel_bits = 2 * subsets * color_bits;
    uint32_t parity_start = ends_start + 3 * channel_bits + 2 * subsets * alpha_bits,
             index_start = parity_start + subsets * parities;
    uint32_t has_parity = parities != 0, parity = bits_from(block, parity_start + place.subset * parities);
    /* Modes 4 and 5 have a second set of indices, and may swap the sets, and alpha with a colour. */
    bool two_sets = mode / 2 == 2, swapped = (mode == 4) & (header >> 2);
    int32_t first_weight = read_weight(block, index_start, index_bits, texel, place);
    int32_t second_weight = two_sets ? read_weight(block, index_start + 31, 7 - mode, texel, place) : first_weight;
    uint32_t rotation = two_sets ? header & 3 : 0;

    int32_t value[4];
    UNROLL
    for (uint32_t channel = 0; channel < 4; channel++) {
        uint32_t bits = channel < 3 ? color_bits : alpha_bits;
        uint32_t ends = bits_from(block, ends_start + channel * channel_bits + 2 * place.subset * bits);
        value[channel] = interpolate(widen_end(ends, bits, has_parity, parity & has_parity),
                                     widen_end(ends >> bits, bits, has_parity, parity >> parities / 2 & has_parity),
                                     (channel == 3) != swapped ? second_weight : first_weight);
    }
    int32_t alpha = alpha_bits ? value[3] : 255, rotated = alpha;
    bool reserved = !(block[0] & 0xff);
    UNROLL
    for (uint32_t channel = 0; channel < 3; channel++) {
        int32_t color = value[channel];
        rotated = rotation == channel + 1 ? color : rotated;
        out[channel] = (float)(reserved ? 0 : rotation == channel + 1 ? alpha : color);
    }
    out[3] = (float)(reserved ? 0 : rotated);
}

/* Most fields of a BC6H block begin at the same bit in all modes. These are the bits that wander. */
enum { G2_4, G2_5, G3_4, G3_5, B2_4, B2_5, B3_0, WANDERING = B3_0 + 6, TWO_SUBSET_MODES = 10, BC6H_MODES = 14 };
static const struct bc6h_mode {
    uint8_t precision, deltas[3];
    uint8_t places[WANDERING]; /* Bits 4 and 5 of green in ends 2 and 3, and of blue in end 2; all of blue in end 3. */
} __attribute__((aligned(4))) bc6h_modes[BC6H_MODES] = {
    { 10, { 5, 5, 5 }, { 2, 0, 40, 0, 3, 0, 50, 60, 70, 76, 4, 0 } },
    { 7, { 6, 6, 6 }, { 24, 2, 3, 4, 14, 22, 12, 13, 23, 32, 34, 33 } },
    { 11, { 5, 4, 4 }, { 0, 0, 0, 0, 0, 0, 50, 60, 70, 76, 0, 0 } },
    { 11, { 4, 5, 4 }, { 75, 0, 40, 0, 0, 0, 69, 60, 70, 76, 0, 0 } },
    { 11, { 4, 4, 5 }, { 0, 0, 0, 0, 40, 0, 50, 69, 70, 76, 75, 0 } },
    { 9, { 5, 5, 5 }, { 24, 0, 40, 0, 14, 0, 50, 60, 70, 76, 34, 0 } },
    { 8, { 6, 5, 5 }, { 24, 0, 13, 0, 14, 0, 50, 60, 23, 33, 34, 0 } },
    { 8, { 5, 6, 5 }, { 24, 23, 40, 33, 14, 0, 13, 60, 70, 76, 34, 0 } },
    { 8, { 5, 5, 6 }, { 24, 0, 40, 0, 14, 23, 50, 13, 70, 76, 34, 33 } },
    { 6, { 6, 6, 6 }, { 24, 21, 11, 31, 14, 22, 12, 13, 23, 32, 34, 33 } },
    { 10, { 10, 10, 10 } },
    { 11, { 9, 9, 9 } },
    { 12, { 8, 8, 8 } },
    { 16, { 4, 4, 4 } },
};

/* `count` wandering bits, from number `first`. `row` is the mode's. */
INLINE uint32_t collect(const uint32_t block[4], const uint32_t row[4], uint32_t first, uint32_t count)
{
    uint32_t a = block[0], b = block[1], c = block[2], bits = 0;
    UNROLL
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = row[1 + (first + i) / 4] >> (first + i) % 4 * 8;
        bits |= ((at & 64 ? c : at & 32 ? b : a) >> (at & 31) & 1) << i;
    }
    return bits;
}

INLINE int32_t unquantise(uint32_t end, uint32_t precision, bool is_signed)
{
    int32_t value = is_signed ? sign_extend(end, precision) : (int32_t)low_bits(end, precision);
    uint32_t magnitude = value < 0 ? -value : value, bits = precision - is_signed, top = is_signed ? 0x7fff : 0xffff;
    uint32_t spread = magnitude >= (1u << bits) - 1 ? top : (2 * magnitude + 1) << ((15 - precision) & 15);
    return precision == 16 || value == 0 ? value : value < 0 ? -(int32_t)spread : (int32_t)spread;
}

void bc6h_decode(const uint32_t block[4], uint32_t texel, bool is_signed, float out[4])
{
    uint32_t mode = !(block[0] & 2) ? block[0] & 1 : (block[0] & 1 ? TWO_SUBSET_MODES : 2) + (block[0] >> 2 & 7),
             row[4];
    element_load(&bc6h_modes[MIN(mode, BC6H_MODES - 1)], sizeof(struct bc6h_mode), row);
    bool two = mode < TWO_SUBSET_MODES;
    uint32_t precision = row[0] & 0xff;
    struct place place = find_place(two ? bits_from(block, 77) & 31 : ONE_SUBSET, texel);
    int32_t weight = read_weight(block, two ? 82 : 65, two ? 3 : 4, texel, place);
    const uint32_t third[] = { bits_from(block, 65), (bits_from(block, 41) & 15) | collect(block, row, G2_4, 2) << 4,
                               (bits_from(block, 61) & 15) | collect(block, row, B2_4, 2) << 4 };
    const uint32_t fourth[] = { bits_from(block, 71), (bits_from(block, 51) & 15) | collect(block, row, G3_4, 2) << 4,
                                collect(block, row, B3_0, 6) };
    UNROLL
    for (uint32_t channel = 0; channel < 3; channel++) {
        uint32_t delta = row[0] >> 8 * (channel + 1) & 0xff, second = bits_from(block, 35 + 10 * channel);
        /* The first end's bits past ten follow the second end, highest first. */
        uint32_t top = __builtin_bitreverse32(second << ((42 - delta - MAX(precision, 11)) & 31));
        uint32_t first = low_bits(bits_from(block, 5 + 10 * channel), 10) | top << 10;
        uint32_t base = delta == precision ? 0 : first;
        uint32_t from = place.subset ? base + sign_extend(third[channel], delta) : first;
        uint32_t to = base + sign_extend(place.subset ? fourth[channel] : second, delta);
        int32_t value =
            interpolate(unquantise(from, precision, is_signed), unquantise(to, precision, is_signed), weight);
        uint32_t half = (uint32_t)(value < 0 ? -value : value) * 31 >> (is_signed ? 5 : 6);
        out[channel] = half_to_float(mode >= BC6H_MODES ? 0 : value < 0 && half ? half | 0x8000 : half);
    }
    out[3] = 1;
}
