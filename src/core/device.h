/* A device below the COM layer: a back end, its memory and its threads. */
#pragma once

#include "core/backend.h"
#include "util/pool.h"

struct weft_device {
    struct counted counted;
    const struct backend *backend;
    void *context; /* The back end's. */
    struct settings settings;
    struct pool *pool;
    struct allocation *allocations;
    _Atomic HRESULT removed; /* S_OK, or why the device was removed. */
    struct {
        uint64_t *used;
        uint32_t words, live, made;
    } groups; /* Shader identifiers in use (core/state/group.c). */
};

/* The first reason stays. Queues drop their work, and every fence reads UINT64_MAX. */
void weft_device_remove(struct weft_device *device, HRESULT reason);

/* Allocates from the back end and gives the memory an address. */
HRESULT weft_memory_alloc(struct weft_device *device, uint64_t size, enum memory_kind kind, struct memory *out);
/* The address stops resolving at once; the bytes stay until no running command can hold a pointer to them.
 * Zeroed memory is fine. */
void weft_memory_free(struct weft_device *device, struct memory *memory);
