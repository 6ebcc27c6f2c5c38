/* What the decoder makes of each stage's declarations, and of damaged bytecode. */
#include "sm5/assembler.h"

#include "compiler/shader.h"

#include <string.h>

static const char hull[] =
    "hs_5_0; input POSITION 0 0 3 0 15; output POSITION 0 0 3 0 15; patch SV_TessFactor 0 13 3 0 1; patch "
    "SV_TessFactor 1 13 3 1 1;"
    "patch SV_TessFactor 2 13 3 2 1; patch SV_InsideTessFactor 0 14 3 3 1; patch OTHER 5 0 1 0 6;"
    "hs_decls; dcl_input_control_point_count#3; dcl_output_control_point_count#3; dcl_tessellator_domain#2;"
    "dcl_tessellator_partitioning#1; dcl_tessellator_output_primitive#3; dcl_hs_max_tessfactor 8.0;"
    "hs_fork_phase; dcl_hs_fork_phase_instance_count 3; dcl_indexrange o0.x, 3; mov r0.x, vForkInstanceID.x; call "
    "label0; ret;"
    "label label0; mov o[r0.x].x, vicp[r0.x][0].w; ret;"
    "hs_join_phase; add o3.x, vpc0.x, vocp[1][0].x; mov o0.yz, vPrim.x; ret";

static const char geometry[] =
    "gs_5_0; input SV_Position 0 1 3 0 15; output SV_Position 0 1 3 0 15; output SV_RenderTargetArrayIndex 0 4 1 1 1;"
    "dcl_inputprimitive#3; dcl_stream m0; dcl_outputtopology#5; dcl_maxout 3; dcl_gsinstances 2; dcl_output o0; "
    "dcl_output o1.x;"
    "loop; mov o0, v[r0.x][0]; mov o1.x, vGSInstanceID.x; emit_stream m0; iadd r0.x, r0.x, l(1); uge r0.y, r0.x, l(3); "
    "breakc_nz r0.y;"
    "endloop; cut_stream m0; ret";

static const char pixel[] = "ps_5_0; input A 0 0 3 1 3; input B 0 0 1 1 12; input SV_IsFrontFace 0 9 1 2 1; output "
                            "SV_Target 0 0 3 0 15; output SV_Depth 0 0 3 -1 1;"
                            "dcl_constantbuffer cb0[4]; dcl_resource#8 t0, 0x5555; dcl_sampler s0; dcl_indexabletemp 0 "
                            "4 4; customdata#3 1 2 3 4;"
                            "dcl_input_ps#5 v1.xy; dcl_input_ps#1 v1.zw; discard_z v2.x; sample r0, v1, t0, s0; mov "
                            "x0[v1.z], icb[r0.x]; eval_centroid r1.xy, v1;"
                            "switch v1.w; case l(1); deriv_rtx r0, cb0[r1.x + 1]; break; default; mov r0, x0[1]; "
                            "break; endswitch; mov o0, r0; mov oDepth.x, r1.y; ret";

static struct shader *create(struct client *t, const char *text)
{
    D3D12_SHADER_BYTECODE code = assemble(t, text);
    struct shader *shader;
    EXPECT_OK(weft_shader_create(code.pShaderBytecode, code.BytecodeLength, "test", &shader));
    return shader;
}

/* The system value, the interpolation, and the first row and column with their counts. */
#define EXPECT_ELEMENT(element, ...)                                                                             \
    EXPECT_U32S(t,                                                                                               \
                ((uint32_t[]){ (element).system_value, (element).interpolation, (element).row, (element).column, \
                               (element).rows, (element).columns }),                                             \
                ((uint32_t[]){ __VA_ARGS__ }), 6)

HOST_TEST(a_hull_shaders_phases_and_factors_take_the_form_of_dxil)
{
    struct shader *shader = create(t, hull);
    const struct shader_entry *entry = shader->entries;
    EXPECT_U32S(t, entry->state, ((uint32_t[]){ 3, 3, 2, 1, 3, float_bits(8) }), 6);
    assert_string_not_equal(entry->patch_constant_symbol, "");
    assert_int_equal(entry->patch_constants.count, 3);
    EXPECT_ELEMENT(entry->patch_constants.elements[0], 25, 0, 0, 0, 3, 1);
    EXPECT_ELEMENT(entry->patch_constants.elements[1], 26, 0, 3, 0, 1, 1);
    EXPECT_ELEMENT(entry->patch_constants.elements[2], 0, 0, 0, 1, 1, 2);
    counted_drop(shader);
}

HOST_TEST(a_geometry_shader_keeps_its_state)
{
    struct shader *shader = create(t, geometry);
    EXPECT_U32S(t, shader->entries->state, ((uint32_t[]){ 3, 3, 1, 5, 2 }), 5);
    EXPECT_ELEMENT(shader->entries->outputs.elements[1], 4, 0, 1, 0, 1, 1);
    counted_drop(shader);
}

HOST_TEST(a_pixel_shaders_elements_get_their_modes_and_meanings)
{
    struct shader *shader = create(t, pixel);
    EXPECT_ELEMENT(shader->entries->inputs.elements[0], 0, 5, 1, 0, 1, 2);
    EXPECT_ELEMENT(shader->entries->inputs.elements[1], 0, 1, 1, 2, 1, 2);
    EXPECT_ELEMENT(shader->entries->outputs.elements[0], 16, 0, 0, 0, 1, 4);
    EXPECT_ELEMENT(shader->entries->outputs.elements[1], 17, 0, -1, -1, 1, 1);
    counted_drop(shader);
}

/* A zero digest lets the damage through to the decoder. */
HOST_TEST(damaged_bytecode_is_refused_or_decoded)
{
    const char *const texts[] = { hull, geometry, pixel };
    uint32_t outcomes[2] = { 0 };
    capture_messages();
    for (uint32_t i = 0; i < 3000; i++) {
        void *mark = client_mark(t);
        D3D12_SHADER_BYTECODE code = assemble(t, texts[i % COUNT(texts)]);
        uint8_t *bytes = (uint8_t *)code.pShaderBytecode, *end = bytes + code.BytecodeLength;
        uint8_t *start = i % 4 ? memmem(bytes, code.BytecodeLength, "SHEX", 4) : bytes;
        memset(bytes + 4, 0, 16);
        for (uint32_t flips = 1 + random_below(3); flips; flips--)
            start[random_below(end - start)] ^= 1 << random_below(8);
        struct shader *shader;
        HRESULT hr = weft_shader_create(bytes, code.BytecodeLength, "test", &shader);
        assert_true(hr == S_OK || hr == E_INVALIDARG);
        outcomes[hr == S_OK]++;
        counted_drop(shader);
        take_messages(t);
        client_drop_since(t, mark);
    }
    assert_true(outcomes[0] > 500 && outcomes[1] > 500);
}
