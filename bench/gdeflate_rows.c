/* Rows for GDeflate decompression, beside libdeflate on the same threads. Both get the same blocks, codes and symbols:
 * libdeflate's own, for each 64 KiB tile. */
#include "client/meta.h"
#include "meta/peer.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { LEVEL = 9, THREADS_MAX = 256, CORPUS_MAX = 16 << 20, GPU_OUTPUT_BYTES = 1 << 30 };

static struct {
    void *(*new_compressor)(int level), *(*new_decompressor)(void);
    size_t (*compress)(void *compressor, const void *in, size_t size, void *out, size_t room);
    int (*decompress)(void *decompressor, const void *in, size_t size, void *out, size_t room, size_t *written);
    void (*free_compressor)(void *), (*free_decompressor)(void *);
} libdeflate;

static bool load_libdeflate(void)
{
    static const char *const names[] = { "libdeflate_alloc_compressor", "libdeflate_alloc_decompressor",
                                         "libdeflate_deflate_compress", "libdeflate_deflate_decompress",
                                         "libdeflate_free_compressor",  "libdeflate_free_decompressor" };
    void *library = dlopen("libdeflate.so.0", RTLD_NOW);
    for (size_t i = 0; i < COUNT(names) && library; i++)
        ((void **)&libdeflate)[i] = dlsym(library, names[i]);
    return library;
}

struct tiles {
    struct bench *bench;
    void *compressor;
    uint32_t count;
    atomic_uint next;
    uint8_t *output;
    struct {
        void *bytes;
        size_t size;
    } deflated[CORPUS_MAX / CLIENT_TILE_BYTES];
};

static void deflate_tile(void *context, const uint8_t *data, size_t size, uint8_t *out)
{
    struct tiles *tiles = context;
    size = tiles->deflated[tiles->count].size =
        libdeflate.compress(tiles->compressor, data, size, out, CLIENT_DEFLATE_MAX);
    tiles->deflated[tiles->count++].bytes = memcpy(client_alloc(tiles->bench->clients, size), out, size);
}

static void *inflate_tiles(void *context)
{
    struct tiles *tiles = context;
    void *decompressor = libdeflate.new_decompressor();
    for (size_t i; (i = tiles->next++) < tiles->count;)
        libdeflate.decompress(decompressor, tiles->deflated[i].bytes, tiles->deflated[i].size,
                              tiles->output + i * CLIENT_TILE_BYTES, CLIENT_TILE_BYTES, NULL);
    libdeflate.free_decompressor(decompressor);
    return NULL;
}

static double run_libdeflate(void *context)
{
    struct tiles *tiles = context;
    pthread_t threads[THREADS_MAX];
    uint32_t started = 0;
    tiles->next = 0;
    double start = client_seconds();
    while (started + 1 < tiles->bench->threads && started < THREADS_MAX &&
           !pthread_create(&threads[started], NULL, inflate_tiles, tiles))
        started++;
    inflate_tiles(tiles);
    while (started)
        pthread_join(threads[--started], NULL);
    return client_seconds() - start;
}

struct execution {
    struct client *client;
    ID3D12MetaCommand *command;
    WEFT_STORAGE_EXECUTION buffers;
};

/* Per copy of the corpus. */
static double run_execution(void *context)
{
    const struct execution *execution = context;
    ID3D12GraphicsCommandList4_ExecuteMetaCommand(execution->client->list, execution->command, &execution->buffers,
                                                  sizeof execution->buffers);
    return client_submit(execution->client) / execution->buffers.StreamCount;
}

/* A GPU needs thousands of tiles to be busy, so it gets many copies of the stream. */
static void gdeflate_row(struct bench *bench, const uint8_t *corpus, size_t size)
{
    struct client *client = bench->clients;
    if (!load_libdeflate()) {
        bench_report(bench, (struct result){ .note = "libdeflate is absent" });
        return;
    }
    size = (size < CORPUS_MAX ? size : CORPUS_MAX) / CLIENT_TILE_BYTES * CLIENT_TILE_BYTES;
    struct tiles *tiles = client_alloc(client, sizeof *tiles);
    *tiles = (struct tiles){ bench, libdeflate.new_compressor(LEVEL), .output = client_alloc(client, size) };
    size_t stream_size;
    const void *stream = client_gdeflate(client, corpus, size, deflate_tile, tiles, &stream_size);
    libdeflate.free_compressor(tiles->compressor);

    uint32_t copies = bench_on_gpu() ? GPU_OUTPUT_BYTES / size : 1, *control = client_alloc(client, 4 + 8 * copies);
    ID3D12Resource *input = client_buffer(client, NULL, copies * stream_size),
                   *output = client_buffer(client, NULL, copies * size);
    control[0] = copies;
    for (uint32_t i = 0; i < copies; i++) {
        client_write(client, input, control[1 + 2 * i] = i * stream_size, stream, stream_size);
        control[2 + 2 * i] = i * size;
    }
    WEFT_STORAGE_CREATION creation = { WEFT_STORAGE_VERSION, WEFT_STORAGE_GDEFLATE, copies };
    struct execution execution = {
        client,
        client_meta_command(client, &WEFT_META_DIRECT_STORAGE, &creation, sizeof creation),
        { { ADDRESS(input), copies * stream_size },
          { ADDRESS(output), copies * size },
          { ADDRESS(client_buffer(client, control, 4 + 8 * copies)), 4 + 8 * copies },
          .StreamCount = copies },
    };
    const struct trial trials[] = { { SIDE_WEFT, run_execution, &execution }, { SIDE_NATIVE, run_libdeflate, tiles } };
    struct result result = bench_measure(bench, size / 1e6, trials, COUNT(trials));
    bool same = !memcmp(client_read(client, output, (copies - 1) * size, size), corpus, size) &&
                !memcmp(tiles->output, corpus, size);
    bench_check(bench, &result, "the count of wrong outputs", !same, 0);
    bench_report(bench, result);
}

/* The benchmark's own library is the sample of machine code. */
static void code(struct bench *bench)
{
    size_t size;
    const uint8_t *file =
        client_read_file(bench->clients, client_program_path(bench->clients, "../lib/libweft.so"), &size);
    gdeflate_row(bench, file + size / 2, size * fmin(bench->detail, 1) / 2);
}

static void mesh(struct bench *bench)
{
    const struct workload *workload = bench->workload;
    size_t positions = workload->vertex_count * sizeof *workload->positions,
           indices = 3 * sizeof(uint32_t) * workload->triangle_count;
    uint8_t *bytes = client_alloc(bench->clients, positions + indices + CLIENT_TILE_BYTES);
    memcpy(mempcpy(bytes, workload->positions, positions), workload->indices, indices);
    gdeflate_row(bench, bytes, positions + indices + CLIENT_TILE_BYTES - 1);
}

ROW(gdeflate_code, .name = "gdeflate-code", .unit = "MB/s", .order = 620, .native = "libdeflate", .run = code)
ROW(gdeflate_mesh, .name = "gdeflate-mesh", .unit = "MB/s", .order = 621, .per_scene = true, .native = "libdeflate",
    .run = mesh)
