#include "api/descriptor_heap.h"

#include "api/resource_methods.h"

enum { DESCRIPTORS_MAX = 1 << 24 };

/* Handles do not name their device, so the table is the process's. Number 0 is never used. */
struct handle_entry handle_table[HANDLE_NUMBERS];
static struct {
    pthread_mutex_t lock;
    uint32_t used, first_free;
} numbers = { PTHREAD_MUTEX_INITIALIZER };

static HRESULT take_number(struct descriptor_heap *heap, uint8_t *data, uint32_t bytes)
{
    pthread_mutex_lock(&numbers.lock);
    uint64_t number = numbers.first_free;
    if (number)
        numbers.first_free = handle_table[number].next_free;
    else if (numbers.used + 1 < HANDLE_NUMBERS)
        number = ++numbers.used;
    if (number) {
        uint64_t reuse = (handle_table[number].first_handle >> HANDLE_OFFSET_BITS) / HANDLE_NUMBERS + 1;
        heap->handle = (reuse % 2048 * HANDLE_NUMBERS + number) << HANDLE_OFFSET_BITS;
        handle_table[number] = (struct handle_entry){ data, heap->handle, bytes, heap->desc.Type };
    }
    pthread_mutex_unlock(&numbers.lock);
    return number ? S_OK
                  : FAIL(E_OUTOFMEMORY, "CreateDescriptorHeap: the process has %u heaps, the most", numbers.used);
}

static void free_number(struct handle_entry *entry)
{
    pthread_mutex_lock(&numbers.lock);
    *entry = (struct handle_entry){ .first_handle = entry->first_handle, .next_free = numbers.first_free };
    numbers.first_free = entry - handle_table;
    pthread_mutex_unlock(&numbers.lock);
}

HRESULT descriptor_range_refuse(uint64_t handle, D3D12_DESCRIPTOR_HEAP_TYPE type, uint32_t count, const char *call)
{
    static const char *const names[] = { "CBV_SRV_UAV", "SAMPLER", "RTV", "DSV" };
    const struct handle_entry *entry = handle_entry(handle);
    uint64_t offset = handle - entry->first_handle;
    uint32_t bytes = descriptor_bytes(type);
    if (!entry->bytes || offset >> HANDLE_OFFSET_BITS)
        return FAIL(E_INVALIDARG,
                    "%s: the CPU descriptor handle %#llx is in no live descriptor heap; it is wrong, or "
                    "its heap was released",
                    call, (unsigned long long)handle);
    if (entry->type != type)
        return FAIL(E_INVALIDARG, "%s: the descriptor handle is in a heap of type %s, not %s", call, names[entry->type],
                    (uint32_t)type < COUNT(names) ? names[type] : "the one named");
    if (offset % bytes)
        return FAIL(E_INVALIDARG,
                    "%s: the descriptor handle is %u bytes into its heap; step by "
                    "GetDescriptorHandleIncrementSize, which is %u",
                    call, (uint32_t)offset, bytes);
    return FAIL(E_INVALIDARG, "%s: needs %u descriptors from number %u, but the heap has %u", call, count,
                (uint32_t)offset / bytes, entry->bytes / bytes);
}

COM_STRUCT_GETTER(descriptor_heap, D3D12_DESCRIPTOR_HEAP_DESC, GetDesc, desc)

static COM_RETURNING(D3D12_CPU_DESCRIPTOR_HANDLE, descriptor_heap_GetCPUDescriptorHandleForHeapStart,
                     struct descriptor_heap *heap)
{
    COM_RETURN((D3D12_CPU_DESCRIPTOR_HANDLE){ heap->handle });
}

static COM_RETURNING(D3D12_GPU_DESCRIPTOR_HANDLE, descriptor_heap_GetGPUDescriptorHandleForHeapStart,
                     struct descriptor_heap *heap)
{
    COM_RETURN((D3D12_GPU_DESCRIPTOR_HANDLE){ heap->memory.address });
}

static void descriptor_heap_destroy(struct object *object)
{
    struct descriptor_heap *heap = (struct descriptor_heap *)object;
    if (heap->handle)
        free_number(handle_entry(heap->handle));
    weft_memory_free(object->device->core, &heap->memory);
    free(heap->block);
}

static const ID3D12DescriptorHeapVtbl descriptor_heap_vtbl = {
    COM_DEVICE_CHILD_SLOTS,
    COM_SLOT(descriptor_heap, GetDesc),
    COM_SLOT(descriptor_heap, GetCPUDescriptorHandleForHeapStart),
    COM_SLOT(descriptor_heap, GetGPUDescriptorHandleForHeapStart),
};

const struct object_class descriptor_heap_class = {
    .name = "ID3D12DescriptorHeap",
    .vtbl = &descriptor_heap_vtbl,
    .size = sizeof(struct descriptor_heap),
    .destroy = descriptor_heap_destroy,
    .iids = { &IID_ID3D12DescriptorHeap, &IID_ID3D12Pageable },
};

static HRESULT allocate(struct descriptor_heap *heap)
{
    uint32_t each = descriptor_bytes(heap->desc.Type), bytes = heap->desc.NumDescriptors * each;
    if (heap->desc.Flags & D3D12_DESCRIPTOR_HEAP_FLAG_SHADER_VISIBLE) {
        HRESULT hr = weft_memory_alloc(heap->base.device->core, bytes, MEMORY_DESCRIPTORS, &heap->memory);
        return FAILED(hr) ? hr : take_number(heap, heap->memory.host, bytes);
    }
    if (!(heap->block = calloc(1, bytes + each)))
        return FAIL(E_OUTOFMEMORY, "CreateDescriptorHeap: no memory for %u descriptors", heap->desc.NumDescriptors);
    return take_number(heap, (uint8_t *)heap->block + -(uintptr_t)heap->block % each, bytes);
}

HRESULT METHOD device_CreateDescriptorHeap(struct device *device, const D3D12_DESCRIPTOR_HEAP_DESC *desc, REFIID iid,
                                           void **out)
{
    HRESULT hr = device_begin_create(device, "CreateDescriptorHeap", desc ? desc->NodeMask : 0, out);
    if (FAILED(hr))
        return hr;
    if (!desc || (uint32_t)desc->Type >= D3D12_DESCRIPTOR_HEAP_TYPE_NUM_TYPES)
        return FAIL(E_INVALIDARG,
                    "CreateDescriptorHeap needs a description whose Type is CBV_SRV_UAV, SAMPLER, RTV or DSV");
    if (desc->NumDescriptors - 1 >= DESCRIPTORS_MAX)
        return FAIL(E_INVALIDARG, "CreateDescriptorHeap: NumDescriptors is %u; it must be from 1 to %u",
                    desc->NumDescriptors, DESCRIPTORS_MAX);
    if (desc->Type >= D3D12_DESCRIPTOR_HEAP_TYPE_RTV && (desc->Flags & D3D12_DESCRIPTOR_HEAP_FLAG_SHADER_VISIBLE))
        return FAIL(E_INVALIDARG, "CreateDescriptorHeap: an RTV or DSV heap cannot be SHADER_VISIBLE");
    struct descriptor_heap *heap = object_new(device, &descriptor_heap_class);
    if (!heap)
        return E_OUTOFMEMORY;
    heap->desc = *desc;
    return object_finish(&heap->base, allocate(heap), iid, out);
}

UINT METHOD device_GetDescriptorHandleIncrementSize(struct device *device, D3D12_DESCRIPTOR_HEAP_TYPE type)
{
    return descriptor_bytes(type);
}

static bool copy_descriptors(struct device *device, const char *call, D3D12_DESCRIPTOR_HEAP_TYPE type,
                             D3D12_CPU_DESCRIPTOR_HANDLE to_handle, D3D12_CPU_DESCRIPTOR_HANDLE from_handle,
                             uint32_t count)
{
    struct descriptor *to = NULL, *from = NULL;
    if (count && (FAILED(descriptor_range(to_handle, type, count, call, &to)) ||
                  FAILED(descriptor_range(from_handle, type, count, call, &from)))) {
        device_fail(device, DXGI_ERROR_INVALID_CALL);
        return false;
    }
    size_t bytes = (size_t)count * descriptor_bytes(type);
    if (bytes == sizeof *to)
        *to = *from;
    else if (bytes)
        memmove(to, from, bytes);
    return true;
}

void METHOD device_CopyDescriptorsSimple(struct device *device, UINT count, D3D12_CPU_DESCRIPTOR_HANDLE to,
                                         D3D12_CPU_DESCRIPTOR_HANDLE from, D3D12_DESCRIPTOR_HEAP_TYPE type)
{
    copy_descriptors(device, "CopyDescriptorsSimple", type, to, from, count);
}

/* A place in a list of ranges. */
struct range_walk {
    const D3D12_CPU_DESCRIPTOR_HANDLE *starts;
    const UINT *sizes;
    uint32_t ranges_left, descriptors_left;
    D3D12_CPU_DESCRIPTOR_HANDLE handle;
};

static bool has_more(struct range_walk *walk)
{
    for (; !walk->descriptors_left && walk->ranges_left; walk->ranges_left--) {
        walk->handle = *walk->starts++;
        walk->descriptors_left = walk->sizes ? *walk->sizes++ : 1;
    }
    return walk->descriptors_left;
}

static void advance(struct range_walk *walk, uint32_t count, D3D12_DESCRIPTOR_HEAP_TYPE type)
{
    walk->descriptors_left -= count;
    walk->handle.ptr += (size_t)count * descriptor_bytes(type);
}

void METHOD device_CopyDescriptors(struct device *device, UINT to_count, const D3D12_CPU_DESCRIPTOR_HANDLE *to_starts,
                                   const UINT *to_sizes, UINT from_count,
                                   const D3D12_CPU_DESCRIPTOR_HANDLE *from_starts, const UINT *from_sizes,
                                   D3D12_DESCRIPTOR_HEAP_TYPE type)
{
    if ((to_count && !to_starts) || (from_count && !from_starts)) {
        device_fail(device, FAIL(DXGI_ERROR_INVALID_CALL, "CopyDescriptors: an array of range starts is NULL"));
        return;
    }
    struct range_walk to = { to_starts, to_sizes, to_count }, from = { from_starts, from_sizes, from_count };
    while (has_more(&to) && has_more(&from)) {
        uint32_t count = MIN(to.descriptors_left, from.descriptors_left);
        if (!copy_descriptors(device, "CopyDescriptors", type, to.handle, from.handle, count))
            return;
        advance(&to, count, type);
        advance(&from, count, type);
    }
}
