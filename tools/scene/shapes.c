/* Meshes made from formulas. */
#include "scene/scene.h"

static void add_quad(uint32_t *indices, uint32_t corner, uint32_t pitch)
{
    const uint32_t offsets[] = { 0, 1, pitch + 1, 0, pitch + 1, pitch };
    for (size_t i = 0; i < COUNT(offsets); i++)
        indices[i] = corner + offsets[i];
}

static void smooth_normals(struct mesh *mesh, uint32_t columns, uint32_t rows)
{
    for (uint32_t y = 0; y <= rows; y++)
        for (uint32_t x = 0; x <= columns; x++) {
            struct vertex *at = &mesh->vertices[y * (columns + 1) + x];
            ptrdiff_t above = y > 0 ? columns + 1 : 0, below = y < rows ? columns + 1 : 0;
            float3 normal = cross(load3(at[x < columns].position) - load3(at[-(x > 0)].position),
                                  load3(at[below].position) - load3(at[-above].position));
            if (length(normal) > 0)
                store3(at->normal, normalize(normal));
        }
}

uint32_t scene_add_surface(struct scene *scene, uint32_t columns, uint32_t rows, float3 (*point)(float u, float v))
{
    uint32_t index = scene_add_mesh(scene, (columns + 1) * (rows + 1), 2 * columns * rows);
    struct mesh *mesh = &scene->meshes[index];
    for (uint32_t y = 0, i = 0; y <= rows; y++)
        for (uint32_t x = 0; x <= columns; x++, i++) {
            struct vertex *vertex = &mesh->vertices[i];
            vertex->uv[0] = (float)x / columns;
            vertex->uv[1] = (float)y / rows;
            store3(vertex->position, point(vertex->uv[0], vertex->uv[1]));
            if (x < columns && y < rows)
                add_quad(mesh->indices + 6 * (y * columns + x), i, columns + 1);
        }
    smooth_normals(mesh, columns, rows);
    return index;
}

uint32_t scene_add_box(struct scene *scene)
{
    uint32_t index = scene_add_mesh(scene, 24, 12);
    struct mesh *mesh = &scene->meshes[index];
    for (uint32_t i = 0; i < 24; i++) {
        uint32_t face = i / 4, axis = face / 2, side = face % 2;
        struct vertex *vertex = &mesh->vertices[i];
        vertex->uv[0] = (i & 1) == side;
        vertex->uv[1] = i >> 1 & 1;
        vertex->position[axis] = side - 0.5f;
        vertex->position[(axis + 1) % 3] = vertex->uv[0] - 0.5f;
        vertex->position[(axis + 2) % 3] = vertex->uv[1] - 0.5f;
        vertex->position[1] += 0.5f;
        if (i % 4 == 0)
            add_quad(mesh->indices + 6 * face, i, 2);
    }
    return index;
}

static float3 revolve(float u, float radius, float height)
{
    return FLOAT3(radius * sinf(2 * PI * u), height, radius * cosf(2 * PI * u));
}

float3 ball_point(float u, float v) { return revolve(u, sinf(PI * v), -cosf(PI * v)); }

float3 vase_point(float u, float v) { return revolve(u, 0.17f + 0.11f * sinf(6.2f * v - 0.3f), v); }

static float3 knot_center(float u)
{
    float angle = 2 * PI * u;
    return FLOAT3(sinf(angle) + 2 * sinf(2 * angle), cosf(angle) - 2 * cosf(2 * angle), -sinf(3 * angle));
}

float3 knot_point(float u, float v, float radius)
{
    float3 along = normalize(knot_center(u + 0.004f) - knot_center(u - 0.004f));
    float3 side = normalize(cross(along, FLOAT3(0, 0, 1)));
    return knot_center(u) + radius * (sinf(2 * PI * v) * side + cosf(2 * PI * v) * cross(along, side));
}
