#include "api/ray_methods.h"

HRESULT METHOD device_CreateStateObject(struct device *device, const D3D12_STATE_OBJECT_DESC *desc, REFIID iid,
                                        void **out)
{
    return FAIL(E_NOTIMPL, "CreateStateObject is not implemented");
}

HRESULT METHOD device_AddToStateObject(struct device *device, const D3D12_STATE_OBJECT_DESC *addition,
                                       ID3D12StateObject *state_object_to_grow_from, REFIID iid, void **out)
{
    return FAIL(E_NOTIMPL, "AddToStateObject is not implemented");
}

void METHOD list_SetPipelineState1(struct command_list *list, ID3D12StateObject *state_object)
{
    list_fail(list, FAIL(E_NOTIMPL, "SetPipelineState1 is not implemented"));
}

void METHOD list_DispatchRays(struct command_list *list, const D3D12_DISPATCH_RAYS_DESC *desc)
{
    list_fail(list, FAIL(E_NOTIMPL, "DispatchRays is not implemented"));
}
