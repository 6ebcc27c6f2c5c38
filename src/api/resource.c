/* ID3D12Resource. A heap that can be mapped is mapped all its life. */
#include "api/resource.h"

#include "core/transfer.h"

static HRESULT METHOD resource_Map(struct resource *resource, UINT subresource, const D3D12_RANGE *read_range,
                                   void **data)
{
    const struct weft_resource *core = resource->core;
    if (!core->host)
        return FAIL(E_INVALIDARG, "Map of %s: the CPU cannot reach its heap; copy through an UPLOAD or READBACK buffer",
                    OBJECT_NAME(resource));
    if (subresource >= weft_subresource_count(core))
        return FAIL(E_INVALIDARG, "Map of %s: the subresource index is %u, but it has %u", OBJECT_NAME(resource),
                    subresource, weft_subresource_count(core));
    if (resource_is_volume(core) && core->desc.MipLevels > 1)
        return FAIL(E_INVALIDARG, "Map of %s: a 3D texture with mip levels cannot be mapped", OBJECT_NAME(resource));
    if (data && !resource_is_buffer(core))
        return FAIL(E_INVALIDARG,
                    "Map of %s: a texture's layout is opaque; pass NULL for ppData, then use "
                    "WriteToSubresource or ReadFromSubresource",
                    OBJECT_NAME(resource));
    if (data)
        *data = core->host;
    return S_OK;
}

static void METHOD resource_Unmap(struct resource *resource, UINT subresource, const D3D12_RANGE *written_range)
{
    if (subresource >= weft_subresource_count(resource->core))
        WARN("Unmap of %s: it has no subresource %u", OBJECT_NAME(resource), subresource);
}

static COM_RETURNING(D3D12_RESOURCE_DESC, resource_GetDesc, struct resource *resource)
{
    COM_RETURN(resource->core->desc);
}

static COM_RETURNING(D3D12_RESOURCE_DESC1, resource_GetDesc1, struct resource *resource)
{
    D3D12_RESOURCE_DESC1 desc = { 0 };
    memcpy(&desc, &resource->core->desc, offsetof(D3D12_RESOURCE_DESC1, SamplerFeedbackMipRegion));
    COM_RETURN(desc);
}

static D3D12_GPU_VIRTUAL_ADDRESS METHOD resource_GetGPUVirtualAddress(struct resource *resource)
{
    return resource_is_buffer(resource->core) ? resource->core->address : 0;
}

static HRESULT METHOD resource_WriteToSubresource(struct resource *resource, UINT subresource, const D3D12_BOX *box,
                                                  const void *data, UINT row_pitch, UINT depth_pitch)
{
    struct reason why;
    if (!weft_texture_access(resource->core, subresource, box, (void *)data, row_pitch, depth_pitch, true, &why))
        return FAIL(E_INVALIDARG, "WriteToSubresource of %s: %s", OBJECT_NAME(resource), why.text);
    return S_OK;
}

static HRESULT METHOD resource_ReadFromSubresource(struct resource *resource, void *data, UINT row_pitch,
                                                   UINT depth_pitch, UINT subresource, const D3D12_BOX *box)
{
    struct reason why;
    if (!weft_texture_access(resource->core, subresource, box, data, row_pitch, depth_pitch, false, &why))
        return FAIL(E_INVALIDARG, "ReadFromSubresource of %s: %s", OBJECT_NAME(resource), why.text);
    return S_OK;
}

static HRESULT METHOD resource_GetHeapProperties(struct resource *resource, D3D12_HEAP_PROPERTIES *properties,
                                                 D3D12_HEAP_FLAGS *flags)
{
    const struct weft_heap *heap = resource->core->heap;
    if (!heap)
        return FAIL(E_INVALIDARG, "GetHeapProperties of %s: a reserved resource has no heap", OBJECT_NAME(resource));
    if (properties)
        *properties = heap->desc.Properties;
    if (flags)
        *flags = heap->desc.Flags;
    return S_OK;
}

static HRESULT METHOD resource_GetProtectedResourceSession(struct resource *resource, REFIID iid, void **out)
{
    clear_out(out);
    return DXGI_ERROR_NOT_FOUND;
}

static void resource_destroy(struct object *object) { counted_drop(((struct resource *)object)->core); }

static const ID3D12Resource2Vtbl resource_vtbl = {
    COM_DEVICE_CHILD_SLOTS,
    COM_SLOT(resource, Map),
    COM_SLOT(resource, Unmap),
    COM_SLOT(resource, GetDesc),
    COM_SLOT(resource, GetGPUVirtualAddress),
    COM_SLOT(resource, WriteToSubresource),
    COM_SLOT(resource, ReadFromSubresource),
    COM_SLOT(resource, GetHeapProperties),
    COM_SLOT(resource, GetProtectedResourceSession),
    COM_SLOT(resource, GetDesc1),
};

const struct object_class resource_class = {
    .name = "ID3D12Resource",
    .vtbl = &resource_vtbl,
    .size = sizeof(struct resource),
    .destroy = resource_destroy,
    .iids = { &IID_ID3D12Resource, &IID_ID3D12Resource1, &IID_ID3D12Resource2, &IID_ID3D12Pageable },
};
