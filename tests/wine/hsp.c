/* The HSP definitions agree with Microsoft's header and with the interface's published ones. */
#include "harness/command.h"

static const char *definitions(struct client *t, const char *name)
{
    return client_read_file(t, source_path(t, client_format(t, "../../bindings/hsp/%s", name)), &(size_t){ 0 });
}

#define SLOT(interface_, method) offsetof(interface_##Vtbl, method) / sizeof(void *)
#define EXPECT_METHOD(text, interface_, method, types)                                          \
    EXPECT_TEXT(text, client_format(t, "\n#comfunc global %s_%s %zu%s\n", #interface_, #method, \
                                    SLOT(interface_, method), types))

HOST_TEST(hsp_has_the_nine_published_signatures_at_the_headers_slots)
{
    const char *files[] = { definitions(t, "d3d12.as"), definitions(t, "d3d12_pointers.as") };
    assert_int_equal(SLOT(ID3D12GraphicsCommandList4, BeginRenderPass), 68);
    assert_int_equal(SLOT(ID3D12GraphicsCommandList4, DispatchRays), 76);
    for (size_t pointers = 0; pointers < 2; pointers++) {
        const char *text = files[pointers];
        EXPECT_TEXT(text, "#define global IID_ID3D12GraphicsCommandList4 \"{8754318E-D3A9-4541-98CF-645B50DC4874}\"\n"
                          "#usecom global ID3D12GraphicsCommandList4 IID_ID3D12GraphicsCommandList4 \"{}\"\n");
#define EXPECT_OWN(method, variable_types, pointer_types) \
    EXPECT_METHOD(text, ID3D12GraphicsCommandList4, method, pointers ? pointer_types : variable_types)
        EXPECT_OWN(BeginRenderPass, " int,var,var,int", " int,sptr,sptr,int");
        EXPECT_OWN(EndRenderPass, "", "");
        EXPECT_OWN(InitializeMetaCommand, " sptr,sptr,sptr", " sptr,sptr,sptr");
        EXPECT_OWN(ExecuteMetaCommand, " sptr,sptr,sptr", " sptr,sptr,sptr");
        EXPECT_OWN(BuildRaytracingAccelerationStructure, " var,int,var", " sptr,int,sptr");
        EXPECT_OWN(EmitRaytracingAccelerationStructurePostbuildInfo, " var,int,var", " sptr,int,sptr");
        EXPECT_OWN(CopyRaytracingAccelerationStructure, " int64,int64,int", " int64,int64,int");
        EXPECT_OWN(SetPipelineState1, " sptr", " sptr");
        EXPECT_OWN(DispatchRays, " var", " sptr");
    }
}

HOST_TEST(hsp_follows_the_windows_abi_in_the_other_interfaces)
{
    const char *text = definitions(t, "d3d12.as");
    EXPECT_METHOD(text, ID3D12Object, SetName, " wstr");
    EXPECT_METHOD(text, ID3D12DescriptorHeap, GetCPUDescriptorHandleForHeapStart, " var");
    EXPECT_METHOD(text, ID3D12Device, GetResourceAllocationInfo, " var,int,int,var");
    EXPECT_METHOD(text, ID3D12Device, CreateFence, " int64,int,var,var");
    EXPECT_METHOD(text, ID3D12GraphicsCommandList, ClearRenderTargetView, " sptr,var,int,var");
    EXPECT_METHOD(text, ID3D12GraphicsCommandList, ClearDepthStencilView, " sptr,int,float,int,int,var");
    EXPECT_METHOD(text, ID3D12GraphicsCommandList, SetComputeRootDescriptorTable, " int,int64");
    EXPECT_METHOD(text, ID3D12StateObjectProperties, GetShaderIdentifier, " wstr");
}

HOST_TEST(hsp_files_are_what_the_generator_makes)
{
    if (RUN(t, "pkg-config", "DirectX-Headers").status != 0)
        SKIP("Microsoft's headers are not installed");
    const char *generator = source_path(t, "../../bindings/hsp/generate.sh");
    assert_string_equal(RUN(t, generator, "var").text, definitions(t, "d3d12.as"));
    assert_string_equal(RUN(t, generator, "sptr").text, definitions(t, "d3d12_pointers.as"));
}
