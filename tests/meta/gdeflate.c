/* DirectStorage decompression, of streams that are made from zlib's. */
#include "client/meta.h"
#include "harness/test.h"

#include <string.h>
#include <zlib.h>

enum { GUARD = 64, GUARD_BYTE = 0xcd };

struct method {
    int level, strategy, memory; /* Little memory gives many small blocks. */
};

static void deflate_tile(void *context, const uint8_t *data, size_t size, uint8_t *out)
{
    const struct method *method = context;
    z_stream stream = { (Bytef *)data, size, .next_out = out, CLIENT_DEFLATE_MAX };
    assert_int_equal(deflateInit2(&stream, method->level, Z_DEFLATED, -MAX_WBITS, method->memory, method->strategy),
                     Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
}

/* Literals so skewed that their codes get long, and matches of every length at every distance. */
static uint8_t *make_data(struct client *t, size_t size)
{
    uint8_t *data = client_alloc(t, size + 1);
    for (size_t at = 0; at < size;) {
        size_t distance = 1 + random_below(1u << random_below(16)), length = random_below(1u << random_below(10));
        for (size_t i = 0; i < length && distance <= at && at < size; i++, at++)
            data[at] = data[at - distance];
        for (size_t i = random_below(40); i && at < size; i--)
            data[at++] = 7 * __builtin_ctz(random_u32() | 1 << 20) + random_below(3);
    }
    return data;
}

struct stream {
    void *bytes;
    size_t size, output_size;
};

/* The streams' outputs lie GUARD bytes apart, and as far from the buffer's ends. */
static ID3D12Resource *record(struct client *t, const struct stream *streams, uint32_t count)
{
    uint32_t *control = client_alloc(t, 4 + 8 * count), input_size = 0, output_size = GUARD;
    for (uint32_t i = 0; i < count; i++) {
        control[1 + 2 * i] = input_size;
        control[2 + 2 * i] = output_size;
        input_size += streams[i].size;
        output_size += streams[i].output_size + GUARD;
    }
    control[0] = count + 5; /* The smaller count applies. */
    uint8_t *input = client_alloc(t, input_size);
    for (uint32_t i = 0; i < count; i++)
        memcpy(input + control[1 + 2 * i], streams[i].bytes, streams[i].size);
    ID3D12Resource *output =
        client_buffer(t, memset(client_alloc(t, output_size), GUARD_BYTE, output_size), output_size);
    WEFT_STORAGE_EXECUTION buffers = { { ADDRESS(client_buffer(t, input, input_size)), input_size },
                                       { ADDRESS(output), output_size },
                                       { ADDRESS(client_buffer(t, control, 4 + 8 * count)), 4 + 8 * count },
                                       .StreamCount = count };
    WEFT_STORAGE_CREATION creation = { WEFT_STORAGE_VERSION, WEFT_STORAGE_GDEFLATE, count };
    ID3D12MetaCommand *command = client_meta_command(t, &WEFT_META_DIRECT_STORAGE, &creation, sizeof creation);
    ID3D12GraphicsCommandList4_ExecuteMetaCommand(t->list, command, &buffers, sizeof buffers);
    return output;
}

static void expect_guarded(struct client *t, ID3D12Resource *output, size_t offset, const uint8_t *want, size_t size)
{
    const uint8_t *got = client_read(t, output, offset, size + 2 * GUARD);
    if (want)
        assert_memory_equal(got + GUARD, want, size);
    for (size_t i = 0; i < GUARD; i++)
        assert_true(got[i] == GUARD_BYTE && got[GUARD + size + i] == GUARD_BYTE);
}

static struct stream compress_stream(struct client *t, const uint8_t *data, size_t size, struct method method)
{
    struct stream stream = { .output_size = size };
    stream.bytes = client_gdeflate(t, data, size, deflate_tile, &method, &stream.size);
    return stream;
}

static void check_method(struct client *t, struct method method)
{
    static const size_t sizes[] = {
        0, 1, 31, 1000, CLIENT_TILE_BYTES - 1, CLIENT_TILE_BYTES, 3 * CLIENT_TILE_BYTES + 77
    };
    struct stream streams[COUNT(sizes)];
    const uint8_t *data[COUNT(sizes)];
    for (size_t i = 0; i < COUNT(sizes); i++)
        streams[i] = compress_stream(t, data[i] = make_data(t, sizes[i]), sizes[i], method);
    ID3D12Resource *output = record(t, streams, COUNT(streams));
    for (size_t i = 0, offset = 0; i < COUNT(sizes); offset += sizes[i++] + GUARD)
        expect_guarded(t, output, offset, data[i], sizes[i]);
}

static void check_every_method(struct client *t)
{
    const struct method methods[] = { { 0, Z_DEFAULT_STRATEGY, 8 }, { 6, Z_FIXED, 8 },
                                      { 6, Z_DEFAULT_STRATEGY, 9 }, { 1, Z_DEFAULT_STRATEGY, 1 },
                                      { 6, Z_HUFFMAN_ONLY, 9 },     { 6, Z_RLE, 3 } };
    for (size_t i = 0; i < COUNT(methods); i++)
        check_method(t, methods[i]);
}

TEST(stored_fixed_and_dynamic_blocks_decompress) { check_every_method(t); }

TEST(blocks_decompress_without_avx2)
{
    open_device(t, "WEFT_ISA=sse2");
    check_every_method(t);
}

TEST(streams_may_be_many_or_long)
{
    enum { STREAMS = 300, LONG_SIZE = 130 * CLIENT_TILE_BYTES };
    struct stream streams[STREAMS];
    uint8_t *data = client_alloc(t, LONG_SIZE);
    for (size_t i = 0; i < LONG_SIZE; i += 1000)
        data[i] = random_u32();
    for (size_t i = 0; i < STREAMS; i++)
        streams[i] = compress_stream(t, data + 1000 * i, i ? 1 : LONG_SIZE, (struct method){ 1, Z_RLE, 8 });
    ID3D12Resource *output = record(t, streams, STREAMS);
    expect_guarded(t, output, 0, data, LONG_SIZE);
    expect_guarded(t, output, LONG_SIZE - 1 + (STREAMS - 1) * (GUARD + 1), data + 1000 * (STREAMS - 1), 1);
}

/* A code goes in from its highest bit. */
static void put_symbol(struct client_lanes *lanes, uint32_t lane, uint32_t code, uint32_t bits, uint32_t extra,
                       uint32_t extra_bits)
{
    client_lanes_put(lanes, lane, __builtin_bitreverse32(code) >> (32 - bits), bits);
    client_lanes_put(lanes, lane, extra, extra_bits);
    client_lanes_refill(lanes, lane);
}

/* In a fixed block: "ab", 59998 bytes from a short distance, and 3 bytes from each of 40001 and 50000. */
static struct stream far_matches(struct client *t, uint32_t first_distance_symbol, uint32_t size)
{
    uint32_t *words = client_alloc(t, 1024);
    struct client_lanes lanes;
    client_lanes_begin(&lanes, words + 3);
    put_symbol(&lanes, 0, 1, 1, 1, 2);
    put_symbol(&lanes, 0, 0x30 + 'a', 8, 0, 0);
    put_symbol(&lanes, 1, 0x30 + 'b', 8, 0, 0);
    put_symbol(&lanes, 2, 0xc0 + 285 - 280, 8, 59998 - 3, 16);
    put_symbol(&lanes, 3, 257 - 256, 7, 0, 0);
    put_symbol(&lanes, 4, 257 - 256, 7, 0, 0);
    put_symbol(&lanes, 5, 0, 7, 0, 0);
    put_symbol(&lanes, 2, first_distance_symbol, 5, 0, 0);
    put_symbol(&lanes, 3, 30, 5, 40001 - 32769, 14);
    put_symbol(&lanes, 4, 31, 5, 50000 - 49153, 14);
    memcpy(words, (uint32_t[]){ 0x101fe, 1 | size << 2, 4 * lanes.word_count }, 12);
    return (struct stream){ words, 12 + 4 * lanes.word_count, size };
}

TEST(matches_are_as_long_and_far_as_in_deflate64)
{
    uint8_t *want = client_alloc(t, 60006);
    for (size_t i = 0; i < 60006; i++)
        want[i] = "ab"[(i + (i >= 60000 && i < 60003)) % 2];
    struct stream stream = far_matches(t, 1, 60006);
    expect_guarded(t, record(t, &stream, 1), 0, want, 60006);
}

TEST(corrupt_streams_are_reported)
{
    static const char *const messages[] = { "tile 0 of stream 0 is corrupt",
                                            "tile 0 of stream 0 is corrupt",
                                            "tile 0 of stream 0 is corrupt",
                                            "does not begin with a GDeflate header",
                                            "InputBufferSize is",
                                            "OutputBufferSize is" };
    for (size_t i = 0; i < COUNT(messages); i++) {
        open_device(t, NULL);
        /* A match from before the start; too much output; too little. */
        struct stream stream = far_matches(t, i == 0 ? 2 : 1, 60006 + (i == 2) - (i == 1));
        *(uint8_t *)stream.bytes ^= i == 3;
        stream.size -= 4 * (i == 4);
        stream.output_size -= (GUARD + 1) * (i == 5);
        record(t, &stream, 1);
        capture_messages();
        assert_true(FAILED(client_try_submit(t)));
        EXPECT_MESSAGE(t, "DirectStorage", messages[i]);
    }
}

TEST(damaged_tiles_are_reported_or_stay_in_their_output)
{
    uint32_t reported = 0;
    for (uint32_t i = 0; i < 60; i++) {
        open_device(t, NULL);
        struct stream stream = compress_stream(t, make_data(t, 20000), 20000,
                                               (struct method){ 6, i % 3 ? Z_DEFAULT_STRATEGY : Z_FIXED, 5 });
        ((uint8_t *)stream.bytes)[12 + random_below(i % 2 ? 128 : stream.size - 12)] ^= 1 + random_below(255);
        ID3D12Resource *output = record(t, &stream, 1);
        capture_messages();
        if (FAILED(client_try_submit(t)))
            reported++;
        else
            expect_guarded(t, output, 0, NULL, 20000);
    }
    assert_true(reported > 20);
}

TEST(the_query_grants_gdeflate_streams_alone)
{
    for (uint64_t format = 0; format < 2; format++) {
        WEFT_STORAGE_QUERY_INPUT input = { 1, 16, 0, format };
        WEFT_STORAGE_QUERY_OUTPUT output = { 9, 9, 9, 9, 9 };
        D3D12_FEATURE_DATA_QUERY_META_COMMAND query = {
            WEFT_META_DIRECT_STORAGE, 0, &input, sizeof input, &output, sizeof output
        };
        EXPECT_OK(ID3D12Device5_CheckFeatureSupport(t->device, D3D12_FEATURE_QUERY_META_COMMAND, &query, sizeof query));
        assert_memory_equal(&output, (&(WEFT_STORAGE_QUERY_OUTPUT){ format, 16 * format }), sizeof output);
        query.QueryOutputDataSizeInBytes--;
        capture_messages();
        EXPECT_RESULT(
            ID3D12Device5_CheckFeatureSupport(t->device, D3D12_FEATURE_QUERY_META_COMMAND, &query, sizeof query),
            E_INVALIDARG);
    }
}
