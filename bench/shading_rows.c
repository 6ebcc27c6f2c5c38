/* Rows in which hit shaders, not traversal, are most of the work: a closed room of objects with their own textures. */
#include "bench.h"
#include "client/random.h"

enum { MESHES = 4, TEXTURES = 256, EDGE = 128, LEVELS = 8, ACROSS = 12, DEPTH_MAX = 17 };

struct shading {
    const char *library;
    uint32_t shaders, recursion;
};

struct frame {
    struct client *client;
    ID3D12RootSignature *root;
    ID3D12StateObject *pipeline;
    D3D12_GPU_VIRTUAL_ADDRESS scene;
    ID3D12Resource *picture;
    struct client_descriptors views;
    D3D12_DISPATCH_RAYS_DESC grid;
};

static float3 knot(float u, float v) { return knot_point(u, v, 0.6f) / 3 + (float3){ 0, 1, 0 }; }

/* A material is only a number, which chooses the textures and the hit shader. */
static struct scene make_room(struct client *host)
{
    struct scene scene = { .owner = host };
    scene_add_surface(&scene, 32, 16, ball_point);
    scene_add_surface(&scene, 24, 16, vase_point);
    scene_add_surface(&scene, 96, 8, knot);
    scene_add_surface(&scene, 8, 8, ball_point);
    scene_place(&scene, 3, 0, (float3){ 0 }, (float3){ 14, 14, 14 }, 0);
    uint64_t random = 3;
    for (uint32_t i = 0; i < ACROSS * ACROSS; i++) {
        uint32_t column = i % ACROSS, row = i / ACROSS;
        float3 position = { column - 5.5f, random_between(&random, -1, 0), row - 5.5f };
        scene_place(&scene, i * 7 % 3, i + 1, position, (float3){ 0.6f, 0.6f, 0.6f }, random_between(&random, 0, 6));
    }
    return scene;
}

static void view_buffer(struct frame *frame, uint32_t slot, const void *data, uint32_t count, uint32_t stride)
{
    D3D12_SHADER_RESOURCE_VIEW_DESC desc = {
        stride ? DXGI_FORMAT_UNKNOWN : DXGI_FORMAT_R32_TYPELESS,
        D3D12_SRV_DIMENSION_BUFFER,
        D3D12_DEFAULT_SHADER_4_COMPONENT_MAPPING,
        .Buffer = { 0, count, stride, stride ? 0 : D3D12_BUFFER_SRV_FLAG_RAW },
    };
    ID3D12Device5_CreateShaderResourceView(frame->client->device,
                                           client_buffer(frame->client, data, (size_t)count * (stride ?: 4)), &desc,
                                           client_descriptor(frame->views, slot));
}

static void upload_room(struct frame *frame, const struct scene *scene, uint32_t shaders)
{
    struct client *client = frame->client;
    D3D12_GPU_VIRTUAL_ADDRESS bottoms[MESHES];
    for (uint32_t i = 0; i < MESHES; i++) {
        const struct mesh *mesh = &scene->meshes[i];
        D3D12_RAYTRACING_GEOMETRY_DESC geometry = mesh_geometry(client, mesh);
        bottoms[i] = client_build(client, client_bottom_inputs(&geometry, 1, BUILD_FLAG(PREFER_FAST_TRACE)));
        view_buffer(frame, TEXTURES + i, mesh->vertices, mesh->vertex_count, sizeof(struct vertex));
        view_buffer(frame, TEXTURES + MESHES + i, mesh->indices, 3 * mesh->triangle_count, 0);
    }
    D3D12_RAYTRACING_INSTANCE_DESC *instances = client_alloc(client, scene->instance_count * sizeof *instances);
    for (uint32_t i = 0; i < scene->instance_count; i++) {
        const struct instance *placed = &scene->instances[i];
        instances[i] = client_instance(bottoms[placed->mesh]);
        memcpy(instances[i].Transform, placed->transform, sizeof placed->transform);
        instances[i].InstanceID = placed->material * MESHES + placed->mesh;
        instances[i].InstanceContributionToHitGroupIndex = placed->material % shaders;
    }
    frame->scene = client_build(client, client_top_inputs(client, instances, scene->instance_count, 0));
}

static void upload_textures(struct frame *frame)
{
    struct client *client = frame->client;
    size_t bytes = (size_t)6 * EDGE * EDGE + TEXTURES * 64;
    uint8_t *texels = client_alloc(client, bytes);
    uint64_t random = 9;
    for (size_t i = 0; i < bytes; i++)
        texels[i] = random_between(&random, 0, 255.99f);
    for (size_t i = 0; i < TEXTURES; i++) {
        D3D12_RESOURCE_DESC desc =
            client_texture_desc(i % 2 ? DXGI_FORMAT_R8G8B8A8_UNORM : DXGI_FORMAT_R8G8B8A8_UNORM_SRGB, EDGE, EDGE, 0);
        desc.MipLevels = LEVELS;
        ID3D12Device5_CreateShaderResourceView(
            client->device,
            client_texture(client, &desc, texels + 64 * i, D3D12_RESOURCE_STATE_NON_PIXEL_SHADER_RESOURCE), NULL,
            client_descriptor(frame->views, i));
    }
}

static ID3D12RootSignature *make_root(struct client *client)
{
    D3D12_TEXTURE_ADDRESS_MODE wrap = D3D12_TEXTURE_ADDRESS_MODE_WRAP;
    D3D12_STATIC_SAMPLER_DESC sampler = { D3D12_FILTER_MIN_MAG_MIP_LINEAR, wrap, wrap, wrap,
                                          .MaxLOD = D3D12_FLOAT32_MAX };
    D3D12_ROOT_PARAMETER parameters[] = { ROOT_SRV(0), ROOT_UAV(0),
                                          ROOT_TABLE(ROOT_RANGE(SRV, 0, TEXTURES, 1), ROOT_RANGE(SRV, 0, MESHES, 2),
                                                     ROOT_RANGE(SRV, 0, MESHES, 3)) };
    return client_root_signature(client, &(D3D12_ROOT_SIGNATURE_DESC){ COUNT(parameters), parameters, 1, &sampler });
}

static ID3D12StateObject *make_pipeline(struct client *client, ID3D12RootSignature *root, struct shading shading)
{
    struct client_ray_pipeline desc = { bench_shader(client, shading.library), root, .payload_size = 128,
                                        .attribute_size = 8, .recursion = shading.recursion };
    return client_ray_pipeline(client, &desc);
}

static struct frame make_frame(struct client *client, const struct scene *scene, struct shading shading, uint32_t width,
                               uint32_t height)
{
    struct frame frame = { client, make_root(client) };
    frame.pipeline = make_pipeline(client, frame.root, shading);
    frame.picture = client_buffer(client, NULL, (size_t)width * height * sizeof(float[3]));
    frame.views = client_descriptors(client, D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV, TEXTURES + 2 * MESHES);
    upload_room(&frame, scene, shading.shaders);
    upload_textures(&frame);
    struct client_record *records = client_alloc(client, shading.shaders * sizeof *records);
    for (uint32_t i = 0; i < shading.shaders; i++)
        records[i].name = client_format(client, "group_%02o", i);
    frame.grid = client_rays(client, frame.pipeline, "generate", NULL, NULL, width, height);
    frame.grid.MissShaderTable = SHADER_TABLE(client, frame.pipeline, { "sky" }, { "unshadowed" });
    frame.grid.HitGroupTable = client_shader_table(client, frame.pipeline, shading.shaders, records);
    return frame;
}

static double run_frame(void *context)
{
    const struct frame *frame = context;
    ID3D12GraphicsCommandList4 *list = frame->client->list;
    client_bind_heaps(frame->client);
    ID3D12GraphicsCommandList4_SetComputeRootSignature(list, frame->root);
    ID3D12GraphicsCommandList4_SetComputeRootShaderResourceView(list, 0, frame->scene);
    ID3D12GraphicsCommandList4_SetComputeRootUnorderedAccessView(list, 1, ADDRESS(frame->picture));
    ID3D12GraphicsCommandList4_SetComputeRootDescriptorTable(list, 2, frame->views.gpu);
    ID3D12GraphicsCommandList4_SetPipelineState1(list, frame->pipeline);
    ID3D12GraphicsCommandList4_DispatchRays(list, &frame->grid);
    return client_submit(frame->client);
}

static double brightness(const struct frame *frame)
{
    size_t count = (size_t)3 * frame->grid.Width * frame->grid.Height;
    const float *values = client_read(frame->client, frame->picture, 0, count * sizeof(float));
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += fminf(values[i], 4);
    return sum;
}

/* A pixel takes many rays, so the picture is a quarter as wide and high. */
static void shading_row(struct bench *bench, struct shading shading)
{
    uint32_t width = (bench->width + 3) / 4, height = (bench->height + 3) / 4;
    struct scene scene = make_room(&bench->clients[0]);
    struct frame frames[2];
    for (uint32_t i = 0; i < bench->client_count; i++)
        frames[i] = make_frame(&bench->clients[i], &scene, shading, width, height);
    struct result result = MEASURE_CLIENTS(bench, width * height / 1e6, run_frame, frames);
    if (bench->client_count == 2)
        bench_check(bench, &result, "the relative difference in brightness",
                    fabs(brightness(&frames[0]) / brightness(&frames[1]) - 1), 0.01);
    bench_report(bench, result);
}

static void textures(struct bench *bench) { shading_row(bench, (struct shading){ "shading.one", 1, DEPTH_MAX }); }
static void materials(struct bench *bench) { shading_row(bench, (struct shading){ "shading.many", 16, DEPTH_MAX }); }
static void shadows(struct bench *bench) { shading_row(bench, (struct shading){ "shading.shadows", 16, 2 }); }
static void recursion(struct bench *bench) { shading_row(bench, (struct shading){ "shading.deep", 1, DEPTH_MAX }); }

ROW(textures, .name = "shade-textures", .unit = "Mpixels/s", .order = 290, .run = textures)
ROW(materials, .name = "shade-materials", .unit = "Mpixels/s", .order = 291, .run = materials)
ROW(shadows, .name = "shade-shadows", .unit = "Mpixels/s", .order = 292, .run = shadows)
ROW(recursion, .name = "shade-recursion", .unit = "Mpixels/s", .order = 293, .run = recursion)
