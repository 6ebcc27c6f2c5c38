#include "core/structures/stored.h"

#include "util/log.h"

#include <stdlib.h>
#include <string.h>

bool header_is_sound(const struct structure_header *header, uint64_t available)
{
    bool top = is_top_level(header);
    return (top || header->magic == STRUCTURE_BOTTOM) && header->instances == (top ? STRUCTURE_INSTANCES : 0) &&
           header->count <= (top ? STRUCTURE_MAX_INSTANCES : STRUCTURE_MAX_GEOMETRIES) &&
           header->size >= structure_tree_offset(top, header->count) && header->size <= available &&
           header->size <= header->capacity;
}

HRESULT stored_find(const struct replay *replay, uint64_t address, const char *what, struct stored *out)
{
    out->address = address;
    uint64_t available = address_resolve(replay->device->allocations, address).size;
    HRESULT hr = replay_resolve(replay, address, sizeof out->header, what, &out->data);
    if (SUCCEEDED(hr))
        hr = replay->device->backend->read(replay->stream, (uint8_t *)out + offsetof(struct stored, header), out->data,
                                           MIN(available, STRUCTURE_ALIGNMENT));
    if (FAILED(hr))
        return hr;
    if (__atomic_load_n(&replay->stream->fault->raised, __ATOMIC_RELAXED))
        return DXGI_ERROR_DEVICE_REMOVED; /* Its build failed, and has its own message. */
    if (!header_is_sound(&out->header, available))
        return FAIL(DXGI_ERROR_INVALID_CALL,
                    "%s: no acceleration structure was built at 0x%lx%s, or it was overwritten", what,
                    NAMED(replay, address));
    return S_OK;
}

HRESULT stored_read(const struct replay *replay, const struct stored *stored, uint64_t size,
                    struct structure_header **out)
{
    if (!(*out = malloc(size)))
        return FAIL(E_OUTOFMEMORY, "no memory to read %lu bytes of the acceleration structure at 0x%lx", size,
                    stored->address);
    HRESULT hr = S_OK;
    if (size > STRUCTURE_ALIGNMENT)
        hr = replay->device->backend->read(replay->stream, *out, stored->data, size);
    else
        memcpy(*out + 1, stored->first_records, size - sizeof **out);
    **out = stored->header; /* The one that was checked. */
    return hr;
}

HRESULT stored_read_records(const struct replay *replay, const struct stored *stored, struct structure_header **out)
{
    uint32_t count = is_top_level(&stored->header) ? 0 : stored->header.count;
    return stored_read(replay, stored, sizeof stored->header + count * sizeof(struct geometry_record), out);
}

HRESULT copy_destination(const struct replay *replay, uint64_t address, uint64_t size, struct extent source,
                         uint8_t **out)
{
    if (extents_overlap(extent_of(address, size), source))
        return FAIL(DXGI_ERROR_INVALID_CALL,
                    "CopyRaytracingAccelerationStructure: the destination (%lu bytes at 0x%lx%s) overlaps the source "
                    "(%lu bytes at 0x%lx%s)",
                    size, NAMED(replay, address), source.end - source.begin, NAMED(replay, source.begin));
    return replay_resolve(replay, address, size, "CopyRaytracingAccelerationStructure, the destination", out);
}
