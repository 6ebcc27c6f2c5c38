/* See tracer.h. */
#include "tracer.h"

extern const unsigned char tracer_dxil[];
extern const size_t tracer_dxil_size;

/* These two are also in tracer/scene.hlsli. */
struct object {
    float transform[3][4];
    uint32_t first_vertex, first_triangle, material;
};
struct light {
    uint32_t object, triangle;
    float cumulative_share;
};

enum input { INPUT_STRUCTURE, INPUT_OBJECTS, INPUT_VERTICES, INPUT_TRIANGLES, INPUT_MATERIALS, INPUT_LIGHTS };
enum parameter { PARAMETER_FILM = 6, PARAMETER_PICTURE, PARAMETER_RAY_COUNT, PARAMETER_TEXTURES, PARAMETER_CONSTANTS };

struct uploaded_mesh {
    uint32_t first_vertex, first_triangle;
    D3D12_GPU_VIRTUAL_ADDRESS bottom_level;
};

/* Packs every mesh into one pair of buffers. */
static struct uploaded_mesh *upload_meshes(struct tracer *tracer, const struct scene *scene)
{
    struct client *client = tracer->client;
    struct uploaded_mesh *uploaded = client_alloc(client, scene->mesh_count * sizeof *uploaded);
    size_t vertex_count = 0, triangle_count = 0;
    for (uint32_t i = 0; i < scene->mesh_count; i++) {
        uploaded[i] = (struct uploaded_mesh){ vertex_count, triangle_count };
        vertex_count += scene->meshes[i].vertex_count;
        triangle_count += scene->meshes[i].triangle_count;
    }
    struct vertex *vertices = client_alloc(client, vertex_count * sizeof *vertices);
    uint32_t(*triangles)[3] = client_alloc(client, triangle_count * sizeof *triangles);
    for (uint32_t i = 0; i < scene->mesh_count; i++) {
        const struct mesh *mesh = &scene->meshes[i];
        memcpy(vertices + uploaded[i].first_vertex, mesh->vertices, mesh->vertex_count * sizeof *vertices);
        memcpy(triangles + uploaded[i].first_triangle, mesh->indices, mesh->triangle_count * sizeof *triangles);
    }
    tracer->inputs[INPUT_VERTICES] = ADDRESS(client_buffer(client, vertices, vertex_count * sizeof *vertices));
    tracer->inputs[INPUT_TRIANGLES] = ADDRESS(client_buffer(client, triangles, triangle_count * sizeof *triangles));
    client_drop(client, vertices);
    client_drop(client, triangles);
    return uploaded;
}

/* All in one list, so that the small ones are built side by side. */
static void build_meshes(struct tracer *tracer, const struct scene *scene, struct uploaded_mesh *uploaded)
{
    struct client *client = tracer->client;
    for (uint32_t i = 0; i < scene->mesh_count; i++) {
        D3D12_RAYTRACING_GEOMETRY_DESC geometry = { .Triangles = {
                                                        .IndexFormat = DXGI_FORMAT_R32_UINT,
                                                        .VertexFormat = DXGI_FORMAT_R32G32B32_FLOAT,
                                                        .IndexCount = 3 * scene->meshes[i].triangle_count,
                                                        .VertexCount = scene->meshes[i].vertex_count,
                                                        .IndexBuffer = tracer->inputs[INPUT_TRIANGLES] +
                                                                       uploaded[i].first_triangle * sizeof(uint32_t[3]),
                                                        .VertexBuffer = { tracer->inputs[INPUT_VERTICES] +
                                                                              uploaded[i].first_vertex *
                                                                                  sizeof(struct vertex),
                                                                          sizeof(struct vertex) },
                                                    } };
        if (geometry.Triangles.IndexCount == 0)
            continue;
        client_build_desc build =
            client_prepare_build(client, client_bottom_inputs(&geometry, 1, BUILD_FLAG(PREFER_FAST_TRACE)));
        ID3D12GraphicsCommandList4_BuildRaytracingAccelerationStructure(client->list, &build, 0, NULL);
        uploaded[i].bottom_level = build.DestAccelerationStructureData;
    }
    client_submit(client);
}

static void upload_objects(struct tracer *tracer, const struct scene *scene)
{
    struct client *client = tracer->client;
    struct uploaded_mesh *meshes = upload_meshes(tracer, scene);
    build_meshes(tracer, scene, meshes);
    struct object *objects = client_alloc(client, scene->instance_count * sizeof *objects);
    D3D12_RAYTRACING_INSTANCE_DESC *descs = client_alloc(client, scene->instance_count * sizeof *descs);
    for (uint32_t i = 0; i < scene->instance_count; i++) {
        const struct instance *instance = &scene->instances[i];
        const struct uploaded_mesh *mesh = &meshes[instance->mesh];
        objects[i] = (struct object){ .first_vertex = mesh->first_vertex, mesh->first_triangle, instance->material };
        descs[i] = client_instance(mesh->bottom_level);
        if (scene->materials[instance->material].cutoff == 0)
            descs[i].Flags = D3D12_RAYTRACING_INSTANCE_FLAG_FORCE_OPAQUE;
        memcpy(objects[i].transform, instance->transform, sizeof instance->transform);
        memcpy(descs[i].Transform, instance->transform, sizeof instance->transform);
    }
    tracer->inputs[INPUT_OBJECTS] = ADDRESS(client_buffer(client, objects, scene->instance_count * sizeof *objects));
    tracer->inputs[INPUT_STRUCTURE] =
        client_build(client, client_top_inputs(client, descs, scene->instance_count, BUILD_FLAG(PREFER_FAST_TRACE)));
}

static float triangle_area(const struct mesh *mesh, const struct instance *instance, uint32_t triangle)
{
    float3 corners[3];
    for (int i = 0; i < 3; i++)
        corners[i] =
            transform_point(instance->transform, load3(mesh->vertices[mesh->indices[3 * triangle + i]].position));
    float area = length(cross(corners[1] - corners[0], corners[2] - corners[0])) / 2;
    return isfinite(area) ? area : 0;
}

static float brightness(const struct scene *scene, const struct instance *instance)
{
    return dot(load3(scene->materials[instance->material].emission), 1);
}

/* Lists the emitting triangles, to be chosen in proportion to area times brightness. */
static void upload_lights(struct tracer *tracer, const struct scene *scene)
{
    size_t count = 0;
    for (uint32_t i = 0; i < scene->instance_count; i++)
        if (brightness(scene, &scene->instances[i]) > 0)
            count += scene->meshes[scene->instances[i].mesh].triangle_count;
    struct light *lights = client_alloc(tracer->client, count * sizeof *lights), *next = lights;
    double total = 0;
    for (uint32_t i = 0; i < scene->instance_count; i++) {
        const struct instance *instance = &scene->instances[i];
        const struct mesh *mesh = &scene->meshes[instance->mesh];
        for (uint32_t j = 0; brightness(scene, instance) > 0 && j < mesh->triangle_count; j++) {
            total += brightness(scene, instance) * triangle_area(mesh, instance, j);
            *next++ = (struct light){ i, j, total };
        }
    }
    for (size_t i = 0; total > 0 && i < count; i++)
        lights[i].cumulative_share /= total;
    tracer->constants.light_count = total > 0 ? count : 0;
    tracer->constants.light_area_scale = total > 0 ? 1 / total : 0;
    tracer->inputs[INPUT_LIGHTS] = ADDRESS(client_buffer(tracer->client, lights, count * sizeof *lights));
}

static void upload_materials(struct tracer *tracer, const struct scene *scene)
{
    struct client *client = tracer->client;
    struct client_descriptors views =
        client_descriptors(client, D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV, scene->texture_count);
    for (uint32_t i = 0; i < scene->texture_count; i++) {
        const struct texture *from = &scene->textures[i];
        D3D12_RESOURCE_DESC desc = client_texture_desc(DXGI_FORMAT_R8G8B8A8_UNORM_SRGB, from->width, from->height, 0);
        ID3D12Resource *texture =
            client_texture(client, &desc, from->rgba, D3D12_RESOURCE_STATE_NON_PIXEL_SHADER_RESOURCE);
        ID3D12Device5_CreateShaderResourceView(client->device, texture, NULL, client_descriptor(views, i));
    }
    tracer->textures = views.gpu;
    tracer->inputs[INPUT_MATERIALS] =
        ADDRESS(client_buffer(client, scene->materials, scene->material_count * sizeof *scene->materials));
}

static void create_pipeline(struct tracer *tracer, uint32_t width, uint32_t height)
{
    struct client *client = tracer->client;
    const D3D12_TEXTURE_ADDRESS_MODE wrap = D3D12_TEXTURE_ADDRESS_MODE_WRAP;
    D3D12_ROOT_SIGNATURE_DESC root = {
        CLIENT_COUNTED(D3D12_ROOT_PARAMETER, ROOT_SRV(0), ROOT_SRV(1), ROOT_SRV(2), ROOT_SRV(3), ROOT_SRV(4),
                       ROOT_SRV(5), ROOT_UAV(0), ROOT_UAV(1), ROOT_UAV(2),
                       ROOT_TABLE(ROOT_RANGE(SRV, 0, UINT32_MAX, 1)), ROOT_CONSTANTS(0, sizeof tracer->constants / 4)),
        CLIENT_COUNTED(D3D12_STATIC_SAMPLER_DESC, { D3D12_FILTER_MIN_MAG_LINEAR_MIP_POINT, wrap, wrap, wrap }),
    };
    tracer->root = client_root_signature(client, &root);
    struct client_ray_pipeline desc = {
        .library = { tracer_dxil, tracer_dxil_size },
        .root = tracer->root,
        .groups = { { "surface", "closest_hit", "any_hit" } },
        .payload_size = 20,
        .attribute_size = 8,
    };
    tracer->pipeline = client_ray_pipeline(client, &desc);
    tracer->trace = client_rays(client, tracer->pipeline, "trace", "miss", "surface", width, height);
    tracer->develop = client_rays(client, tracer->pipeline, "develop", NULL, NULL, width, height);
}

static struct tracer_constants view_constants(const struct scene *scene, struct tracer_settings settings)
{
    struct camera camera = scene->camera;
    struct camera_axes axes = camera_axes(camera, (float)settings.width / settings.height);
    float distance = length(camera.target - camera.eye);
    struct tracer_constants constants = {
        .lens_radius = settings.lens_radius,
        .focus_distance = distance,
        .epsilon = 4e-6f,
        .exposure = exp2f(settings.exposure),
        .lamp_power = 0.7f * settings.lamp * distance * distance,
        .bounces = settings.bounces,
    };
    store3(constants.eye, camera.eye);
    store3(constants.forward, axes.forward);
    store3(constants.right, axes.right);
    store3(constants.up, axes.up);
    store3(constants.sun, normalize(FLOAT3(-0.75f, 0.6f, 0.25f)));
    store3(constants.lamp, camera.eye + distance * (0.25f * axes.forward + FLOAT3(0, 0.08f, 0)));
    return constants;
}

struct tracer tracer_create(struct client *client, const struct scene *scene, struct tracer_settings settings)
{
    size_t pixels = (size_t)settings.width * settings.height;
    struct tracer tracer = {
        .client = client,
        .constants = view_constants(scene, settings),
        .film = client_buffer(client, NULL, pixels * sizeof(float[3])),
        .picture = client_buffer(client, NULL, pixels * 4),
        .ray_count = client_buffer(client, NULL, settings.height * sizeof(uint32_t)),
    };
    upload_objects(&tracer, scene);
    upload_lights(&tracer, scene);
    upload_materials(&tracer, scene);
    create_pipeline(&tracer, settings.width, settings.height);
    return tracer;
}

static double dispatch(struct tracer *tracer, const D3D12_DISPATCH_RAYS_DESC *grid)
{
    ID3D12GraphicsCommandList4 *list = tracer->client->list;
    client_bind_heaps(tracer->client);
    ID3D12GraphicsCommandList4_SetComputeRootSignature(list, tracer->root);
    for (uint32_t i = 0; i < COUNT(tracer->inputs); i++)
        ID3D12GraphicsCommandList4_SetComputeRootShaderResourceView(list, i, tracer->inputs[i]);
    ID3D12GraphicsCommandList4_SetComputeRootUnorderedAccessView(list, PARAMETER_FILM, ADDRESS(tracer->film));
    ID3D12GraphicsCommandList4_SetComputeRootUnorderedAccessView(list, PARAMETER_PICTURE, ADDRESS(tracer->picture));
    ID3D12GraphicsCommandList4_SetComputeRootUnorderedAccessView(list, PARAMETER_RAY_COUNT, ADDRESS(tracer->ray_count));
    ID3D12GraphicsCommandList4_SetComputeRootDescriptorTable(list, PARAMETER_TEXTURES, tracer->textures);
    ID3D12GraphicsCommandList4_SetComputeRoot32BitConstants(list, PARAMETER_CONSTANTS, sizeof tracer->constants / 4,
                                                            &tracer->constants, 0);
    ID3D12GraphicsCommandList4_SetPipelineState1(list, tracer->pipeline);
    ID3D12GraphicsCommandList4_DispatchRays(list, grid);
    return client_submit(tracer->client);
}

/* The device counts each row's rays in 32 bits, so the counts are collected after every dispatch. */
static void collect_ray_counts(struct tracer *tracer)
{
    size_t size = tracer->trace.Height * sizeof(uint32_t);
    uint32_t *counts = client_read(tracer->client, tracer->ray_count, 0, size);
    for (uint32_t y = 0; y < tracer->trace.Height; y++)
        tracer->rays += counts[y];
    client_write(tracer->client, tracer->ray_count, 0, memset(counts, 0, size), size);
    client_drop(tracer->client, counts);
}

void tracer_sample(struct tracer *tracer, uint32_t count)
{
    tracer->constants.sample_count = count;
    tracer->seconds += dispatch(tracer, &tracer->trace);
    tracer->constants.first_sample += count;
    collect_ray_counts(tracer);
}

uint8_t *tracer_picture(struct tracer *tracer)
{
    dispatch(tracer, &tracer->develop);
    return client_read(tracer->client, tracer->picture, 0, (size_t)tracer->trace.Width * tracer->trace.Height * 4);
}
