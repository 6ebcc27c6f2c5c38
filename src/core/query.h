/* Query heaps, and the commands that work on single words of a buffer: predication and immediate writes. */
#pragma once

#include "core/commands.h"

struct weft_query_heap {
    struct counted counted;
    struct weft_device *device;
    D3D12_QUERY_HEAP_DESC desc;
    uint32_t result_bytes;
    struct memory results;
    uint64_t *beginnings; /* The counters when each query began. */
};

struct query {
    struct weft_query_heap *heap;
    D3D12_QUERY_TYPE type;
    uint32_t index;
};

HRESULT weft_query_heap_create(struct weft_device *device, const D3D12_QUERY_HEAP_DESC *desc,
                               struct weft_query_heap **out);
bool weft_query_heap_holds(const struct weft_query_heap *heap, D3D12_QUERY_TYPE type);

/* The caller has checked the arguments. */
void weft_record_begin_query(struct recorder *recorder, const struct query *query);
void weft_record_end_query(struct recorder *recorder, const struct query *query);
void weft_record_resolve_queries(struct recorder *recorder, const struct query *first, uint32_t count,
                                 uint64_t address);
/* Address 0 turns predication off. */
void weft_record_predication(struct recorder *recorder, uint64_t address, D3D12_PREDICATION_OP operation);
void weft_record_write_immediate(struct recorder *recorder, const D3D12_WRITEBUFFERIMMEDIATE_PARAMETER *write);
