/* Shader model 5's instructions, in compute shaders. The results are those of the Direct3D 11.3 specification, 22. */
#include "sm5/assembler.h"

#include <string.h>

enum { OUTPUT_BYTES = 4096 };
#define F(value) __builtin_bit_cast(uint32_t, (float)(value))

struct bindings {
    const void *input; /* At t0. */
    size_t input_size;
    const uint32_t *constants;       /* Eight, at b0. */
    struct client_descriptors table; /* t1 to t4 and u1 to u4, in space 0 and again in space 3. */
};

static ID3D12RootSignature *root_signature(struct client *t)
{
    const D3D12_ROOT_PARAMETER parameters[] = {
        ROOT_UAV(0),
        ROOT_SRV(0),
        ROOT_CONSTANTS(0, 8),
        ROOT_TABLE(ROOT_RANGE(SRV, 1, 4, 0), ROOT_RANGE(UAV, 1, 4, 0)),
        ROOT_TABLE(ROOT_RANGE(SRV, 1, 4, 3), ROOT_RANGE(UAV, 1, 4, 3)),
    };
    D3D12_STATIC_SAMPLER_DESC sampler = { D3D12_FILTER_MIN_MAG_MIP_LINEAR, 3, 3, 3, .MaxLOD = 16 };
    return client_root_signature(t, &(D3D12_ROOT_SIGNATURE_DESC){ COUNT(parameters), parameters, 1, &sampler });
}

static const uint32_t *run(struct client *t, const char *text, struct bindings bindings)
{
    ID3D12RootSignature *root = root_signature(t);
    ID3D12Resource *output = client_buffer(t, NULL, OUTPUT_BYTES);
    client_bind_heaps(t);
    ID3D12GraphicsCommandList4_SetPipelineState(t->list, client_compute_pipeline(t, root, assemble(t, text)));
    ID3D12GraphicsCommandList4_SetComputeRootSignature(t->list, root);
    ID3D12GraphicsCommandList4_SetComputeRootUnorderedAccessView(t->list, 0, ADDRESS(output));
    if (bindings.input)
        ID3D12GraphicsCommandList4_SetComputeRootShaderResourceView(
            t->list, 1, ADDRESS(client_buffer(t, bindings.input, bindings.input_size)));
    if (bindings.constants)
        ID3D12GraphicsCommandList4_SetComputeRoot32BitConstants(t->list, 2, 8, bindings.constants, 0);
    for (uint32_t i = 3; i < 5 && bindings.table.gpu.ptr; i++)
        ID3D12GraphicsCommandList4_SetComputeRootDescriptorTable(t->list, i, bindings.table.gpu);
    ID3D12GraphicsCommandList4_Dispatch(t->list, 1, 1, 1);
    return client_read(t, output, 0, OUTPUT_BYTES);
}

#define HEAD(threads) "cs_5_0; dcl_uav_raw u0; dcl_thread_group " #threads " 1 1;"

struct row {
    const char *code; /* It leaves its result in r0, which starts as zeros. */
    uint32_t want[4];
};

static void check_rows(struct client *t, const char *declarations, const struct row *rows, size_t count,
                       struct bindings bindings)
{
    const char *text = client_format(t, HEAD(1) "%s", declarations);
    for (size_t i = 0; i < count; i++)
        text = client_format(t, "%s; mov r0, l(0); %s; store_raw u0, l(%zu), r0", text, rows[i].code, 16 * i);
    const uint32_t *got = run(t, text, bindings);
    for (size_t i = 0; i < count; i++, got += 4)
        if (memcmp(got, rows[i].want, sizeof rows[i].want) != 0)
            fail_msg("%s gives %#x, %#x, %#x, %#x", rows[i].code, got[0], got[1], got[2], got[3]);
}

TEST(float_instructions_have_their_results)
{
    const struct row rows[] = {
        { "add r0, l(1.,2.,3.,4.), -|l(-1.,1.,.5,0)|", { 0, F(1), F(2.5), F(4) } },
        { "mul_sat r0, l(2.,-1.,.25,nan), l(2.)", { F(1), 0, F(.5), 0 } },
        { "mov r1, l(1.,2.,3.,4.); mov r1.xy, r1.yx; mad r0.xzw, r1.wzyx, r1, l(1.)", { F(9), 0, F(4), F(9) } },
        { "mov r0, l(1,0x7fc00001,-1,0x80000000)", { 1, 0x7fc00001, ~0u, 0x80000000 } },
        { "div r0.xy, l(1.,3.,0,0), l(0,2.,0,0); rcp r0.z, l(4.); rsq r0.w, l(16.)",
          { 0x7f800000, F(1.5), F(.25), F(.25) } },
        { "mov r1, l(1.,2.,3.,4.); dp2 r0.x, r1, r1; dp3 r0.y, r1, r1; dp4 r0.zw, r1, r1",
          { F(5), F(14), F(30), F(30) } },
        { "min r0.xy, l(nan,1.,0,0), l(2.); max r0.zw, l(0,0,nan,3.), l(2.)", { F(2), F(1), F(2), F(3) } },
        { "eq r0.x, l(nan), l(nan); ne r0.y, l(nan), l(nan); lt r0.z, l(1.), l(2.); ge r0.w, l(nan), l(0)",
          { 0, ~0u, ~0u, 0 } },
        { "round_ne r0.x, l(2.5); round_ni r0.y, l(-1.5); round_pi r0.z, l(1.25); round_z r0.w, l(-1.75)",
          { F(2), F(-2), F(2), F(-1) } },
        { "exp r0.x, l(3.); log r0.y, l(8.); sqrt r0.z, l(9.); frc r0.w, l(-.25)", { F(8), F(3), F(3), F(.75) } },
        { "sincos r0.x, r0.y, l(0); sincos null, r0.z, l(0)", { 0, F(1), F(1), 0 } },
        { "ftoi r0, l(-1.9,3.e9,-3.e9,nan)", { ~0u, 0x7fffffff, 0x80000000, 0 } },
        { "ftou r0, l(1.9,5.e9,-1.,nan)", { 1, ~0u, 0, 0 } },
        { "itof r0.x, l(-2); utof r0.y, l(0x80000000); f32tof16 r0.z, l(1.); f16tof32 r0.w, l(0x1234c000)",
          { F(-2), F(0x1p31), 0x3c00, F(-2) } },
        { "movc r0, l(0,1,0x80000000,0), -l(1.), l(2.)", { F(2), F(-1), F(-1), F(2) } },
    };
    check_rows(t, "", rows, COUNT(rows), (struct bindings){ 0 });
}

TEST(integer_instructions_have_their_results)
{
    const struct row rows[] = {
        { "iadd r0.x, l(5), -l(7); ineg r0.y, l(1); not r0.z, l(1); imad r0.w, l(-2), l(3), l(10)",
          { -2, -1, ~1u, 4 } },
        { "and r0.x, l(6), l(3); or r0.y, l(6), l(3); xor r0.z, l(6), l(3); umad r0.w, l(2), l(3), l(1)",
          { 2, 7, 5, 7 } },
        { "ishl r0.x, l(1), l(33); ishr r0.y, l(-8), l(34); ushr r0.z, l(-8), l(28)", { 2, -2, 15, 0 } },
        { "imin r0.x, l(-1), l(1); imax r0.y, l(-1), l(1); umin r0.z, l(-1), l(1); umax r0.w, l(-1), l(1)",
          { -1, 1, 1, -1 } },
        { "ilt r0.x, l(-1), l(1); ige r0.y, l(-1), l(1); ult r0.z, l(-1), l(1); uge r0.w, l(-1), l(1)",
          { ~0u, 0, 0, ~0u } },
        { "imul r0.x, r0.y, l(-2), l(3); umul r0.z, r0.w, l(-2), l(3)", { ~0u, -6, 2, -6 } },
        { "udiv r0.xz, r0.yw, l(7), l(2,2,0,0)", { 3, 1, ~0u, ~0u } },
        { "uaddc r0.x, r0.y, l(-1), l(2); usubb r0.z, r0.w, l(1), l(2)", { 1, 1, ~0u, 1 } },
        { "countbits r0.x, l(0xf1); firstbit_lo r0.y, l(8); firstbit_hi r0.z, l(8); firstbit_shi r0.w, l(-9)",
          { 5, 3, 28, 28 } },
        { "ubfe r0.x, l(4), l(8), l(0xa00); ibfe r0.y, l(4), l(8), l(0xa00); bfi r0.z, l(4), l(4), l(0x15), l(0xfff); "
          "bfrev r0.w, l(1)",
          { 10, -6, 0xf5f, 0x80000000 } },
        { "mov r0, l(1,2,3,4); swapc r0.x, r0.y, l(1), r0.x, r0.y; swapc r0.z, r0.w, l(0), r0.z, r0.w",
          { 2, 1, 3, 4 } },
        { "msad r0.x, l(0x00050a01), l(0xff020c01), l(100)", { 105, 0, 0, 0 } },
    };
    check_rows(t, "", rows, COUNT(rows), (struct bindings){ 0 });
}

TEST(doubles_take_pairs_of_components)
{
    const struct row rows[] = {
        { "dadd r0, d(1.,2.), -d(.5,4.)", { 0, 0x3fe00000, 0, 0xc0000000 } },
        { "dmov r1, d(3.,1.); dmul r0.zw, r1.zwxy, d(2.)", { 0, 0, 0, 0x40180000 } },
        { "dlt r0.yw, d(1.,3.), d(2.); dne r0.z, d(nan), d(nan)", { 0, ~0u, ~0u, 0 } },
        { "dfma r1, d(2.,3.), d(4.), d(1.); dmax r1, r1, d(10.); dtof r0.zw, r1", { 0, 0, F(10), F(13) } },
        { "ftod r1, l(1.5,-7.5,0,0); dtoi r0.xy, r1; utod r1.zw, l(-1); dtou r0.z, r1.zwzw", { 1, -7, ~0u, 0 } },
        { "dmovc r0, l(0,1,0,0), d(1.), d(2.)", { 0, 0x40000000, 0, 0x3ff00000 } },
        { "itod r1, l(8,-2,0,0); ddiv_sat r1, d(1.), r1; drcp r1.xy, r1; dtof r0.xy, r1", { F(8), 0, 0, 0 } },
    };
    check_rows(t, "", rows, COUNT(rows), (struct bindings){ 0 });
}

TEST(arrays_and_constants_are_indexed)
{
    const struct row rows[] = {
        { "mov r1.y, l(1); mov r0, cb0[r1.y].wzyx", { 17, 16, 15, 14 } },
        { "mov r0.xy, icb[r1.y + 0].zw; mov r0.z, icb[r1.y + 9].x", { 7, 8, 0, 0 } },
        { "mov x0[r1.y + 1].xy, l(3,1,0,0); mov x0[1].y, l(9); mov r0.x, x0[2].x; mov r0.y, x0[x0[2].y].y",
          { 3, 9, 0, 0 } },
        { "ld_structured r0.xyw, l(1), l(4), t0.yxxz", { 26, 25, 0, 27 } },
    };
    struct bindings bindings = { (uint32_t[]){ 20, 21, 22, 23, 24, 25, 26, 27 }, 32,
                                 (uint32_t[]){ 10, 11, 12, 13, 14, 15, 16, 17 } };
    check_rows(t,
               "dcl_constantbuffer cb0[2]; customdata#3 1 2 3 4 5 6 7 8; dcl_indexabletemp 0 3 2; "
               "dcl_resource_structured t0, 16",
               rows, COUNT(rows), bindings);
}

TEST(lanes_take_their_own_ways_through_loops_and_switches)
{
    const uint32_t *got =
        run(t,
            HEAD(40) "mov r0.x, vThreadID.x; loop;"
                     "  iadd r0.y, r0.y, l(1); ult r1.x, r0.x, r0.y; breakc_nz r1.x; and r1.x, r0.y, l(7);"
                     "  switch r1.x;"
                     "    case l(1); iadd r0.z, r0.z, l(1); case l(2); case l(3); iadd r0.z, r0.z, l(10); break;"
                     "    default; continue; case l(5); continuec_z r0.w; break;"
                     "  endswitch;"
                     "  if_z r0.w; mov r0.w, l(1); else; iadd r0.z, r0.z, l(1000); endif;"
                     "endloop;"
                     "ieq r1.x, r0.x, l(9); retc_nz r1.x; ishl r0.x, r0.x, l(2); store_raw u0.x, r0.x, r0.z; ret",
            (struct bindings){ 0 });
    for (uint32_t lane = 0; lane < 40; lane++) {
        uint32_t want = 0;
        for (uint32_t i = 1; i <= lane; i++)
            want += (uint32_t[8]){ [1] = i > 1 ? 1011 : 11, 1010, 1010, [5] = 1000 }[i % 8];
        assert_int_equal(got[lane], lane == 9 ? 0 : want);
    }
}

TEST(subroutines_share_their_callers_registers)
{
    const uint32_t *got = run(
        t,
        HEAD(4) "dcl_indexabletemp 0 2 1; mov r0.x, vThreadIDInGroupFlattened.x; call label1; callc_nz r0.x, label0;"
                "ishl r0.x, r0.x, l(2); iadd r1.x, r1.x, x0[1].x; store_raw u0.x, r0.x, r1.x; ret;"
                "label label0; mov x0[1].x, l(100); ieq r2.x, r0.x, l(2); retc_nz r2.x; call label1; ret;"
                "label label1; iadd r1.x, r1.x, l(1); ret",
        (struct bindings){ 0 });
    EXPECT_U32S(t, got, ((uint32_t[]){ 1, 102, 101, 102 }), 4);
}

TEST(a_group_shares_memory_across_a_barrier)
{
    const uint32_t *got = run(
        t,
        HEAD(
            64) "dcl_tgsm_structured g0, 8 64; dcl_tgsm_raw g1, 8; mov r0.x, vThreadIDInGroup.x;"
                "store_structured g0.x, r0.x, l(4), r0.x; if_z r0.x; store_raw g1.xy, l(0), l(0,50,0,0); endif; sync#3;"
                "atomic_iadd g1, l(0), r0.x; imm_atomic_cmp_exch r0.z, g1, l(4), l(50), l(60); ieq r0.z, r0.z, l(50);"
                "atomic_iadd u0, l(516), r0.z; atomic_umax u0, l(512), r0.x; sync#3;"
                "iadd r0.y, l(63), -r0.x; ld_structured r1.x, r0.y, l(0), g0.y; ld_raw r1.y, l(0), g1.x;"
                "ishl r0.x, r0.x, l(3); store_raw u0.xy, r0.x, r1",
        (struct bindings){ 0 });
    for (uint32_t lane = 0; lane < 64; lane++)
        EXPECT_U32S(t, got + 2 * lane, ((uint32_t[]){ 63 - lane, 63 * 64 / 2 }), 2);
    EXPECT_U32S(t, got + 128, ((uint32_t[]){ 63, ~0u }), 2);
}

static ID3D12Resource *typed_buffer(struct client *t, struct client_descriptors table, uint32_t slot, uint32_t value)
{
    ID3D12Resource *buffer = client_buffer(t, (uint32_t[]){ value, value + 1, value + 2 }, 12);
    D3D12_UNORDERED_ACCESS_VIEW_DESC view = { DXGI_FORMAT_R32_UINT, D3D12_UAV_DIMENSION_BUFFER,
                                              .Buffer.NumElements = 3 };
    ID3D12Device5_CreateUnorderedAccessView(t->device, buffer, NULL, &view, client_descriptor(table, 3 + slot));
    return buffer;
}

TEST(textures_and_typed_buffers_are_read_and_measured)
{
    struct client_descriptors table = client_descriptors(t, D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV, 8);
    D3D12_RESOURCE_DESC desc = client_texture_desc(DXGI_FORMAT_R32_FLOAT, 4, 2, 0);
    desc.MipLevels = 2;
    ID3D12Resource *texture = client_texture(t, &desc, (float[]){ 0, 1, 2, 3, 4, 5, 6, 7, 20, 30 },
                                             D3D12_RESOURCE_STATE_NON_PIXEL_SHADER_RESOURCE);
    ID3D12Device5_CreateShaderResourceView(t->device, texture, NULL, table.cpu);
    typed_buffer(t, table, 1, 40);
    const struct row rows[] = {
        { "ld@1,-1 r0, l(2,1,9,0), t1.wxyx; ld r0.z, l(1,0,0,1), t1.x", { F(1), F(3), F(30), F(3) } },
        { "sample_l r0.x, l(.25,.5,0,0), t1.x, s0, l(0); sample_l r0.y, l(.5), t1.x, s0, l(1.)",
          { F(2.5), F(25), 0, 0 } },
        { "sample_d r0.x, l(.25), t1.x, s0, l(.5,0,0,0), l(0)", { F(20), 0, 0, 0 } },
        { "gather4 r0, l(.25,.5,0,0), t1, s0.x", { F(4), F(5), F(1), 0 } },
        { "gather4_po r0, l(.25,.5,0,0), l(66,0,0,0), t1, s0.x", { F(6), F(7), F(3), F(2) } },
        { "resinfo#2 r0, l(1), t1", { 2, 1, 0, 2 } },
        { "resinfo#1 r0, l(0), t1", { F(.25), F(.5), 0, F(2) } },
        { "store_uav_typed u1, l(0), l(7); imm_atomic_exch r0.x, u1, l(0), l(8); ld_uav_typed r0.y, l(2), u1.x; "
          "bufinfo r0.z, u1",
          { 7, 42, 3, 0 } },
        { "ld_s r1, r1.x, l(0), t1; check_access_fully_mapped r0.x, r1.x", { ~0u, 0, 0, 0 } },
    };
    check_rows(t, "dcl_resource#3 t1, 0x5555; dcl_sampler s0; dcl_uav_typed#1 u1, 0x4444", rows, COUNT(rows),
               (struct bindings){ .table = table });
}

TEST(model_5_1_indexes_ranges_of_registers_in_spaces)
{
    struct client_descriptors table = client_descriptors(t, D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV, 8);
    for (uint32_t slot = 1; slot <= 4; slot++)
        typed_buffer(t, table, slot, 10 * slot);
    const uint32_t *got =
        run(t,
            "cs_5_1; dcl_uav_raw u7[0][0], 0; dcl_uav_typed#1 u5[2][4], 0x4444 3; dcl_constantbuffer cb3[0][0], 2 0;"
            "dcl_thread_group 3 1 1; mov r0.x, vThreadID.x; ld_uav_typed r0.y, cb3[0][1].x, u5[r0.x + 2].x;"
            "ishl r0.x, r0.x, l(2); store_raw u7[0].x, r0.x, r0.y",
            (struct bindings){ .constants = (uint32_t[8]){ [4] = 1 }, .table = table });
    EXPECT_U32S(t, got, ((uint32_t[]){ 21, 31, 41 }), 3);
}

static HRESULT try_pipeline(struct client *t, D3D12_SHADER_BYTECODE code)
{
    D3D12_COMPUTE_PIPELINE_STATE_DESC desc = { root_signature(t), code };
    void *pipeline = NULL;
    HRESULT hr = ID3D12Device5_CreateComputePipelineState(t->device, &desc, &IID_ID3D12PipelineState, &pipeline);
    if (pipeline)
        client_own(t, pipeline);
    return hr;
}

TEST(malformed_programs_are_explained)
{
    static const char *const mistakes[][2] = {
        { "add r0, r1", "add, at token 9, is too short" },
        { "endif", "does not match" },
        { "loop; if_z r0.x; endloop", "does not match" },
        { "loop", "leaves an if, loop or switch open" },
        { "break", "outside any loop" },
        { "mov r4096, l(0)", "r4096" },
        { "mov r0, cb3[0]", "cb3, which is not declared" },
        { "mov r0, icb[0]", "immediate constant buffer" },
        { "mov cb0[0], r0", "not an output" },
        { "mov r0, s0", "not a value" },
        { "dcl_uav_raw u0", "u0 a second time" },
        { "dcl_tgsm_structured g0, 1024 33", "limit of 32768 bytes" },
        { "dcl_indexabletemp 0 0x40000000 4", "past their limit" },
        { "call label3", "label that it does not define" },
        { "call label0; ret; label label0; call label0; ret", "recursive" },
        { "fcall", "no interfaces" },
        { "emit", "needs a geometry shader" },
    };
    capture_messages();
    for (size_t i = 0; i < COUNT(mistakes); i++) {
        EXPECT_RESULT(try_pipeline(t, assemble(t, client_format(t, HEAD(1) "%s", mistakes[i][0]))), E_INVALIDARG);
        EXPECT_MESSAGE(t, mistakes[i][1]);
    }
}
