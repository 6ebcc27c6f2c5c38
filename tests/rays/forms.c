/* However a shader holds its payloads, queries and structures, the rays do the same. */
#include "rays/description.h"
#include "rays/probe.h"

enum { LANES = 70 };

static void check_forms(struct client *t, const char *library)
{
    static const char *const forms[] = {
        "element_of_an_array", "member_of_a_struct",  "static_payload_through_a_function",
        "one_of_two_payloads", "structure_by_lane",   "payloads_of_three_types",
        "query_of_an_array",   "query_by_assignment", "query_around_a_trace"
    };
    D3D12_RAYTRACING_GEOMETRY_DESC triangle = client_triangles(t, unit_triangle, 3, NULL, 0);
    struct client_descriptors scenes = client_descriptors(t, D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV, 2);
    for (uint32_t i = 0; i < 2; i++) {
        D3D12_SHADER_RESOURCE_VIEW_DESC view = {
            0, D3D12_SRV_DIMENSION_RAYTRACING_ACCELERATION_STRUCTURE, D3D12_DEFAULT_SHADER_4_COMPONENT_MAPPING,
            .RaytracingAccelerationStructure = { i ? 0 : client_simple_scene(t, &triangle, 1) }
        };
        ID3D12Device5_CreateShaderResourceView(t->device, NULL, &view, client_descriptor(scenes, i));
    }
    ID3D12RootSignature *root = ROOT_SIGNATURE(t, 0, ROOT_TABLE(ROOT_RANGE(SRV, 0, 2, 0)), ROOT_UAV(0));
    ID3D12StateObject *pipeline = client_ray_pipeline(
        t, &(struct client_ray_pipeline){ load_shader(t, library), root, { { "group", "hit" } }, 1200 });

    for (size_t i = 0; i < COUNT(forms); i++) {
        ID3D12Resource *results = client_buffer(t, NULL, 4 * LANES);
        D3D12_DISPATCH_RAYS_DESC rays = client_rays(t, pipeline, forms[i], NULL, "group", LANES, 1);
        rays.MissShaderTable = SHADER_TABLE(t, pipeline, { "small_miss" }, { "odd_miss" }, { "large_miss" });
        client_bind_heaps(t);
        ID3D12GraphicsCommandList4_SetComputeRootSignature(t->list, root);
        ID3D12GraphicsCommandList4_SetComputeRootDescriptorTable(t->list, 0, scenes.gpu);
        ID3D12GraphicsCommandList4_SetComputeRootUnorderedAccessView(t->list, 1, ADDRESS(results));
        ID3D12GraphicsCommandList4_SetPipelineState1(t->list, pipeline);
        ID3D12GraphicsCommandList4_DispatchRays(t->list, &rays);
        const uint32_t *got = client_read(t, results, 0, 4 * LANES);
        for (uint32_t lane = 0; lane < LANES; lane++)
            if (got[lane] != (lane % 2 ? lane + 1 : 1000))
                fail_msg("%s gives %u in lane %u", forms[i], got[lane], lane);
    }
}

TEST(payloads_and_queries_may_be_held_in_any_way) { check_forms(t, "forms"); }
TEST(payloads_and_queries_work_without_optimisation) { check_forms(t, "forms.plain"); }
