/* See tracing.h. */
#include "client/random.h"
#include "embree.h"

static size_t pixel_count(const struct tracing_constants *constants)
{
    return (size_t)constants->width * constants->height;
}

static ID3D12StateObject *create_ray_pipeline(struct client *client, ID3D12RootSignature *root, enum trace_kind kind)
{
    static const char *const shaders[] = {
        [TRACE_CLOSEST] = "rays.closest",
        [TRACE_OCCLUSION] = "rays.occlusion",
        [TRACE_ANY_HIT] = "rays.any_hit",
        [TRACE_SPHERES] = "rays.spheres",
        [TRACE_PATH] = "path",
    };
    struct client_ray_pipeline desc = {
        .library = bench_shader(client, shaders[kind]),
        .root = root,
        .groups = { { "group", "closest_hit", kind == TRACE_ANY_HIT ? "any_hit" : NULL,
                      kind == TRACE_SPHERES ? "intersect" : NULL } },
        .payload_size = kind == TRACE_PATH ? 16 : 8,
        .attribute_size = 8,
    };
    return client_ray_pipeline(client, &desc);
}

struct device_trace *device_trace_create(struct client *client, enum trace_kind kind, struct device_scene scene,
                                         const struct tracing_constants *constants, const struct ray *rays)
{
    struct device_trace *trace = client_alloc(client, sizeof *trace);
    *trace = (struct device_trace){
        client,
        constants,
        scene,
        .root = ROOT_SIGNATURE(client, 0, ROOT_SRV(0), ROOT_SRV(1), ROOT_SRV(2), ROOT_SRV(3), ROOT_UAV(0),
                               ROOT_CONSTANTS(0, sizeof *constants / 4)),
        .rays = client_buffer(client, rays, pixel_count(constants) * sizeof *rays),
        .hits = client_buffer(client, NULL, pixel_count(constants) * sizeof(struct hit)),
    };
    if (kind == TRACE_QUERY) {
        trace->compute_pipeline = client_compute_pipeline(client, trace->root, bench_shader(client, "rays.query"));
    } else {
        trace->ray_pipeline = create_ray_pipeline(client, trace->root, kind);
        trace->grid =
            client_rays(client, trace->ray_pipeline, "generate", "miss", "group", constants->width, constants->height);
    }
    return trace;
}

double device_trace_run(void *context)
{
    const struct device_trace *trace = context;
    const struct tracing_constants *constants = trace->constants;
    ID3D12GraphicsCommandList4 *list = trace->client->list;
    D3D12_GPU_VIRTUAL_ADDRESS inputs[] = { trace->scene.top_level, ADDRESS(trace->rays), trace->scene.vertices,
                                           trace->scene.indices };
    ID3D12GraphicsCommandList4_SetComputeRootSignature(list, trace->root);
    for (uint32_t i = 0; i < COUNT(inputs); i++)
        ID3D12GraphicsCommandList4_SetComputeRootShaderResourceView(list, i, inputs[i]);
    ID3D12GraphicsCommandList4_SetComputeRootUnorderedAccessView(list, 4, ADDRESS(trace->hits));
    ID3D12GraphicsCommandList4_SetComputeRoot32BitConstants(list, 5, sizeof *constants / 4, constants, 0);
    if (trace->ray_pipeline) {
        ID3D12GraphicsCommandList4_SetPipelineState1(list, trace->ray_pipeline);
        ID3D12GraphicsCommandList4_DispatchRays(list, &trace->grid);
    } else {
        ID3D12GraphicsCommandList4_SetPipelineState(list, trace->compute_pipeline);
        ID3D12GraphicsCommandList4_Dispatch(list, (constants->width + 7) / 8, (constants->height + 7) / 8, 1);
    }
    return client_submit(trace->client);
}

struct hit *device_trace_hits(struct device_trace *trace)
{
    return client_read(trace->client, trace->hits, 0, pixel_count(trace->constants) * sizeof(struct hit));
}

/* The peers are not watertight and round differently, so a few rays may differ. */
void check_hits(struct bench *bench, struct result *result, const struct tracing_constants *constants,
                const struct hit *ours, const struct hit *theirs)
{
    double different = 0;
    for (size_t i = 0; i < pixel_count(constants); i++) {
        float a = ours[i].distance, b = theirs[i].distance;
        different += (a < 0) != (b < 0) || !(fabsf(a - b) <= constants->epsilon + 1e-3f * fabsf(b));
    }
    bench_check(bench, result, "the share of rays that hit elsewhere", different / pixel_count(constants), 1e-3);
}

struct path_totals {
    double radiance, rays;
};

static struct path_totals path_totals(const struct tracing_constants *constants, const struct hit *paths)
{
    struct path_totals totals = { 0 };
    for (size_t i = 0; i < pixel_count(constants); i++) {
        totals.radiance += paths[i].distance;
        totals.rays += paths[i].primitive;
    }
    return totals;
}

/* Paths drift apart through rounding, so only their totals are compared. */
static void check_paths(struct bench *bench, struct result *result, const struct tracing_constants *constants,
                        const struct hit *ours, const struct hit *theirs)
{
    struct path_totals a = path_totals(constants, ours), b = path_totals(constants, theirs);
    bench_check(bench, result, "the relative difference in radiance", fabs(a.radiance / b.radiance - 1), 2e-3);
    bench_check(bench, result, "the relative difference in rays", fabs(a.rays / b.rays - 1), 2e-3);
}

static bool has_ray_query(struct client *client)
{
    D3D12_FEATURE_DATA_D3D12_OPTIONS5 options = { 0 };
    ID3D12Device5_CheckFeatureSupport(client->device, D3D12_FEATURE_D3D12_OPTIONS5, &options, sizeof options);
    return options.RaytracingTier >= D3D12_RAYTRACING_TIER_1_1;
}

struct result trace_everywhere(struct bench *bench, const struct tracing *tracing, enum trace_kind kind,
                               const struct ray *rays)
{
    const struct tracing_constants *constants = &tracing->constants;
    struct trial trials[2 + EMBREE_MODE_COUNT] = { 0 };
    uint32_t devices = bench->client_count;
    if (kind == TRACE_QUERY && devices == 2 && !has_ray_query(&bench->clients[SIDE_PEER]))
        devices = 1;
    for (uint32_t i = 0; i < devices; i++)
        trials[i] =
            (struct trial){ i, device_trace_run,
                            device_trace_create(&bench->clients[i], kind, tracing->scenes[i], constants, rays) };
    struct embree_trace embree = { tracing->embree, kind, constants, rays, .threads = bench->threads };
    size_t count = devices + embree_trace_trials(bench, &embree, trials + devices);
    struct result result = bench_measure(bench, pixel_count(constants) / 1e6, trials, count);

    const struct hit *ours = device_trace_hits(trials[SIDE_WEFT].context);
    const struct hit *others[] = { devices == 2 ? device_trace_hits(trials[SIDE_PEER].context) : NULL, embree.hits };
    for (size_t i = 0; i < COUNT(others); i++)
        if (others[i])
            (kind == TRACE_PATH ? check_paths : check_hits)(bench, &result, constants, ours, others[i]);
    for (int side = 0; kind == TRACE_PATH && side < SIDE_COUNT; side++)
        result.values[side] *= path_totals(constants, ours).rays / pixel_count(constants);
    return result;
}

struct ray *camera_rays(struct bench *bench, struct camera camera)
{
    uint32_t width = bench->width, height = bench->height;
    struct camera_axes axes = camera_axes(camera, (float)width / height);
    struct ray *rays = client_alloc(&bench->clients[0], (size_t)width * height * sizeof *rays), *ray = rays;
    for (uint32_t y = 0; y < height; y++)
        for (uint32_t x = 0; x < width; x++, ray++) {
            float across = (2.0f * x + 1) / width - 1, up = 1 - (2.0f * y + 1) / height;
            store3(ray->origin, camera.eye);
            store3(ray->direction, normalize(axes.forward + across * axes.right + up * axes.up));
            ray->far = 1e30f;
        }
    return rays;
}

static struct ray bounce(const struct workload *workload, struct ray ray, struct hit hit, uint64_t *random)
{
    const uint32_t *corners = workload->indices + 3 * hit.primitive;
    float3 a = load3(workload->positions[corners[0]]), direction = load3(ray.direction);
    float3 normal = cross(load3(workload->positions[corners[1]]) - a, load3(workload->positions[corners[2]]) - a);
    normal = length(normal) == 0 ? -direction : normalize(dot(normal, direction) < 0 ? normal : -normal);
    float u = random_between(random, 0, 1), v = random_between(random, 0, 1);
    store3(ray.origin, load3(ray.origin) + hit.distance * direction + workload->tracing->constants.epsilon * normal);
    store3(ray.direction, normalize(normal + 0.999f * sphere_point(u, v)));
    return ray;
}

/* A pixel that shows no surface borrows the next unused one that does, so that every ray is real work. */
static void fill_diffuse_rays(struct bench *bench, struct tracing *tracing)
{
    struct client *client = &bench->clients[SIDE_WEFT];
    void *mark = client_mark(client);
    struct device_trace *trace = device_trace_create(client, TRACE_CLOSEST, tracing->scenes[SIDE_WEFT],
                                                     &tracing->constants, tracing->camera_rays);
    device_trace_run(trace);
    const struct hit *hits = device_trace_hits(trace);
    size_t count = pixel_count(&tracing->constants), borrowed = 0;
    uint64_t random = 3;
    for (size_t i = 0; i < count; i++) {
        size_t from = i;
        for (size_t tried = 0; hits[from].distance < 0; from = borrowed++ % count)
            if (tried++ > count)
                client_fail(client, "no camera ray hits %s", bench->workload->name);
        if (hits[from].primitive >= bench->workload->triangle_count)
            client_fail(client, "a ray hit triangle %u, which does not exist", hits[from].primitive);
        tracing->diffuse_rays[i] = bounce(bench->workload, tracing->camera_rays[from], hits[from], &random);
    }
    client_drop_since(client, mark);
}

D3D12_RAYTRACING_GEOMETRY_DESC workload_geometry(struct client *client, const struct workload *workload)
{
    return client_triangles(client, workload->positions, workload->vertex_count, workload->indices,
                            3 * workload->triangle_count);
}

struct device_scene device_scene(struct client *client, const struct workload *workload)
{
    D3D12_RAYTRACING_GEOMETRY_DESC geometry = workload_geometry(client, workload);
    return (struct device_scene){ client_simple_scene(client, &geometry, 1),
                                  geometry.Triangles.VertexBuffer.StartAddress, geometry.Triangles.IndexBuffer };
}

void tracing_prepare(struct bench *bench)
{
    struct workload *workload = bench->workload;
    if (workload->tracing)
        return;
    struct tracing *tracing = workload->tracing = client_alloc(&bench->clients[0], sizeof *tracing);
    float3 size = workload->bounds.high - workload->bounds.low;
    tracing->constants = (struct tracing_constants){ .epsilon = 2e-5f * length(size), bench->width, bench->height };
    store3(tracing->constants.light,
           (workload->camera.eye + workload->camera.target) / 2 + size * FLOAT3(0.02f, 0.3f, 0.03f));
    for (uint32_t i = 0; i < bench->client_count; i++)
        tracing->scenes[i] = device_scene(&bench->clients[i], workload);
    tracing->embree = embree_triangles(workload, EMBREE_HIGH_QUALITY);
    tracing->camera_rays = camera_rays(bench, workload->camera);
    tracing->diffuse_rays = client_alloc(&bench->clients[0], pixel_count(&tracing->constants) * sizeof(struct ray));
    fill_diffuse_rays(bench, tracing);
}
