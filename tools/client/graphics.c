#include "client/graphics.h"

#include <string.h>

struct client_target client_target(struct client *client, DXGI_FORMAT format, uint32_t width, uint32_t height,
                                   uint32_t samples, uint32_t layers)
{
    bool is_depth = format == DXGI_FORMAT_D32_FLOAT || format == DXGI_FORMAT_D16_UNORM ||
                    format == DXGI_FORMAT_D24_UNORM_S8_UINT || format == DXGI_FORMAT_D32_FLOAT_S8X24_UINT;
    D3D12_RESOURCE_DESC desc = client_texture_desc(format, width, height,
                                                   is_depth ? D3D12_RESOURCE_FLAG_ALLOW_DEPTH_STENCIL
                                                            : D3D12_RESOURCE_FLAG_ALLOW_RENDER_TARGET);
    desc.SampleDesc.Count = samples;
    desc.DepthOrArraySize = layers;
    struct client_target target = {
        .view =
            client_descriptors(client, is_depth ? D3D12_DESCRIPTOR_HEAP_TYPE_DSV : D3D12_DESCRIPTOR_HEAP_TYPE_RTV, 1)
                .cpu,
        .state = is_depth ? D3D12_RESOURCE_STATE_DEPTH_WRITE : D3D12_RESOURCE_STATE_RENDER_TARGET,
        .format = format,
    };
    target.resource = client_resource(client, D3D12_HEAP_TYPE_DEFAULT, &desc, target.state);
    if (is_depth)
        ID3D12Device5_CreateDepthStencilView(client->device, target.resource, NULL, target.view);
    else
        ID3D12Device5_CreateRenderTargetView(client->device, target.resource, NULL, target.view);
    return target;
}

void *client_read_target(struct client *client, struct client_target target, uint32_t subresource)
{
    return client_read_texture(client, target.resource, subresource, target.state);
}

D3D12_GRAPHICS_PIPELINE_STATE_DESC client_graphics_desc(ID3D12RootSignature *root, D3D12_SHADER_BYTECODE vertex,
                                                        D3D12_SHADER_BYTECODE pixel, DXGI_FORMAT format)
{
    return (D3D12_GRAPHICS_PIPELINE_STATE_DESC){
        .pRootSignature = root,
        .VS = vertex,
        .PS = pixel,
        .BlendState.RenderTarget[0].RenderTargetWriteMask = D3D12_COLOR_WRITE_ENABLE_ALL,
        .SampleMask = UINT32_MAX,
        .RasterizerState = { D3D12_FILL_MODE_SOLID, D3D12_CULL_MODE_NONE, .DepthClipEnable = TRUE },
        .PrimitiveTopologyType = D3D12_PRIMITIVE_TOPOLOGY_TYPE_TRIANGLE,
        .NumRenderTargets = format != DXGI_FORMAT_UNKNOWN,
        .RTVFormats = { format },
        .SampleDesc.Count = 1,
    };
}

void client_test_depth(D3D12_GRAPHICS_PIPELINE_STATE_DESC *desc, DXGI_FORMAT format, D3D12_COMPARISON_FUNC function)
{
    desc->DSVFormat = format;
    desc->DepthStencilState = (D3D12_DEPTH_STENCIL_DESC){ TRUE, D3D12_DEPTH_WRITE_MASK_ALL, function };
}

void client_blend(D3D12_GRAPHICS_PIPELINE_STATE_DESC *desc, D3D12_BLEND source, D3D12_BLEND destination)
{
    D3D12_RENDER_TARGET_BLEND_DESC *blend = &desc->BlendState.RenderTarget[0];
    blend->BlendEnable = TRUE;
    blend->SrcBlend = blend->SrcBlendAlpha = source;
    blend->DestBlend = blend->DestBlendAlpha = destination;
    blend->BlendOp = blend->BlendOpAlpha = D3D12_BLEND_OP_ADD;
}

ID3D12PipelineState *client_graphics_pipeline(struct client *client, const D3D12_GRAPHICS_PIPELINE_STATE_DESC *desc)
{
    void *pipeline;
    CHECK(client, ID3D12Device5_CreateGraphicsPipelineState(client->device, desc, &IID_ID3D12PipelineState, &pipeline));
    return client_own(client, pipeline);
}

#define SUBOBJECT(type, name)                                      \
    struct {                                                       \
        _Alignas(void *) D3D12_PIPELINE_STATE_SUBOBJECT_TYPE kind; \
        type value;                                                \
    } name
#define KIND(name) D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_##name

ID3D12PipelineState *client_stream_pipeline(struct client *client, const D3D12_GRAPHICS_PIPELINE_STATE_DESC *desc,
                                            D3D12_VIEW_INSTANCING_DESC views, bool tests_bounds)
{
    struct {
        SUBOBJECT(ID3D12RootSignature *, root);
        SUBOBJECT(D3D12_SHADER_BYTECODE, vertex);
        SUBOBJECT(D3D12_SHADER_BYTECODE, pixel);
        SUBOBJECT(D3D12_INPUT_LAYOUT_DESC, layout);
        SUBOBJECT(D3D12_PRIMITIVE_TOPOLOGY_TYPE, topology);
        SUBOBJECT(D3D12_RASTERIZER_DESC, rasterizer);
        SUBOBJECT(D3D12_BLEND_DESC, blend);
        SUBOBJECT(DXGI_FORMAT, depth_format);
        SUBOBJECT(D3D12_VIEW_INSTANCING_DESC, views);
        SUBOBJECT(D3D12_DEPTH_STENCIL_DESC1, depth);
        SUBOBJECT(struct D3D12_RT_FORMAT_ARRAY, formats);
    } stream = {
        { KIND(ROOT_SIGNATURE), desc->pRootSignature },
        { KIND(VS), desc->VS },
        { KIND(PS), desc->PS },
        { KIND(INPUT_LAYOUT), desc->InputLayout },
        { KIND(PRIMITIVE_TOPOLOGY), desc->PrimitiveTopologyType },
        { KIND(RASTERIZER), desc->RasterizerState },
        { KIND(BLEND), desc->BlendState },
        { KIND(DEPTH_STENCIL_FORMAT), desc->DSVFormat },
        { KIND(VIEW_INSTANCING), views },
        { KIND(DEPTH_STENCIL1), { .DepthBoundsTestEnable = tests_bounds } },
        { KIND(RENDER_TARGET_FORMATS), { .NumRenderTargets = desc->NumRenderTargets } },
    };
    memcpy(&stream.depth.value, &desc->DepthStencilState, sizeof desc->DepthStencilState);
    memcpy(stream.formats.value.RTFormats, desc->RTVFormats, sizeof desc->RTVFormats);
    const D3D12_PIPELINE_STATE_STREAM_DESC whole = { sizeof stream, &stream };
    void *pipeline;
    CHECK(client, ID3D12Device5_CreatePipelineState(client->device, &whole, &IID_ID3D12PipelineState, &pipeline));
    return client_own(client, pipeline);
}

D3D12_VERTEX_BUFFER_VIEW client_vertices(struct client *client, const void *vertices, uint32_t count, uint32_t stride)
{
    return (D3D12_VERTEX_BUFFER_VIEW){ ADDRESS(client_buffer(client, vertices, (size_t)count * stride)), count * stride,
                                       stride };
}

D3D12_INDEX_BUFFER_VIEW client_indices(struct client *client, const uint32_t *indices, uint32_t count)
{
    uint32_t size = count * sizeof *indices;
    return (D3D12_INDEX_BUFFER_VIEW){ ADDRESS(client_buffer(client, indices, size)), size, DXGI_FORMAT_R32_UINT };
}

D3D12_RENDER_PASS_RENDER_TARGET_DESC client_pass_color(struct client_target target, const float color[4])
{
    return (D3D12_RENDER_PASS_RENDER_TARGET_DESC){
        target.view,
        { D3D12_RENDER_PASS_BEGINNING_ACCESS_TYPE_CLEAR,
          .Clear.ClearValue = { target.format, .Color = { color[0], color[1], color[2], color[3] } } },
        { D3D12_RENDER_PASS_ENDING_ACCESS_TYPE_PRESERVE },
    };
}

D3D12_RENDER_PASS_DEPTH_STENCIL_DESC client_pass_depth(struct client_target target, float depth)
{
    return (D3D12_RENDER_PASS_DEPTH_STENCIL_DESC){
        target.view,
        { D3D12_RENDER_PASS_BEGINNING_ACCESS_TYPE_CLEAR,
          .Clear.ClearValue = { target.format, .DepthStencil.Depth = depth } },
        { D3D12_RENDER_PASS_BEGINNING_ACCESS_TYPE_NO_ACCESS },
        { D3D12_RENDER_PASS_ENDING_ACCESS_TYPE_PRESERVE },
        { D3D12_RENDER_PASS_ENDING_ACCESS_TYPE_NO_ACCESS },
    };
}

void client_set_viewport(struct client *client, uint32_t width, uint32_t height)
{
    ID3D12GraphicsCommandList4_RSSetViewports(client->list, 1, (&(D3D12_VIEWPORT){ 0, 0, width, height, 0, 1 }));
    ID3D12GraphicsCommandList4_RSSetScissorRects(client->list, 1, (&(D3D12_RECT){ 0, 0, width, height }));
}
