/* CopyRaytracingAccelerationStructure. A structure holds offsets only and has no gaps, so a clone is a plain copy,
 * and compaction only gives up the unused end. */
#include "core/structures/decode.h"
#include "core/structures/inputs.h"
#include "core/structures/serial.h"
#include "util/log.h"

struct copy_command {
    uint64_t to, from;
    D3D12_RAYTRACING_ACCELERATION_STRUCTURE_COPY_MODE mode;
};

static HRESULT copy_structure(const struct replay *replay, const struct stored *source, uint64_t address, bool compact)
{
    const struct backend *backend = replay->device->backend;
    if (compact && !(source->header.build_flags & BUILD_ALLOW_COMPACTION))
        WARN("CopyRaytracingAccelerationStructure: 0x%lx%s is compacted, but it was built without ALLOW_COMPACTION",
             NAMED(replay, source->address));
    uint64_t size = source->header.size, capacity = compacted_size(&source->header);
    uint8_t *out;
    HRESULT hr = copy_destination(replay, address, size, extent_of(source->address, size), &out);
    if (SUCCEEDED(hr))
        hr = backend->copy(replay->stream, out, source->data, size);
    if (SUCCEEDED(hr) && compact)
        hr = backend->write(replay->stream, out + offsetof(struct structure_header, capacity), &capacity,
                            sizeof capacity);
    return hr;
}

static HRESULT run_copy(struct replay *replay, const void *arguments)
{
    const struct copy_command *command = arguments;
    if (command->mode == D3D12_RAYTRACING_ACCELERATION_STRUCTURE_COPY_MODE_DESERIALIZE)
        return deserialize(replay, command->from, command->to);
    struct stored source;
    HRESULT hr = stored_find(replay, command->from, "CopyRaytracingAccelerationStructure, the source", &source);
    if (FAILED(hr))
        return hr;
    switch (command->mode) {
    case D3D12_RAYTRACING_ACCELERATION_STRUCTURE_COPY_MODE_SERIALIZE:
        return serialize(replay, &source, command->to);
    case D3D12_RAYTRACING_ACCELERATION_STRUCTURE_COPY_MODE_VISUALIZATION_DECODE_FOR_TOOLS:
        return decode(replay, &source, command->to);
    default:
        return copy_structure(replay, &source, command->to,
                              command->mode == D3D12_RAYTRACING_ACCELERATION_STRUCTURE_COPY_MODE_COMPACT);
    }
}

static const struct command_type copy_command = { "CopyRaytracingAccelerationStructure", FAMILY_OTHER, run_copy };

HRESULT weft_record_structure_copy(struct recorder *recorder, const char *where, uint64_t to, uint64_t from,
                                   D3D12_RAYTRACING_ACCELERATION_STRUCTURE_COPY_MODE mode)
{
    if ((uint32_t)mode > D3D12_RAYTRACING_ACCELERATION_STRUCTURE_COPY_MODE_DESERIALIZE)
        return FAIL(
            E_INVALIDARG,
            "%s: Mode is %d; it must be CLONE, COMPACT, VISUALIZATION_DECODE_FOR_TOOLS, SERIALIZE or DESERIALIZE",
            where, mode);
    HRESULT hr = check_address(where, "DestAccelerationStructureData", to, STRUCTURE_ALIGNMENT);
    if (FAILED(hr) || FAILED(hr = check_address(where, "SourceAccelerationStructureData", from, STRUCTURE_ALIGNMENT)))
        return hr;
    if (to == from)
        return FAIL(E_INVALIDARG, "%s: the destination overlaps the source; both are 0x%lx", where, to);
    weft_record_arguments(recorder, &copy_command, &(struct copy_command){ to, from, mode },
                          sizeof(struct copy_command));
    return S_OK;
}
