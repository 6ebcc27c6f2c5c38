/* The command list's methods that belong to no other family. */
#pragma once

#include "api/command_list.h"

D3D12_COMMAND_LIST_TYPE METHOD list_GetType(struct command_list *list);
HRESULT METHOD list_Close(struct command_list *list);
HRESULT METHOD list_Reset(struct command_list *list, ID3D12CommandAllocator *allocator,
                          ID3D12PipelineState *initial_state);
void METHOD list_ClearState(struct command_list *list, ID3D12PipelineState *pipeline_state);
void METHOD list_Dispatch(struct command_list *list, UINT thread_group_count_x, UINT thread_group_count_y,
                          UINT thread_group_count_z);
void METHOD list_SetPipelineState(struct command_list *list, ID3D12PipelineState *pipeline_state);
void METHOD list_ResourceBarrier(struct command_list *list, UINT barrier_count, const D3D12_RESOURCE_BARRIER *barriers);
void METHOD list_ExecuteBundle(struct command_list *list, ID3D12GraphicsCommandList *command_list);
void METHOD list_SetDescriptorHeaps(struct command_list *list, UINT descriptor_heap_count,
                                    ID3D12DescriptorHeap *const *descriptor_heaps);
void METHOD list_SetComputeRootSignature(struct command_list *list, ID3D12RootSignature *root_signature);
void METHOD list_SetGraphicsRootSignature(struct command_list *list, ID3D12RootSignature *root_signature);
void METHOD list_SetComputeRootDescriptorTable(struct command_list *list, UINT root_parameter_index,
                                               D3D12_GPU_DESCRIPTOR_HANDLE base_descriptor);
void METHOD list_SetGraphicsRootDescriptorTable(struct command_list *list, UINT root_parameter_index,
                                                D3D12_GPU_DESCRIPTOR_HANDLE base_descriptor);
void METHOD list_SetComputeRoot32BitConstant(struct command_list *list, UINT root_parameter_index, UINT from_data,
                                             UINT to_offset_in_values);
void METHOD list_SetGraphicsRoot32BitConstant(struct command_list *list, UINT root_parameter_index, UINT from_data,
                                              UINT to_offset_in_values);
void METHOD list_SetComputeRoot32BitConstants(struct command_list *list, UINT root_parameter_index,
                                              UINT values_to_set_count, const void *from_data,
                                              UINT to_offset_in_values);
void METHOD list_SetGraphicsRoot32BitConstants(struct command_list *list, UINT root_parameter_index,
                                               UINT values_to_set_count, const void *from_data,
                                               UINT to_offset_in_values);
void METHOD list_SetComputeRootConstantBufferView(struct command_list *list, UINT root_parameter_index,
                                                  D3D12_GPU_VIRTUAL_ADDRESS buffer_location);
void METHOD list_SetGraphicsRootConstantBufferView(struct command_list *list, UINT root_parameter_index,
                                                   D3D12_GPU_VIRTUAL_ADDRESS buffer_location);
void METHOD list_SetComputeRootShaderResourceView(struct command_list *list, UINT root_parameter_index,
                                                  D3D12_GPU_VIRTUAL_ADDRESS buffer_location);
void METHOD list_SetGraphicsRootShaderResourceView(struct command_list *list, UINT root_parameter_index,
                                                   D3D12_GPU_VIRTUAL_ADDRESS buffer_location);
void METHOD list_SetComputeRootUnorderedAccessView(struct command_list *list, UINT root_parameter_index,
                                                   D3D12_GPU_VIRTUAL_ADDRESS buffer_location);
void METHOD list_SetGraphicsRootUnorderedAccessView(struct command_list *list, UINT root_parameter_index,
                                                    D3D12_GPU_VIRTUAL_ADDRESS buffer_location);
void METHOD list_BeginQuery(struct command_list *list, ID3D12QueryHeap *query_heap, D3D12_QUERY_TYPE type, UINT index);
void METHOD list_EndQuery(struct command_list *list, ID3D12QueryHeap *query_heap, D3D12_QUERY_TYPE type, UINT index);
void METHOD list_ResolveQueryData(struct command_list *list, ID3D12QueryHeap *query_heap, D3D12_QUERY_TYPE type,
                                  UINT start_index, UINT querie_count, ID3D12Resource *destination_buffer,
                                  UINT64 aligned_destination_buffer_offset);
void METHOD list_SetPredication(struct command_list *list, ID3D12Resource *buffer, UINT64 aligned_buffer_offset,
                                D3D12_PREDICATION_OP operation);
void METHOD list_SetMarker(struct command_list *list, UINT metadata, const void *data, UINT size);
void METHOD list_BeginEvent(struct command_list *list, UINT metadata, const void *data, UINT size);
void METHOD list_EndEvent(struct command_list *list);
void METHOD list_ExecuteIndirect(struct command_list *list, ID3D12CommandSignature *command_signature,
                                 UINT max_command_count, ID3D12Resource *argument_buffer, UINT64 argument_buffer_offset,
                                 ID3D12Resource *count_buffer, UINT64 count_buffer_offset);
void METHOD list_WriteBufferImmediate(struct command_list *list, UINT count,
                                      const D3D12_WRITEBUFFERIMMEDIATE_PARAMETER *params,
                                      const D3D12_WRITEBUFFERIMMEDIATE_MODE *modes);
void METHOD list_SetProtectedResourceSession(struct command_list *list,
                                             ID3D12ProtectedResourceSession *protected_resource_session);
void METHOD list_RSSetShadingRate(struct command_list *list, D3D12_SHADING_RATE base_shading_rate,
                                  const D3D12_SHADING_RATE_COMBINER *combiners);
void METHOD list_RSSetShadingRateImage(struct command_list *list, ID3D12Resource *shading_rate_image);
void METHOD list_DispatchMesh(struct command_list *list, UINT thread_group_count_x, UINT thread_group_count_y,
                              UINT thread_group_count_z);
void METHOD list_Barrier(struct command_list *list, UINT32 barrier_group_count,
                         const D3D12_BARRIER_GROUP *barrier_groups);
