#include "api/tracking.h"

#include "api/ray_methods.h"
#include "core/debug/checks.h"
#include "core/raster.h"

HRESULT track_resource(struct object *object, const struct weft_resource *resource, uint32_t state)
{
    if (!object->tracked && !(object->tracked = weft_tracked_create(object->class->name)))
        return FAIL(E_OUTOFMEMORY, "no memory for a resource");
    return weft_track_resource(object->tracked, resource, state);
}

void track_pipeline(struct object *object, const struct pipeline_desc *desc)
{
    struct tracked *tracked = object->tracked;
    if (!tracked)
        return;
    const D3D12_GRAPHICS_PIPELINE_STATE_DESC *graphics = &desc->graphics;
    const D3D12_SHADER_BYTECODE shaders[] = { desc->compute, graphics->VS, graphics->HS,
                                              graphics->DS,  graphics->GS, graphics->PS };
    for (size_t i = 0; i < COUNT(shaders); i++)
        weft_tracked_add_shader(tracked, &shaders[i]);
    if (desc->compute.BytecodeLength)
        return;
    for (UINT i = 0; graphics->InputLayout.pInputElementDescs && i < graphics->InputLayout.NumElements; i++)
        tracked->vertex_slots |= 1u << graphics->InputLayout.pInputElementDescs[i].InputSlot % 32;
    for (UINT i = 0; i < MIN(graphics->NumRenderTargets, COUNT(graphics->RTVFormats)); i++)
        tracked->attachments |= (graphics->RTVFormats[i] != DXGI_FORMAT_UNKNOWN) << i;
    if (graphics->DSVFormat != DXGI_FORMAT_UNKNOWN)
        tracked->attachments |= !!desc->depth_stencil.DepthEnable << ATTACHMENT_DEPTH |
                                !!desc->depth_stencil.StencilEnable << ATTACHMENT_STENCIL;
}

HRESULT METHOD tracking_CreateStateObject(struct device *device, const D3D12_STATE_OBJECT_DESC *desc, REFIID iid,
                                          void **out)
{
    HRESULT hr = device_CreateStateObject(device, desc, iid, out);
    struct object *object;
    if (hr != S_OK || !device->core->settings.debug ||
        FAILED(IUnknown_QueryInterface((IUnknown *)*out, &IID_IUnknown, (void **)&object)))
        return hr;
    for (UINT i = 0; i < desc->NumSubobjects; i++)
        if (desc->pSubobjects[i].Type == D3D12_STATE_SUBOBJECT_TYPE_DXIL_LIBRARY)
            weft_tracked_add_shader(object->tracked,
                                    &((const D3D12_DXIL_LIBRARY_DESC *)desc->pSubobjects[i].pDesc)->DXILLibrary);
    object_Release(object);
    return hr;
}
