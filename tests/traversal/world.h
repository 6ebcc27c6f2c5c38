/* A random scene, and what a ray should find in it, by brute force in doubles. */
#pragma once

#include "traversal/tracer.h"

enum { MESHES = 3, MESH_GEOMETRIES = 2, GEOMETRY_TRIANGLES = 160, SPHERES = 60, MAX_INSTANCES = 24 };

/* A mesh's first geometry is opaque. The mesh after the last is the spheres, which are not. */
struct world {
    float triangles[MESHES][MESH_GEOMETRIES][GEOMETRY_TRIANGLES][3][3];
    float spheres[SPHERES][4];
    uint32_t instance_count, meshes[MAX_INSTANCES];
    D3D12_RAYTRACING_INSTANCE_DESC instances[MAX_INSTANCES];
};

/* Within a few units of the origin. A single instance is of the given mesh. */
void world_generate(struct world *world, uint32_t instance_count, uint32_t first_mesh);
struct tracer world_build(struct client *t, struct world *world, client_build_flags flags);
/* Bundles of rays that run side by side, in every way that renderers make them, with every kind of flag. */
void world_rays(struct ray *rays, uint32_t count);
/* Fails if the outcome is wrong. False if the ray passes too near an edge or an end to tell. */
bool world_check(const struct world *world, const struct ray *ray, const struct outcome *outcome);
