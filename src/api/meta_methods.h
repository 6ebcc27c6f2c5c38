/* Meta commands. */
#pragma once

#include "api/command_list.h"

HRESULT METHOD device_EnumerateMetaCommands(struct device *device, UINT *meta_command_count,
                                            D3D12_META_COMMAND_DESC *descs);
HRESULT METHOD device_EnumerateMetaCommandParameters(struct device *device, const GUID *command_id,
                                                     D3D12_META_COMMAND_PARAMETER_STAGE stage,
                                                     UINT *total_structure_size_in_bytes, UINT *parameter_count,
                                                     D3D12_META_COMMAND_PARAMETER_DESC *parameter_descs);
HRESULT METHOD device_CreateMetaCommand(struct device *device, const GUID *command_id, UINT node_mask,
                                        const void *creation_parameters_data,
                                        SIZE_T creation_parameters_data_size_in_bytes, REFIID iid, void **out);
void METHOD list_InitializeMetaCommand(struct command_list *list, ID3D12MetaCommand *meta_command,
                                       const void *initialization_parameters_data,
                                       SIZE_T initialization_parameters_data_size_in_bytes);
void METHOD list_ExecuteMetaCommand(struct command_list *list, ID3D12MetaCommand *meta_command,
                                    const void *execution_parameters_data,
                                    SIZE_T execution_parameters_data_size_in_bytes);
HRESULT device_check_meta_command(struct device *device, D3D12_FEATURE_DATA_QUERY_META_COMMAND *data);
