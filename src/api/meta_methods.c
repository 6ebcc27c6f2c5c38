/* ID3D12MetaCommand, and the methods that list, make and use one. */
#include "api/meta_methods.h"

#include "api/text.h"
#include "core/meta.h"

#include <stdlib.h>

struct meta {
    struct object base;
    struct meta_command *core;
};

static UINT64 METHOD meta_GetRequiredParameterResourceSize(struct meta *meta, D3D12_META_COMMAND_PARAMETER_STAGE stage,
                                                           UINT index)
{
    return weft_meta_resource_size(meta->core, stage, index);
}

static void meta_destroy(struct object *object) { counted_drop(((struct meta *)object)->core); }

static const ID3D12MetaCommandVtbl meta_vtbl = { COM_DEVICE_CHILD_SLOTS,
                                                 COM_SLOT(meta, GetRequiredParameterResourceSize) };
static const struct object_class meta_class = {
    .name = "ID3D12MetaCommand",
    .vtbl = &meta_vtbl,
    .size = sizeof(struct meta),
    .destroy = meta_destroy,
    .iids = { &IID_ID3D12MetaCommand, &IID_ID3D12Pageable },
};

/* Programs keep the names that they are given, so each is converted once and never freed. */
static HRESULT lasting_name(_Atomic(WCHAR *) *slot, const char *text, const WCHAR **out)
{
    WCHAR *name = *slot, *other = NULL;
    if (!name && !(name = wide_from_utf8(text)))
        return FAIL(E_OUTOFMEMORY, "no memory for the name of %s", text);
    if (!atomic_compare_exchange_strong(slot, &other, name) && other != name)
        free(name);
    *out = *slot;
    return S_OK;
}

HRESULT METHOD device_EnumerateMetaCommands(struct device *device, UINT *meta_command_count,
                                            D3D12_META_COMMAND_DESC *descs)
{
    static _Atomic(WCHAR *) names[META_KINDS_MAX];
    if (!meta_command_count)
        return FAIL(E_INVALIDARG, "EnumerateMetaCommands: pNumMetaCommands is null");
    uint32_t count = weft_meta_count();
    HRESULT hr = S_OK;
    /* No command disturbs the list's state, so the dirty states stay empty. */
    for (uint32_t kind = 0; descs && kind < MIN(count, *meta_command_count) && SUCCEEDED(hr); kind++) {
        descs[kind] = (D3D12_META_COMMAND_DESC){ 0 };
        hr = lasting_name(&names[kind], weft_meta_name(kind, &descs[kind].Id), &descs[kind].Name);
    }
    *meta_command_count = count;
    return hr;
}

HRESULT METHOD device_EnumerateMetaCommandParameters(struct device *device, const GUID *command_id,
                                                     D3D12_META_COMMAND_PARAMETER_STAGE stage,
                                                     UINT *total_structure_size_in_bytes, UINT *parameter_count,
                                                     D3D12_META_COMMAND_PARAMETER_DESC *parameter_descs)
{
    static const char call[] = "EnumerateMetaCommandParameters";
    static _Atomic(WCHAR *) names[META_KINDS_MAX][META_STAGES][META_PARAMETERS_MAX];
    uint32_t kind, bytes;
    HRESULT hr = weft_meta_find(command_id, call, &kind);
    if (FAILED(hr))
        return hr;
    if ((uint32_t)stage >= META_STAGES)
        return FAIL(E_INVALIDARG, "%s: the stage is %u; it must be 0, 1 or 2", call, stage);

    struct meta_parameter parameters[META_PARAMETERS_MAX];
    uint32_t count = weft_meta_parameters(kind, stage, parameters, &bytes);
    uint32_t room = parameter_descs && parameter_count ? *parameter_count : 0;
    for (uint32_t i = 0; i < MIN(count, room) && SUCCEEDED(hr); i++) {
        const struct meta_parameter *parameter = &parameters[i];
        bool is_resource = parameter->type >= D3D12_META_COMMAND_PARAMETER_TYPE_GPU_VIRTUAL_ADDRESS;
        parameter_descs[i] = (D3D12_META_COMMAND_PARAMETER_DESC){ NULL, parameter->type, parameter->flags,
                                                                  is_resource ? D3D12_RESOURCE_STATE_UNORDERED_ACCESS
                                                                              : D3D12_RESOURCE_STATE_COMMON,
                                                                  parameter->offset };
        hr = lasting_name(&names[kind][stage][i], parameter->name, &parameter_descs[i].Name);
    }
    if (total_structure_size_in_bytes)
        *total_structure_size_in_bytes = bytes;
    if (parameter_count)
        *parameter_count = count;
    return hr;
}

HRESULT METHOD device_CreateMetaCommand(struct device *device, const GUID *command_id, UINT node_mask,
                                        const void *creation_parameters_data,
                                        SIZE_T creation_parameters_data_size_in_bytes, REFIID iid, void **out)
{
    HRESULT hr = device_begin_create(device, "CreateMetaCommand", node_mask, out);
    if (FAILED(hr))
        return hr;
    struct meta *meta = object_new(device, &meta_class);
    if (!meta)
        return E_OUTOFMEMORY;
    hr = weft_meta_create(device->core, command_id, creation_parameters_data, creation_parameters_data_size_in_bytes,
                          &meta->core);
    return object_finish(&meta->base, hr, iid, out);
}

static void record(struct command_list *list, const char *call, ID3D12MetaCommand *command,
                   D3D12_META_COMMAND_PARAMETER_STAGE stage, const void *parameters, size_t size)
{
    if (!list_accepts(list, call, ON_DIRECT | ON_COMPUTE))
        return;
    struct meta *meta = object_from(command, &meta_class);
    if (!meta)
        LIST_FAIL(list, call, "pMetaCommand is null or no ID3D12MetaCommand");
    else if (meta->base.device != list->base.device)
        LIST_FAIL(list, call, "%s belongs to another device", OBJECT_NAME(meta));
    else
        weft_record_meta(list->recorder, meta->core, stage, parameters, size);
}

void METHOD list_InitializeMetaCommand(struct command_list *list, ID3D12MetaCommand *meta_command,
                                       const void *initialization_parameters_data,
                                       SIZE_T initialization_parameters_data_size_in_bytes)
{
    record(list, "InitializeMetaCommand", meta_command, D3D12_META_COMMAND_PARAMETER_STAGE_INITIALIZATION,
           initialization_parameters_data, initialization_parameters_data_size_in_bytes);
}

void METHOD list_ExecuteMetaCommand(struct command_list *list, ID3D12MetaCommand *meta_command,
                                    const void *execution_parameters_data,
                                    SIZE_T execution_parameters_data_size_in_bytes)
{
    record(list, "ExecuteMetaCommand", meta_command, D3D12_META_COMMAND_PARAMETER_STAGE_EXECUTION,
           execution_parameters_data, execution_parameters_data_size_in_bytes);
}

HRESULT device_check_meta_command(struct device *device, D3D12_FEATURE_DATA_QUERY_META_COMMAND *data)
{
    return weft_meta_query(data);
}
