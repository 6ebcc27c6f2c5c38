#include "traversal/tracer.h"

#include <string.h>

struct tracer tracer_create(struct client *t, D3D12_GPU_VIRTUAL_ADDRESS scene)
{
    struct tracer tracer = {
        ROOT_SIGNATURE(t, 0, ROOT_SRV(0), ROOT_SRV(1), ROOT_SRV(2), ROOT_UAV(0), ROOT_CONSTANTS(0, 1)),
        .scene = scene,
    };
    struct client_ray_pipeline desc = {
        load_shader(t, "trace"),
        tracer.root,
        { { "triangles", "closest_hit", "any_hit" }, { "balls", "closest_hit", "any_hit", "sphere" } },
    };
    tracer.pipeline = client_ray_pipeline(t, &desc);
    tracer.query = client_compute_pipeline(t, tracer.root, load_shader(t, "trace.query"));
    tracer.desc = client_rays(t, tracer.pipeline, "generate", "miss", NULL, 1, 1);
    tracer.desc.HitGroupTable = SHADER_TABLE(t, tracer.pipeline, { "triangles" }, { "balls" });
    return tracer;
}

ID3D12Resource *record_rays(struct client *t, const struct tracer *tracer, bool by_query, const struct ray *rays,
                            uint32_t count)
{
    ID3D12Resource *input = client_upload_buffer(t, rays, count * sizeof *rays);
    ID3D12Resource *outcomes = client_buffer(t, NULL, count * sizeof(struct outcome));
    ID3D12GraphicsCommandList4_SetComputeRootSignature(t->list, tracer->root);
    ID3D12GraphicsCommandList4_SetComputeRootShaderResourceView(t->list, 0, tracer->scene);
    ID3D12GraphicsCommandList4_SetComputeRootShaderResourceView(t->list, 1, ADDRESS(input));
    ID3D12GraphicsCommandList4_SetComputeRootShaderResourceView(t->list, 2, tracer->spheres ?: ADDRESS(input));
    ID3D12GraphicsCommandList4_SetComputeRootUnorderedAccessView(t->list, 3, ADDRESS(outcomes));
    ID3D12GraphicsCommandList4_SetComputeRoot32BitConstant(t->list, 4, count, 0);
    if (by_query) {
        ID3D12GraphicsCommandList4_SetPipelineState(t->list, tracer->query);
        ID3D12GraphicsCommandList4_Dispatch(t->list, (count + 63) / 64, 1, 1);
    } else {
        D3D12_DISPATCH_RAYS_DESC desc = tracer->desc;
        desc.Width = count;
        ID3D12GraphicsCommandList4_SetPipelineState1(t->list, tracer->pipeline);
        ID3D12GraphicsCommandList4_DispatchRays(t->list, &desc);
    }
    return outcomes;
}

static struct outcome *trace_in_order(struct client *t, const struct tracer *tracer, bool by_query,
                                      const struct ray *rays, uint32_t count)
{
    return client_read(t, record_rays(t, tracer, by_query, rays, count), 0, count * sizeof(struct outcome));
}

struct outcome *trace_rays(struct client *t, const struct tracer *tracer, enum route route, const struct ray *rays,
                           uint32_t count)
{
    if (route == TRACED || route == QUERIED)
        return trace_in_order(t, tracer, route == QUERIED, rays, count);
    uint32_t *sources = client_alloc(t, count * sizeof *sources);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t other = random_below(i + 1);
        sources[i] = sources[other];
        sources[other] = i;
    }
    struct ray *shuffled = client_alloc(t, count * sizeof *shuffled);
    for (uint32_t i = 0; i < count; i++)
        shuffled[i] = rays[sources[i]];
    const struct outcome *results = trace_in_order(t, tracer, route == QUERIED_SHUFFLED, shuffled, count);
    struct outcome *outcomes = client_alloc(t, count * sizeof *outcomes);
    for (uint32_t i = 0; i < count; i++)
        outcomes[sources[i]] = results[i];
    return outcomes;
}

void expect_same_outcomes(const struct outcome *got, const struct outcome *want, uint32_t count, const char *what)
{
    for (uint32_t i = 0; i < count; i++)
        if (memcmp((const void *)&got[i], (const void *)&want[i], sizeof *got) != 0)
            fail_msg(
                "%s: ray %u hit %u/%u/%u at %a after %u candidates (order %08x), not %u/%u/%u at %a after %u (%08x)",
                what, i, got[i].instance, got[i].geometry, got[i].primitive, got[i].t, got[i].candidates, got[i].order,
                want[i].instance, want[i].geometry, want[i].primitive, want[i].t, want[i].candidates, want[i].order);
}

struct outcome *trace_every_way(struct client *t, const struct tracer *tracer, const struct ray *rays, uint32_t count)
{
    struct outcome *first = trace_rays(t, tracer, TRACED, rays, count);
    for (enum route route = TRACED_SHUFFLED; route < ROUTE_COUNT; route++)
        expect_same_outcomes(trace_rays(t, tracer, route, rays, count), first, count,
                             client_format(t, "route %d", route));
    return first;
}
