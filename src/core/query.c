#include "core/query.h"

#include "core/draw.h"
#include "util/log.h"

/* The newer statistics end in three counts for mesh shaders, which stay zero. */
enum { MAX_RESULT_WORDS = sizeof(D3D12_QUERY_DATA_PIPELINE_STATISTICS1) / sizeof(uint64_t) };

#define COUNTERS(member) offsetof(struct counters, member), sizeof(((struct counters *)0)->member)
static const struct query_kind {
    D3D12_QUERY_HEAP_TYPE heap_type;
    uint32_t result_bytes, counters_offset, counters_bytes;
} kinds[] = {
    [D3D12_QUERY_TYPE_OCCLUSION] = { D3D12_QUERY_HEAP_TYPE_OCCLUSION, 8, COUNTERS(samples_passed) },
    [D3D12_QUERY_TYPE_BINARY_OCCLUSION] = { D3D12_QUERY_HEAP_TYPE_OCCLUSION, 8, COUNTERS(samples_passed) },
    [D3D12_QUERY_TYPE_TIMESTAMP] = { D3D12_QUERY_HEAP_TYPE_TIMESTAMP, 8 },
    [D3D12_QUERY_TYPE_PIPELINE_STATISTICS] = { D3D12_QUERY_HEAP_TYPE_PIPELINE_STATISTICS, 88, COUNTERS(pipeline) },
    [D3D12_QUERY_TYPE_PIPELINE_STATISTICS1] = { D3D12_QUERY_HEAP_TYPE_PIPELINE_STATISTICS1, 112, COUNTERS(pipeline) },
    [D3D12_QUERY_TYPE_SO_STATISTICS_STREAM0] = { D3D12_QUERY_HEAP_TYPE_SO_STATISTICS, 16, COUNTERS(streams[0]) },
    [D3D12_QUERY_TYPE_SO_STATISTICS_STREAM1] = { D3D12_QUERY_HEAP_TYPE_SO_STATISTICS, 16, COUNTERS(streams[1]) },
    [D3D12_QUERY_TYPE_SO_STATISTICS_STREAM2] = { D3D12_QUERY_HEAP_TYPE_SO_STATISTICS, 16, COUNTERS(streams[2]) },
    [D3D12_QUERY_TYPE_SO_STATISTICS_STREAM3] = { D3D12_QUERY_HEAP_TYPE_SO_STATISTICS, 16, COUNTERS(streams[3]) },
};

static bool is_for(D3D12_QUERY_TYPE type, D3D12_QUERY_HEAP_TYPE heap_type)
{
    if (heap_type == D3D12_QUERY_HEAP_TYPE_COPY_QUEUE_TIMESTAMP)
        heap_type = D3D12_QUERY_HEAP_TYPE_TIMESTAMP;
    return (uint32_t)type < COUNT(kinds) && kinds[type].result_bytes && kinds[type].heap_type == heap_type;
}

bool weft_query_heap_holds(const struct weft_query_heap *heap, D3D12_QUERY_TYPE type)
{
    return is_for(type, heap->desc.Type);
}

static void destroy(struct counted *counted)
{
    struct weft_query_heap *heap = (struct weft_query_heap *)counted;
    weft_memory_free(heap->device, &heap->results);
    counted_drop(heap->device);
    free(heap->beginnings);
    free(heap);
}

HRESULT weft_query_heap_create(struct weft_device *device, const D3D12_QUERY_HEAP_DESC *desc,
                               struct weft_query_heap **out)
{
    uint32_t result_bytes = 0;
    for (uint32_t type = 0; type < COUNT(kinds); type++)
        if (is_for(type, desc->Type))
            result_bytes = kinds[type].result_bytes;
    if (!result_bytes || !desc->Count)
        return FAIL(E_INVALIDARG,
                    "CreateQueryHeap: %u queries of heap type %d were asked for; there must be at least one, for "
                    "occlusion, timestamps, or pipeline or stream output statistics",
                    desc->Count, desc->Type);
    struct weft_query_heap *heap = malloc(sizeof *heap);
    if (!heap)
        return FAIL(E_OUTOFMEMORY, "CreateQueryHeap: no memory for the heap");
    *heap = (struct weft_query_heap){ .device = counted_keep(device), .desc = *desc, .result_bytes = result_bytes };
    counted_init(&heap->counted, destroy);
    HRESULT hr = weft_memory_alloc(device, (uint64_t)desc->Count * result_bytes, MEMORY_DEVICE, &heap->results);
    if (SUCCEEDED(hr) && !(heap->beginnings = calloc(desc->Count, result_bytes)))
        hr = FAIL(E_OUTOFMEMORY, "CreateQueryHeap: no memory for %u queries", desc->Count);
    if (FAILED(hr))
        counted_drop(heap);
    else
        *out = heap;
    return hr;
}

static void *result_of(const struct query *query)
{
    return query->heap->results.base + (size_t)query->index * query->heap->result_bytes;
}
static uint64_t *beginning_of(const struct query *query)
{
    return query->heap->beginnings + (size_t)query->index * query->heap->result_bytes / sizeof(uint64_t);
}

static void read_counters(const struct replay *replay, D3D12_QUERY_TYPE type, uint64_t *out)
{
    memcpy(out, (const uint8_t *)&replay->counters + kinds[type].counters_offset, kinds[type].counters_bytes);
}

static HRESULT run_begin(struct replay *replay, const void *arguments)
{
    const struct query *query = arguments;
    read_counters(replay, query->type, beginning_of(query));
    replay->open_queries++;
    return S_OK;
}

static HRESULT run_end(struct replay *replay, const void *arguments)
{
    const struct query *query = arguments;
    uint64_t result[MAX_RESULT_WORDS] = { 0 };
    read_counters(replay, query->type, result);
    for (size_t i = 0; i < query->heap->result_bytes / sizeof *result; i++)
        result[i] -= beginning_of(query)[i];
    if (query->type == D3D12_QUERY_TYPE_BINARY_OCCLUSION)
        result[0] = result[0] != 0;
    replay->open_queries--;
    return replay->device->backend->write(replay->stream, result_of(query), result, query->heap->result_bytes);
}

static HRESULT begin_after_draws(struct replay *replay, const void *query)
{
    return replay_after_draws(replay, 1, run_begin, query);
}
static HRESULT end_after_draws(struct replay *replay, const void *query)
{
    return replay_after_draws(replay, -1, run_end, query);
}

static HRESULT run_timestamp(struct replay *replay, const void *query)
{
    return replay->device->backend->timestamp(replay->stream, result_of(query));
}

void weft_record_begin_query(struct recorder *recorder, const struct query *query)
{
    static const struct command_type type = { "BeginQuery", FAMILY_DRAW, begin_after_draws };
    weft_record_arguments(recorder, &type, query, sizeof *query);
    weft_record_keep(recorder, &query->heap->counted);
}

void weft_record_end_query(struct recorder *recorder, const struct query *query)
{
    static const struct command_type counts = { "EndQuery", FAMILY_DRAW, end_after_draws };
    static const struct command_type time = { "EndQuery", FAMILY_OTHER, run_timestamp };
    weft_record_arguments(recorder, query->type == D3D12_QUERY_TYPE_TIMESTAMP ? &time : &counts, query, sizeof *query);
    weft_record_keep(recorder, &query->heap->counted);
}

struct result_copy {
    const void *results;
    uint64_t address, size;
};

static HRESULT run_resolve(struct replay *replay, const void *arguments)
{
    const struct result_copy *resolve = arguments;
    void *to;
    HRESULT hr = replay_resolve(replay, resolve->address, resolve->size, "ResolveQueryData", &to);
    return SUCCEEDED(hr) ? replay->device->backend->copy(replay->stream, to, resolve->results, resolve->size) : hr;
}

void weft_record_resolve_queries(struct recorder *recorder, const struct query *first, uint32_t count, uint64_t address)
{
    static const struct command_type type = { "ResolveQueryData", FAMILY_OTHER, run_resolve };
    struct result_copy resolve = { result_of(first), address, (uint64_t)count * first->heap->result_bytes };
    weft_record_arguments(recorder, &type, &resolve, sizeof resolve);
    weft_record_keep(recorder, &first->heap->counted);
}

struct predication {
    uint64_t address;
    bool skip_on_zero;
};

static HRESULT run_predication(struct replay *replay, const void *arguments)
{
    const struct predication *predication = arguments;
    uint64_t value = 0;
    HRESULT hr =
        predication->address ? replay_read(replay, predication->address, sizeof value, "SetPredication", &value) : S_OK;
    replay->skipping = predication->address && !value == predication->skip_on_zero;
    return hr;
}

/* What a draw writes cannot be a predicate without a barrier, so this may join a batch of draws. */
void weft_record_predication(struct recorder *recorder, uint64_t address, D3D12_PREDICATION_OP operation)
{
    static const struct command_type type = { "SetPredication", FAMILY_DRAW, run_predication };
    struct predication predication = { address, operation == D3D12_PREDICATION_OP_EQUAL_ZERO };
    weft_record_arguments(recorder, &type, &predication, sizeof predication);
}

static HRESULT run_write(struct replay *replay, const void *arguments)
{
    const D3D12_WRITEBUFFERIMMEDIATE_PARAMETER *write = arguments;
    void *to;
    HRESULT hr = replay_resolve(replay, write->Dest, sizeof write->Value, "WriteBufferImmediate", &to);
    return SUCCEEDED(hr) ? replay->device->backend->write(replay->stream, to, &write->Value, sizeof write->Value) : hr;
}

void weft_record_write_immediate(struct recorder *recorder, const D3D12_WRITEBUFFERIMMEDIATE_PARAMETER *write)
{
    static const struct command_type type = { "WriteBufferImmediate", FAMILY_OTHER, run_write };
    weft_record_arguments(recorder, &type, write, sizeof *write);
}
