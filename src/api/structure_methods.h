/* Acceleration structures. */
#pragma once

#include "api/command_list.h"

void METHOD device_GetRaytracingAccelerationStructurePrebuildInfo(
    struct device *device, const D3D12_BUILD_RAYTRACING_ACCELERATION_STRUCTURE_INPUTS *desc,
    D3D12_RAYTRACING_ACCELERATION_STRUCTURE_PREBUILD_INFO *info);
D3D12_DRIVER_MATCHING_IDENTIFIER_STATUS METHOD
device_CheckDriverMatchingIdentifier(struct device *device, D3D12_SERIALIZED_DATA_TYPE type,
                                     const D3D12_SERIALIZED_DATA_DRIVER_MATCHING_IDENTIFIER *identifier);
void METHOD list_BuildRaytracingAccelerationStructure(
    struct command_list *list, const D3D12_BUILD_RAYTRACING_ACCELERATION_STRUCTURE_DESC *desc, UINT info_count,
    const D3D12_RAYTRACING_ACCELERATION_STRUCTURE_POSTBUILD_INFO_DESC *infos);
void METHOD list_EmitRaytracingAccelerationStructurePostbuildInfo(
    struct command_list *list, const D3D12_RAYTRACING_ACCELERATION_STRUCTURE_POSTBUILD_INFO_DESC *desc, UINT count,
    const D3D12_GPU_VIRTUAL_ADDRESS *sources);
void METHOD list_CopyRaytracingAccelerationStructure(struct command_list *list, D3D12_GPU_VIRTUAL_ADDRESS to,
                                                     D3D12_GPU_VIRTUAL_ADDRESS from,
                                                     D3D12_RAYTRACING_ACCELERATION_STRUCTURE_COPY_MODE mode);
