/* Calls slots 68 to 76 as a script does: by index, through the interface's documented IID, with no header's help. */
#include "program.h"

#include <weft/meta_commands.h>

typedef void method(void *self, uint64_t a, uint64_t b, uint64_t c, uint64_t d);

static void call_slot(struct client *client, int slot, const uint64_t arguments[4])
{
    static const GUID iid = { 0x8754318e, 0xd3a9, 0x4541, { 0x98, 0xcf, 0x64, 0x5b, 0x50, 0xdc, 0x48, 0x74 } };
    method ***list;
    CHECK(client, IUnknown_QueryInterface((IUnknown *)client->list, &iid, (void **)&list));
    (*list)[slot](list, arguments[0], arguments[1], arguments[2], arguments[3]);
    IUnknown_Release((IUnknown *)list);
}
#define SLOT(slot, ...) call_slot(client, slot, (uint64_t[4]){ __VA_ARGS__ })
#define AT(pointer) (uintptr_t)(pointer)

static void check_render_pass(struct client *client)
{
    D3D12_RESOURCE_DESC desc =
        client_texture_desc(DXGI_FORMAT_R8G8B8A8_UNORM, 4, 4, D3D12_RESOURCE_FLAG_ALLOW_RENDER_TARGET);
    ID3D12Resource *target = client_texture(client, &desc, NULL, D3D12_RESOURCE_STATE_RENDER_TARGET);
    D3D12_RENDER_PASS_RENDER_TARGET_DESC pass = {
        client_descriptors(client, D3D12_DESCRIPTOR_HEAP_TYPE_RTV, 1).cpu,
        { D3D12_RENDER_PASS_BEGINNING_ACCESS_TYPE_CLEAR, .Clear = { { desc.Format, .Color = { 1, 0, 0.2f, 1 } } } },
        { D3D12_RENDER_PASS_ENDING_ACCESS_TYPE_PRESERVE },
    };
    ID3D12Device5_CreateRenderTargetView(client->device, target, NULL, pass.cpuDescriptor);
    SLOT(68, 1, AT(&pass), 0, D3D12_RENDER_PASS_FLAG_NONE);
    REQUIRE(FAILED(client_try_submit(client)));
    SLOT(68, 1, AT(&pass), 0, D3D12_RENDER_PASS_FLAG_NONE);
    SLOT(69, 0);
    const uint32_t *texels = client_read_texture(client, target, 0, D3D12_RESOURCE_STATE_RENDER_TARGET);
    REQUIRE(texels[0] == 0xff3300ff && texels[15] == 0xff3300ff);
}

static void check_meta_command(struct client *client)
{
    static const char text[16] = "through slot 71";
    void *command;
    CHECK(client, ID3D12Device5_CreateMetaCommand(client->device, &WEFT_META_IDENTITY, 0,
                                                  &(WEFT_IDENTITY_CREATION){ sizeof text },
                                                  sizeof(WEFT_IDENTITY_CREATION), &IID_ID3D12MetaCommand, &command));
    client_own(client, command);
    ID3D12Resource *output = client_buffer(client, NULL, sizeof text);
    WEFT_IDENTITY_EXECUTION buffers = { ADDRESS(client_buffer(client, text, sizeof text)), ADDRESS(output) };
    SLOT(70, 0, 0, 0);
    REQUIRE(FAILED(client_try_submit(client)));
    SLOT(70, AT(command), 0, 0);
    SLOT(71, AT(command), AT(&buffers), sizeof buffers);
    REQUIRE(strcmp(client_read(client, output, 0, sizeof text), text) == 0);
}

/* Returns a top level over a compacted copy of one triangle. */
static D3D12_GPU_VIRTUAL_ADDRESS check_structures(struct client *client)
{
    static const float corners[] = { -1, 1, 0, 1, 1, 0, -1, -1, 0 };
    D3D12_RAYTRACING_GEOMETRY_DESC geometry = client_triangles(client, corners, 3, NULL, 0);
    client_build_desc bottom =
        client_prepare_build(client, client_bottom_inputs(&geometry, 1, BUILD_FLAG(ALLOW_COMPACTION)));
    ID3D12Resource *answers = client_buffer(client, NULL, 16);
    D3D12_RAYTRACING_ACCELERATION_STRUCTURE_POSTBUILD_INFO_DESC
    current = { ADDRESS(answers), D3D12_RAYTRACING_ACCELERATION_STRUCTURE_POSTBUILD_INFO_CURRENT_SIZE },
    compacted = { ADDRESS(answers) + 8, D3D12_RAYTRACING_ACCELERATION_STRUCTURE_POSTBUILD_INFO_COMPACTED_SIZE };
    SLOT(72, AT(&bottom), 1, AT(&current));
    client_uav_barrier(client->list);
    SLOT(73, AT(&compacted), 1, AT(&bottom.DestAccelerationStructureData));
    const uint64_t *sizes = client_read(client, answers, 0, 16);
    REQUIRE(sizes[1] > 0 && sizes[1] <= sizes[0]);

    D3D12_RAYTRACING_INSTANCE_DESC instance = client_instance(ADDRESS(client_structure_buffer(client, sizes[1])));
    client_build_desc top = client_prepare_build(client, client_top_inputs(client, &instance, 1, 0));
    SLOT(74, instance.AccelerationStructure, bottom.DestAccelerationStructureData,
         D3D12_RAYTRACING_ACCELERATION_STRUCTURE_COPY_MODE_COMPACT);
    client_uav_barrier(client->list);
    SLOT(72, AT(&top), 0, 0);
    client_uav_barrier(client->list);
    return top.DestAccelerationStructureData;
}

/* The shaders are hello_triangle's: they write barycentric coordinates, or 0.1 for a miss. */
static void check_rays(struct client *client, D3D12_GPU_VIRTUAL_ADDRESS scene, const char *shaders)
{
    D3D12_DXIL_LIBRARY_DESC library = { 0 };
    library.DXILLibrary.pShaderBytecode = client_read_file(client, shaders, &library.DXILLibrary.BytecodeLength);
    D3D12_STATE_OBJECT_DESC desc = { D3D12_STATE_OBJECT_TYPE_RAYTRACING_PIPELINE, 1,
                                     &(D3D12_STATE_SUBOBJECT){ D3D12_STATE_SUBOBJECT_TYPE_DXIL_LIBRARY, &library } };
    void *pipeline;
    CHECK(client, ID3D12Device5_CreateStateObject(client->device, &desc, &IID_ID3D12StateObject, &pipeline));
    D3D12_DISPATCH_RAYS_DESC grid =
        client_rays(client, client_own(client, pipeline), "generate", "miss", "group", 2, 2);
    ID3D12Resource *picture = client_buffer(client, NULL, sizeof(float[4][3]));
    ID3D12GraphicsCommandList4_SetComputeRootSignature(client->list,
                                                       ROOT_SIGNATURE(client, 0, ROOT_SRV(0), ROOT_UAV(0)));
    ID3D12GraphicsCommandList4_SetComputeRootShaderResourceView(client->list, 0, scene);
    ID3D12GraphicsCommandList4_SetComputeRootUnorderedAccessView(client->list, 1, ADDRESS(picture));
    SLOT(75, AT(pipeline));
    SLOT(76, AT(&grid));
    const float *colors = client_read(client, picture, 0, sizeof(float[4][3]));
    REQUIRE(colors[0] == 0.5f && colors[1] == 0.25f && colors[2] == 0.25f);
    REQUIRE(colors[9] == 0.1f);
}

void check_slots(struct client *client, const char *shaders)
{
    check_render_pass(client);
    check_meta_command(client);
    check_rays(client, check_structures(client), shaders);
}
