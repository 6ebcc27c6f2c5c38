/* Shader model 5 in each stage of the graphics pipeline. */
#include "client/graphics.h"
#include "sm5/assembler.h"

enum { EDGE = 4, PIXELS = EDGE * EDGE };

static D3D12_GRAPHICS_PIPELINE_STATE_DESC describe(struct client *t, const char *vertex, const char *pixel)
{
    return client_graphics_desc(ROOT_SIGNATURE(t, 0, ROOT_CBV(0)), assemble(t, vertex), assemble(t, pixel),
                                DXGI_FORMAT_R32_FLOAT);
}

/* The depth target may be null. */
static const float *draw(struct client *t, const D3D12_GRAPHICS_PIPELINE_STATE_DESC *desc,
                         D3D_PRIMITIVE_TOPOLOGY topology, uint32_t vertices, const struct client_target *depth)
{
    struct client_target color = client_target(t, DXGI_FORMAT_R32_FLOAT, EDGE, EDGE, 1, 1);
    ID3D12GraphicsCommandList4_ClearRenderTargetView(t->list, color.view, ((float[]){ -1, 0, 0, 0 }), 0, NULL);
    ID3D12GraphicsCommandList4_OMSetRenderTargets(t->list, 1, &color.view, false, depth ? &depth->view : NULL);
    ID3D12GraphicsCommandList4_SetGraphicsRootSignature(t->list, desc->pRootSignature);
    ID3D12GraphicsCommandList4_SetPipelineState(t->list, client_graphics_pipeline(t, desc));
    ID3D12GraphicsCommandList4_IASetPrimitiveTopology(t->list, topology);
    client_set_viewport(t, EDGE, EDGE);
    ID3D12GraphicsCommandList4_DrawInstanced(t->list, vertices, 1, 0, 0);
    return client_read_target(t, color, 0);
}

TEST(vertex_and_pixel_shaders_index_their_varyings)
{
    D3D12_GRAPHICS_PIPELINE_STATE_DESC desc =
        describe(t,
                 "vs_5_0; input SV_VertexID 0 6 1 0 1; output SV_Position 0 1 3 0 15; output A 0 0 3 1 1; output A 1 0 "
                 "3 2 1; output A 2 0 3 3 1;"
                 "dcl_indexrange o1.x, 3; customdata#3 0 0 0 1. 0 4. 0 1. 4. 0 0 1.; mov r0.x, v0.x; add o0, "
                 "icb[r0.x], l(-1.,-1.,0,0);"
                 "loop; utof r0.z, r0.y; mad o[r0.y + 1].x, r0.z, l(10.), l(5.); iadd r0.y, r0.y, l(1); uge r0.z, "
                 "r0.y, l(3); breakc_nz r0.z; endloop",
                 "ps_5_0; input SV_Position 0 1 3 0 15; input A 0 0 3 1 1; input A 1 0 3 2 1; input A 2 0 3 3 1; input "
                 "SV_IsFrontFace 0 9 1 4 1;"
                 "output SV_Target 0 0 3 0 1; output SV_Depth 0 0 3 -1 1; dcl_input_ps_siv#4 v0.xy, 1; dcl_input_ps#1 "
                 "v1.x; dcl_input_ps#1 v2.x;"
                 "dcl_input_ps#1 v3.x; dcl_input_ps_sgv#1 v4.x, 9; dcl_indexrange v1.x, 3; deriv_rtx_fine r1.x, v0.x; "
                 "ftou r0.xy, v0.xy;"
                 "ieq r0.z, r0.x, l(3); discard_nz r0.z; and r1.y, v4.x, l(100.); add r1.x, r1.x, r1.y; add o0.x, "
                 "v[r0.x + 1].x, r1.x;"
                 "mul oDepth.x, v0.y, l(.125)");
    struct client_target depth = client_target(t, DXGI_FORMAT_D32_FLOAT, EDGE, EDGE, 1, 1);
    client_test_depth(&desc, depth.format, D3D12_COMPARISON_FUNC_ALWAYS);
    ID3D12GraphicsCommandList4_ClearDepthStencilView(t->list, depth.view, D3D12_CLEAR_FLAG_DEPTH, 1, 0, 0, NULL);
    const float *colors = draw(t, &desc, D3D_PRIMITIVE_TOPOLOGY_TRIANGLELIST, 3, &depth),
                *depths = client_read_target(t, depth, 0);
    for (int y = 0; y < EDGE; y++) {
        float z = (y + 0.5f) / 8;
        EXPECT_FLOATS(t, colors + EDGE * y, ((float[]){ 106, 116, 126, -1 }), EDGE, 0);
        EXPECT_FLOATS(t, depths + EDGE * y, ((float[]){ z, z, z, 1 }), EDGE, 0);
    }
}

#define FACTORS                                                                                              \
    "patch SV_TessFactor 0 11 3 0 1; patch SV_TessFactor 1 11 3 1 1; patch SV_TessFactor 2 11 3 2 1; patch " \
    "SV_TessFactor 3 11 3 3 1;"                                                                              \
    "patch SV_InsideTessFactor 0 12 3 4 1; patch SV_InsideTessFactor 1 12 3 5 1; patch SUM 0 0 3 0 2;"
#define VERTEX(kind) kind " SV_Position 0 1 3 0 15;" kind " V 0 0 3 1 1;"

/* The two control points are 7 and 8. A hull shader without a control point phase passes them on. */
TEST(a_value_passes_through_every_stage)
{
    static const char *const control_point_phases[] = {
        "", "hs_control_point_phase; mov r0.x, vOutputControlPointID.x; mul o0.x, v[r0.x][0].x, l(2.); ret;"
    };
    for (int doubled = 0; doubled < 2; doubled++) {
        D3D12_GRAPHICS_PIPELINE_STATE_DESC desc = describe(
            t, "vs_5_0; input SV_VertexID 0 6 1 0 1; output V 0 0 3 0 1; utof r0.x, v0.x; add o0.x, r0.x, l(7.)",
            "ps_5_0;" VERTEX("input") "output SV_Target 0 0 3 0 1; dcl_input_ps#1 v1.x; mov o0.x, v1.x");
        desc.PrimitiveTopologyType = D3D12_PRIMITIVE_TOPOLOGY_TYPE_PATCH;
        desc.HS = assemble(
            t, client_format(
                   t,
                   "hs_5_0; input V 0 0 3 0 1; output V 0 0 3 0 1;" FACTORS
                   "hs_decls; dcl_input_control_point_count#2; dcl_output_control_point_count#2;"
                   "dcl_tessellator_domain#3; dcl_tessellator_partitioning#1; dcl_tessellator_output_primitive#3; %s"
                   "hs_fork_phase; dcl_hs_fork_phase_instance_count 6; dcl_indexrange o0.x, 6; mov r0.x, "
                   "vForkInstanceID.x; mov o[r0.x].x, l(3.); ret;"
                   "hs_join_phase; mad r0.x, vicp[0][0].x, l(10.), vpc5.x; mad o0.y, vocp[1][0].x, l(100.), r0.x; ret",
                   control_point_phases[doubled]));
        desc.DS = assemble(t, "ds_5_0; input V 0 0 3 0 1;" FACTORS VERTEX(
                                  "output") "dcl_input_control_point_count#2; dcl_tessellator_domain#3;"
                                            "mad o0.xy, vDomain.xy, l(2.), l(-1.); mov o0.zw, l(0,0,0,1.); mad o1.x, "
                                            "vicp[0][0].x, l(10000.), vpc0.y");
        desc.GS =
            assemble(t, "gs_5_0;" VERTEX("input")
                            VERTEX("output") "dcl_inputprimitive#3; dcl_outputtopology#5; dcl_maxout 3;"
                                             "loop; mov o0, v[r0.x][0]; add o1.x, v[r0.x][1].x, l(.5); emit; iadd "
                                             "r0.x, r0.x, l(1); uge r0.y, r0.x, l(3); breakc_nz r0.y; endloop; cut");
        const float *colors = draw(t, &desc, D3D_PRIMITIVE_TOPOLOGY_2_CONTROL_POINT_PATCHLIST, 2, NULL);
        for (int i = 0; i < PIXELS; i++)
            EXPECT_FLOATS(t, colors + i, &(float){ 73.5f + 70800 * (1 + doubled) }, 1, 0);
    }
}
