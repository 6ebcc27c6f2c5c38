/* Graphics pipelines, their state, draws and render passes. */
#pragma once

#include "api/command_list.h"
#include "api/pipeline_state.h"

void METHOD list_DrawInstanced(struct command_list *list, UINT vertex_count_per_instance, UINT instance_count,
                               UINT start_vertex_location, UINT start_instance_location);
void METHOD list_DrawIndexedInstanced(struct command_list *list, UINT index_count_per_instance, UINT instance_count,
                                      UINT start_index_location, INT base_vertex_location,
                                      UINT start_instance_location);
void METHOD list_ResolveSubresource(struct command_list *list, ID3D12Resource *to_resource, UINT to_subresource,
                                    ID3D12Resource *from_resource, UINT from_subresource, DXGI_FORMAT format);
void METHOD list_IASetPrimitiveTopology(struct command_list *list, D3D12_PRIMITIVE_TOPOLOGY primitive_topology);
void METHOD list_RSSetViewports(struct command_list *list, UINT viewport_count, const D3D12_VIEWPORT *viewports);
void METHOD list_RSSetScissorRects(struct command_list *list, UINT rect_count, const D3D12_RECT *rects);
void METHOD list_OMSetBlendFactor(struct command_list *list, const FLOAT blend_factor[4]);
void METHOD list_OMSetStencilRef(struct command_list *list, UINT stencil_ref);
void METHOD list_IASetIndexBuffer(struct command_list *list, const D3D12_INDEX_BUFFER_VIEW *view);
void METHOD list_IASetVertexBuffers(struct command_list *list, UINT start_slot, UINT view_count,
                                    const D3D12_VERTEX_BUFFER_VIEW *views);
void METHOD list_SOSetTargets(struct command_list *list, UINT start_slot, UINT view_count,
                              const D3D12_STREAM_OUTPUT_BUFFER_VIEW *views);
void METHOD list_OMSetRenderTargets(struct command_list *list, UINT render_target_descriptor_count,
                                    const D3D12_CPU_DESCRIPTOR_HANDLE *render_target_descriptors,
                                    BOOL targets_single_handle_to_descriptor_range,
                                    const D3D12_CPU_DESCRIPTOR_HANDLE *depth_stencil_descriptor);
void METHOD list_ClearDepthStencilView(struct command_list *list, D3D12_CPU_DESCRIPTOR_HANDLE depth_stencil_view,
                                       D3D12_CLEAR_FLAGS clear_flags, FLOAT depth, UINT8 stencil, UINT rect_count,
                                       const D3D12_RECT *rects);
void METHOD list_ClearRenderTargetView(struct command_list *list, D3D12_CPU_DESCRIPTOR_HANDLE render_target_view,
                                       const FLOAT color[4], UINT rect_count, const D3D12_RECT *rects);
void METHOD list_OMSetDepthBounds(struct command_list *list, FLOAT min, FLOAT max);
void METHOD list_SetSamplePositions(struct command_list *list, UINT samples_per_pixel_count, UINT pixel_count,
                                    D3D12_SAMPLE_POSITION *sample_positions);
void METHOD list_ResolveSubresourceRegion(struct command_list *list, ID3D12Resource *to_resource, UINT to_subresource,
                                          UINT to_x, UINT to_y, ID3D12Resource *from_resource, UINT from_subresource,
                                          D3D12_RECT *from_rect, DXGI_FORMAT format, D3D12_RESOLVE_MODE resolve_mode);
void METHOD list_SetViewInstanceMask(struct command_list *list, UINT mask);
void METHOD list_BeginRenderPass(struct command_list *list, UINT render_target_count,
                                 const D3D12_RENDER_PASS_RENDER_TARGET_DESC *render_targets,
                                 const D3D12_RENDER_PASS_DEPTH_STENCIL_DESC *depth_stencil,
                                 D3D12_RENDER_PASS_FLAGS flags);
void METHOD list_EndRenderPass(struct command_list *list);
HRESULT graphics_pipeline_create(struct device *device, const struct pipeline_desc *desc, struct pipeline **out);
