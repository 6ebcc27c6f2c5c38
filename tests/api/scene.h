/* One triangle and the pipeline of trace.hlsl, with the builds left to the test. */
#pragma once

#include "client/client.h"

struct scene {
    D3D12_RAYTRACING_GEOMETRY_DESC geometry;
    client_build_desc bottom, top;
    ID3D12RootSignature *root;
    ID3D12StateObject *pipeline;
    D3D12_DISPATCH_RAYS_DESC rays;
    ID3D12Resource *result;
};

void scene_prepare(struct client *t, D3D12_SHADER_BYTECODE library, struct scene *scene);
void scene_build(ID3D12GraphicsCommandList4 *list, const client_build_desc *desc);
void scene_trace(ID3D12GraphicsCommandList4 *list, const struct scene *scene);
/* Both builds and the ray, with the barriers between them. */
void scene_frame(ID3D12GraphicsCommandList4 *list, const struct scene *scene);
