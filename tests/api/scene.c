#include "scene.h"

void scene_prepare(struct client *t, D3D12_SHADER_BYTECODE library, struct scene *scene)
{
    scene->geometry = client_triangles(t, (float[]){ 0, 0, 0, 1, 0, 0, 0, 1, 0 }, 3, NULL, 0);
    scene->bottom = client_prepare_build(t, client_bottom_inputs(&scene->geometry, 1, 0));
    D3D12_RAYTRACING_INSTANCE_DESC instance = client_instance(scene->bottom.DestAccelerationStructureData);
    scene->top = client_prepare_build(t, client_top_inputs(t, &instance, 1, 0));
    scene->root = ROOT_SIGNATURE(t, 0, ROOT_SRV(0), ROOT_UAV(0));
    scene->pipeline =
        client_ray_pipeline(t, &(struct client_ray_pipeline){ library, scene->root, { { "group", "hit" } } });
    scene->rays = client_rays(t, scene->pipeline, "generate", "miss", "group", 1, 1);
    scene->result = client_buffer(t, NULL, 4);
}

void scene_build(ID3D12GraphicsCommandList4 *list, const client_build_desc *desc)
{
    ID3D12GraphicsCommandList4_BuildRaytracingAccelerationStructure(list, desc, 0, NULL);
}

void scene_trace(ID3D12GraphicsCommandList4 *list, const struct scene *scene)
{
    ID3D12GraphicsCommandList4_SetPipelineState1(list, scene->pipeline);
    ID3D12GraphicsCommandList4_SetComputeRootSignature(list, scene->root);
    ID3D12GraphicsCommandList4_SetComputeRootShaderResourceView(list, 0, scene->top.DestAccelerationStructureData);
    ID3D12GraphicsCommandList4_SetComputeRootUnorderedAccessView(list, 1, ADDRESS(scene->result));
    ID3D12GraphicsCommandList4_DispatchRays(list, &scene->rays);
}

void scene_frame(ID3D12GraphicsCommandList4 *list, const struct scene *scene)
{
    scene_build(list, &scene->bottom);
    client_uav_barrier(list);
    scene_build(list, &scene->top);
    client_uav_barrier(list);
    scene_trace(list, scene);
}
