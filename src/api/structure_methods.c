#include "api/structure_methods.h"

#include "core/structure.h"

#include <stdio.h>

struct where {
    char text[sizeof(struct label) + 64];
};

/* False, with Close set to fail, when the call is not allowed on this list. */
static bool begin_call(struct command_list *list, const char *call, struct where *where)
{
    if (!list_accepts(list, call, ON_DIRECT | ON_COMPUTE))
        return false;
    snprintf(where->text, sizeof where->text, "%s on %s", call, OBJECT_NAME(list));
    return true;
}

static void end_call(struct command_list *list, HRESULT hr)
{
    if (FAILED(hr))
        list_fail(list, hr);
}

void METHOD device_GetRaytracingAccelerationStructurePrebuildInfo(
    struct device *device, const D3D12_BUILD_RAYTRACING_ACCELERATION_STRUCTURE_INPUTS *desc,
    D3D12_RAYTRACING_ACCELERATION_STRUCTURE_PREBUILD_INFO *info)
{
    const char *call = "GetRaytracingAccelerationStructurePrebuildInfo";
    if (info)
        *info = (D3D12_RAYTRACING_ACCELERATION_STRUCTURE_PREBUILD_INFO){ 0 };
    if (desc && info)
        weft_structure_sizes(device->core, call, desc, info);
    else
        (void)FAIL(E_INVALIDARG, "%s: %s is null", call, desc ? "pInfo" : "pDesc");
}

D3D12_DRIVER_MATCHING_IDENTIFIER_STATUS METHOD
device_CheckDriverMatchingIdentifier(struct device *device, D3D12_SERIALIZED_DATA_TYPE type,
                                     const D3D12_SERIALIZED_DATA_DRIVER_MATCHING_IDENTIFIER *identifier)
{
    if (type != D3D12_SERIALIZED_DATA_RAYTRACING_ACCELERATION_STRUCTURE)
        return D3D12_DRIVER_MATCHING_IDENTIFIER_UNSUPPORTED_TYPE;
    return identifier ? weft_structure_match(device->core, identifier) : D3D12_DRIVER_MATCHING_IDENTIFIER_UNRECOGNIZED;
}

void METHOD list_BuildRaytracingAccelerationStructure(
    struct command_list *list, const D3D12_BUILD_RAYTRACING_ACCELERATION_STRUCTURE_DESC *desc, UINT info_count,
    const D3D12_RAYTRACING_ACCELERATION_STRUCTURE_POSTBUILD_INFO_DESC *infos)
{
    struct where where;
    if (!begin_call(list, "BuildRaytracingAccelerationStructure", &where))
        return;
    HRESULT hr = !desc || (info_count && !infos)
                     ? FAIL(E_INVALIDARG, "%s: %s is null", where.text, desc ? "pPostbuildInfoDescs" : "pDesc")
                     : weft_record_structure_build(list->base.device->core, list->recorder, where.text, desc);
    for (UINT i = 0; i < info_count && SUCCEEDED(hr); i++)
        hr = weft_record_structure_info(list->recorder, where.text, &infos[i], 1, &desc->DestAccelerationStructureData);
    end_call(list, hr);
}

void METHOD list_EmitRaytracingAccelerationStructurePostbuildInfo(
    struct command_list *list, const D3D12_RAYTRACING_ACCELERATION_STRUCTURE_POSTBUILD_INFO_DESC *desc, UINT count,
    const D3D12_GPU_VIRTUAL_ADDRESS *sources)
{
    struct where where;
    if (!begin_call(list, "EmitRaytracingAccelerationStructurePostbuildInfo", &where))
        return;
    end_call(list,
             !desc || (count && !sources)
                 ? FAIL(E_INVALIDARG, "%s: %s is null", where.text, desc ? "pSourceAccelerationStructureData" : "pDesc")
                 : weft_record_structure_info(list->recorder, where.text, desc, count, sources));
}

void METHOD list_CopyRaytracingAccelerationStructure(struct command_list *list, D3D12_GPU_VIRTUAL_ADDRESS to,
                                                     D3D12_GPU_VIRTUAL_ADDRESS from,
                                                     D3D12_RAYTRACING_ACCELERATION_STRUCTURE_COPY_MODE mode)
{
    struct where where;
    if (begin_call(list, "CopyRaytracingAccelerationStructure", &where))
        end_call(list, weft_record_structure_copy(list->recorder, where.text, to, from, mode));
}
