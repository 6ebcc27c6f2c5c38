/* Descriptors and root signatures. */
#include "client/client.h"

enum { VIEW_CAPACITY = 16384, SAMPLER_CAPACITY = 2048 };

static ID3D12DescriptorHeap *create_heap(struct client *client, D3D12_DESCRIPTOR_HEAP_TYPE type, uint32_t count,
                                         D3D12_DESCRIPTOR_HEAP_FLAGS flags)
{
    void *heap;
    D3D12_DESCRIPTOR_HEAP_DESC desc = { type, count, flags };
    CHECK(client, ID3D12Device5_CreateDescriptorHeap(client->device, &desc, &IID_ID3D12DescriptorHeap, &heap));
    return heap;
}

static void create_visible_heaps(struct client *client)
{
    const D3D12_DESCRIPTOR_HEAP_FLAGS visible = D3D12_DESCRIPTOR_HEAP_FLAG_SHADER_VISIBLE;
    if (!client->views)
        client->views = create_heap(client, D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV, VIEW_CAPACITY, visible);
    if (!client->samplers)
        client->samplers = create_heap(client, D3D12_DESCRIPTOR_HEAP_TYPE_SAMPLER, SAMPLER_CAPACITY, visible);
}

struct client_descriptors client_descriptors(struct client *client, D3D12_DESCRIPTOR_HEAP_TYPE type, uint32_t count)
{
    struct client_descriptors range = { .stride =
                                            ID3D12Device5_GetDescriptorHandleIncrementSize(client->device, type) };
    if (type == D3D12_DESCRIPTOR_HEAP_TYPE_RTV || type == D3D12_DESCRIPTOR_HEAP_TYPE_DSV) {
        range.cpu = client_cpu_start(client, client_own(client, create_heap(client, type, count, 0)));
        return range;
    }
    create_visible_heaps(client);
    bool samplers = type == D3D12_DESCRIPTOR_HEAP_TYPE_SAMPLER;
    ID3D12DescriptorHeap *heap = samplers ? client->samplers : client->views;
    uint32_t *used = samplers ? &client->samplers_used : &client->views_used;
    uint32_t capacity = samplers ? SAMPLER_CAPACITY : VIEW_CAPACITY;
    if (count > capacity - *used)
        client_fail(client, "more than %u %s are needed", capacity, samplers ? "samplers" : "textures and views");
    range.index = *used;
    range.cpu.ptr = client_cpu_start(client, heap).ptr + range.index * range.stride;
    range.gpu.ptr = client_gpu_start(client, heap).ptr + range.index * range.stride;
    *used += count;
    return range;
}

D3D12_CPU_DESCRIPTOR_HANDLE client_descriptor(struct client_descriptors descriptors, uint32_t index)
{
    return (D3D12_CPU_DESCRIPTOR_HANDLE){ descriptors.cpu.ptr + index * descriptors.stride };
}

void client_bind_heaps(struct client *client)
{
    create_visible_heaps(client);
    ID3D12DescriptorHeap *heaps[] = { client->views, client->samplers };
    ID3D12GraphicsCommandList4_SetDescriptorHeaps(client->list, COUNT(heaps), heaps);
}

ID3D12RootSignature *client_root_signature(struct client *client, const D3D12_ROOT_SIGNATURE_DESC *desc)
{
    PFN_D3D12_SERIALIZE_ROOT_SIGNATURE D3D12SerializeRootSignature =
        client_symbol(client, "D3D12SerializeRootSignature");
    ID3DBlob *blob;
    CHECK(client, D3D12SerializeRootSignature(desc, D3D_ROOT_SIGNATURE_VERSION_1_0, &blob, NULL));
    client_own(client, blob);
    void *root;
    CHECK(client, ID3D12Device5_CreateRootSignature(client->device, 0, ID3D10Blob_GetBufferPointer(blob),
                                                    ID3D10Blob_GetBufferSize(blob), &IID_ID3D12RootSignature, &root));
    client_drop(client, blob);
    return client_own(client, root);
}
