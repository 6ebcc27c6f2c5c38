/* What the tests of resources share. */
#pragma once

#include "harness/test.h"

#define COMMON D3D12_RESOURCE_STATE_COMMON
#define ALLOW_UAV D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS
#define VIEWS D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV
#define SUBRESOURCE(resource, index) (&(D3D12_TEXTURE_COPY_LOCATION){ resource, .SubresourceIndex = index })
enum { TILE = 65536 };

uint8_t *random_bytes(struct client *t, size_t size);
ID3D12Heap *make_heap(struct client *t, D3D12_HEAP_TYPE type, uint64_t size);
ID3D12Resource *place(struct client *t, ID3D12Heap *heap, uint64_t offset, D3D12_RESOURCE_DESC desc);
ID3D12Resource *reserve(struct client *t, D3D12_RESOURCE_DESC desc);
ID3D12DescriptorHeap *make_descriptor_heap(struct client *t, D3D12_DESCRIPTOR_HEAP_TYPE type, uint32_t count);
struct client_descriptors make_uav(struct client *t, ID3D12Resource *resource,
                                   const D3D12_UNORDERED_ACCESS_VIEW_DESC *desc);
D3D12_UNORDERED_ACCESS_VIEW_DESC buffer_uav(DXGI_FORMAT format, uint64_t first, uint32_t count);
/* Records one group of a shader whose only root parameter is a table of `count` UAVs. */
void dispatch_on_uavs(struct client *t, const char *shader, struct client_descriptors first, uint32_t count);
