/* What all meta commands share: enumeration, creation and recording. */
#include "core/meta/kind.h"

#include <stdio.h>
#include <stdlib.h>

static const struct meta_kind *const kinds[] = { &meta_identity, &meta_gemm, &meta_convolution, &meta_storage };
_Static_assert(COUNT(kinds) <= META_KINDS_MAX, "the API layer keeps their names");

static const struct meta_field tensor_fields[] = {
    { "DataType" },
    { "Flags" },
    { "DimensionCount" },
    { "Size", .count = 5 },
    { "Stride", .count = 5 },
    { "StrideAlignment", .count = 5 },
    { "BaseAlignmentInBytes" },
    { "PhysicalSizeInElements" },
    { 0 },
};

uint32_t weft_meta_count(void) { return COUNT(kinds); }

const char *weft_meta_name(uint32_t kind, GUID *id)
{
    *id = *kinds[kind]->id;
    return kinds[kind]->name;
}

HRESULT weft_meta_find(const GUID *id, const char *call, uint32_t *kind)
{
    if (!id)
        return FAIL(E_INVALIDARG, "%s: the command's GUID is null", call);
    for (*kind = 0; *kind < weft_meta_count(); ++*kind)
        if (!memcmp(kinds[*kind]->id, id, sizeof *id))
            return S_OK;
    return FAIL(E_INVALIDARG,
                "%s: the device has no meta command whose GUID begins %08x-%04x; EnumerateMetaCommands "
                "lists those that it has",
                call, (unsigned)id->Data1, id->Data2);
}

struct listing {
    struct meta_parameter *parameters; /* NULL when only the size is wanted. */
    uint32_t count, bytes;
};

static void list_parameter(struct listing *listing, const struct meta_field *field, const char *owner, uint32_t element)
{
    static const D3D12_META_COMMAND_PARAMETER_TYPE types[] = {
        [FIELD_NUMBER] = D3D12_META_COMMAND_PARAMETER_TYPE_UINT64,
        [FIELD_FLOAT] = D3D12_META_COMMAND_PARAMETER_TYPE_FLOAT,
        [FIELD_ADDRESS] = D3D12_META_COMMAND_PARAMETER_TYPE_GPU_VIRTUAL_ADDRESS,
        [FIELD_HANDLE] = D3D12_META_COMMAND_PARAMETER_TYPE_GPU_DESCRIPTOR_HANDLE_HEAP_TYPE_CBV_SRV_UAV,
    };
    if (listing->parameters) {
        struct meta_parameter *parameter = &listing->parameters[listing->count];
        parameter->type = types[field->type];
        parameter->flags =
            field->output ? D3D12_META_COMMAND_PARAMETER_FLAG_OUTPUT : D3D12_META_COMMAND_PARAMETER_FLAG_INPUT;
        parameter->offset = listing->bytes;
        snprintf(parameter->name, sizeof parameter->name, field->count ? "%s%s%s[%u]" : "%s%s%s", owner,
                 *owner ? "." : "", field->name, element);
    }
    listing->count++;
    listing->bytes += field->type == FIELD_FLOAT ? sizeof(float) : sizeof(uint64_t);
}

static void list_fields(struct listing *listing, const struct meta_field *field, const char *owner)
{
    for (; field && field->name; field++) {
        if (field->type == FIELD_TENSOR)
            list_fields(listing, tensor_fields, field->name);
        else
            for (uint32_t element = 0; element < MAX(field->count, 1); element++)
                list_parameter(listing, field, owner, element);
    }
}

uint32_t weft_meta_parameters(uint32_t kind, D3D12_META_COMMAND_PARAMETER_STAGE stage,
                              struct meta_parameter out[META_PARAMETERS_MAX], uint32_t *bytes)
{
    struct listing listing = { out };
    list_fields(&listing, kinds[kind]->fields[stage], "");
    *bytes = listing.bytes;
    return listing.count;
}

HRESULT weft_meta_query(const D3D12_FEATURE_DATA_QUERY_META_COMMAND *query)
{
    static const char call[] = "CheckFeatureSupport of QUERY_META_COMMAND";
    uint32_t kind;
    HRESULT hr = weft_meta_find(&query->CommandId, call, &kind);
    if (FAILED(hr))
        return hr;
    return kinds[kind]->query ? kinds[kind]->query(query)
                              : FAIL(E_INVALIDARG, "%s: %s has no query", call, kinds[kind]->name);
}

/* Gives the size of the stage's structure. */
static HRESULT check_size(const struct meta_kind *kind, D3D12_META_COMMAND_PARAMETER_STAGE stage,
                          const void *parameters, size_t size, uint32_t *bytes)
{
    static const char *const stages[META_STAGES][2] = { { "CreateMetaCommand", "Creation" },
                                                        { "InitializeMetaCommand", "Initialization" },
                                                        { "ExecuteMetaCommand", "Execution" } };
    struct listing listing = { 0 };
    list_fields(&listing, kind->fields[stage], "");
    *bytes = listing.bytes;
    if (*bytes && !parameters)
        return FAIL(E_INVALIDARG, "%s of %s: p%sParametersData is null, and must point to %u bytes", stages[stage][0],
                    kind->name, stages[stage][1], *bytes);
    if (size != *bytes)
        return FAIL(E_INVALIDARG, "%s of %s: %sParametersDataSizeInBytes is %zu, and must be %u", stages[stage][0],
                    kind->name, stages[stage][1], size, *bytes);
    return S_OK;
}

static void command_destroy(struct counted *counted) { free(counted); }

HRESULT weft_meta_create(struct weft_device *device, const GUID *id, const void *parameters, size_t size,
                         struct meta_command **out)
{
    uint32_t kind, bytes;
    HRESULT hr = weft_meta_find(id, "CreateMetaCommand", &kind);
    if (FAILED(hr) ||
        FAILED(hr = check_size(kinds[kind], D3D12_META_COMMAND_PARAMETER_STAGE_CREATION, parameters, size, &bytes)))
        return hr;
    struct meta_command *command = calloc(1, kinds[kind]->size);
    if (!command)
        return FAIL(E_OUTOFMEMORY, "CreateMetaCommand: no memory for the command");
    counted_init(&command->counted, command_destroy);
    command->kind = kinds[kind];
    uint64_t aligned[META_PARAMETERS_MAX];
    if (SUCCEEDED(hr = command->kind->create(command, device, memcpy(aligned, parameters, bytes))))
        *out = counted_keep(command);
    counted_drop(command);
    return hr;
}

uint64_t weft_meta_resource_size(const struct meta_command *command, D3D12_META_COMMAND_PARAMETER_STAGE stage,
                                 uint32_t index)
{
    return (uint32_t)stage < META_STAGES && index < META_RESOURCES_MAX ? command->resource_sizes[stage][index] : 0;
}

HRESULT meta_resolve(const struct meta_command *command, const struct replay *replay, uint32_t index, uint64_t address,
                     uint64_t size, void *out)
{
    char what[96];
    snprintf(what, sizeof what, "ExecuteMetaCommand of %s: %s", command->kind->name,
             command->kind->fields[D3D12_META_COMMAND_PARAMETER_STAGE_EXECUTION][index].name);
    return replay_resolve(replay, address, size, what, out);
}

struct execution {
    const struct meta_command *command;
    uint64_t parameters[];
};

static HRESULT run_execution(struct replay *replay, const void *arguments)
{
    const struct execution *execution = arguments;
    return execution->command->kind->execute(execution->command, replay, execution->parameters);
}

/* No command keeps anything between executions, so there is nothing to initialize, and its parameters are optional. */
void weft_record_meta(struct recorder *recorder, struct meta_command *command, D3D12_META_COMMAND_PARAMETER_STAGE stage,
                      const void *parameters, size_t size)
{
    static const struct command_type type = { "ExecuteMetaCommand", FAMILY_OTHER, run_execution, .predicated = true };
    bool executes = stage == D3D12_META_COMMAND_PARAMETER_STAGE_EXECUTION;
    uint32_t bytes = 0;
    HRESULT hr = executes || size ? check_size(command->kind, stage, parameters, size, &bytes) : S_OK;
    if (FAILED(hr))
        weft_record_fail(recorder, hr);
    struct execution *execution =
        SUCCEEDED(hr) && executes ? weft_record(recorder, &type, sizeof *execution + bytes) : NULL;
    if (!execution)
        return;
    weft_record_keep(recorder, &command->counted);
    execution->command = command;
    memcpy(execution->parameters, parameters, bytes);
}
