/* What every program that draws has to write. */
#pragma once

#include "client/client.h"

/* A texture that stays in its state for drawing, and a view of all of it. */
struct client_target {
    ID3D12Resource *resource;
    D3D12_CPU_DESCRIPTOR_HANDLE view;
    D3D12_RESOURCE_STATES state;
    DXGI_FORMAT format;
};

/* A depth format gives a depth-stencil view. */
struct client_target client_target(struct client *client, DXGI_FORMAT format, uint32_t width, uint32_t height,
                                   uint32_t samples, uint32_t layers);
/* Submits `list` first. */
void *client_read_target(struct client *client, struct client_target target, uint32_t subresource);

/* Solid triangles, seen from both sides, into one target or none, with no depth test and no blending. */
D3D12_GRAPHICS_PIPELINE_STATE_DESC client_graphics_desc(ID3D12RootSignature *root, D3D12_SHADER_BYTECODE vertex,
                                                        D3D12_SHADER_BYTECODE pixel, DXGI_FORMAT format);
/* Turns on the depth test and depth writes. */
void client_test_depth(D3D12_GRAPHICS_PIPELINE_STATE_DESC *desc, DXGI_FORMAT format, D3D12_COMPARISON_FUNC function);
/* Adds source and destination with these weights, in all four channels of every target. */
void client_blend(D3D12_GRAPHICS_PIPELINE_STATE_DESC *desc, D3D12_BLEND source, D3D12_BLEND destination);
ID3D12PipelineState *client_graphics_pipeline(struct client *client, const D3D12_GRAPHICS_PIPELINE_STATE_DESC *desc);
/* The same for several views, and with a depth bounds test. It leaves out the stages between VS and PS. */
ID3D12PipelineState *client_stream_pipeline(struct client *client, const D3D12_GRAPHICS_PIPELINE_STATE_DESC *desc,
                                            D3D12_VIEW_INSTANCING_DESC views, bool tests_bounds);

D3D12_VERTEX_BUFFER_VIEW client_vertices(struct client *client, const void *vertices, uint32_t count, uint32_t stride);
D3D12_INDEX_BUFFER_VIEW client_indices(struct client *client, const uint32_t *indices, uint32_t count);

/* For BeginRenderPass: cleared first, and kept at the end. */
D3D12_RENDER_PASS_RENDER_TARGET_DESC client_pass_color(struct client_target target, const float color[4]);
/* The stencil has no access. */
D3D12_RENDER_PASS_DEPTH_STENCIL_DESC client_pass_depth(struct client_target target, float depth);

/* Recording: the viewport and the scissor rectangle. */
void client_set_viewport(struct client *client, uint32_t width, uint32_t height);
