/* The DirectStorage meta command. It reads the control buffer and the streams' headers, and leaves the back end a list
 * of GDeflate tiles that all lie inside their buffers. */
#include "core/meta/kind.h"

#include <inttypes.h>
#include <stdlib.h>

enum { INPUT_INDEX = 0, OUTPUT_INDEX = 2, CONTROL_INDEX = 4 }; /* Among the parameters. */
enum { TILE_SIZE_64K = 1, BATCH_TILES = 1 << 16 };

struct stream_offsets {
    uint32_t input, output;
};

/* It is followed by a word for each tile: the last tile's size, and then where the second and later tiles start. */
struct stream_header {
    uint8_t codec, inverted_codec;
    uint16_t tile_count;
    uint32_t tile_size : 2, last_tile_bytes : 18;
};

struct job {
    const struct meta_command *command;
    struct replay *replay;
    const WEFT_STORAGE_EXECUTION *buffers;
    uint8_t *input, *output, *control;

    uint32_t count; /* Of the tiles that wait. */
    struct gdeflate_tile tiles[BATCH_TILES];
    struct {
        uint32_t stream, tile;
    } origins[BATCH_TILES];
    uint32_t starts[BATCH_TILES];
    uint8_t heads[GDEFLATE_HEADS_MAX][GDEFLATE_HEAD_BYTES];
};

static HRESULT query(const D3D12_FEATURE_DATA_QUERY_META_COMMAND *data)
{
    WEFT_STORAGE_QUERY_INPUT input;
    WEFT_STORAGE_QUERY_OUTPUT output = { 0 };
    if (!data->pQueryInputData || !data->pQueryOutputData || data->QueryInputDataSizeInBytes < sizeof input ||
        data->QueryOutputDataSizeInBytes < sizeof output)
        return FAIL(E_INVALIDARG,
                    "CheckFeatureSupport of QUERY_META_COMMAND: DirectStorage needs %zu bytes of input "
                    "and %zu of output",
                    sizeof input, sizeof output);
    memcpy(&input, data->pQueryInputData, sizeof input);
    if (input.Format == WEFT_STORAGE_GDEFLATE)
        output = (WEFT_STORAGE_QUERY_OUTPUT){ WEFT_STORAGE_VERSION, input.StreamCount };
    memcpy(data->pQueryOutputData, &output, sizeof output);
    return S_OK;
}

static HRESULT create(struct meta_command *command, struct weft_device *device, const void *parameters)
{
    const WEFT_STORAGE_CREATION *desc = parameters;
    if (desc->Version != WEFT_STORAGE_VERSION || desc->Format != WEFT_STORAGE_GDEFLATE)
        return CREATION_FAIL(command, DXGI_ERROR_UNSUPPORTED,
                             "Version is %" PRIu64 " and Format is %" PRIu64 "; only "
                             "version 1 and format 1, GDeflate, are supported",
                             desc->Version, desc->Format);
    return S_OK;
}

static HRESULT read_bytes(const struct job *job, void *to, const uint8_t *from, uint64_t size)
{
    return job->replay->device->backend->read(job->replay->stream, to, from, size);
}

static HRESULT flush(struct job *job)
{
    uint32_t corrupt = 0, count = job->count;
    job->count = 0;
    HRESULT hr =
        count ? job->replay->device->backend->meta->inflate(job->replay->stream, job->tiles, count, &corrupt) : S_OK;
    if (SUCCEEDED(hr) && corrupt < count)
        return EXECUTION_FAIL(job->command, "tile %u of stream %u is corrupt", job->origins[corrupt].tile,
                              job->origins[corrupt].stream);
    return hr;
}

static HRESULT add_tiles(struct job *job, uint32_t stream, struct stream_header header, uint64_t data, uint64_t output)
{
    for (uint32_t i = 0; i < header.tile_count; i++, output += GDEFLATE_TILE_BYTES) {
        bool last = i + 1 == header.tile_count;
        uint64_t start = i ? job->starts[i] : 0, end = last ? start + job->starts[0] : job->starts[i + 1];
        uint32_t bytes = last && header.last_tile_bytes ? header.last_tile_bytes : GDEFLATE_TILE_BYTES;
        if (end < start || data + end > job->buffers->Input.Size)
            return EXECUTION_FAIL(job->command,
                                  "tile %u of stream %u runs from byte %" PRIu64 " to byte %" PRIu64 ", but "
                                  "InputBufferSize is %" PRIu64,
                                  i, stream, data + start, data + end, job->buffers->Input.Size);
        if ((job->buffers->Input.Address + data + start) % 4)
            return EXECUTION_FAIL(job->command, "tile %u of stream %u does not start on a multiple of 4 bytes", i,
                                  stream);
        if (output + bytes > job->buffers->Output.Size)
            return EXECUTION_FAIL(job->command,
                                  "tile %u of stream %u would be written up to byte %" PRIu64 ", but "
                                  "OutputBufferSize is %" PRIu64,
                                  i, stream, output + bytes, job->buffers->Output.Size);
        job->origins[job->count].stream = stream;
        job->origins[job->count].tile = i;
        job->tiles[job->count++] =
            (struct gdeflate_tile){ job->input + data + start, job->output + output, (end - start) / 4, bytes };
    }
    return S_OK;
}

/* Encoders disagree on the codec's number, so only its complement is checked. */
static HRESULT add_stream(struct job *job, uint32_t stream, struct stream_offsets offsets, const uint8_t *head)
{
    struct stream_header header = { 0 };
    uint64_t table = (uint64_t)offsets.input + sizeof header, size = job->buffers->Input.Size;
    if (table <= size)
        memcpy(&header, head, sizeof header);
    uint64_t data = table + header.tile_count * sizeof *job->starts;
    if (data > size)
        return EXECUTION_FAIL(job->command, "the header of stream %u, at byte %u, runs past InputBufferSize, %" PRIu64,
                              stream, offsets.input, size);
    if ((header.codec ^ header.inverted_codec) != 0xff || header.tile_size != TILE_SIZE_64K ||
        header.last_tile_bytes > GDEFLATE_TILE_BYTES)
        return EXECUTION_FAIL(job->command,
                              "stream %u, at byte %u of InputBuffer, does not begin with a GDeflate header", stream,
                              offsets.input);
    HRESULT hr = job->count + header.tile_count > BATCH_TILES ? flush(job) : S_OK;
    if (data - offsets.input <= GDEFLATE_HEAD_BYTES)
        memcpy(job->starts, head + sizeof header, data - table);
    else if (SUCCEEDED(hr))
        hr = read_bytes(job, job->starts, job->input + table, data - table);
    return FAILED(hr) ? hr : add_tiles(job, stream, header, data, offsets.output);
}

/* A read from a GPU takes longer than decoding a stream does, so the headers come many at a time. */
static HRESULT add_streams(struct job *job, uint32_t first, uint32_t count)
{
    struct stream_offsets offsets[GDEFLATE_HEADS_MAX];
    struct gdeflate_heads heads = { job->input, job->buffers->Input.Size, job->heads, count };
    HRESULT hr =
        read_bytes(job, offsets, job->control + sizeof count + first * sizeof *offsets, count * sizeof *offsets);
    for (uint32_t i = 0; i < count && SUCCEEDED(hr); i++)
        heads.offsets[i] = offsets[i].input;
    if (SUCCEEDED(hr))
        hr = job->replay->device->backend->meta->read_heads(job->replay->stream, &heads);
    for (uint32_t i = 0; i < count && SUCCEEDED(hr); i++)
        hr = add_stream(job, first + i, offsets[i], job->heads[i]);
    return hr;
}

static HRESULT decompress(struct job *job)
{
    const WEFT_STORAGE_EXECUTION *buffers = job->buffers;
    uint32_t count = 0;
    HRESULT hr = read_bytes(job, &count, job->control, MIN(sizeof count, buffers->Control.Size));
    count = MIN(count, buffers->StreamCount);
    if (sizeof count + count * sizeof(struct stream_offsets) > buffers->Control.Size)
        return EXECUTION_FAIL(job->command, "a ControlBufferSize of %" PRIu64 " is too small for %u streams",
                              buffers->Control.Size, count);
    for (uint64_t first = 0; first < count && SUCCEEDED(hr); first += GDEFLATE_HEADS_MAX)
        hr = add_streams(job, first, MIN(count - first, GDEFLATE_HEADS_MAX));
    return FAILED(hr) ? hr : flush(job);
}

static HRESULT execute(const struct meta_command *command, struct replay *replay, const void *parameters)
{
    const WEFT_STORAGE_EXECUTION *buffers = parameters;
    struct job *job = malloc(sizeof *job);
    if (!job)
        return FAIL(E_OUTOFMEMORY, "ExecuteMetaCommand: no memory for the list of tiles");
    job->command = command;
    job->replay = replay;
    job->buffers = buffers;
    job->count = 0;
    HRESULT hr = meta_resolve(command, replay, INPUT_INDEX, buffers->Input.Address, buffers->Input.Size, &job->input);
    if (SUCCEEDED(hr))
        hr = meta_resolve(command, replay, OUTPUT_INDEX, buffers->Output.Address, buffers->Output.Size, &job->output);
    if (SUCCEEDED(hr))
        hr = meta_resolve(command, replay, CONTROL_INDEX, buffers->Control.Address, buffers->Control.Size,
                          &job->control);
    if (SUCCEEDED(hr))
        hr = decompress(job);
    free(job);
    return hr;
}

// clang-format off
static const struct meta_field creation[] = { { "Version" }, { "Format" }, { "MaxStreams" }, { "Flags" }, { 0 } };
static const struct meta_field execution[] = {
    { "InputBuffer", FIELD_ADDRESS }, { "InputBufferSize" },
    { "OutputBuffer", FIELD_ADDRESS, .output = true }, { "OutputBufferSize" },
    { "ControlBuffer", FIELD_ADDRESS }, { "ControlBufferSize" },
    { "ScratchBuffer", FIELD_ADDRESS, .output = true }, { "ScratchBufferSize" }, { "StreamCount" },
    { "StatusBuffer", FIELD_ADDRESS, .output = true }, { "StatusBufferSize" }, { 0 },
};
// clang-format on

const struct meta_kind meta_storage = {
    &WEFT_META_DIRECT_STORAGE,
    "DirectStorage",
    { creation, NULL, execution },
    sizeof(struct meta_command),
    create,
    execute,
    query,
};
