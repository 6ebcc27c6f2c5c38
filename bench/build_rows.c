/* Rows that build and update bottom levels. Each structure is checked by tracing it. */
#include "embree.h"

struct device_build {
    struct client *client;
    D3D12_RAYTRACING_GEOMETRY_DESC geometry;
    client_build_desc desc;
};

static struct device_build *create_build(struct client *client, const struct workload *workload,
                                         client_build_flags flags)
{
    struct device_build *build = client_alloc(client, sizeof *build);
    *build = (struct device_build){ client, workload_geometry(client, workload) };
    build->desc = client_prepare_build(client, client_bottom_inputs(&build->geometry, 1, flags));
    return build;
}

static double run_build(void *context)
{
    struct device_build *build = context;
    ID3D12GraphicsCommandList4_BuildRaytracingAccelerationStructure(build->client->list, &build->desc, 0, NULL);
    return client_submit(build->client);
}

/* Traces diffuse rays through one of weft's bottom levels and through the scene's own, which the ray rows check against
 * the peers. Returns how fast the first is, relative to the second. */
static double check_structure(struct bench *bench, struct result *result, D3D12_GPU_VIRTUAL_ADDRESS bottom_level)
{
    struct client *client = &bench->clients[SIDE_WEFT];
    const struct tracing *tracing = bench->workload->tracing;
    D3D12_RAYTRACING_INSTANCE_DESC instance = client_instance(bottom_level);
    struct device_scene scenes[] = { { client_build(client, client_top_inputs(client, &instance, 1, 0)) },
                                     tracing->scenes[SIDE_WEFT] };
    /* Of a large picture, the million rays in the middle rows are enough. */
    struct tracing_constants band = tracing->constants;
    band.height = fmin(band.height, 0x1p20 / band.width);
    const struct ray *rays = tracing->diffuse_rays + (tracing->constants.height - band.height) / 2 * band.width;
    struct device_trace *traces[2];
    double seconds[2] = { INFINITY, INFINITY };
    for (int i = 0; i < 2; i++)
        traces[i] = device_trace_create(client, TRACE_CLOSEST, scenes[i], &band, rays);
    for (int i = 0; i < 4; i++)
        seconds[i % 2] = fmin(seconds[i % 2], device_trace_run(traces[i % 2]));
    check_hits(bench, result, &band, device_trace_hits(traces[0]), device_trace_hits(traces[1]));
    return seconds[1] / seconds[0];
}

static void measure_builds(struct bench *bench, struct device_build *const builds[2], enum embree_build quality)
{
    struct trial trials[SIDE_COUNT];
    size_t count = 0;
    for (; count < bench->client_count; count++)
        trials[count] = (struct trial){ count, run_build, builds[count] };
    struct embree_scene *embree = embree_triangles(bench->workload, quality);
    if (embree)
        trials[count++] = (struct trial){ SIDE_NATIVE, embree_rebuild, embree };
    struct result result = bench_measure(bench, bench->workload->triangle_count / 1e6, trials, count);
    double speed = check_structure(bench, &result, builds[SIDE_WEFT]->desc.DestAccelerationStructureData);
    result.note =
        client_format(&bench->clients[0], "(%u triangles; traces at %.2fx)", bench->workload->triangle_count, speed);
    bench_report(bench, result);
}

static void build_row(struct bench *bench, client_build_flags flags, enum embree_build quality)
{
    struct device_build *builds[2] = { 0 };
    for (uint32_t i = 0; i < bench->client_count; i++)
        builds[i] = create_build(&bench->clients[i], bench->workload, flags);
    measure_builds(bench, builds, quality);
}

static void build(struct bench *bench) { build_row(bench, BUILD_FLAG(PREFER_FAST_TRACE), EMBREE_HIGH_REBUILT); }
static void fast_build(struct bench *bench) { build_row(bench, BUILD_FLAG(PREFER_FAST_BUILD), EMBREE_LOW_REBUILT); }

/* The first build is of a shifted copy, so that an update that did nothing fails the check. */
static void refit(struct bench *bench)
{
    const struct workload *workload = bench->workload;
    struct workload shifted = *workload;
    shifted.positions = client_alloc(&bench->clients[0], workload->vertex_count * sizeof *shifted.positions);
    for (uint32_t i = 0; i < workload->vertex_count; i++)
        store3(shifted.positions[i], load3(workload->positions[i]) + workload->bounds.high - workload->bounds.low);
    struct device_build *builds[2] = { 0 };
    for (uint32_t i = 0; i < bench->client_count; i++) {
        struct device_build *update = builds[i] = create_build(&bench->clients[i], &shifted, BUILD_FLAG(ALLOW_UPDATE));
        run_build(update);
        update->geometry.Triangles.VertexBuffer.StartAddress = workload->tracing->scenes[i].vertices;
        update->desc.Inputs.Flags |= BUILD_FLAG(PERFORM_UPDATE);
        update->desc.SourceAccelerationStructureData = update->desc.DestAccelerationStructureData;
    }
    measure_builds(bench, builds, EMBREE_REFITTED);
}

static D3D12_GPU_VIRTUAL_ADDRESS build_compacted(struct device_build *build, uint64_t *size)
{
    struct client *client = build->client;
    ID3D12Resource *answer = client_buffer(client, NULL, sizeof *size);
    D3D12_RAYTRACING_ACCELERATION_STRUCTURE_POSTBUILD_INFO_DESC question = {
        ADDRESS(answer), D3D12_RAYTRACING_ACCELERATION_STRUCTURE_POSTBUILD_INFO_COMPACTED_SIZE
    };
    ID3D12GraphicsCommandList4_BuildRaytracingAccelerationStructure(client->list, &build->desc, 1, &question);
    *size = *(uint64_t *)client_read(client, answer, 0, sizeof *size);
    D3D12_GPU_VIRTUAL_ADDRESS compacted = ADDRESS(client_structure_buffer(client, *size));
    ID3D12GraphicsCommandList4_CopyRaytracingAccelerationStructure(
        client->list, compacted, build->desc.DestAccelerationStructureData,
        D3D12_RAYTRACING_ACCELERATION_STRUCTURE_COPY_MODE_COMPACT);
    client_submit(client);
    return compacted;
}

static void size(struct bench *bench)
{
    double triangles = bench->workload->triangle_count;
    struct result result = { 0 };
    for (uint32_t i = 0; i < bench->client_count; i++) {
        struct client *client = &bench->clients[i];
        struct device_build *small =
            create_build(client, bench->workload, BUILD_FLAG(MINIMIZE_MEMORY) | BUILD_FLAG(ALLOW_COMPACTION));
        uint64_t bytes;
        D3D12_GPU_VIRTUAL_ADDRESS compacted = build_compacted(small, &bytes);
        result.values[i] = bytes / triangles;
        if (i != SIDE_WEFT)
            continue;
        D3D12_RAYTRACING_ACCELERATION_STRUCTURE_PREBUILD_INFO asked;
        ID3D12Device5_GetRaytracingAccelerationStructurePrebuildInfo(client->device, &small->desc.Inputs, &asked);
        result.note =
            client_format(client, "(%.0f asked for, and %.0f of scratch; traces at %.2fx)",
                          asked.ResultDataMaxSizeInBytes / triangles, asked.ScratchDataSizeInBytes / triangles,
                          check_structure(bench, &result, compacted));
    }
    bench_report(bench, result);
}

#define BUILDS .native = "Embree", .per_scene = true, .prepare = tracing_prepare
ROW(build, .name = "build", .unit = "Mtris/s", BUILDS, .order = 200, .run = build)
ROW(fast_build, .name = "fast-build", .unit = "Mtris/s", BUILDS, .order = 210, .run = fast_build)
ROW(refit, .name = "refit", .unit = "Mtris/s", BUILDS, .order = 220, .run = refit)
ROW(size, .name = "size", .unit = "bytes/tri", .lower_is_better = true, BUILDS, .order = 230, .run = size)
