/* A resource is a range of a heap, or a reserved range that tiles are mapped into. */
#include "core/resource.h"

#include "util/log.h"

static void resource_destroy(struct counted *counted)
{
    struct weft_resource *resource = (struct weft_resource *)counted;
    counted_drop(resource->heap);
    free(resource);
}

HRESULT weft_resource_create(struct weft_device *device, const struct weft_resource *plan, struct weft_heap *heap,
                             uint64_t offset, struct weft_resource **out)
{
    if (!heap)
        return FAIL(E_INVALIDARG, "this adapter has no reserved resources");
    struct weft_resource *resource = malloc(sizeof *resource);
    if (!resource)
        return FAIL(E_OUTOFMEMORY, "no memory for a resource");
    *resource = *plan;
    counted_init(&resource->counted, resource_destroy);
    resource->device = device;
    resource->heap = counted_keep(heap);
    resource->address = heap->memory.address + offset;
    if (heap->memory.kind == MEMORY_HOST)
        resource->host = heap->memory.host + offset;
    *out = resource;
    return S_OK;
}
