/* GDeflate's tables and rules, for the decoders of both back ends.
 *
 * A tile is DEFLATE (RFC 1951), with Deflate64's longer matches, dealt out over 32 lanes. Each lane has its own bit
 * buffer, and takes the tile's next word whenever it holds fewer than 32 bits after its turn. The lanes take turns at
 * the symbols, and a lane that reads a length reads the distance in its next turn. */
#pragma once

#include "util/base.h"

enum { GDEFLATE_LANES = 32, GDEFLATE_TILE_BYTES = 1 << 16, GDEFLATE_MATCH_MIN = 3, GDEFLATE_CODE_BITS_MAX = 15 };
enum { GDEFLATE_LITERAL_SYMBOLS = 288, GDEFLATE_DISTANCE_SYMBOLS = 32, GDEFLATE_PRECODE_SYMBOLS = 19 };
enum gdeflate_block { GDEFLATE_STORED, GDEFLATE_FIXED, GDEFLATE_DYNAMIC };
enum gdeflate_alphabet { GDEFLATE_LITERALS, GDEFLATE_DISTANCES, GDEFLATE_PRECODE };

struct gdeflate_tile {
    const uint8_t *in;
    uint8_t *out;
    uint32_t in_words, out_bytes;
};

/* The first bytes of many streams, where their headers are, fetched together. */
enum { GDEFLATE_HEADS_MAX = 256, GDEFLATE_HEAD_BYTES = 512 };
struct gdeflate_heads {
    const uint8_t *input;
    uint64_t input_size;
    uint8_t (*out)[GDEFLATE_HEAD_BYTES]; /* What lies past the input's end is left as it is. */
    uint32_t count, offsets[GDEFLATE_HEADS_MAX];
};

INLINE uint32_t gdeflate_head_bytes(const struct gdeflate_heads *heads, uint32_t index)
{
    return MIN(heads->input_size - MIN(heads->offsets[index], heads->input_size), GDEFLATE_HEAD_BYTES);
}

/* An entry of a decoding table. From the lowest bit: the code's length (4 bits), the count of extra bits (5), these
 * flags, and in the upper half the value that the extra bits are added to. A length's is 3 less than the length. */
enum { ENTRY_LENGTH = 1 << 9, ENTRY_END = 1 << 10, ENTRY_INVALID = 1 << 11, ENTRY_LINK = 1 << 12 };

INLINE uint32_t entry_code_bits(uint32_t entry) { return entry & 15; }
INLINE uint32_t entry_extra_bits(uint32_t entry) { return entry >> 4 & 31; }
INLINE uint32_t entry_value(uint32_t entry, uint32_t bits)
{
    return (entry >> 16) + (bits >> entry_code_bits(entry) & ((1u << entry_extra_bits(entry)) - 1));
}

/* After the first few, each 2^step_bits symbols have one more extra bit. */
INLINE uint32_t gdeflate_range(uint32_t index, uint32_t step_bits)
{
    uint32_t extra = MAX(index >> step_bits, 1) - 1;
    return (index - (extra << step_bits)) << extra << 16 | extra << 4;
}

/* Without the code's length. The precode's 16, 17 and 18 repeat a length: the value is the count, with ENTRY_LENGTH,
 * and with ENTRY_END too when it is zeros that are repeated. */
INLINE uint32_t gdeflate_entry(enum gdeflate_alphabet alphabet, uint32_t symbol)
{
    if (alphabet == GDEFLATE_DISTANCES)
        return gdeflate_range(symbol, 1) + (1 << 16);
    if (alphabet == GDEFLATE_PRECODE && symbol >= 16)
        return symbol == 16 ? 3 << 16 | 2 << 4 | ENTRY_LENGTH
                            : (symbol == 17 ? 3 << 16 | 3 << 4 : 11 << 16 | 7 << 4) | ENTRY_LENGTH | ENTRY_END;
    if (symbol <= 256)
        return symbol < 256 ? symbol << 16 : ENTRY_END;
    if (symbol < 285)
        return gdeflate_range(symbol - 257, 2) | ENTRY_LENGTH;
    return symbol == 285 ? 16 << 4 | ENTRY_LENGTH : ENTRY_INVALID;
}

/* The distance symbols follow the literal ones. */
INLINE uint32_t gdeflate_fixed_length(uint32_t symbol)
{
    return symbol < 144 ? 8 : symbol < 256 ? 9 : symbol < 280 ? 7 : symbol < GDEFLATE_LITERAL_SYMBOLS ? 8 : 5;
}

/* The symbol whose length is given at that place in a dynamic block's header. */
INLINE uint32_t gdeflate_precode_symbol(uint32_t place)
{
    return place < 3 ? 16 + place : place == 3 ? 0 : place % 2 ? 9 - (place - 1) / 2 : 6 + place / 2;
}

struct gdeflate_counts {
    uint32_t literals, distances, precodes;
};

/* From the 14 bits that begin a dynamic block. */
INLINE struct gdeflate_counts gdeflate_counts(uint32_t bits)
{
    return (struct gdeflate_counts){ 257 + (bits & 31), 1 + (bits >> 5 & 31), 4 + (bits >> 10 & 15) };
}
