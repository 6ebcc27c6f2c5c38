#include "query.h"

static void set_samplers(struct client *t, const struct asker *asker, const D3D12_SAMPLER_DESC *sampler)
{
    for (uint32_t i = 0; i < 2; i++)
        ID3D12Device5_CreateSampler(t->device, sampler, client_descriptor(asker->samplers, i));
}

struct asker make_asker(struct client *t, enum shape shape)
{
    static const char *const shaders[] = { "query.1d", "query.2d", "query.array", "query.3d", "query.cube" };
    ID3D12RootSignature *root =
        ROOT_SIGNATURE(t, 0, ROOT_CONSTANTS(0, 2), ROOT_SRV(0), ROOT_UAV(0),
                       ROOT_TABLE(ROOT_RANGE(SRV, 0, UINT32_MAX, 1)), ROOT_TABLE(ROOT_RANGE(SAMPLER, 0, 2, 0)));
    struct asker asker = { root, client_compute_pipeline(t, root, load_shader(t, shaders[shape])),
                           client_descriptors(t, D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV, VIEWS_MAX),
                           client_descriptors(t, D3D12_DESCRIPTOR_HEAP_TYPE_SAMPLER, 2) };
    D3D12_SAMPLER_DESC sampler = default_sampler();
    set_samplers(t, &asker, &sampler);
    return asker;
}

D3D12_SAMPLER_DESC default_sampler(void)
{
    D3D12_TEXTURE_ADDRESS_MODE wrap = D3D12_TEXTURE_ADDRESS_MODE_WRAP;
    return (D3D12_SAMPLER_DESC){ D3D12_FILTER_MIN_MAG_MIP_LINEAR, wrap, wrap, wrap, .MaxLOD = D3D12_FLOAT32_MAX };
}

void set_view(struct client *t, const struct asker *asker, uint32_t slot, ID3D12Resource *texture,
              const D3D12_SHADER_RESOURCE_VIEW_DESC *desc)
{
    ID3D12Device5_CreateShaderResourceView(t->device, texture, desc, client_descriptor(asker->views, slot));
}

float *ask(struct client *t, const struct asker *asker, const D3D12_SAMPLER_DESC *sampler, enum operation operation,
           const struct query *queries, uint32_t count)
{
    ID3D12Resource *results = client_buffer(t, NULL, count * sizeof(float[4]));
    if (sampler)
        set_samplers(t, asker, sampler);
    client_bind_heaps(t);
    ID3D12GraphicsCommandList4_SetComputeRootSignature(t->list, asker->root);
    ID3D12GraphicsCommandList4_SetPipelineState(t->list, asker->pipeline);
    ID3D12GraphicsCommandList4_SetComputeRoot32BitConstants(t->list, 0, 2, ((uint32_t[]){ operation, count }), 0);
    ID3D12GraphicsCommandList4_SetComputeRootShaderResourceView(
        t->list, 1, ADDRESS(client_upload_buffer(t, queries, count * sizeof *queries)));
    ID3D12GraphicsCommandList4_SetComputeRootUnorderedAccessView(t->list, 2, ADDRESS(results));
    ID3D12GraphicsCommandList4_SetComputeRootDescriptorTable(t->list, 3, asker->views.gpu);
    ID3D12GraphicsCommandList4_SetComputeRootDescriptorTable(t->list, 4, asker->samplers.gpu);
    ID3D12GraphicsCommandList4_Dispatch(t->list, count / WAVE, 1, 1);
    return client_read(t, results, 0, count * sizeof(float[4]));
}
