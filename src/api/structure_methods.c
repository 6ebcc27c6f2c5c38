#include "api/structure_methods.h"

void METHOD device_GetRaytracingAccelerationStructurePrebuildInfo(
    struct device *device, const D3D12_BUILD_RAYTRACING_ACCELERATION_STRUCTURE_INPUTS *desc,
    D3D12_RAYTRACING_ACCELERATION_STRUCTURE_PREBUILD_INFO *info)
{
    device_fail(device, FAIL(E_NOTIMPL, "GetRaytracingAccelerationStructurePrebuildInfo is not implemented"));
}

D3D12_DRIVER_MATCHING_IDENTIFIER_STATUS METHOD
device_CheckDriverMatchingIdentifier(struct device *device, D3D12_SERIALIZED_DATA_TYPE serialized_data_type,
                                     const D3D12_SERIALIZED_DATA_DRIVER_MATCHING_IDENTIFIER *identifier_to_check)
{
    device_fail(device, FAIL(E_NOTIMPL, "CheckDriverMatchingIdentifier is not implemented"));
    return D3D12_DRIVER_MATCHING_IDENTIFIER_UNRECOGNIZED;
}

void METHOD list_BuildRaytracingAccelerationStructure(
    struct command_list *list, const D3D12_BUILD_RAYTRACING_ACCELERATION_STRUCTURE_DESC *desc,
    UINT postbuild_info_desc_count,
    const D3D12_RAYTRACING_ACCELERATION_STRUCTURE_POSTBUILD_INFO_DESC *postbuild_info_descs)
{
    list_fail(list, FAIL(E_NOTIMPL, "BuildRaytracingAccelerationStructure is not implemented"));
}

void METHOD list_EmitRaytracingAccelerationStructurePostbuildInfo(
    struct command_list *list, const D3D12_RAYTRACING_ACCELERATION_STRUCTURE_POSTBUILD_INFO_DESC *desc,
    UINT source_acceleration_structure_count, const D3D12_GPU_VIRTUAL_ADDRESS *source_acceleration_structure_data)
{
    list_fail(list, FAIL(E_NOTIMPL, "EmitRaytracingAccelerationStructurePostbuildInfo is not implemented"));
}

void METHOD list_CopyRaytracingAccelerationStructure(struct command_list *list,
                                                     D3D12_GPU_VIRTUAL_ADDRESS to_acceleration_structure_data,
                                                     D3D12_GPU_VIRTUAL_ADDRESS source_acceleration_structure_data,
                                                     D3D12_RAYTRACING_ACCELERATION_STRUCTURE_COPY_MODE mode)
{
    list_fail(list, FAIL(E_NOTIMPL, "CopyRaytracingAccelerationStructure is not implemented"));
}
