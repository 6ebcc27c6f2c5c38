/* Meta commands and their tensors. */
#include "client/meta.h"

ID3D12MetaCommand *client_meta_command(struct client *client, const GUID *id, const void *creation, size_t size)
{
    void *command;
    CHECK(client,
          ID3D12Device5_CreateMetaCommand(client->device, id, 0, creation, size, &IID_ID3D12MetaCommand, &command));
    return client_own(client, command);
}

WEFT_TENSOR_DESC client_tensor(uint32_t data_type, uint32_t n, uint32_t c, uint32_t h, uint32_t w)
{
    return (WEFT_TENSOR_DESC){ data_type,    0, 4, { n, c, h, w }, { c * h * w, h * w, w, 1 }, { 1, 1, 1, 1 }, 4,
                               n * c * h * w };
}

D3D12_GPU_DESCRIPTOR_HANDLE client_tensor_view(struct client *client, ID3D12Resource *buffer,
                                               const WEFT_TENSOR_DESC *tensor)
{
    struct client_descriptors view = client_descriptors(client, D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV, 1);
    D3D12_UNORDERED_ACCESS_VIEW_DESC desc = { tensor->DataType == WEFT_DATA_FLOAT16 ? DXGI_FORMAT_R16_FLOAT
                                                                                    : DXGI_FORMAT_R32_FLOAT,
                                              D3D12_UAV_DIMENSION_BUFFER,
                                              .Buffer.NumElements = tensor->PhysicalSizeInElements };
    ID3D12Device5_CreateUnorderedAccessView(client->device, buffer, NULL, &desc, view.cpu);
    return view.gpu;
}
