#include "api/raster_methods.h"

void METHOD list_DrawInstanced(struct command_list *list, UINT vertex_count_per_instance, UINT instance_count,
                               UINT start_vertex_location, UINT start_instance_location)
{
    list_fail(list, FAIL(E_NOTIMPL, "DrawInstanced is not implemented"));
}

void METHOD list_DrawIndexedInstanced(struct command_list *list, UINT index_count_per_instance, UINT instance_count,
                                      UINT start_index_location, INT base_vertex_location, UINT start_instance_location)
{
    list_fail(list, FAIL(E_NOTIMPL, "DrawIndexedInstanced is not implemented"));
}

void METHOD list_ResolveSubresource(struct command_list *list, ID3D12Resource *to_resource, UINT to_subresource,
                                    ID3D12Resource *from_resource, UINT from_subresource, DXGI_FORMAT format)
{
    list_fail(list, FAIL(E_NOTIMPL, "ResolveSubresource is not implemented"));
}

void METHOD list_IASetPrimitiveTopology(struct command_list *list, D3D12_PRIMITIVE_TOPOLOGY primitive_topology)
{
    list_fail(list, FAIL(E_NOTIMPL, "IASetPrimitiveTopology is not implemented"));
}

void METHOD list_RSSetViewports(struct command_list *list, UINT viewport_count, const D3D12_VIEWPORT *viewports)
{
    list_fail(list, FAIL(E_NOTIMPL, "RSSetViewports is not implemented"));
}

void METHOD list_RSSetScissorRects(struct command_list *list, UINT rect_count, const D3D12_RECT *rects)
{
    list_fail(list, FAIL(E_NOTIMPL, "RSSetScissorRects is not implemented"));
}

void METHOD list_OMSetBlendFactor(struct command_list *list, const FLOAT blend_factor[4])
{
    list_fail(list, FAIL(E_NOTIMPL, "OMSetBlendFactor is not implemented"));
}

void METHOD list_OMSetStencilRef(struct command_list *list, UINT stencil_ref)
{
    list_fail(list, FAIL(E_NOTIMPL, "OMSetStencilRef is not implemented"));
}

void METHOD list_IASetIndexBuffer(struct command_list *list, const D3D12_INDEX_BUFFER_VIEW *view)
{
    list_fail(list, FAIL(E_NOTIMPL, "IASetIndexBuffer is not implemented"));
}

void METHOD list_IASetVertexBuffers(struct command_list *list, UINT start_slot, UINT view_count,
                                    const D3D12_VERTEX_BUFFER_VIEW *views)
{
    list_fail(list, FAIL(E_NOTIMPL, "IASetVertexBuffers is not implemented"));
}

void METHOD list_SOSetTargets(struct command_list *list, UINT start_slot, UINT view_count,
                              const D3D12_STREAM_OUTPUT_BUFFER_VIEW *views)
{
    list_fail(list, FAIL(E_NOTIMPL, "SOSetTargets is not implemented"));
}

void METHOD list_OMSetRenderTargets(struct command_list *list, UINT render_target_descriptor_count,
                                    const D3D12_CPU_DESCRIPTOR_HANDLE *render_target_descriptors,
                                    BOOL targets_single_handle_to_descriptor_range,
                                    const D3D12_CPU_DESCRIPTOR_HANDLE *depth_stencil_descriptor)
{
    list_fail(list, FAIL(E_NOTIMPL, "OMSetRenderTargets is not implemented"));
}

void METHOD list_ClearDepthStencilView(struct command_list *list, D3D12_CPU_DESCRIPTOR_HANDLE depth_stencil_view,
                                       D3D12_CLEAR_FLAGS clear_flags, FLOAT depth, UINT8 stencil, UINT rect_count,
                                       const D3D12_RECT *rects)
{
    list_fail(list, FAIL(E_NOTIMPL, "ClearDepthStencilView is not implemented"));
}

void METHOD list_ClearRenderTargetView(struct command_list *list, D3D12_CPU_DESCRIPTOR_HANDLE render_target_view,
                                       const FLOAT color[4], UINT rect_count, const D3D12_RECT *rects)
{
    list_fail(list, FAIL(E_NOTIMPL, "ClearRenderTargetView is not implemented"));
}

void METHOD list_OMSetDepthBounds(struct command_list *list, FLOAT min, FLOAT max)
{
    list_fail(list, FAIL(E_NOTIMPL, "OMSetDepthBounds is not implemented"));
}

void METHOD list_SetSamplePositions(struct command_list *list, UINT samples_per_pixel_count, UINT pixel_count,
                                    D3D12_SAMPLE_POSITION *sample_positions)
{
    list_fail(list, FAIL(E_NOTIMPL, "SetSamplePositions is not implemented"));
}

void METHOD list_ResolveSubresourceRegion(struct command_list *list, ID3D12Resource *to_resource, UINT to_subresource,
                                          UINT to_x, UINT to_y, ID3D12Resource *from_resource, UINT from_subresource,
                                          D3D12_RECT *from_rect, DXGI_FORMAT format, D3D12_RESOLVE_MODE resolve_mode)
{
    list_fail(list, FAIL(E_NOTIMPL, "ResolveSubresourceRegion is not implemented"));
}

void METHOD list_SetViewInstanceMask(struct command_list *list, UINT mask)
{
    list_fail(list, FAIL(E_NOTIMPL, "SetViewInstanceMask is not implemented"));
}

void METHOD list_BeginRenderPass(struct command_list *list, UINT render_target_count,
                                 const D3D12_RENDER_PASS_RENDER_TARGET_DESC *render_targets,
                                 const D3D12_RENDER_PASS_DEPTH_STENCIL_DESC *depth_stencil,
                                 D3D12_RENDER_PASS_FLAGS flags)
{
    list_fail(list, FAIL(E_NOTIMPL, "BeginRenderPass is not implemented"));
}

void METHOD list_EndRenderPass(struct command_list *list)
{
    list_fail(list, FAIL(E_NOTIMPL, "EndRenderPass is not implemented"));
}

HRESULT graphics_pipeline_create(struct device *device, const struct pipeline_desc *desc, struct pipeline **out)
{
    return FAIL(E_NOTIMPL, "CreateGraphicsPipelineState is not implemented");
}
