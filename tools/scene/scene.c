/* Adding to a scene, and measuring it. */
#include "scene/scene.h"

/* Makes room for one more. An array's capacity is the power of two at or above its count. */
static void *grow(struct scene *scene, void *array, uint32_t count, size_t size)
{
    if (count & (count - 1))
        return array;
    void *larger = client_alloc(scene->owner, (count ? 2 * (size_t)count : 1) * size);
    if (count) {
        memcpy(larger, array, count * size);
        client_drop(scene->owner, array);
    }
    return larger;
}

#define APPEND(array, count, value)                                                                            \
    (scene->array = grow(scene, scene->array, scene->count, sizeof value), scene->array[scene->count] = value, \
     scene->count++)

uint32_t scene_add_mesh(struct scene *scene, uint32_t vertex_count, uint32_t triangle_count)
{
    struct mesh mesh = {
        .vertices = client_alloc(scene->owner, vertex_count * sizeof(struct vertex)),
        .indices = client_alloc(scene->owner, triangle_count * sizeof(uint32_t[3])),
        .vertex_count = vertex_count,
        .triangle_count = triangle_count,
    };
    return APPEND(meshes, mesh_count, mesh);
}

uint32_t scene_add_instance(struct scene *scene, struct instance instance)
{
    return APPEND(instances, instance_count, instance);
}

uint32_t scene_add_material(struct scene *scene, struct material material)
{
    return APPEND(materials, material_count, material);
}

uint32_t scene_add_texture(struct scene *scene, uint32_t width, uint32_t height)
{
    struct texture texture = { width, height, client_alloc(scene->owner, (size_t)width * height * 4) };
    return APPEND(textures, texture_count, texture);
}

void scene_place(struct scene *scene, uint32_t mesh, uint32_t material, float3 position, float3 scale, float radians)
{
    float cosine = cosf(radians), sine = sinf(radians);
    scene_add_instance(scene, (struct instance){ { { cosine * scale.x, 0, sine * scale.z, position.x },
                                                   { 0, scale.y, 0, position.y },
                                                   { -sine * scale.x, 0, cosine * scale.z, position.z } },
                                                 mesh,
                                                 material });
}

uint64_t scene_triangle_count(const struct scene *scene)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < scene->instance_count; i++)
        count += scene->meshes[scene->instances[i].mesh].triangle_count;
    return count;
}

float scene_reach(const struct scene *scene, float3 direction)
{
    float reach = -INFINITY;
    for (uint32_t i = 0; i < scene->instance_count; i++) {
        const struct instance *instance = &scene->instances[i];
        const struct mesh *mesh = &scene->meshes[instance->mesh];
        for (uint32_t j = 0; j < mesh->vertex_count; j++) {
            float along = dot(direction, transform_point(instance->transform, load3(mesh->vertices[j].position)));
            if (isfinite(along) && along > reach)
                reach = along;
        }
    }
    return reach;
}

struct bounds scene_bounds(const struct scene *scene)
{
    struct bounds bounds;
    for (int axis = 0; axis < 3; axis++) {
        float3 direction = FLOAT3(axis == 0, axis == 1, axis == 2);
        bounds.low[axis] = -scene_reach(scene, -direction);
        bounds.high[axis] = scene_reach(scene, direction);
    }
    return bounds;
}

D3D12_RAYTRACING_GEOMETRY_DESC mesh_geometry(struct client *client, const struct mesh *mesh)
{
    return client_strided_triangles(client, mesh->vertices, sizeof *mesh->vertices, mesh->vertex_count, mesh->indices,
                                    3 * mesh->triangle_count);
}
