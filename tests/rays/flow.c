/* Launching, recursion, callable and intersection shaders, and what their records and heaps give them. */
#include "rays/description.h"
#include "rays/probe.h"

#include <string.h>

enum { LANES = 64, RESULT_BYTES = 4096 };

struct flow {
    struct description *d;
    ID3D12RootSignature *root;
    ID3D12StateObject *pipeline;
    ID3D12Resource *results;
    D3D12_GPU_VIRTUAL_ADDRESS scene;
    D3D12_DISPATCH_RAYS_DESC rays;
};

static struct flow begin_flow(struct client *t, const char *exports, uint32_t recursion)
{
    D3D12_RAYTRACING_GEOMETRY_DESC triangle = client_triangles(t, unit_triangle, 3, NULL, 0);
    struct flow flow = {
        describe(t),
        ROOT_SIGNATURE(t, D3D12_ROOT_SIGNATURE_FLAG_CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED, ROOT_SRV(0), ROOT_UAV(0),
                       ROOT_CONSTANTS(0, 1)),
        .results = client_buffer(t, NULL, RESULT_BYTES),
        .scene = client_simple_scene(t, &triangle, 1),
    };
    add_library(flow.d, load_shader(t, "flow"), exports);
    add_configs(flow.d, 64, recursion, 0);
    add_global(flow.d, flow.root);
    return flow;
}

static void link_flow(struct client *t, struct flow *flow, const char *generation, const char *miss,
                      const char *hit_group)
{
    flow->pipeline = create_pipeline(flow->d);
    flow->rays = client_rays(t, flow->pipeline, generation, miss, hit_group, LANES, 1);
}

static void bind(ID3D12GraphicsCommandList4 *list, const struct flow *flow, uint32_t argument)
{
    ID3D12GraphicsCommandList4_SetComputeRootSignature(list, flow->root);
    ID3D12GraphicsCommandList4_SetComputeRootShaderResourceView(list, 0, flow->scene);
    ID3D12GraphicsCommandList4_SetComputeRootUnorderedAccessView(list, 1, ADDRESS(flow->results));
    ID3D12GraphicsCommandList4_SetComputeRoot32BitConstant(list, 2, argument, 0);
    ID3D12GraphicsCommandList4_SetPipelineState1(list, flow->pipeline);
}

static void record(struct client *t, const struct flow *flow, uint32_t argument)
{
    client_bind_heaps(t);
    bind(t->list, flow, argument);
    ID3D12GraphicsCommandList4_DispatchRays(t->list, &flow->rays);
}

static const uint32_t *run(struct client *t, const struct flow *flow, uint32_t argument)
{
    record(t, flow, argument);
    return client_read(t, flow->results, 0, RESULT_BYTES);
}

static struct flow counting_flow(struct client *t)
{
    struct flow flow = begin_flow(t, "count_visits", 0);
    link_flow(t, &flow, "count_visits", NULL, NULL);
    return flow;
}

static void expect_counts(struct client *t, const struct flow *flow, uint32_t places, uint32_t count)
{
    const uint32_t *counts = client_read(t, flow->results, 0, RESULT_BYTES);
    for (uint32_t i = 0; i < RESULT_BYTES / 4; i++)
        assert_int_equal(counts[i], i < places ? count : 0);
}

TEST(each_place_of_a_grid_is_visited_once)
{
    static const uint32_t grids[][3] = { { 1, 1, 1 },   { 1000, 1, 1 }, { 1, 777, 1 }, { 1, 1, 333 }, { 13, 7, 5 },
                                         { 2, 3, 100 }, { 31, 33, 1 },  { 0, 5, 5 },   { 5, 5, 0 } };
    struct flow flow = counting_flow(t);
    for (size_t i = 0; i < COUNT(grids); i++) {
        flow.results = client_buffer(t, NULL, RESULT_BYTES);
        memcpy(&flow.rays.Width, grids[i], sizeof grids[i]);
        record(t, &flow, 1);
        expect_counts(t, &flow, grids[i][0] * grids[i][1] * grids[i][2], 1);
    }
}

TEST(a_grid_over_the_limit_launches_nothing_and_leaves_the_list_valid)
{
    static const uint32_t grids[][3] = { { (1 << 30) + 1, 1, 1 }, { 1 << 16, 1 << 16, 1 }, { 1u << 31, 1u << 31, 4 } };
    struct flow flow = counting_flow(t);
    capture_messages();
    for (size_t i = 0; i < COUNT(grids); i++) {
        memcpy(&flow.rays.Width, grids[i], sizeof grids[i]);
        record(t, &flow, 1);
        EXPECT_MESSAGE(t, "DispatchRays", "more than 2^30");
    }
    expect_counts(t, &flow, 0, 0);
}

static ID3D12GraphicsCommandList4 *new_list(struct client *t, D3D12_COMMAND_LIST_TYPE type)
{
    void *allocator, *list;
    EXPECT_OK(ID3D12Device5_CreateCommandAllocator(t->device, type, &IID_ID3D12CommandAllocator, &allocator));
    EXPECT_OK(ID3D12Device5_CreateCommandList(t->device, 0, type, client_own(t, allocator), NULL,
                                              &IID_ID3D12GraphicsCommandList4, &list));
    return client_own(t, list);
}

TEST(rays_are_dispatched_from_bundles)
{
    struct flow flow = counting_flow(t);
    ID3D12GraphicsCommandList4 *bundle = new_list(t, D3D12_COMMAND_LIST_TYPE_BUNDLE);
    ID3D12GraphicsCommandList4_SetPipelineState1(bundle, flow.pipeline);
    ID3D12GraphicsCommandList4_DispatchRays(bundle, &flow.rays);
    EXPECT_OK(ID3D12GraphicsCommandList4_Close(bundle));
    for (uint32_t argument = 1; argument <= 10; argument += 9) {
        bind(t->list, &flow, argument); /* A bundle inherits the root arguments. */
        ID3D12GraphicsCommandList4_ExecuteBundle(t->list, (ID3D12GraphicsCommandList *)bundle);
    }
    expect_counts(t, &flow, LANES, 11);
}

TEST(rays_are_dispatched_on_compute_queues)
{
    struct flow flow = counting_flow(t);
    ID3D12GraphicsCommandList4 *list = new_list(t, D3D12_COMMAND_LIST_TYPE_COMPUTE);
    bind(list, &flow, 3);
    ID3D12GraphicsCommandList4_DispatchRays(list, &flow.rays);
    EXPECT_OK(ID3D12GraphicsCommandList4_Close(list));
    ID3D12CommandQueue *queue;
    D3D12_COMMAND_QUEUE_DESC desc = { D3D12_COMMAND_LIST_TYPE_COMPUTE };
    EXPECT_OK(ID3D12Device5_CreateCommandQueue(t->device, &desc, &IID_ID3D12CommandQueue, (void **)&queue));
    client_own(t, queue);
    ID3D12CommandQueue_ExecuteCommandLists(queue, 1, (ID3D12CommandList **)&list);
    EXPECT_OK(client_wait(t, queue));
    expect_counts(t, &flow, LANES, 3);
}

TEST(rays_are_dispatched_indirectly)
{
    struct flow flow = counting_flow(t);
    D3D12_INDIRECT_ARGUMENT_DESC argument = { D3D12_INDIRECT_ARGUMENT_TYPE_DISPATCH_RAYS };
    D3D12_COMMAND_SIGNATURE_DESC desc = { sizeof flow.rays, 1, &argument };
    void *signature;
    EXPECT_OK(ID3D12Device5_CreateCommandSignature(t->device, &desc, NULL, &IID_ID3D12CommandSignature, &signature));
    D3D12_DISPATCH_RAYS_DESC arguments[] = { flow.rays, { 0 }, flow.rays, flow.rays };
    bind(t->list, &flow, 1);
    ID3D12GraphicsCommandList4_ExecuteIndirect(t->list, client_own(t, signature), COUNT(arguments),
                                               client_upload_buffer(t, arguments, sizeof arguments), 0,
                                               client_upload_buffer(t, &(uint32_t){ 3 }, 4), 0);
    expect_counts(t, &flow, LANES, 2);
}

TEST(a_list_keeps_its_pipeline_alive)
{
    struct flow flow = counting_flow(t);
    record(t, &flow, 1);
    client_drop(t, flow.pipeline);
    expect_counts(t, &flow, LANES, 1);
}

TEST(recording_mistakes_fail_close)
{
    static const char *const messages[] = {
        "no ray tracing pipeline",           "not aligned to 64", "stride of 48",           "stride of 8192",
        "RayGenerationShaderRecord is null", "is a collection",   "the description is null"
    };
    struct flow flow = counting_flow(t);
    ID3D12StateObject *collection = create_collection(flow.d);
    ID3D12PipelineState *compute = prober_create(t, 0).compute;
    capture_messages();
    for (size_t i = 0; i < COUNT(messages); i++) {
        ID3D12GraphicsCommandList4 *list = new_list(t, D3D12_COMMAND_LIST_TYPE_DIRECT);
        D3D12_DISPATCH_RAYS_DESC rays = flow.rays;
        rays.MissShaderTable = (D3D12_GPU_VIRTUAL_ADDRESS_RANGE_AND_STRIDE){ ADDRESS(flow.results) + (i == 1) * 8, 64,
                                                                             i == 2   ? 48
                                                                             : i == 3 ? 8192
                                                                                      : 64 };
        rays.RayGenerationShaderRecord.StartAddress *= i != 4;
        ID3D12GraphicsCommandList4_SetPipelineState1(list, i == 5 ? collection : flow.pipeline);
        if (i == 0)
            ID3D12GraphicsCommandList4_SetPipelineState(list, compute);
        ID3D12GraphicsCommandList4_DispatchRays(list, i == 6 ? NULL : &rays);
        EXPECT_RESULT(ID3D12GraphicsCommandList4_Close(list), E_INVALIDARG);
        EXPECT_MESSAGE(t, messages[i]);
    }
}

static struct flow recursive_flow(struct client *t, uint32_t recursion)
{
    struct flow flow = begin_flow(t, "recurse recurse_hit recurse_miss", recursion);
    add_hit_group(flow.d, "group", "recurse_hit", NULL, NULL);
    link_flow(t, &flow, "recurse", "recurse_miss", "group");
    return flow;
}

TEST(rays_recurse_to_depth_31)
{
    struct flow flow = recursive_flow(t, 31);
    const uint32_t *got = run(t, &flow, 31);
    for (uint32_t lane = 0; lane < LANES; lane++) {
        uint32_t want = 1, deepest = lane % 31 + 1;
        for (uint32_t depth = 1; depth <= deepest; depth++)
            want = want * (depth == deepest || (depth + 1 + lane) % 2 ? 3 : 5) + depth;
        assert_int_equal(got[lane], want);
    }
}

/* What branch() in flow.hlsl gives. */
static uint32_t tree_value(uint32_t depth, uint32_t value, bool hits, bool misses_branch)
{
    if (!hits && !misses_branch)
        return value + 5;
    uint32_t salt = hits ? 1 : 2, seen[21] = { 0 }, odd = value & 1, sum = value % 100;
    uint64_t wide = (uint64_t)value << 32 | salt;
    for (uint32_t i = 0; depth > 1 && i < value % 4; i++) {
        uint32_t given = value * 7 + i + salt, child = tree_value(depth - 1, given, given & 4, misses_branch);
        seen[child % 21] += i + 1;
        wide = wide * 3 + child;
        odd ^= child % 3 == 0;
        sum += child % 8;
    }
    return (uint32_t)(wide >> 29) + seen[(uint32_t)wide % 21] + odd + sum;
}

TEST(shaders_keep_their_values_across_the_rays_that_they_trace)
{
    static const uint32_t depths[] = { 1, 2, 5 };
    for (uint32_t form = 0; form < 2 * COUNT(depths); form++) {
        uint32_t depth = depths[form / 2];
        bool misses_branch = form % 2;
        const char *miss = misses_branch ? "branch_miss" : "leaf_miss";
        struct flow flow = begin_flow(t, client_format(t, "grow_trees branch_hit %s", miss), depth);
        add_hit_group(flow.d, "group", "branch_hit", NULL, NULL);
        link_flow(t, &flow, "grow_trees", miss, "group");
        const uint32_t *got = run(t, &flow, depth);
        for (uint32_t lane = 0; lane < LANES; lane++) {
            uint32_t want = 0;
            for (uint32_t i = 0; i <= lane % 3; i++)
                want = want * 31 + tree_value(depth, lane + i, lane & 8, misses_branch);
            assert_int_equal(got[lane], want);
        }
    }
}

TEST(recursion_past_the_declared_depth_is_explained)
{
    struct flow flow = recursive_flow(t, 2);
    run(t, &flow, 2);
    capture_messages();
    record(t, &flow, 3);
    assert_true(FAILED(client_try_submit(t)));
    EXPECT_MESSAGE(t, "recurse_", "depth 3", "MaxTraceRecursionDepth is 2");
}

static const uint32_t steps[2] = { 10, 200 };

static struct flow calling_flow(struct client *t)
{
    struct flow flow = begin_flow(t, "call take_step", 0);
    add_local(flow.d, LOCAL_SIGNATURE(t, ROOT_CONSTANTS(1, 1)));
    link_flow(t, &flow, "call", NULL, NULL);
    flow.rays.CallableShaderTable =
        SHADER_TABLE(t, flow.pipeline, { "take_step", &steps[0], 4 }, { "take_step", &steps[1], 4 });
    return flow;
}

TEST(callable_shaders_nest_and_share_their_parameter)
{
    struct flow flow = calling_flow(t);
    const uint32_t *got = run(t, &flow, 7);
    for (uint32_t lane = 0; lane < LANES; lane++) {
        uint32_t calls = lane % 7 + 1,
                 want[3] = { 3 + steps[lane % 2] + (calls % 2 ? 0 : 1000), 256 + lane * calls, 0 };
        for (uint32_t left = 0; left < calls; left++) {
            want[0] += left + 1 < calls ? steps[left % 2] : 0;
            want[2] += 1u << 4 * (left % 5);
        }
        EXPECT_U32S(t, got + 3 * lane, want, 3);
    }
}

TEST(endless_calls_are_explained)
{
    struct flow flow = calling_flow(t);
    flow.rays.Width = 300;
    capture_messages();
    record(t, &flow, 300);
    assert_true(FAILED(client_try_submit(t)));
    EXPECT_MESSAGE(t, "take_step", "CallShader", "deep");
}

TEST(report_hit_asks_the_any_hit_shader_and_stops_when_it_ends_the_search)
{
    struct flow flow = begin_flow(t, "trace_once report_many judge note_report", 1);
    D3D12_RAYTRACING_GEOMETRY_DESC box = client_boxes(t, &(D3D12_RAYTRACING_AABB){ 0, 0, 0, 1, 1, 10 }, 1);
    box.Flags = D3D12_RAYTRACING_GEOMETRY_FLAG_NO_DUPLICATE_ANYHIT_INVOCATION;
    flow.scene = client_simple_scene(t, &box, 1);
    add_hit_group(flow.d, "group", "note_report", "judge", "report_many");
    link_flow(t, &flow, "trace_once", NULL, "group");
    flow.rays.MissShaderTable = SHADER_TABLE(t, flow.pipeline, { NULL });
    flow.rays.Width = 2;
    /* 5 is accepted, 7 is too far, 4 is ignored, 3 is accepted, and 2 ends the search. */
    EXPECT_U32S(t, run(t, &flow, 0), ((uint32_t[]){ 0, 5432442, 115, 105, 105, 113, 0, 0 }), 8);
}

static void write_raw_view(struct client *t, D3D12_CPU_DESCRIPTOR_HANDLE handle, uint32_t value)
{
    D3D12_SHADER_RESOURCE_VIEW_DESC view = { DXGI_FORMAT_R32_TYPELESS, D3D12_SRV_DIMENSION_BUFFER,
                                             D3D12_DEFAULT_SHADER_4_COMPONENT_MAPPING,
                                             .Buffer = { 0, 1, 0, D3D12_BUFFER_SRV_FLAG_RAW } };
    ID3D12Device5_CreateShaderResourceView(t->device, client_buffer(t, &value, sizeof value), &view, handle);
}

TEST(records_hold_constants_root_views_and_tables)
{
    struct flow flow = begin_flow(t, "miss_by_lane read_local_arguments", 1);
    add_local(flow.d, LOCAL_SIGNATURE(t, { D3D12_ROOT_PARAMETER_TYPE_32BIT_CONSTANTS, .Constants = { 1, 1, 1 } },
                                      { D3D12_ROOT_PARAMETER_TYPE_CBV, .Descriptor = { 2, 1 } },
                                      ROOT_TABLE(ROOT_RANGE(SRV, 0, UINT32_MAX, 1)),
                                      { D3D12_ROOT_PARAMETER_TYPE_UAV, .Descriptor = { 0, 1 } }));
    link_flow(t, &flow, "miss_by_lane", NULL, NULL);
    struct client_descriptors views = client_descriptors(t, D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV, 4);
    struct {
        uint32_t constant;
        uint64_t view, table, output;
    } records[2];
    for (uint32_t i = 0; i < 4; i++)
        write_raw_view(t, client_descriptor(views, i), 100 * (i + 1));
    for (uint32_t i = 0; i < 2; i++) {
        records[i].constant = 1 + i;
        records[i].view = ADDRESS(client_upload_buffer(t, (uint32_t[64]){ 10 + 10 * i }, 256));
        records[i].table = views.gpu.ptr + 2 * i * views.stride;
        records[i].output = ADDRESS(flow.results) + 4 * (LANES + i);
    }
    flow.rays.MissShaderTable = SHADER_TABLE(t, flow.pipeline, { "read_local_arguments", &records[0], sizeof *records },
                                             { "read_local_arguments", &records[1], sizeof *records });
    const uint32_t *got = run(t, &flow, 0);
    for (uint32_t lane = 0; lane < LANES; lane += 4)
        EXPECT_U32S(t, got + lane, ((uint32_t[]){ 111, 322, 211, 422 }), 4);
    EXPECT_U32S(t, got + LANES, ((uint32_t[]){ LANES / 2, LANES / 2 }), 2);
}

TEST(hit_and_miss_shaders_index_the_descriptor_heap)
{
    struct flow flow = begin_flow(t, "trace_once heap_miss heap_hit", 1);
    add_hit_group(flow.d, "group", "heap_hit", NULL, NULL);
    link_flow(t, &flow, "trace_once", "heap_miss", "group");
    struct client_descriptors views = client_descriptors(t, D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV, 2);
    write_raw_view(t, client_descriptor(views, 0), 41);
    write_raw_view(t, client_descriptor(views, 1), 42);
    EXPECT_U32S(t, run(t, &flow, views.index), ((uint32_t[]){ 41, 42, 41, 42 }), 4);
}

static ID3D12RootSignature *sampling_signature(struct client *t, D3D12_TEXTURE_ADDRESS_MODE mode)
{
    D3D12_ROOT_PARAMETER table = ROOT_TABLE(ROOT_RANGE(SRV, 0, 1, 2));
    D3D12_STATIC_SAMPLER_DESC sampler = { D3D12_FILTER_MIN_MAG_MIP_POINT, mode, mode, mode, .RegisterSpace = 2 };
    return client_root_signature(
        t, &(D3D12_ROOT_SIGNATURE_DESC){ 1, &table, 1, &sampler, D3D12_ROOT_SIGNATURE_FLAG_LOCAL_ROOT_SIGNATURE });
}

TEST(local_root_signatures_have_static_samplers)
{
    struct flow flow = begin_flow(t, "trace_once sample_miss sample_hit", 1);
    add_hit_group(flow.d, "group", "sample_hit", NULL, NULL);
    associate(flow.d, add_local(flow.d, sampling_signature(t, D3D12_TEXTURE_ADDRESS_MODE_WRAP)), "sample_miss");
    associate(flow.d, add_local(flow.d, sampling_signature(t, D3D12_TEXTURE_ADDRESS_MODE_CLAMP)), "group");
    link_flow(t, &flow, "trace_once", NULL, NULL);
    D3D12_RESOURCE_DESC desc = client_texture_desc(DXGI_FORMAT_R32_FLOAT, 2, 1, 0);
    struct client_descriptors view = client_descriptors(t, D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV, 1);
    ID3D12Resource *texture =
        client_texture(t, &desc, (float[]){ 5, 6 }, D3D12_RESOURCE_STATE_NON_PIXEL_SHADER_RESOURCE);
    ID3D12Device5_CreateShaderResourceView(t->device, texture, NULL, view.cpu);
    flow.rays.MissShaderTable = SHADER_TABLE(t, flow.pipeline, { "sample_miss", &view.gpu, 8 });
    flow.rays.HitGroupTable = SHADER_TABLE(t, flow.pipeline, { "group", &view.gpu, 8 });
    EXPECT_U32S(t, run(t, &flow, 0), ((uint32_t[]){ 5, 6 }), 2);
}

TEST(two_queries_live_side_by_side_in_a_miss_shader)
{
    struct flow flow = begin_flow(t, "trace_once query_twice", 1);
    link_flow(t, &flow, "trace_once", "query_twice", NULL);
    flow.rays.HitGroupTable = SHADER_TABLE(t, flow.pipeline, { NULL });
    EXPECT_U32S(t, run(t, &flow, 0), ((uint32_t[]){ 2272, 0, 2272, 0 }), 4);
}

TEST(a_payload_larger_than_the_callers_is_harmless_up_to_the_declared_size)
{
    struct flow flow = begin_flow(t, "miss_by_lane overrun", 1);
    link_flow(t, &flow, "miss_by_lane", "overrun", NULL);
    flow.rays.Width = 1;
    assert_int_equal(run(t, &flow, 0)[0], 0);
    associate(flow.d, ADD(flow.d, RAYTRACING_SHADER_CONFIG, 8, 32), NULL);
    link_flow(t, &flow, "miss_by_lane", "overrun", NULL);
    flow.rays.Width = 1;
    capture_messages();
    record(t, &flow, 0);
    assert_true(FAILED(client_try_submit(t)));
    EXPECT_MESSAGE(t, "overrun", "64 bytes", "one of 8");
}

TEST(another_root_signature_than_the_declared_one_runs_with_a_warning)
{
    open_device(t, "WEFT_DEBUG=1");
    struct flow flow = counting_flow(t);
    flow.root = ROOT_SIGNATURE(t, 0, ROOT_SRV(0), ROOT_UAV(0), ROOT_CONSTANTS(0, 1), ROOT_CBV(5));
    capture_messages();
    record(t, &flow, 1);
    expect_counts(t, &flow, LANES, 1);
    EXPECT_MESSAGE(t, "DispatchRays", "not the pipeline's global root signature");
}
