/* Scenes in host memory, for the renderer and the benchmark. They are right-handed, with y up. */
#pragma once

#include "client/client.h"
#include "scene/vector.h"

enum { NO_TEXTURE = -1 };

struct vertex {
    float position[3], normal[3], uv[2]; /* A zero normal means flat shading. */
    uint8_t dimming[4];                  /* 255 less the vertex's colour, with a gamma of 2, so that zeros are white. */
};

struct mesh {
    struct vertex *vertices;
    uint32_t *indices;
    uint32_t vertex_count, triangle_count;
};

struct instance {
    float transform[3][4];
    uint32_t mesh, material;
};

struct material {
    float color[3], alpha;
    float emission[3];
    float cutoff; /* Above zero: holes where alpha is less. Below zero: alpha is the chance of a hit. Zero: opaque. */
    float metallic, roughness, glass;
    int32_t color_texture, emission_texture;
};

struct texture {
    uint32_t width, height;
    uint8_t *rgba; /* sRGB, top row first. */
};

struct camera {
    float3 eye, target;
    float degrees; /* The field of view, top to bottom. */
};

struct bounds {
    float3 low, high;
};

static inline float3 middle(struct bounds bounds) { return (bounds.low + bounds.high) / 2; }

struct scene {
    struct client *owner; /* Of all the memory. */
    struct mesh *meshes;
    struct instance *instances;
    struct material *materials;
    struct texture *textures;
    uint32_t mesh_count, instance_count, material_count, texture_count;
    struct camera camera;
};

/* Each returns the index of what it added. */
uint32_t scene_add_mesh(struct scene *scene, uint32_t vertex_count, uint32_t triangle_count);
uint32_t scene_add_instance(struct scene *scene, struct instance instance);
uint32_t scene_add_material(struct scene *scene, struct material material);
uint32_t scene_add_texture(struct scene *scene, uint32_t width, uint32_t height);
/* Adds an instance: scaled, then turned about y, then moved. */
void scene_place(struct scene *scene, uint32_t mesh, uint32_t material, float3 position, float3 scale, float radians);

uint64_t scene_triangle_count(const struct scene *scene);
/* The greatest dot product of the direction with a vertex. */
float scene_reach(const struct scene *scene, float3 direction);
struct bounds scene_bounds(const struct scene *scene);

/* Reads any format that assimp does, and leaves the camera alone. */
void scene_load(struct scene *scene, const char *path);

/* Meshes. */

/* Uploads the vertices and the indices. */
D3D12_RAYTRACING_GEOMETRY_DESC mesh_geometry(struct client *client, const struct mesh *mesh);

/* A grid over the unit square, with smooth normals. */
uint32_t scene_add_surface(struct scene *scene, uint32_t columns, uint32_t rows, float3 (*point)(float u, float v));
uint32_t scene_add_box(struct scene *scene); /* Of size 1, standing on the origin. */
float3 ball_point(float u, float v);         /* Of radius 1, about the origin. */
float3 vase_point(float u, float v);         /* Of height 1, standing on the origin. */
/* A point at `radius` from a trefoil knot that reaches 3 from the origin in x and y. */
float3 knot_point(float u, float v, float radius);

/* Cameras. */

/* The ray through (x, y), each from -1 to 1 with y up, has the direction forward + x * right + y * up. */
struct camera_axes {
    float3 forward, right, up;
};
struct camera_axes camera_axes(struct camera camera, float aspect);
/* Shows the whole scene from the front right, a little from above. */
struct camera camera_outside(const struct scene *scene, float degrees, float aspect);
/* Looks across a room from near one corner. */
struct camera camera_inside(const struct scene *scene, float degrees);
