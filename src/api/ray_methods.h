/* State objects and DispatchRays. */
#pragma once

#include "api/command_list.h"

HRESULT METHOD device_CreateStateObject(struct device *device, const D3D12_STATE_OBJECT_DESC *desc, REFIID iid,
                                        void **out);
HRESULT METHOD device_AddToStateObject(struct device *device, const D3D12_STATE_OBJECT_DESC *addition,
                                       ID3D12StateObject *state_object_to_grow_from, REFIID iid, void **out);
void METHOD list_SetPipelineState1(struct command_list *list, ID3D12StateObject *state_object);
void METHOD list_DispatchRays(struct command_list *list, const D3D12_DISPATCH_RAYS_DESC *desc);
