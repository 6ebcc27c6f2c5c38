/* However a shader holds a handle from the descriptor heap, each lane reads the buffer that it named. */
#include "harness/test.h"

enum { LANES = 40, BUFFERS = 4, FORMS = 4 };

static ID3D12RootSignature *make_root(struct client *t)
{
    return ROOT_SIGNATURE(t, D3D12_ROOT_SIGNATURE_FLAG_CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED, ROOT_CONSTANTS(0, 1),
                          ROOT_UAV(0));
}

/* Returns the buffer for the results. */
static ID3D12Resource *bind(struct client *t, ID3D12RootSignature *root)
{
    struct client_descriptors views = client_descriptors(t, D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV, BUFFERS);
    for (uint32_t i = 0; i < BUFFERS; i++) {
        D3D12_SHADER_RESOURCE_VIEW_DESC view = { DXGI_FORMAT_R32_TYPELESS, D3D12_SRV_DIMENSION_BUFFER,
                                                 D3D12_DEFAULT_SHADER_4_COMPONENT_MAPPING,
                                                 .Buffer = { 0, 1, 0, D3D12_BUFFER_SRV_FLAG_RAW } };
        ID3D12Device5_CreateShaderResourceView(t->device, client_buffer(t, &i, sizeof i), &view,
                                               client_descriptor(views, i));
    }
    ID3D12Resource *results = client_buffer(t, NULL, sizeof(uint32_t[LANES][FORMS]));
    client_bind_heaps(t);
    ID3D12GraphicsCommandList4_SetComputeRootSignature(t->list, root);
    ID3D12GraphicsCommandList4_SetComputeRoot32BitConstant(t->list, 0, views.index, 0);
    ID3D12GraphicsCommandList4_SetComputeRootUnorderedAccessView(t->list, 1, ADDRESS(results));
    return results;
}

static void expect_results(struct client *t, ID3D12Resource *results)
{
    static const uint32_t sums_below[] = { 0, 0, 1, 3 };
    uint32_t want[LANES][FORMS];
    for (uint32_t lane = 0; lane < LANES; lane++) {
        want[lane][0] = lane > 3 ? 3 : lane;
        want[lane][1] = 1 + lane % 2;
        want[lane][2] = sums_below[lane % 4];
        want[lane][3] = (lane + lane % 3) % 4;
    }
    EXPECT_U32S(t, client_read(t, results, 0, sizeof want), want, LANES * FORMS);
}

static void check_library(struct client *t, const char *library)
{
    ID3D12RootSignature *root = make_root(t);
    ID3D12StateObject *pipeline =
        client_ray_pipeline(t, &(struct client_ray_pipeline){ load_shader(t, library), root });
    D3D12_DISPATCH_RAYS_DESC rays = client_rays(t, pipeline, "generate", NULL, NULL, LANES, 1);
    ID3D12Resource *results = bind(t, root);
    ID3D12GraphicsCommandList4_SetPipelineState1(t->list, pipeline);
    ID3D12GraphicsCommandList4_DispatchRays(t->list, &rays);
    expect_results(t, results);
}

TEST(a_library_may_hold_heap_handles_in_any_way) { check_library(t, "handles"); }
TEST(heap_handles_work_without_optimisation) { check_library(t, "handles.plain"); }

TEST(a_compute_shader_may_hold_heap_handles_in_any_way)
{
    ID3D12RootSignature *root = make_root(t);
    ID3D12PipelineState *pipeline = client_compute_pipeline(t, root, load_shader(t, "handles.compute"));
    ID3D12Resource *results = bind(t, root);
    ID3D12GraphicsCommandList4_SetPipelineState(t->list, pipeline);
    ID3D12GraphicsCommandList4_Dispatch(t->list, 1, 1, 1);
    expect_results(t, results);
}
