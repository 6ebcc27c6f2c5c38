#include "core/structures/info.h"

#include "core/structures/batch.h"
#include "core/structures/decode.h"
#include "core/structures/inputs.h"
#include "core/structures/serial.h"
#include "util/log.h"

#include <stdlib.h>

static HRESULT measure_decoded(const struct replay *replay, const struct stored *stored, uint64_t *size)
{
    struct structure_header *records;
    HRESULT hr = stored_read_records(replay, stored, &records);
    if (SUCCEEDED(hr))
        *size = decoded_size(records);
    free(records);
    return hr;
}

static HRESULT measure(const struct replay *replay, const struct info_request *request, uint32_t index,
                       uint64_t values[2])
{
    struct stored stored;
    HRESULT hr = stored_find(replay, request->sources[index], "Post-build info, a source", &stored);
    if (FAILED(hr))
        return hr;
    switch (request->type) {
    case D3D12_RAYTRACING_ACCELERATION_STRUCTURE_POSTBUILD_INFO_COMPACTED_SIZE:
        if (!(stored.header.build_flags & BUILD_ALLOW_COMPACTION))
            WARN("Post-build info: the compacted size of 0x%lx%s is asked for, but it was built without "
                 "ALLOW_COMPACTION",
                 NAMED(replay, stored.address));
        values[0] = compacted_size(&stored.header);
        return S_OK;
    case D3D12_RAYTRACING_ACCELERATION_STRUCTURE_POSTBUILD_INFO_TOOLS_VISUALIZATION:
        return measure_decoded(replay, &stored, &values[0]);
    case D3D12_RAYTRACING_ACCELERATION_STRUCTURE_POSTBUILD_INFO_SERIALIZATION:
        values[0] = serialized_size(&stored.header);
        values[1] = serialized_pointer_count(&stored.header);
        return S_OK;
    default:
        values[0] = stored.header.capacity;
        return S_OK;
    }
}

HRESULT info_write(const struct replay *replay, const struct info_request *request)
{
    uint64_t bytes = info_bytes(request->type), values[2];
    uint8_t *out;
    HRESULT hr =
        replay_resolve(replay, request->destination, request->count * bytes, "Post-build info, DestBuffer", &out);
    for (uint32_t i = 0; i < request->count && SUCCEEDED(hr); i++)
        if (SUCCEEDED(hr = measure(replay, request, i, values)))
            hr = replay->device->backend->write(replay->stream, out + i * bytes, values, bytes);
    return hr;
}

static HRESULT run_info(struct replay *replay, const void *arguments) { return batch_add_info(replay, arguments); }

static const struct command_type info_command = { "EmitRaytracingAccelerationStructurePostbuildInfo", FAMILY_BUILD,
                                                  run_info };

HRESULT weft_record_structure_info(struct recorder *recorder, const char *where,
                                   const D3D12_RAYTRACING_ACCELERATION_STRUCTURE_POSTBUILD_INFO_DESC *info,
                                   uint32_t count, const uint64_t *sources)
{
    if ((uint32_t)info->InfoType > D3D12_RAYTRACING_ACCELERATION_STRUCTURE_POSTBUILD_INFO_CURRENT_SIZE)
        return FAIL(E_INVALIDARG,
                    "%s: InfoType is %d; it must be COMPACTED_SIZE, TOOLS_VISUALIZATION, SERIALIZATION or CURRENT_SIZE",
                    where, info->InfoType);
    if (!count)
        return S_OK;
    HRESULT hr = check_address(where, "DestBuffer", info->DestBuffer, sizeof(uint64_t));
    for (uint32_t i = 0; i < count && SUCCEEDED(hr); i++)
        hr = check_address(where, "a source's address", sources[i], STRUCTURE_ALIGNMENT);
    if (FAILED(hr))
        return hr;
    struct info_request *request = weft_record(recorder, &info_command, sizeof *request + count * sizeof *sources);
    if (!request)
        return E_OUTOFMEMORY;
    *request = (struct info_request){ info->InfoType, count, info->DestBuffer,
                                      memcpy(request + 1, sources, count * sizeof *sources) };
    return S_OK;
}
