#include "api/resource_methods.h"

void METHOD device_GetResourceTiling(struct device *device, ID3D12Resource *tiled_resource,
                                     UINT *tiles_for_entire_resource_count, D3D12_PACKED_MIP_INFO *packed_mip_desc,
                                     D3D12_TILE_SHAPE *standard_tile_shape_for_non_packed_mips,
                                     UINT *subresource_tiling_count, UINT first_subresource_tiling_to_get,
                                     D3D12_SUBRESOURCE_TILING *subresource_tilings_for_non_packed_mips)
{
    device_fail(device, FAIL(E_NOTIMPL, "GetResourceTiling is not implemented"));
}

void METHOD list_CopyTiles(struct command_list *list, ID3D12Resource *tiled_resource,
                           const D3D12_TILED_RESOURCE_COORDINATE *tile_region_start_coordinate,
                           const D3D12_TILE_REGION_SIZE *tile_region_size, ID3D12Resource *buffer,
                           UINT64 buffer_start_offset_in_bytes, D3D12_TILE_COPY_FLAGS flags)
{
    list_fail(list, FAIL(E_NOTIMPL, "CopyTiles is not implemented"));
}

void METHOD queue_UpdateTileMappings(struct command_queue *queue, ID3D12Resource *resource, UINT region_count,
                                     const D3D12_TILED_RESOURCE_COORDINATE *region_starts,
                                     const D3D12_TILE_REGION_SIZE *region_sizes, ID3D12Heap *heap, UINT range_count,
                                     const D3D12_TILE_RANGE_FLAGS *range_flags, const UINT *heap_offsets,
                                     const UINT *range_tile_counts, D3D12_TILE_MAPPING_FLAGS flags)
{
    device_fail(queue->base.device, FAIL(E_NOTIMPL, "UpdateTileMappings is not implemented"));
}

void METHOD queue_CopyTileMappings(struct command_queue *queue, ID3D12Resource *to,
                                   const D3D12_TILED_RESOURCE_COORDINATE *to_start, ID3D12Resource *from,
                                   const D3D12_TILED_RESOURCE_COORDINATE *from_start,
                                   const D3D12_TILE_REGION_SIZE *size, D3D12_TILE_MAPPING_FLAGS flags)
{
    device_fail(queue->base.device, FAIL(E_NOTIMPL, "CopyTileMappings is not implemented"));
}
