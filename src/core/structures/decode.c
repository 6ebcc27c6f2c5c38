/* Triangles come out without indices, as floats. Primitives that the build dropped keep their places, as NaN. */
#include "core/structures/decode.h"

#include "device/instance.h"
#include "util/log.h"

#include <stdlib.h>
#include <string.h>

typedef D3D12_BUILD_RAYTRACING_ACCELERATION_STRUCTURE_TOOLS_VISUALIZATION_HEADER decoded_header;

static const struct geometry_record *records_of(const struct structure_header *header)
{
    return (const struct geometry_record *)(header + 1);
}

static uint64_t primitive_bytes(const struct geometry_record *record)
{
    return record->flags & GEOMETRY_BOXES ? sizeof(D3D12_RAYTRACING_AABB) : sizeof(float[3][3]);
}

/* Boxes must be aligned to 8 bytes. */
static uint64_t geometry_bytes(const struct geometry_record *record)
{
    return align_up(record->count * primitive_bytes(record), 8);
}

uint64_t decoded_size(const struct structure_header *header)
{
    if (is_top_level(header))
        return sizeof(decoded_header) + header->count * sizeof(struct instance_desc);
    uint64_t size = sizeof(decoded_header);
    for (uint32_t i = 0; i < header->count; i++)
        size += sizeof(D3D12_RAYTRACING_GEOMETRY_DESC) + geometry_bytes(&records_of(header)[i]);
    return size;
}

static void decode_instances(const struct structure_header *header, struct instance_desc *descs)
{
    const struct instance *instances = (const struct instance *)((const uint8_t *)header + STRUCTURE_INSTANCES);
    for (uint32_t i = 0; i < header->count; i++) {
        memcpy(descs[i].transform, instances[i].object_to_world, sizeof descs[i].transform);
        descs[i].id_and_mask = instances[i].id_and_mask;
        descs[i].contribution_and_flags = instances[i].contribution_and_flags;
        descs[i].bottom = instances[i].bottom;
    }
}

struct decoding {
    struct primitive_visitor visitor;
    const struct structure_header *header;
    uint8_t *out;
    uint64_t address; /* Where `out` will be. */
};

static void place_primitive(struct primitive_visitor *visitor, uint32_t geometry, uint32_t primitive,
                            const float *coordinates)
{
    const struct decoding *decoding = (const struct decoding *)visitor;
    const D3D12_RAYTRACING_GEOMETRY_DESC *desc =
        (const D3D12_RAYTRACING_GEOMETRY_DESC *)(decoding->out + sizeof(decoded_header)) + geometry;
    uint64_t start = desc->Type == D3D12_RAYTRACING_GEOMETRY_TYPE_TRIANGLES ? desc->Triangles.VertexBuffer.StartAddress
                                                                            : desc->AABBs.AABBs.StartAddress;
    uint64_t bytes = primitive_bytes(&records_of(decoding->header)[geometry]);
    memcpy(decoding->out + (start - decoding->address) + primitive * bytes, coordinates, bytes);
}

static void describe_geometries(const struct decoding *decoding)
{
    D3D12_RAYTRACING_GEOMETRY_DESC *descs = (D3D12_RAYTRACING_GEOMETRY_DESC *)(decoding->out + sizeof(decoded_header));
    uint64_t offset = (uint8_t *)&descs[decoding->header->count] - decoding->out;
    for (uint32_t i = 0; i < decoding->header->count; i++) {
        const struct geometry_record *record = &records_of(decoding->header)[i];
        descs[i].Flags = record->flags & (GEOMETRY_OPAQUE | GEOMETRY_NO_DUPLICATES);
        if (record->flags & GEOMETRY_BOXES) {
            descs[i].Type = D3D12_RAYTRACING_GEOMETRY_TYPE_PROCEDURAL_PRIMITIVE_AABBS;
            descs[i].AABBs =
                (D3D12_RAYTRACING_GEOMETRY_AABBS_DESC){ record->count,
                                                        { decoding->address + offset, sizeof(D3D12_RAYTRACING_AABB) } };
        } else {
            descs[i].Type = D3D12_RAYTRACING_GEOMETRY_TYPE_TRIANGLES;
            descs[i].Triangles =
                (D3D12_RAYTRACING_GEOMETRY_TRIANGLES_DESC){ .VertexFormat = DXGI_FORMAT_R32G32B32_FLOAT,
                                                            .VertexCount = 3 * record->count,
                                                            .VertexBuffer = { decoding->address + offset,
                                                                              sizeof(float[3]) } };
        }
        memset(decoding->out + offset, 0xff, geometry_bytes(record));
        offset += geometry_bytes(record);
    }
}

static HRESULT decode_copy(const struct replay *replay, const struct stored *source,
                           const struct structure_header *header, uint64_t to)
{
    const struct backend *backend = replay->device->backend;
    uint64_t size = decoded_size(header);
    uint8_t *out;
    HRESULT hr = copy_destination(replay, to, size, extent_of(source->address, header->size), &out);
    if (FAILED(hr))
        return hr;
    struct decoding decoding = { { place_primitive }, header, calloc(1, size), to };
    if (!decoding.out)
        return FAIL(E_OUTOFMEMORY, "CopyRaytracingAccelerationStructure: no memory to decode %lu bytes", size);
    decoded_header *decoded = (decoded_header *)decoding.out;
    decoded->NumDescs = header->count;
    if (is_top_level(header)) {
        decoded->Type = D3D12_RAYTRACING_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL;
        decode_instances(header, (struct instance_desc *)(decoded + 1));
    } else {
        decoded->Type = D3D12_RAYTRACING_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL;
        describe_geometries(&decoding);
        if (!backend->structures->walk(header, &decoding.visitor))
            hr = FAIL(
                DXGI_ERROR_INVALID_CALL,
                "CopyRaytracingAccelerationStructure: the source at 0x%lx%s has been overwritten since it was built",
                NAMED(replay, source->address));
    }
    if (SUCCEEDED(hr))
        hr = backend->write(replay->stream, out, decoded, size);
    free(decoded);
    return hr;
}

HRESULT decode(const struct replay *replay, const struct stored *source, uint64_t to)
{
    struct structure_header *header;
    HRESULT hr = stored_read(replay, source, source->header.size, &header);
    if (SUCCEEDED(hr))
        hr = decode_copy(replay, source, header, to);
    free(header);
    return hr;
}
