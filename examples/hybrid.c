/* A hybrid renderer: a render pass fills a G-buffer, and a compute shader lights it with ray-traced shadows.
 *
 *     build/bin/hybrid examples > hybrid.ppm
 *
 * The argument is the folder that holds the shaders. The helpers in tools/client/ use only the public API. */
#include "client/graphics.h"

#include <stdio.h>

enum { SIZE = 512, BOXES = 10, CORNERS = 36 * BOXES };

static void fail(const char *message)
{
    fprintf(stderr, "hybrid: %s\n", message);
    exit(1);
}

static D3D12_SHADER_BYTECODE load_shader(struct client *client, const char *folder, const char *stage)
{
    D3D12_SHADER_BYTECODE code;
    code.pShaderBytecode =
        client_read_file(client, client_format(client, "%s/hybrid.%s.dxil", folder, stage), &code.BytecodeLength);
    return code;
}

/* Nine pillars on a slab. */
static void make_scene(float corners[CORNERS][3])
{
    for (int i = 0; i < CORNERS; i++) {
        int box = i / 36, face = i / 6 % 6, corner = i % 6 < 3 ? i % 6 : i % 6 - 2, row = box / 3;
        const float pillar[2][3] = { { 2.5f * (box % 3) - 3, 0, 2.5f * row - 3 },
                                     { 1, 0.5f + 0.5f * (box * 7 % 5), 1 } };
        const float slab[2][3] = { { -4.5f, -0.3f, -4.5f }, { 9, 0.3f, 9 } };
        const float(*shape)[3] = box < 9 ? pillar : slab;
        const int far[3] = { face % 2, corner % 2, corner / 2 };
        for (int k = 0; k < 3; k++) {
            int axis = (face / 2 + k) % 3;
            corners[i][axis] = shape[0][axis] + shape[1][axis] * far[k];
        }
    }
}

/* The depths are discarded at the end of the pass, so they never reach memory. */
static void draw_g_buffer(struct client *client, const char *folder, D3D12_VERTEX_BUFFER_VIEW vertices,
                          const struct client_target targets[2])
{
    const D3D12_INPUT_ELEMENT_DESC position = { "POSITION", 0, DXGI_FORMAT_R32G32B32_FLOAT };
    struct client_target depth_target = client_target(client, DXGI_FORMAT_D32_FLOAT, SIZE, SIZE, 1, 1);
    ID3D12RootSignature *root = client_root_signature(
        client, &(D3D12_ROOT_SIGNATURE_DESC){ .Flags = D3D12_ROOT_SIGNATURE_FLAG_ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT });
    D3D12_GRAPHICS_PIPELINE_STATE_DESC desc = client_graphics_desc(
        root, load_shader(client, folder, "vs"), load_shader(client, folder, "ps"), targets[0].format);
    desc.RTVFormats[desc.NumRenderTargets++] = targets[1].format;
    desc.InputLayout = (D3D12_INPUT_LAYOUT_DESC){ &position, 1 };
    client_test_depth(&desc, depth_target.format, D3D12_COMPARISON_FUNC_LESS);

    const float nothing[4] = { 0 };
    const D3D12_RENDER_PASS_RENDER_TARGET_DESC colors[] = { client_pass_color(targets[0], nothing),
                                                            client_pass_color(targets[1], nothing) };
    D3D12_RENDER_PASS_DEPTH_STENCIL_DESC depth = client_pass_depth(depth_target, 1);
    depth.DepthEndingAccess.Type = D3D12_RENDER_PASS_ENDING_ACCESS_TYPE_DISCARD;
    ID3D12GraphicsCommandList4_BeginRenderPass(client->list, 2, colors, &depth, D3D12_RENDER_PASS_FLAG_NONE);
    client_set_viewport(client, SIZE, SIZE);
    ID3D12GraphicsCommandList4_SetGraphicsRootSignature(client->list, root);
    ID3D12GraphicsCommandList4_SetPipelineState(client->list, client_graphics_pipeline(client, &desc));
    ID3D12GraphicsCommandList4_IASetPrimitiveTopology(client->list, D3D_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
    ID3D12GraphicsCommandList4_IASetVertexBuffers(client->list, 0, 1, &vertices);
    ID3D12GraphicsCommandList4_DrawInstanced(client->list, CORNERS, 1, 0, 0);
    ID3D12GraphicsCommandList4_EndRenderPass(client->list);
}

static void light(struct client *client, const char *folder, D3D12_GPU_VIRTUAL_ADDRESS scene,
                  const struct client_target targets[2], ID3D12Resource *picture)
{
    struct client_descriptors views = client_descriptors(client, D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV, 2);
    for (uint32_t i = 0; i < 2; i++) {
        ID3D12Device5_CreateShaderResourceView(client->device, targets[i].resource, NULL, client_descriptor(views, i));
        client_transition(client->list, targets[i].resource, targets[i].state,
                          D3D12_RESOURCE_STATE_NON_PIXEL_SHADER_RESOURCE);
    }
    ID3D12RootSignature *root =
        ROOT_SIGNATURE(client, 0, ROOT_SRV(0), ROOT_TABLE(ROOT_RANGE(SRV, 1, 2, 0)), ROOT_UAV(0));
    client_bind_heaps(client);
    ID3D12GraphicsCommandList4_SetComputeRootSignature(client->list, root);
    ID3D12GraphicsCommandList4_SetPipelineState(
        client->list, client_compute_pipeline(client, root, load_shader(client, folder, "cs")));
    ID3D12GraphicsCommandList4_SetComputeRootShaderResourceView(client->list, 0, scene);
    ID3D12GraphicsCommandList4_SetComputeRootDescriptorTable(client->list, 1, views.gpu);
    ID3D12GraphicsCommandList4_SetComputeRootUnorderedAccessView(client->list, 2, ADDRESS(picture));
    ID3D12GraphicsCommandList4_Dispatch(client->list, SIZE / 8, SIZE / 8, 1);
}

int main(int argc, char **argv)
{
    const char *folder = argc > 1 ? argv[1] : ".";
    struct client client = { .fail = fail };
    client_open(&client, NULL);
    static float corners[CORNERS][3];
    make_scene(corners);
    D3D12_RAYTRACING_GEOMETRY_DESC geometry = client_triangles(&client, corners, CORNERS, NULL, 0);
    D3D12_GPU_VIRTUAL_ADDRESS scene = client_simple_scene(&client, &geometry, 1);
    const struct client_target targets[2] = { client_target(&client, DXGI_FORMAT_R32G32B32A32_FLOAT, SIZE, SIZE, 1, 1),
                                              client_target(&client, DXGI_FORMAT_R8G8B8A8_SNORM, SIZE, SIZE, 1, 1) };
    const size_t bytes = sizeof(uint32_t[SIZE][SIZE]);
    ID3D12Resource *picture = client_buffer(&client, NULL, bytes);

    draw_g_buffer(&client, folder, client_vertices(&client, corners, CORNERS, sizeof *corners), targets);
    light(&client, folder, scene, targets, picture);

    const uint8_t *pixels = client_read(&client, picture, 0, bytes);
    printf("P6 %d %d 255\n", SIZE, SIZE);
    for (size_t i = 0; i < bytes; i += 4)
        fwrite(pixels + i, 1, 3, stdout);
    client_close(&client);
    return 0;
}
