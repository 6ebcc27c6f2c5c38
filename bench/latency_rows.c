/* Rows that time a new process: starting up, and compiling a pipeline. */
#include "bench.h"

#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

struct child_result {
    double seconds, answer;
};

struct child {
    struct bench *bench;
    enum side side;
    const char *cache;
    double answer;
};

static double run_child(void *context)
{
    struct child *child = context;
    struct client *host = &child->bench->clients[0];
    const char *library = child->bench->libraries[child->side];
    const char *arguments[] = { "weft-bench", "--child", child->bench->row->name, library ? "--library" : NULL,
                                library,      NULL };
    int ends[2];
    if (pipe(ends) != 0)
        client_fail(host, "cannot make a pipe: %m");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    setenv("WEFT_CACHE", child->cache, true);
    pid_t process;
    int error = posix_spawn(&process, "/proc/self/exe", &actions, NULL, (char **)arguments, environ);
    setenv("WEFT_CACHE", "off", true);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    struct child_result result;
    if (error || read(ends[0], &result, sizeof result) != sizeof result || waitpid(process, NULL, 0) != process)
        client_fail(host, "the process for the row %s failed", child->bench->row->name);
    close(ends[0]);
    child->answer = result.answer;
    return result.seconds;
}

static void tell_parent(double seconds, double answer)
{
    fwrite(&(struct child_result){ seconds, answer }, sizeof(struct child_result), 1, stdout);
}

static void measure_children(struct bench *bench, const char *cache)
{
    struct child children[] = { { bench, SIDE_WEFT, cache }, { bench, SIDE_PEER, "off" } };
    struct trial trials[] = { { SIDE_WEFT, run_child, &children[0] }, { SIDE_PEER, run_child, &children[1] } };
    struct result result = bench_measure(bench, 1000, trials, bench->client_count);
    if (children[1].answer != 0)
        bench_check(bench, &result, "the relative difference in brightness",
                    fabs(children[0].answer / children[1].answer - 1), 0.005);
    bench_report(bench, result);
}

static void cold(struct bench *bench) { measure_children(bench, "off"); }

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    return remove(path);
}

/* The first round fills weft's cache. The peer stays cold. */
static void cached(struct bench *bench)
{
    char *folder = client_format(&bench->clients[0], "%s/weft-bench-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    if (!mkdtemp(folder))
        client_fail(&bench->clients[0], "cannot make %s: %m", folder);
    measure_children(bench, folder);
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void start(struct bench *bench)
{
    double began = client_seconds();
    client_open(&bench->clients[0], bench->libraries[0]);
    tell_parent(client_seconds() - began, 0);
}

static D3D12_GPU_VIRTUAL_ADDRESS build_small_scene(struct client *client)
{
    static const float floor[] = { -20, 0, -9, 0, 0, 30, 20, 0, -9 }, sign[] = { -4, 0, 2, 0, 4, 2, 4, 0, 2 };
    D3D12_RAYTRACING_GEOMETRY_DESC flat[] = { client_triangles(client, floor, 3, NULL, 0),
                                              client_triangles(client, sign, 3, NULL, 0) };
    flat[1].Flags = D3D12_RAYTRACING_GEOMETRY_FLAG_NONE;
    D3D12_RAYTRACING_GEOMETRY_DESC ball = client_boxes(client, &(D3D12_RAYTRACING_AABB){ -1, 0, -1, 1, 2, 1 }, 1);
    D3D12_RAYTRACING_INSTANCE_DESC instances[] = {
        client_instance(client_build(client, client_bottom_inputs(flat, COUNT(flat), 0))),
        client_instance(client_build(client, client_bottom_inputs(&ball, 1, 0))),
    };
    instances[1].InstanceContributionToHitGroupIndex = COUNT(flat);
    return client_build(client, client_top_inputs(client, instances, COUNT(instances), 0));
}

static void compile(struct bench *bench)
{
    enum { SIDE = 32, VALUES = SIDE * SIDE * 3 };
    struct client *client = &bench->clients[0];
    client_open(client, bench->libraries[0]);
    D3D12_GPU_VIRTUAL_ADDRESS scene = build_small_scene(client);
    ID3D12Resource *picture = client_buffer(client, NULL, VALUES * sizeof(float));
    struct client_ray_pipeline desc = {
        .library = bench_shader(client, "pipeline"),
        .root = ROOT_SIGNATURE(client, 0, ROOT_SRV(0), ROOT_UAV(0)),
        .groups = { { "floor", "marble" }, { "sign", "paint", "holes" }, { "globe", "mirror", NULL, "ball" } },
        .payload_size = 16,
        .attribute_size = 8,
        .recursion = 3,
    };

    double began = client_seconds();
    ID3D12StateObject *pipeline = client_ray_pipeline(client, &desc);
    D3D12_DISPATCH_RAYS_DESC grid = client_rays(client, pipeline, "generate", NULL, NULL, SIDE, SIDE);
    grid.MissShaderTable = SHADER_TABLE(client, pipeline, { "sky" }, { "unshadowed" });
    grid.HitGroupTable = SHADER_TABLE(client, pipeline, { "floor" }, { "sign" }, { "globe" });
    ID3D12GraphicsCommandList4_SetComputeRootSignature(client->list, desc.root);
    ID3D12GraphicsCommandList4_SetComputeRootShaderResourceView(client->list, 0, scene);
    ID3D12GraphicsCommandList4_SetComputeRootUnorderedAccessView(client->list, 1, ADDRESS(picture));
    ID3D12GraphicsCommandList4_SetPipelineState1(client->list, pipeline);
    ID3D12GraphicsCommandList4_DispatchRays(client->list, &grid);
    client_submit(client);
    double seconds = client_seconds() - began, brightness = 0;

    const float *values = client_read(client, picture, 0, VALUES * sizeof(float));
    for (int i = 0; i < VALUES; i++)
        brightness += values[i];
    tell_parent(seconds, brightness);
}

#define LATENCY .unit = "ms", .lower_is_better = true
ROW(start, .name = "start", LATENCY, .order = 500, .run = cold, .in_child = start)
ROW(compile, .name = "compile", LATENCY, .order = 510, .run = cold, .in_child = compile)
ROW(compile_cached, .name = "compile-cached", LATENCY, .order = 520, .run = cached, .in_child = compile)
