#include "rays/probe.h"

#include "rays/description.h"

static D3D12_GPU_VIRTUAL_ADDRESS_RANGE_AND_STRIDE numbered_table(struct client *t, ID3D12StateObject *pipeline,
                                                                 bool hits)
{
    uint32_t numbers[HIT_RECORDS], count = hits ? HIT_RECORDS : MISS_RECORDS;
    struct client_record records[HIT_RECORDS];
    for (uint32_t i = 0; i < count; i++) {
        numbers[i] = i;
        records[i] = (struct client_record){ !hits ? "miss" : i < BOX_RECORD ? "triangles" : "boxes", &numbers[i], 4 };
    }
    return client_shader_table(t, pipeline, count, records);
}

struct prober prober_create(struct client *t, D3D12_RAYTRACING_PIPELINE_FLAGS flags)
{
    struct prober prober = { ROOT_SIGNATURE(t, 0, ROOT_SRV(0), ROOT_SRV(1), ROOT_UAV(0), ROOT_CONSTANTS(1, 1)) };
    struct description *d = describe(t);
    add_library(d, load_shader(t, "probe"), NULL);
    add_configs(d, sizeof(struct report), 1, flags);
    add_global(d, prober.root);
    add_local(d, LOCAL_SIGNATURE(t, ROOT_CONSTANTS(0, 1)));
    add_hit_group(d, "triangles", "closest", "any_hit", NULL);
    add_hit_group(d, "boxes", "closest", "any_hit", "plane");
    prober.pipeline = create_pipeline(d);
    prober.compute = client_compute_pipeline(t, prober.root, load_shader(t, "probe.query"));
    prober.rays.MissShaderTable = numbered_table(t, prober.pipeline, false);
    prober.rays.HitGroupTable = numbered_table(t, prober.pipeline, true);
    return prober;
}

ID3D12Resource *probe_record(struct client *t, const struct prober *prober, enum route route,
                             D3D12_GPU_VIRTUAL_ADDRESS scene, const struct probe *probes, uint32_t count)
{
    ID3D12Resource *reports = client_buffer(t, NULL, count * sizeof(struct report));
    ID3D12GraphicsCommandList4_SetComputeRootSignature(t->list, prober->root);
    ID3D12GraphicsCommandList4_SetComputeRootShaderResourceView(t->list, 0, scene);
    ID3D12GraphicsCommandList4_SetComputeRootShaderResourceView(
        t->list, 1, ADDRESS(client_upload_buffer(t, probes, count * sizeof *probes)));
    ID3D12GraphicsCommandList4_SetComputeRootUnorderedAccessView(t->list, 2, ADDRESS(reports));
    ID3D12GraphicsCommandList4_SetComputeRoot32BitConstant(t->list, 3, count, 0);
    if (route == BY_QUERY_IN_COMPUTE) {
        ID3D12GraphicsCommandList4_SetPipelineState(t->list, prober->compute);
        ID3D12GraphicsCommandList4_Dispatch(t->list, (count + 31) / 32, 1, 1);
        return reports;
    }
    D3D12_DISPATCH_RAYS_DESC rays =
        client_rays(t, prober->pipeline, route == BY_TRACE_RAY ? "trace" : "trace_inline", NULL, NULL, count, 1);
    rays.MissShaderTable = prober->rays.MissShaderTable;
    rays.HitGroupTable = prober->rays.HitGroupTable;
    ID3D12GraphicsCommandList4_SetPipelineState1(t->list, prober->pipeline);
    ID3D12GraphicsCommandList4_DispatchRays(t->list, &rays);
    return reports;
}

struct report *probe_all(struct client *t, const struct prober *prober, enum route route,
                         D3D12_GPU_VIRTUAL_ADDRESS scene, const struct probe *probes, uint32_t count)
{
    return client_read(t, probe_record(t, prober, route, scene, probes, count), 0, count * sizeof(struct report));
}

struct report probe_one(struct client *t, const struct prober *prober, enum route route,
                        D3D12_GPU_VIRTUAL_ADDRESS scene, struct probe probe)
{
    return *probe_all(t, prober, route, scene, &probe, 1);
}
