/* The calls on reserved resources. */
#include "api/resource.h"
#include "api/resource_methods.h"
#include "core/tiles.h"

void METHOD device_GetResourceTiling(struct device *device, ID3D12Resource *tiled_resource, UINT *tile_count,
                                     D3D12_PACKED_MIP_INFO *packed, D3D12_TILE_SHAPE *shape, UINT *tiling_count,
                                     UINT first_subresource, D3D12_SUBRESOURCE_TILING *tilings)
{
    struct resource *resource = resource_from(tiled_resource);
    if (!resource || resource->core->heap) {
        device_fail(device,
                    FAIL(DXGI_ERROR_INVALID_CALL, "GetResourceTiling needs a resource made by CreateReservedResource"));
        return;
    }
    struct tiling tiling = weft_resource_tiling(resource->core);
    if (tile_count)
        *tile_count = tiling.tiles;
    if (packed)
        *packed = tiling.packed;
    if (shape)
        *shape = tiling.shape;
    if (!tiling_count)
        return;
    uint32_t subresources = weft_subresource_count(resource->core);
    *tiling_count = MIN(*tiling_count, subresources - MIN(first_subresource, subresources));
    for (uint32_t i = 0; tilings && i < *tiling_count; i++)
        tilings[i] = weft_subresource_tiling(resource->core, first_subresource + i);
}

void METHOD list_CopyTiles(struct command_list *list, ID3D12Resource *tiled_resource,
                           const D3D12_TILED_RESOURCE_COORDINATE *start, const D3D12_TILE_REGION_SIZE *size,
                           ID3D12Resource *buffer, UINT64 buffer_offset, D3D12_TILE_COPY_FLAGS flags)
{
    const char *call = "CopyTiles";
    struct resource *tiled = device_resource(list->base.device, tiled_resource),
                    *linear = device_resource(list->base.device, buffer);
    struct reason why;
    if (!list_accepts(list, call, ON_DIRECT | ON_COMPUTE | ON_COPY))
        return;
    if (!tiled || !linear)
        LIST_FAIL(list, call, "pTiledResource and pBuffer must be resources of this device");
    else if (!weft_record_copy_tiles(list->recorder, (struct tile_location){ tiled->core, start }, size, linear->core,
                                     buffer_offset,
                                     flags & D3D12_TILE_COPY_FLAG_LINEAR_BUFFER_TO_SWIZZLED_TILED_RESOURCE, &why))
        LIST_FAIL(list, call, "between %s and %s: %s", OBJECT_NAME(tiled), OBJECT_NAME(linear), why.text);
}

/* NULL, with the device removed, unless the objects are `known` and there is memory. */
static struct recorder *begin_mapping(struct command_queue *queue, const char *call, bool known)
{
    struct recorder *recorder = known ? weft_recorder_create() : NULL;
    if (!known)
        device_fail(queue->base.device,
                    FAIL(DXGI_ERROR_INVALID_CALL, "%s: a resource or the heap is not one of this device", call));
    else if (!recorder)
        device_fail(queue->base.device, FAIL(E_OUTOFMEMORY, "%s: no memory for the command", call));
    return recorder;
}

/* `why` is NULL unless the call was refused. */
static void end_mapping(struct command_queue *queue, const char *call, struct recorder *recorder,
                        const struct resource *resource, const struct reason *why)
{
    HRESULT hr = why ? FAIL(DXGI_ERROR_INVALID_CALL, "%s of %s: %s", call, OBJECT_NAME(resource), why->text)
                     : weft_recorder_status(recorder);
    if (SUCCEEDED(hr))
        hr = weft_queue_execute(queue->core, &recorder, 1);
    if (FAILED(hr))
        device_fail(queue->base.device, hr);
    counted_drop(recorder);
}

void METHOD queue_UpdateTileMappings(struct command_queue *queue, ID3D12Resource *resource, UINT region_count,
                                     const D3D12_TILED_RESOURCE_COORDINATE *region_starts,
                                     const D3D12_TILE_REGION_SIZE *region_sizes, ID3D12Heap *heap, UINT range_count,
                                     const D3D12_TILE_RANGE_FLAGS *range_flags, const UINT *heap_offsets,
                                     const UINT *range_tile_counts, D3D12_TILE_MAPPING_FLAGS flags)
{
    const char *call = "UpdateTileMappings";
    struct resource *tiled = device_resource(queue->base.device, resource);
    struct heap *pool = heap_from(heap);
    struct recorder *recorder =
        begin_mapping(queue, call, tiled && (!heap || (pool && pool->base.device == queue->base.device)));
    if (!recorder)
        return;
    struct tile_update update = { tiled->core, region_count, region_starts, region_sizes,     pool ? pool->core : NULL,
                                  range_count, range_flags,  heap_offsets,  range_tile_counts };
    struct reason why;
    end_mapping(queue, call, recorder, tiled, weft_record_tile_update(recorder, &update, &why) ? NULL : &why);
}

void METHOD queue_CopyTileMappings(struct command_queue *queue, ID3D12Resource *to,
                                   const D3D12_TILED_RESOURCE_COORDINATE *to_start, ID3D12Resource *from,
                                   const D3D12_TILED_RESOURCE_COORDINATE *from_start,
                                   const D3D12_TILE_REGION_SIZE *size, D3D12_TILE_MAPPING_FLAGS flags)
{
    const char *call = "CopyTileMappings";
    struct resource *target = device_resource(queue->base.device, to),
                    *source = device_resource(queue->base.device, from);
    struct recorder *recorder = begin_mapping(queue, call, target && source);
    if (!recorder)
        return;
    struct reason why;
    bool recorded = weft_record_mapping_copy(recorder, (struct tile_location){ target->core, to_start },
                                             (struct tile_location){ source->core, from_start }, size, &why);
    end_mapping(queue, call, recorder, target, recorded ? NULL : &why);
}
