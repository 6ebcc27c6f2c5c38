/* GDeflate (device/gdeflate.h): a warp decodes a tile, with a thread for each of its lanes. All control flow is the
 * same across the warp. A code is found by comparing it with the limits of each length, which takes so little shared
 * memory that the GPU stays full of warps. */
#include "cuda/kernels/meta.h"
#include "cuda/kernels/warp.h"

enum { SYMBOLS = GDEFLATE_LITERAL_SYMBOLS + GDEFLATE_DISTANCE_SYMBOLS, LENGTHS = GDEFLATE_CODE_BITS_MAX + 1 };
enum { SHORT_MATCH = 16 };

/* The first of each pair is for literals, or for the precode; the second for distances. */
struct codes {
    uint32_t limits[2][LENGTHS];  /* Codes of that length or less, widened to 15 bits, lie below this. */
    uint32_t offsets[2][LENGTHS]; /* From a code to its entry. */
    uint32_t entries[SYMBOLS];    /* In the order of their codes. */
    uint32_t next[LENGTHS];
    uint8_t lengths[SYMBOLS];
};
SHARED struct codes warp_codes[INFLATE_WARPS];

struct lane {
    struct gdeflate_tile tile;
    struct codes *codes;
    uint32_t index, below; /* The second is a mask of the lanes before this one. */
    uint64_t bits;
    uint32_t count;
    uint32_t words_read, written; /* By the whole warp. */
};

INLINE uint32_t lanes_where(bool condition) { return warp_ballot(FULL_WARP, condition); }

/* Ends a turn of every lane. Past the tile's end it gives zeros, and the block is then found to have read too much. */
INLINE void consume(struct lane *lane, uint32_t count)
{
    lane->bits >>= count;
    lane->count -= count;
    uint32_t refills = lanes_where(lane->count < 32),
             word = lane->words_read + __builtin_popcount(refills & lane->below);
    if (lane->count < 32) {
        lane->bits |= (uint64_t)(word < lane->tile.in_words ? GLOBAL(const uint32_t, lane->tile.in)[word] : 0)
                      << lane->count;
        lane->count += 32;
    }
    lane->words_read += __builtin_popcount(refills);
}

/* What lane 0 holds. */
INLINE uint32_t take_first(struct lane *lane, uint32_t count)
{
    uint32_t bits = warp_read(FULL_WARP, lane->bits, 0) & ((1u << count) - 1);
    consume(lane, lane->index ? 0 : count);
    return bits;
}

/* Of this lane's value and those before it. */
INLINE uint32_t running_sum(const struct lane *lane, uint32_t value)
{
    UNROLL
    for (uint32_t step = 1; step < WARP_LANES; step *= 2) {
        uint32_t earlier = warp_read(FULL_WARP, value, (lane->index - step) % WARP_LANES);
        value += lane->index >= step ? earlier : 0;
    }
    return value;
}

/* Gives each symbol the next place of its length. With `stores`, its entry goes there. */
INLINE void rank_symbols(struct lane *lane, enum gdeflate_alphabet alphabet, uint32_t first, uint32_t count,
                         bool stores)
{
    struct codes *codes = lane->codes;
    for (uint32_t symbol = lane->index; symbol < align_up(count, WARP_LANES); symbol += WARP_LANES) {
        uint32_t length = symbol < count ? codes->lengths[first + symbol] : 0, peers = warp_match(FULL_WARP, length);
        uint32_t place = codes->next[length] + __builtin_popcount(peers & lane->below);
        warp_sync(FULL_WARP);
        if (peers >> lane->index == 1)
            codes->next[length] = place + 1;
        if (stores && length)
            codes->entries[place] = gdeflate_entry(alphabet, symbol) | length;
        warp_sync(FULL_WARP);
    }
}

INLINE bool build_code(struct lane *lane, enum gdeflate_alphabet alphabet, uint32_t first, uint32_t count)
{
    struct codes *codes = lane->codes;
    uint32_t length = lane->index, which = alphabet == GDEFLATE_DISTANCES;
    if (length < LENGTHS)
        codes->next[length] = 0;
    warp_sync(FULL_WARP);
    rank_symbols(lane, alphabet, first, count, false);

    uint32_t symbols = length && length < LENGTHS ? codes->next[length] : 0;
    uint32_t spare_bits = (GDEFLATE_CODE_BITS_MAX - length) % LENGTHS, limit = running_sum(lane, symbols << spare_bits);
    uint32_t place = which * GDEFLATE_LITERAL_SYMBOLS + running_sum(lane, symbols) - symbols;
    if (length < LENGTHS) {
        codes->limits[which][length] = limit;
        codes->offsets[which][length] = place - ((limit >> spare_bits) - symbols);
        codes->next[length] = place;
    }
    warp_sync(FULL_WARP);
    rank_symbols(lane, alphabet, first, count, true);
    return !lanes_where(limit > 1 << GDEFLATE_CODE_BITS_MAX);
}

INLINE uint32_t next_entry(const struct lane *lane, bool distance)
{
    const struct codes *codes = lane->codes;
    uint32_t code = __builtin_bitreverse32(lane->bits) >> (32 - GDEFLATE_CODE_BITS_MAX), shorter = 0;
    UNROLL
    for (uint32_t step = LENGTHS / 2; step; step /= 2)
        shorter += code >= codes->limits[distance][shorter + step] ? step : 0;
    if (shorter == GDEFLATE_CODE_BITS_MAX)
        return ENTRY_INVALID;
    return codes->entries[codes->offsets[distance][shorter + 1] + (code >> (GDEFLATE_CODE_BITS_MAX - shorter - 1))];
}

INLINE bool read_code_lengths(struct lane *lane, uint32_t total)
{
    for (uint32_t done = 0, previous = UINT32_MAX; done < total;) {
        uint32_t entry = next_entry(lane, false), value = entry_value(entry, lane->bits);
        uint32_t repeats = entry & ENTRY_LENGTH ? value : 1, end = done + running_sum(lane, repeats);
        bool active = end - repeats < total, own = (entry & (ENTRY_LENGTH | ENTRY_END)) != ENTRY_LENGTH;
        uint32_t owners = lanes_where(own) & (2 * lane->below + 1);
        uint32_t length = warp_read(FULL_WARP, entry & ENTRY_LENGTH ? 0 : value, 31 - __builtin_clz(owners | 1));
        length = owners ? length : previous;
        if (lanes_where(active && (entry & ENTRY_INVALID || length == UINT32_MAX || end > total)))
            return false;
        for (uint32_t i = 0; i < repeats && active; i++)
            lane->codes->lengths[end - 1 - i] = length;
        consume(lane, active ? entry_code_bits(entry) + entry_extra_bits(entry) : 0);
        previous = warp_read(FULL_WARP, length, WARP_LANES - 1);
        done = warp_read(FULL_WARP, end, WARP_LANES - 1);
    }
    return true;
}

INLINE bool read_codes(struct lane *lane, enum gdeflate_block kind)
{
    struct gdeflate_counts counts = { GDEFLATE_LITERAL_SYMBOLS, GDEFLATE_DISTANCE_SYMBOLS };
    if (kind == GDEFLATE_FIXED) {
        for (uint32_t symbol = lane->index; symbol < SYMBOLS; symbol += WARP_LANES)
            lane->codes->lengths[symbol] = gdeflate_fixed_length(symbol);
    } else {
        counts = gdeflate_counts(take_first(lane, 14));
        bool listed = lane->index < counts.precodes;
        if (lane->index < GDEFLATE_PRECODE_SYMBOLS)
            lane->codes->lengths[gdeflate_precode_symbol(lane->index)] = listed ? lane->bits & 7 : 0;
        consume(lane, listed ? 3 : 0);
        if (!build_code(lane, GDEFLATE_PRECODE, 0, GDEFLATE_PRECODE_SYMBOLS) ||
            !read_code_lengths(lane, counts.literals + counts.distances))
            return false;
    }
    return build_code(lane, GDEFLATE_LITERALS, 0, counts.literals) &&
           build_code(lane, GDEFLATE_DISTANCES, counts.literals, counts.distances);
}

/* The length is 0 in a lane without a match. Short matches from before all the others go at once, each in its own
 * lane. The rest go in order, with the whole warp on each. */
INLINE void copy_matches(const struct lane *lane, uint32_t start, uint32_t length, uint32_t distance)
{
    __auto_type out = GLOBAL(uint8_t, lane->tile.out);
    uint32_t first = warp_read(FULL_WARP, start, __builtin_ctz(lanes_where(length) | 1u << 31));
    bool alone = length <= SHORT_MATCH && start - distance + length <= first;
    uint32_t count = alone ? length : 0;
    uint8_t bytes[SHORT_MATCH];
    UNROLL
    for (uint32_t i = 0; i < SHORT_MATCH; i++)
        bytes[i] = i < count ? (out + (start - distance))[i] : 0;
    UNROLL
    for (uint32_t i = 0; i < SHORT_MATCH; i++)
        if (i < count)
            (out + start)[i] = bytes[i];

    for (uint32_t rest = lanes_where(length && !alone); rest; rest &= rest - 1) {
        uint32_t owner = __builtin_ctz(rest), to = warp_read(FULL_WARP, start, owner);
        uint32_t size = warp_read(FULL_WARP, length, owner), period = warp_read(FULL_WARP, distance, owner);
        warp_sync(FULL_WARP);
        for (uint32_t i = lane->index; i < size; i += WARP_LANES)
            out[to + i] = out[to - period + (size > period ? i % period : i)];
    }
}

/* Each pass is a turn of every lane. After the block's end, lanes only settle the distances that they owe. */
INLINE bool read_symbols(struct lane *lane)
{
    uint32_t start = 0, owed = 0; /* The place and length of a match that waits for its distance. */
    for (bool ended = false; !ended || lanes_where(owed);) {
        uint32_t entry = next_entry(lane, owed), value = entry_value(entry, lane->bits);
        uint32_t ends = lanes_where(entry & ENTRY_END);
        bool fresh = !owed && !ended && !(ends & lane->below);
        ended |= ends != 0;
        uint32_t size = !fresh || entry & ENTRY_END ? 0 : entry & ENTRY_LENGTH ? value + GDEFLATE_MATCH_MIN : 1;
        uint32_t end = lane->written + running_sum(lane, size);
        if (lanes_where(((fresh || owed) && entry & ENTRY_INVALID) || (owed && value > start) ||
                        end > lane->tile.out_bytes))
            return false;
        consume(lane, fresh || owed ? entry_code_bits(entry) + entry_extra_bits(entry) : 0);

        if (lanes_where(owed))
            copy_matches(lane, start, owed, value);
        start = end - size;
        owed = size > 1 ? size : 0;
        if (size == 1)
            GLOBAL(uint8_t, lane->tile.out)[start] = value;
        lane->written = warp_read(FULL_WARP, end, WARP_LANES - 1);
        warp_sync(FULL_WARP);
    }
    return true;
}

/* Lane 0 gives the length and its first byte in one turn. */
INLINE bool read_stored(struct lane *lane)
{
    uint32_t count = warp_read(FULL_WARP, lane->bits, 0) & 0xffff;
    if (!lane->index) {
        lane->bits >>= 16;
        lane->count -= 16;
    }
    if (lane->written + count > lane->tile.out_bytes)
        return false;
    for (uint32_t i = lane->index; i < align_up(count, WARP_LANES); i += WARP_LANES) {
        if (i < count)
            GLOBAL(uint8_t, lane->tile.out)[lane->written + i] = lane->bits;
        consume(lane, i < count ? 8 : 0);
    }
    lane->written += count;
    return true;
}

INLINE bool read_blocks(struct lane *lane)
{
    consume(lane, 0);
    for (uint32_t header = 0; !(header & 1);) {
        header = take_first(lane, 3);
        enum gdeflate_block kind = header >> 1;
        warp_sync(FULL_WARP);
        bool valid = kind == GDEFLATE_STORED ? read_stored(lane)
                                             : kind <= GDEFLATE_DYNAMIC && read_codes(lane, kind) && read_symbols(lane);
        if (!valid || lane->words_read > lane->tile.in_words)
            return false;
    }
    return lane->written == lane->tile.out_bytes;
}

void inflate_kernel(const struct inflation *inflation)
{
    uint32_t tile = thread_in_grid() / WARP_LANES, index = lane_in_warp();
    if (tile >= inflation->count)
        return;
    struct lane lane = { inflation->tiles[tile], (struct codes *)&warp_codes[tile % INFLATE_WARPS], index,
                         (1u << index) - 1 };
    if (!read_blocks(&lane) && !index)
        __atomic_fetch_min(inflation->corrupt, tile, __ATOMIC_RELAXED);
}

/* A block for each stream, and a thread for each byte. */
void stream_heads_kernel(const struct gdeflate_heads *heads)
{
    uint32_t stream = block_in_grid(), byte = thread_in_block();
    if (byte < gdeflate_head_bytes(heads, stream))
        heads->out[stream][byte] = (heads->input + heads->offsets[stream])[byte];
}
