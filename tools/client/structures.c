/* Acceleration structures. */
#include "client/private.h"

D3D12_RAYTRACING_GEOMETRY_DESC client_triangles(struct client *client, const void *xyz, uint32_t vertex_count,
                                                const uint32_t *indices, uint32_t index_count)
{
    return client_strided_triangles(client, xyz, sizeof(float[3]), vertex_count, indices, index_count);
}

D3D12_RAYTRACING_GEOMETRY_DESC client_strided_triangles(struct client *client, const void *vertices, size_t stride,
                                                        uint32_t vertex_count, const uint32_t *indices,
                                                        uint32_t index_count)
{
    return (D3D12_RAYTRACING_GEOMETRY_DESC){
        .Type = D3D12_RAYTRACING_GEOMETRY_TYPE_TRIANGLES,
        .Flags = D3D12_RAYTRACING_GEOMETRY_FLAG_OPAQUE,
        .Triangles = {
            .IndexFormat = indices ? DXGI_FORMAT_R32_UINT : DXGI_FORMAT_UNKNOWN,
            .VertexFormat = DXGI_FORMAT_R32G32B32_FLOAT,
            .IndexCount = index_count,
            .VertexCount = vertex_count,
            .IndexBuffer = indices ? ADDRESS(client_buffer(client, indices, index_count * sizeof *indices)) : 0,
            .VertexBuffer = { ADDRESS(client_buffer(client, vertices, vertex_count * stride)), stride },
        },
    };
}

D3D12_RAYTRACING_GEOMETRY_DESC client_boxes(struct client *client, const D3D12_RAYTRACING_AABB *boxes, uint32_t count)
{
    return (D3D12_RAYTRACING_GEOMETRY_DESC){
        .Type = D3D12_RAYTRACING_GEOMETRY_TYPE_PROCEDURAL_PRIMITIVE_AABBS,
        .Flags = D3D12_RAYTRACING_GEOMETRY_FLAG_OPAQUE,
        .AABBs = { count, { ADDRESS(client_buffer(client, boxes, count * sizeof *boxes)), sizeof *boxes } },
    };
}

D3D12_RAYTRACING_INSTANCE_DESC client_instance(D3D12_GPU_VIRTUAL_ADDRESS bottom_level)
{
    return (D3D12_RAYTRACING_INSTANCE_DESC){
        .Transform = { { 1 }, { 0, 1 }, { 0, 0, 1 } },
        .InstanceMask = 0xff,
        .AccelerationStructure = bottom_level,
    };
}

client_build_inputs client_bottom_inputs(const D3D12_RAYTRACING_GEOMETRY_DESC *geometry, uint32_t count,
                                         client_build_flags flags)
{
    return (client_build_inputs){ D3D12_RAYTRACING_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL, flags, count,
                                  .pGeometryDescs = geometry };
}

client_build_inputs client_top_inputs(struct client *client, const D3D12_RAYTRACING_INSTANCE_DESC *instances,
                                      uint32_t count, client_build_flags flags)
{
    return (client_build_inputs){ D3D12_RAYTRACING_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL, flags, count,
                                  .InstanceDescs =
                                      ADDRESS(client_buffer(client, instances, count * sizeof *instances)) };
}

static client_build_desc prepare_build(struct client *client, client_build_inputs inputs, ID3D12Resource **scratch)
{
    D3D12_RAYTRACING_ACCELERATION_STRUCTURE_PREBUILD_INFO sizes = { 0 };
    ID3D12Device5_GetRaytracingAccelerationStructurePrebuildInfo(client->device, &inputs, &sizes);
    ID3D12Resource *structure = client_structure_buffer(client, sizes.ResultDataMaxSizeInBytes);
    uint64_t build = sizes.ScratchDataSizeInBytes, update = sizes.UpdateScratchDataSizeInBytes;
    *scratch = client_buffer(client, NULL, build > update ? build : update);
    return (client_build_desc){ ADDRESS(structure), inputs, 0, ADDRESS(*scratch) };
}

client_build_desc client_prepare_build(struct client *client, client_build_inputs inputs)
{
    return prepare_build(client, inputs, &(ID3D12Resource *){ NULL });
}

D3D12_GPU_VIRTUAL_ADDRESS client_build(struct client *client, client_build_inputs inputs)
{
    ID3D12Resource *scratch;
    client_build_desc desc = prepare_build(client, inputs, &scratch);
    ID3D12GraphicsCommandList4_BuildRaytracingAccelerationStructure(client->transfer_list, &desc, 0, NULL);
    client_submit_transfer(client);
    client_drop(client, scratch);
    return desc.DestAccelerationStructureData;
}

D3D12_GPU_VIRTUAL_ADDRESS client_simple_scene(struct client *client, const D3D12_RAYTRACING_GEOMETRY_DESC *geometry,
                                              uint32_t count)
{
    D3D12_RAYTRACING_INSTANCE_DESC instance =
        client_instance(client_build(client, client_bottom_inputs(geometry, count, BUILD_FLAG(PREFER_FAST_TRACE))));
    return client_build(client, client_top_inputs(client, &instance, 1, BUILD_FLAG(PREFER_FAST_TRACE)));
}
