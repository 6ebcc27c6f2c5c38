/* A device below the COM layer: a back end, its memory and its threads. */
#pragma once

#include "core/adapter.h"
#include "core/backend.h"
#include "util/pool.h"

struct weft_device {
    struct counted counted;
    const struct backend *backend;
    void *context; /* The back end's. */
    struct settings settings;
    struct adapter adapter;
    struct pool *pool;
    struct address_space *addresses;
    struct tracker *tracker;
    struct allocation *allocations;
    _Atomic HRESULT removed; /* S_OK, or why the device was removed. */
    struct {
        uint64_t *used;
        uint32_t words, live, made;
    } groups; /* Shader identifiers in use (core/rays/). */
};

HRESULT weft_device_create(const struct adapter *adapter, const struct settings *settings, struct weft_device **out);
/* The first reason stays. Queues drop their work, and every fence reads UINT64_MAX. */
void weft_device_remove(struct weft_device *device, HRESULT reason);

/* Allocates from the back end and gives the memory an address. */
HRESULT weft_memory_alloc(struct weft_device *device, uint64_t size, enum memory_kind kind, struct memory *out);
/* Gives an address to memory made in another way. weft_memory_free() ends in `release`; a failure does not. */
typedef void memory_release(struct weft_device *device, struct memory *memory);
HRESULT weft_memory_adopt(struct weft_device *device, struct memory *memory, memory_release *release);
/* The address stops resolving at once; the bytes stay until no running command can hold a pointer to them.
 * Zeroed memory is fine. */
void weft_memory_free(struct weft_device *device, struct memory *memory);
