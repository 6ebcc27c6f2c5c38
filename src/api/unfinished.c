/* Methods that are not built yet. */
#include "api/device_methods.h"
#include "api/list_methods.h"
#include "core/state.h"

HRESULT METHOD device_CreateSharedHandle(struct device *device, ID3D12DeviceChild *object,
                                         const SECURITY_ATTRIBUTES *attributes, DWORD access, LPCWSTR name,
                                         HANDLE *handle)
{
    return FAIL(E_NOTIMPL, "CreateSharedHandle is not implemented");
}

HRESULT METHOD device_OpenSharedHandle(struct device *device, HANDLE handle, REFIID iid, void **out)
{
    return FAIL(E_NOTIMPL, "OpenSharedHandle is not implemented");
}

HRESULT METHOD device_CreateQueryHeap(struct device *device, const D3D12_QUERY_HEAP_DESC *desc, REFIID iid, void **out)
{
    return FAIL(E_NOTIMPL, "CreateQueryHeap is not implemented");
}

HRESULT METHOD device_CreateCommandSignature(struct device *device, const D3D12_COMMAND_SIGNATURE_DESC *desc,
                                             ID3D12RootSignature *root_signature, REFIID iid, void **out)
{
    return FAIL(E_NOTIMPL, "CreateCommandSignature is not implemented");
}

HRESULT METHOD device_CreatePipelineLibrary(struct device *device, const void *blob, SIZE_T size, REFIID iid,
                                            void **out)
{
    return FAIL(E_NOTIMPL, "CreatePipelineLibrary is not implemented");
}

void METHOD list_ResourceBarrier(struct command_list *list, UINT count, const D3D12_RESOURCE_BARRIER *barriers)
{
    if (list_accepts(list, "ResourceBarrier", ON_DIRECT | ON_COMPUTE | ON_COPY | IN_PASS))
        weft_record_barrier(list->recorder);
}

void METHOD list_SetDescriptorHeaps(struct command_list *list, UINT count, ID3D12DescriptorHeap *const *heaps)
{
    list_fail(list, FAIL(E_NOTIMPL, "SetDescriptorHeaps is not implemented"));
}

void METHOD list_BeginQuery(struct command_list *list, ID3D12QueryHeap *query_heap, D3D12_QUERY_TYPE type, UINT index)
{
    list_fail(list, FAIL(E_NOTIMPL, "BeginQuery is not implemented"));
}

void METHOD list_EndQuery(struct command_list *list, ID3D12QueryHeap *query_heap, D3D12_QUERY_TYPE type, UINT index)
{
    list_fail(list, FAIL(E_NOTIMPL, "EndQuery is not implemented"));
}

void METHOD list_ResolveQueryData(struct command_list *list, ID3D12QueryHeap *query_heap, D3D12_QUERY_TYPE type,
                                  UINT start_index, UINT count, ID3D12Resource *buffer, UINT64 offset)
{
    list_fail(list, FAIL(E_NOTIMPL, "ResolveQueryData is not implemented"));
}

void METHOD list_SetPredication(struct command_list *list, ID3D12Resource *buffer, UINT64 offset,
                                D3D12_PREDICATION_OP operation)
{
    list_fail(list, FAIL(E_NOTIMPL, "SetPredication is not implemented"));
}

void METHOD list_ExecuteIndirect(struct command_list *list, ID3D12CommandSignature *command_signature,
                                 UINT max_command_count, ID3D12Resource *argument_buffer, UINT64 argument_buffer_offset,
                                 ID3D12Resource *count_buffer, UINT64 count_buffer_offset)
{
    list_fail(list, FAIL(E_NOTIMPL, "ExecuteIndirect is not implemented"));
}

void METHOD list_WriteBufferImmediate(struct command_list *list, UINT count,
                                      const D3D12_WRITEBUFFERIMMEDIATE_PARAMETER *params,
                                      const D3D12_WRITEBUFFERIMMEDIATE_MODE *modes)
{
    list_fail(list, FAIL(E_NOTIMPL, "WriteBufferImmediate is not implemented"));
}

void METHOD list_Barrier(struct command_list *list, UINT32 count, const D3D12_BARRIER_GROUP *groups)
{
    if (list_accepts(list, "Barrier", ON_DIRECT | ON_COMPUTE | ON_COPY | IN_PASS))
        weft_record_barrier(list->recorder);
}
