/* Graphics pipelines, their state, draws and render passes. */
#pragma once

#include "api/command_list.h"
#include "api/pipeline_state.h"
#include "core/draw.h"

/* Records a change to `count` elements of the draw state, from `member` on. */
#define SET_DRAW_STATE(list, member, data, count)                                       \
    weft_record_draw_state((list)->recorder, offsetof(struct draw_state, member), data, \
                           (count) * sizeof(((struct draw_state *)0)->member))

HRESULT graphics_pipeline_create(struct device *device, const struct pipeline_desc *desc, struct pipeline **out);
void METHOD list_DrawInstanced(struct command_list *list, UINT vertex_count, UINT instance_count, UINT first_vertex,
                               UINT first_instance);
void METHOD list_DrawIndexedInstanced(struct command_list *list, UINT index_count, UINT instance_count,
                                      UINT first_index, INT base_vertex, UINT first_instance);
void METHOD list_IASetPrimitiveTopology(struct command_list *list, D3D12_PRIMITIVE_TOPOLOGY topology);
void METHOD list_IASetIndexBuffer(struct command_list *list, const D3D12_INDEX_BUFFER_VIEW *view);
void METHOD list_IASetVertexBuffers(struct command_list *list, UINT first, UINT count,
                                    const D3D12_VERTEX_BUFFER_VIEW *views);
void METHOD list_SOSetTargets(struct command_list *list, UINT first, UINT count,
                              const D3D12_STREAM_OUTPUT_BUFFER_VIEW *views);
void METHOD list_RSSetViewports(struct command_list *list, UINT count, const D3D12_VIEWPORT *viewports);
void METHOD list_RSSetScissorRects(struct command_list *list, UINT count, const D3D12_RECT *rects);
void METHOD list_OMSetBlendFactor(struct command_list *list, const FLOAT factor[4]);
void METHOD list_OMSetStencilRef(struct command_list *list, UINT reference);
void METHOD list_OMSetFrontAndBackStencilRef(struct command_list *list, UINT front, UINT back);
void METHOD list_RSSetDepthBias(struct command_list *list, FLOAT bias, FLOAT clamp, FLOAT slope);
void METHOD list_IASetIndexBufferStripCutValue(struct command_list *list, D3D12_INDEX_BUFFER_STRIP_CUT_VALUE value);
void METHOD list_OMSetDepthBounds(struct command_list *list, FLOAT min, FLOAT max);
void METHOD list_SetSamplePositions(struct command_list *list, UINT sample_count, UINT pixel_count,
                                    D3D12_SAMPLE_POSITION *positions);
void METHOD list_SetViewInstanceMask(struct command_list *list, UINT mask);

void METHOD list_OMSetRenderTargets(struct command_list *list, UINT count, const D3D12_CPU_DESCRIPTOR_HANDLE *handles,
                                    BOOL is_range, const D3D12_CPU_DESCRIPTOR_HANDLE *depth_stencil);
void METHOD list_ClearRenderTargetView(struct command_list *list, D3D12_CPU_DESCRIPTOR_HANDLE handle,
                                       const FLOAT color[4], UINT rect_count, const D3D12_RECT *rects);
void METHOD list_ClearDepthStencilView(struct command_list *list, D3D12_CPU_DESCRIPTOR_HANDLE handle,
                                       D3D12_CLEAR_FLAGS flags, FLOAT depth, UINT8 stencil, UINT rect_count,
                                       const D3D12_RECT *rects);
void METHOD list_ResolveSubresource(struct command_list *list, ID3D12Resource *to, UINT to_subresource,
                                    ID3D12Resource *from, UINT from_subresource, DXGI_FORMAT format);
void METHOD list_ResolveSubresourceRegion(struct command_list *list, ID3D12Resource *to, UINT to_subresource, UINT to_x,
                                          UINT to_y, ID3D12Resource *from, UINT from_subresource, D3D12_RECT *rect,
                                          DXGI_FORMAT format, D3D12_RESOLVE_MODE mode);
void METHOD list_BeginRenderPass(struct command_list *list, UINT count,
                                 const D3D12_RENDER_PASS_RENDER_TARGET_DESC *colors,
                                 const D3D12_RENDER_PASS_DEPTH_STENCIL_DESC *depth_stencil,
                                 D3D12_RENDER_PASS_FLAGS flags);
void METHOD list_EndRenderPass(struct command_list *list);
