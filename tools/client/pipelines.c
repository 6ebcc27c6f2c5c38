/* Compute and ray tracing pipelines, and shader tables. */
#include "client/client.h"

ID3D12PipelineState *client_compute_pipeline(struct client *client, ID3D12RootSignature *root,
                                             D3D12_SHADER_BYTECODE shader)
{
    void *pipeline;
    D3D12_COMPUTE_PIPELINE_STATE_DESC desc = { root, shader };
    CHECK(client, ID3D12Device5_CreateComputePipelineState(client->device, &desc, &IID_ID3D12PipelineState, &pipeline));
    return client_own(client, pipeline);
}

#define SUBOBJECT(type, desc) ((D3D12_STATE_SUBOBJECT){ D3D12_STATE_SUBOBJECT_TYPE_##type, desc })

/* Appends up to three subobjects, and returns the end. */
static D3D12_STATE_SUBOBJECT *add_hit_group(struct client *client, D3D12_STATE_SUBOBJECT *next,
                                            const struct client_hit_group *group)
{
    D3D12_HIT_GROUP_DESC *desc = client_alloc(client, sizeof *desc);
    *desc = (D3D12_HIT_GROUP_DESC){
        .HitGroupExport = client_wide(client, group->name),
        .Type = group->intersection ? D3D12_HIT_GROUP_TYPE_PROCEDURAL_PRIMITIVE : D3D12_HIT_GROUP_TYPE_TRIANGLES,
        .AnyHitShaderImport = client_wide(client, group->any_hit),
        .ClosestHitShaderImport = client_wide(client, group->closest_hit),
        .IntersectionShaderImport = client_wide(client, group->intersection),
    };
    next[0] = SUBOBJECT(HIT_GROUP, desc);
    if (!group->local_root)
        return next + 1;
    D3D12_SUBOBJECT_TO_EXPORTS_ASSOCIATION *association = client_alloc(client, sizeof *association);
    *association = (D3D12_SUBOBJECT_TO_EXPORTS_ASSOCIATION){ &next[1], 1, &desc->HitGroupExport };
    next[1] = SUBOBJECT(LOCAL_ROOT_SIGNATURE, &group->local_root);
    next[2] = SUBOBJECT(SUBOBJECT_TO_EXPORTS_ASSOCIATION, association);
    return next + 3;
}

ID3D12StateObject *client_ray_pipeline(struct client *client, const struct client_ray_pipeline *desc)
{
    D3D12_DXIL_LIBRARY_DESC library = { desc->library };
    D3D12_RAYTRACING_SHADER_CONFIG sizes = { desc->payload_size ?: 64, desc->attribute_size ?: 32 };
    D3D12_RAYTRACING_PIPELINE_CONFIG1 config = { desc->recursion ?: 1, desc->flags };
    D3D12_STATE_SUBOBJECT parts[4 + 3 * COUNT(desc->groups)], *next = parts;
    *next++ = SUBOBJECT(DXIL_LIBRARY, &library);
    *next++ = SUBOBJECT(RAYTRACING_SHADER_CONFIG, &sizes);
    *next++ = SUBOBJECT(RAYTRACING_PIPELINE_CONFIG1, &config);
    if (desc->root)
        *next++ = SUBOBJECT(GLOBAL_ROOT_SIGNATURE, &desc->root);
    void *mark = client_mark(client), *pipeline;
    for (size_t i = 0; i < COUNT(desc->groups) && desc->groups[i].name; i++)
        next = add_hit_group(client, next, &desc->groups[i]);
    D3D12_STATE_OBJECT_DESC whole = { D3D12_STATE_OBJECT_TYPE_RAYTRACING_PIPELINE, next - parts, parts };
    CHECK(client, ID3D12Device5_CreateStateObject(client->device, &whole, &IID_ID3D12StateObject, &pipeline));
    client_drop_since(client, mark);
    return client_own(client, pipeline);
}

D3D12_GPU_VIRTUAL_ADDRESS_RANGE_AND_STRIDE client_shader_table(struct client *client, ID3D12StateObject *pipeline,
                                                               size_t count, const struct client_record *records)
{
    const size_t identifier_size = D3D12_SHADER_IDENTIFIER_SIZE_IN_BYTES;
    size_t stride = identifier_size;
    for (size_t i = 0; i < count; i++)
        while (stride < identifier_size + records[i].size)
            stride += D3D12_RAYTRACING_SHADER_RECORD_BYTE_ALIGNMENT;
    char *table = client_alloc(client, count * stride);
    void *mark = client_mark(client);
    ID3D12StateObjectProperties *properties;
    CHECK(client, ID3D12StateObject_QueryInterface(pipeline, &IID_ID3D12StateObjectProperties, (void **)&properties));
    client_own(client, properties);
    for (size_t i = 0; i < count; i++) {
        if (records[i].size)
            memcpy(table + i * stride + identifier_size, records[i].arguments, records[i].size);
        if (!records[i].name)
            continue;
        const void *identifier =
            ID3D12StateObjectProperties_GetShaderIdentifier(properties, client_wide(client, records[i].name));
        if (!identifier)
            client_fail(client, "the pipeline has no shader identifier for %s", records[i].name);
        memcpy(table + i * stride, identifier, identifier_size);
    }
    client_drop_since(client, mark);
    ID3D12Resource *buffer = client_buffer(client, table, count * stride);
    client_drop(client, table);
    return (D3D12_GPU_VIRTUAL_ADDRESS_RANGE_AND_STRIDE){ ADDRESS(buffer), count * stride, stride };
}

D3D12_DISPATCH_RAYS_DESC client_rays(struct client *client, ID3D12StateObject *pipeline, const char *generation,
                                     const char *miss, const char *hit_group, uint32_t width, uint32_t height)
{
    D3D12_GPU_VIRTUAL_ADDRESS_RANGE_AND_STRIDE first = SHADER_TABLE(client, pipeline, { generation });
    return (D3D12_DISPATCH_RAYS_DESC){
        .RayGenerationShaderRecord = { first.StartAddress, first.SizeInBytes },
        .MissShaderTable = SHADER_TABLE(client, pipeline, { miss }),
        .HitGroupTable = SHADER_TABLE(client, pipeline, { hit_group }),
        .Width = width,
        .Height = height,
        .Depth = 1,
    };
}
