/* Makes GDeflate from DEFLATE (RFC 1951) by dealing its bits out again. The input comes from a library and is trusted.
 */
#include "client/meta.h"

#include <string.h>

enum { LANES = 32, END_OF_BLOCK = 256, LONGEST_MATCH = 285, LITERAL_SYMBOLS = 288, SYMBOLS = LITERAL_SYMBOLS + 32 };

void client_lanes_begin(struct client_lanes *lanes, uint32_t *words)
{
    *lanes = (struct client_lanes){ words };
    for (uint32_t lane = 0; lane < LANES; lane++)
        client_lanes_refill(lanes, lane);
}

void client_lanes_put(struct client_lanes *lanes, uint32_t lane, uint32_t bits, uint32_t count)
{
    __auto_type state = &lanes->lanes[lane];
    uint64_t placed = (uint64_t)bits << state->used;
    lanes->words[state->words[0]] |= placed;
    lanes->words[state->words[1]] |= placed >> 32;
    state->room -= count;
    if ((state->used += count) >= 32) {
        state->used -= 32;
        state->words[0] = state->words[1];
    }
}

void client_lanes_refill(struct client_lanes *lanes, uint32_t lane)
{
    __auto_type state = &lanes->lanes[lane];
    if (state->room >= 32)
        return;
    state->words[state->room != 0] = lanes->word_count++;
    state->room += 32;
}

struct piece {
    uint32_t bits, count;
};

struct dealer {
    const uint8_t *in;
    size_t position;    /* In bits. */
    struct piece piece; /* What has been read since the last turn. */
    struct client_lanes lanes;
};

static uint32_t take(struct dealer *dealer, uint32_t count)
{
    uint32_t bits;
    memcpy(&bits, dealer->in + dealer->position / 8, sizeof bits);
    bits = bits >> dealer->position % 8 & ((1u << count) - 1);
    dealer->position += count;
    dealer->piece.bits |= (uint64_t)bits << dealer->piece.count;
    dealer->piece.count += count;
    return bits;
}

static void turn(struct dealer *dealer, uint32_t lane)
{
    client_lanes_put(&dealer->lanes, lane, dealer->piece.bits, dealer->piece.count);
    client_lanes_refill(&dealer->lanes, lane);
    dealer->piece = (struct piece){ 0 };
}

/* A canonical code: how many symbols have each length, and the symbols in the order of their codes. */
struct code {
    uint16_t counts[16], symbols[LITERAL_SYMBOLS];
};

static struct code make_code(const uint8_t *lengths, uint32_t count)
{
    struct code code = { 0 };
    for (uint32_t length = 1, listed = 0; length < 16; length++) {
        for (uint32_t symbol = 0; symbol < count; symbol++) {
            if (lengths[symbol] == length) {
                code.symbols[listed++] = symbol;
                code.counts[length]++;
            }
        }
    }
    return code;
}

static uint32_t take_symbol(struct dealer *dealer, const struct code *code)
{
    const uint16_t *count = code->counts + 1, *symbols = code->symbols;
    uint32_t rank = take(dealer, 1);
    for (; rank >= *count; symbols += *count++)
        rank = 2 * (rank - *count) + take(dealer, 1);
    return symbols[rank];
}

static void deal_stored(struct dealer *dealer)
{
    dealer->position = (dealer->position + 7) / 8 * 8;
    uint32_t count = take(dealer, 16);
    dealer->position += 16;
    client_lanes_put(&dealer->lanes, 0, count, 16);
    dealer->piece = (struct piece){ 0 };
    for (uint32_t i = 0; i < count; i++) {
        take(dealer, 8);
        turn(dealer, i % LANES);
    }
}

static void deal_code_lengths(struct dealer *dealer, struct code codes[2])
{
    static const uint8_t order[] = { 16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15 };
    uint32_t literals = 257 + take(dealer, 5), distances = 1 + take(dealer, 5), listed = 4 + take(dealer, 4);
    turn(dealer, 0);
    uint8_t lengths[SYMBOLS] = { 0 };
    for (uint32_t i = 0; i < listed; i++) {
        lengths[order[i]] = take(dealer, 3);
        turn(dealer, i);
    }
    struct code precode = make_code(lengths, COUNT(order));
    for (uint32_t done = 0, lane = 0; done < literals + distances; lane++) {
        uint32_t symbol = take_symbol(dealer, &precode);
        uint32_t repeats = symbol < 16 ? 1 : symbol == 18 ? 11 + take(dealer, 7) : 3 + take(dealer, symbol - 14);
        memset(lengths + done, symbol < 16 ? symbol : symbol == 16 ? lengths[done - 1] : 0, repeats);
        done += repeats;
        turn(dealer, lane % LANES);
    }
    codes[0] = make_code(lengths, literals);
    codes[1] = make_code(lengths + literals, distances);
}

static void make_fixed_codes(struct code codes[2])
{
    uint8_t lengths[SYMBOLS];
    memset(lengths, 8, LITERAL_SYMBOLS);
    memset(lengths + 144, 9, 112);
    memset(lengths + 256, 7, 24);
    memset(lengths + LITERAL_SYMBOLS, 5, 32);
    codes[0] = make_code(lengths, LITERAL_SYMBOLS);
    codes[1] = make_code(lengths + LITERAL_SYMBOLS, 32);
}

/* Gives the distance's bits, which wait for the lane's next turn. */
static struct piece deal_match(struct dealer *dealer, uint32_t lane, uint32_t symbol, const struct code *distances)
{
    if (symbol == LONGEST_MATCH) { /* 258 in DEFLATE; here it is 3 and a 16-bit number. */
        dealer->piece.bits |= 255 << dealer->piece.count;
        dealer->piece.count += 16;
    } else if (symbol >= 265) {
        take(dealer, (symbol - 261) / 4);
    }
    turn(dealer, lane);
    uint32_t distance = take_symbol(dealer, distances);
    take(dealer, distance < 4 ? 0 : distance / 2 - 1);
    struct piece piece = dealer->piece;
    dealer->piece = (struct piece){ 0 };
    return piece;
}

static void deal_symbols(struct dealer *dealer, const struct code codes[2])
{
    struct piece owed[LANES] = { 0 };
    for (uint32_t lane = 0, turns_left = UINT32_MAX, symbol = 0; turns_left--; lane = (lane + 1) % LANES) {
        if (owed[lane].count || symbol == END_OF_BLOCK) {
            dealer->piece = owed[lane];
            owed[lane] = (struct piece){ 0 };
        } else if ((symbol = take_symbol(dealer, &codes[0])) > END_OF_BLOCK) {
            owed[lane] = deal_match(dealer, lane, symbol, &codes[1]);
        } else if (symbol == END_OF_BLOCK) {
            turns_left = LANES - 1;
        }
        turn(dealer, lane);
    }
}

/* Gives the tile's size in bytes. */
static uint32_t deal_tile(const uint8_t *deflated, uint32_t *words)
{
    struct dealer dealer = { deflated };
    client_lanes_begin(&dealer.lanes, words);
    for (bool last = false; !last;) {
        last = take(&dealer, 1);
        uint32_t kind = take(&dealer, 2);
        turn(&dealer, 0);
        struct code codes[2];
        if (kind == 0) {
            deal_stored(&dealer);
            continue;
        }
        if (kind == 1)
            make_fixed_codes(codes);
        else
            deal_code_lengths(&dealer, codes);
        deal_symbols(&dealer, codes);
    }
    return 4 * dealer.lanes.word_count;
}

void *client_gdeflate(struct client *client, const void *data, size_t size, client_deflate *deflate, void *context,
                      size_t *stream_size)
{
    uint32_t tiles = (size + CLIENT_TILE_BYTES - 1) / CLIENT_TILE_BYTES, used = 0;
    uint32_t *stream = client_alloc(client, 8 + (size_t)tiles * (4 + CLIENT_DEFLATE_MAX)), *table = stream + 2;
    uint8_t *deflated = client_alloc(client, CLIENT_DEFLATE_MAX + 4);
    stream[0] = 0xfb04 | tiles << 16;
    stream[1] = 1 | size % CLIENT_TILE_BYTES << 2;
    for (uint32_t tile = 0; tile < tiles; tile++) {
        size_t start = (size_t)tile * CLIENT_TILE_BYTES;
        deflate(context, (const uint8_t *)data + start,
                size - start < CLIENT_TILE_BYTES ? size - start : CLIENT_TILE_BYTES, deflated);
        table[tile] = used;
        used += table[0] = deal_tile(deflated, table + tiles + used / 4); /* The first entry is the last tile's size. */
    }
    client_drop(client, deflated);
    *stream_size = 8 + 4 * tiles + used;
    return stream;
}
