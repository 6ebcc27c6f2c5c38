/* ID3D12DescriptorHeap, and CPU descriptor handles. A handle is a heap's number and an offset, not a pointer, so that
 * one past its heap's end or into a released heap is refused in constant time. */
#pragma once

#include "api/object.h"
#include "core/views.h"

struct descriptor_heap {
    struct object base;
    D3D12_DESCRIPTOR_HEAP_DESC desc;
    uint64_t handle;      /* The first CPU handle. */
    struct memory memory; /* Of a shader-visible heap. Its address is the first GPU handle. */
    void *block;          /* Of any other. */
};

extern const struct object_class descriptor_heap_class;

/* NULL for NULL, and for any other object. */
static inline struct descriptor_heap *descriptor_heap_from(ID3D12DescriptorHeap *heap)
{
    return object_from(heap, &descriptor_heap_class);
}

static inline uint32_t descriptor_bytes(D3D12_DESCRIPTOR_HEAP_TYPE type)
{
    return type < D3D12_DESCRIPTOR_HEAP_TYPE_RTV ? sizeof(struct descriptor) : sizeof(struct target_descriptor);
}

/* A handle's bits, from the lowest: the offset, the heap's number, and a count of that number's reuse. */
enum { HANDLE_OFFSET_BITS = 32, HANDLE_NUMBERS = 1 << 20 };

struct handle_entry {
    uint8_t *data;
    uint64_t first_handle;
    uint32_t bytes; /* 0 when the number is free. */
    uint32_t type;
    uint32_t next_free;
};

extern struct handle_entry handle_table[HANDLE_NUMBERS];

static inline struct handle_entry *handle_entry(uint64_t handle)
{
    return &handle_table[(handle >> HANDLE_OFFSET_BITS) % HANDLE_NUMBERS];
}

HRESULT descriptor_range_refuse(uint64_t handle, D3D12_DESCRIPTOR_HEAP_TYPE type, uint32_t count, const char *call);

/* Sets *out to `count` descriptors of a heap of that type, or fails with a message that names the call. */
static inline HRESULT descriptor_range(D3D12_CPU_DESCRIPTOR_HANDLE handle, D3D12_DESCRIPTOR_HEAP_TYPE type,
                                       uint32_t count, const char *call, void *out)
{
    const struct handle_entry *entry = handle_entry(handle.ptr);
    uint64_t offset = handle.ptr - entry->first_handle, bytes = descriptor_bytes(type);
    if (UNLIKELY(offset >= entry->bytes || count * bytes > entry->bytes - offset || offset % bytes ||
                 entry->type != type))
        return descriptor_range_refuse(handle.ptr, type, count, call);
    *(void **)out = entry->data + offset;
    return S_OK;
}
