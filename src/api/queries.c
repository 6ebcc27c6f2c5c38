/* ID3D12QueryHeap, and recording queries, predication and immediate writes. */
#include "api/device_methods.h"
#include "api/list_methods.h"
#include "core/query.h"

struct query_heap {
    struct object base;
    struct weft_query_heap *core;
};

struct open_query {
    struct open_query *next;
    struct query query;
};

static void heap_destroy(struct object *object) { counted_drop(((struct query_heap *)object)->core); }

static const ID3D12QueryHeapVtbl heap_vtbl = { COM_DEVICE_CHILD_SLOTS };
static const struct object_class heap_class = {
    "ID3D12QueryHeap",
    &heap_vtbl,
    sizeof(struct query_heap),
    heap_destroy,
    .iids = { &IID_ID3D12QueryHeap, &IID_ID3D12Pageable },
};

HRESULT METHOD device_CreateQueryHeap(struct device *device, const D3D12_QUERY_HEAP_DESC *desc, REFIID iid, void **out)
{
    HRESULT hr = device_begin_create(device, "CreateQueryHeap", desc ? desc->NodeMask : 0, out);
    if (FAILED(hr))
        return hr;
    if (!desc)
        return FAIL(E_INVALIDARG, "CreateQueryHeap: the description is null");
    struct query_heap *heap = object_new(device, &heap_class);
    if (!heap)
        return E_OUTOFMEMORY;
    return object_finish(&heap->base, weft_query_heap_create(device->core, desc, &heap->core), iid, out);
}

/* Fills in the heap of `first`, which with the `count` - 1 after it must be there. */
static bool find_queries(struct command_list *list, const char *call, ID3D12QueryHeap *query_heap, struct query *first,
                         uint32_t count)
{
    struct query_heap *heap = object_from(query_heap, &heap_class);
    if (!heap || heap->base.device != list->base.device)
        return LIST_FAIL(list, call, "the heap is no query heap of this device");
    first->heap = heap->core;
    if (!weft_query_heap_holds(heap->core, first->type))
        return LIST_FAIL(list, call, "%s, of heap type %d, holds no queries of type %d", OBJECT_NAME(heap),
                         heap->core->desc.Type, first->type);
    if ((uint64_t)first->index + count > heap->core->desc.Count)
        return LIST_FAIL(list, call, "query %llu is past the end of %s, which has %u",
                         (unsigned long long)first->index + count - 1, OBJECT_NAME(heap), heap->core->desc.Count);
    return true;
}

static struct open_query **find_open(struct command_list *list, const struct query *query)
{
    struct open_query **link = &list->open_queries;
    while (*link && ((*link)->query.heap != query->heap || (*link)->query.index != query->index))
        link = &(*link)->next;
    return link;
}

void METHOD list_BeginQuery(struct command_list *list, ID3D12QueryHeap *query_heap, D3D12_QUERY_TYPE type, UINT index)
{
    static const char call[] = "BeginQuery";
    struct open_query open = { list->open_queries, { .type = type, .index = index } };
    if (!list_accepts(list, call, ON_DIRECT | ON_COMPUTE | IN_PASS) ||
        !find_queries(list, call, query_heap, &open.query, 1))
        return;
    if (type == D3D12_QUERY_TYPE_TIMESTAMP) {
        WARN("%s on %s does nothing for a timestamp, which needs only EndQuery", call, OBJECT_NAME(list));
    } else if (*find_open(list, &open.query)) {
        LIST_FAIL(list, call, "query %u of %s has begun already", index, OBJECT_NAME(query_heap));
    } else {
        weft_record_begin_query(list->recorder, &open.query);
        list->open_queries = weft_record_copy(list->recorder, &open, sizeof open);
    }
}

void METHOD list_EndQuery(struct command_list *list, ID3D12QueryHeap *query_heap, D3D12_QUERY_TYPE type, UINT index)
{
    static const char call[] = "EndQuery";
    struct query query = { .type = type, .index = index };
    if (!list_accepts(list, call, ON_DIRECT | ON_COMPUTE | ON_COPY | IN_PASS) ||
        !find_queries(list, call, query_heap, &query, 1))
        return;
    if (type != D3D12_QUERY_TYPE_TIMESTAMP) {
        struct open_query **open = find_open(list, &query);
        if (!*open || (*open)->query.type != type) {
            LIST_FAIL(list, call, "query %u of %s has not begun in this list with type %d", index,
                      OBJECT_NAME(query_heap), type);
            return;
        }
        *open = (*open)->next;
    }
    weft_record_end_query(list->recorder, &query);
}

void METHOD list_ResolveQueryData(struct command_list *list, ID3D12QueryHeap *query_heap, D3D12_QUERY_TYPE type,
                                  UINT start_index, UINT count, ID3D12Resource *buffer, UINT64 offset)
{
    static const char call[] = "ResolveQueryData";
    struct query first = { .type = type, .index = start_index };
    if (!list_accepts(list, call, ON_DIRECT | ON_COMPUTE | ON_COPY) ||
        !find_queries(list, call, query_heap, &first, count))
        return;
    uint64_t address =
        list_buffer_address(list, call, "destination", buffer, offset, (uint64_t)count * first.heap->result_bytes, 8);
    if (address && count)
        weft_record_resolve_queries(list->recorder, &first, count, address);
}

void METHOD list_SetPredication(struct command_list *list, ID3D12Resource *buffer, UINT64 offset,
                                D3D12_PREDICATION_OP operation)
{
    static const char call[] = "SetPredication";
    if (!list_accepts(list, call, ON_DIRECT | ON_COMPUTE | IN_PASS))
        return;
    if (buffer && (uint32_t)operation > D3D12_PREDICATION_OP_NOT_EQUAL_ZERO)
        LIST_FAIL(list, call, "the operation is %d; it can be EQUAL_ZERO or NOT_EQUAL_ZERO", operation);
    else
        weft_record_predication(
            list->recorder, buffer ? list_buffer_address(list, call, "predicate", buffer, offset, 8, 8) : 0, operation);
}

/* Commands run in order, so the three modes come to the same. */
void METHOD list_WriteBufferImmediate(struct command_list *list, UINT count,
                                      const D3D12_WRITEBUFFERIMMEDIATE_PARAMETER *params,
                                      const D3D12_WRITEBUFFERIMMEDIATE_MODE *modes)
{
    static const char call[] = "WriteBufferImmediate";
    bool good = list_accepts(list, call, ON_DIRECT | ON_COMPUTE | ON_COPY | ON_BUNDLE | IN_PASS);
    for (UINT i = 0; i < count && good; i++) {
        if (!params || !params[i].Dest || params[i].Dest % 4)
            good = LIST_FAIL(list, call, "write %u needs an address that is a multiple of 4", i);
        else if (modes && (uint32_t)modes[i] > D3D12_WRITEBUFFERIMMEDIATE_MODE_MARKER_OUT)
            good =
                LIST_FAIL(list, call, "write %u has mode %d; it can be DEFAULT, MARKER_IN or MARKER_OUT", i, modes[i]);
        else
            weft_record_write_immediate(list->recorder, &params[i]);
    }
}
