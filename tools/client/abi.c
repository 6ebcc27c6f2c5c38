/* Where vkd3d-proton's Linux ABI differs from Microsoft's. */
#include "client/client.h"

#define STRUCT_GETTER(name, type, interface_, method)                                          \
    type name                                                                                  \
    {                                                                                          \
        if (!client->windows_layout)                                                           \
            return interface_->lpVtbl->method(interface_);                                     \
        type result;                                                                           \
        ((type * (*)(void *, type *))(void *)interface_->lpVtbl->method)(interface_, &result); \
        return result;                                                                         \
    }

STRUCT_GETTER(client_resource_desc(struct client *client, ID3D12Resource *resource), D3D12_RESOURCE_DESC, resource,
              GetDesc)
STRUCT_GETTER(client_cpu_start(struct client *client, ID3D12DescriptorHeap *heap), D3D12_CPU_DESCRIPTOR_HANDLE, heap,
              GetCPUDescriptorHandleForHeapStart)
STRUCT_GETTER(client_gpu_start(struct client *client, ID3D12DescriptorHeap *heap), D3D12_GPU_DESCRIPTOR_HANDLE, heap,
              GetGPUDescriptorHandleForHeapStart)

const WCHAR *client_wide(struct client *client, const char *ascii)
{
    if (!ascii)
        return NULL;
    size_t width = client->windows_layout ? 2 : 4;
    char *wide = client_alloc(client, (strlen(ascii) + 1) * width);
    for (size_t i = 0; ascii[i]; i++)
        wide[i * width] = ascii[i];
    return (const WCHAR *)wide;
}
