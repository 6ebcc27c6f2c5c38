/* What the ray and build rows share: rays, structures, and one way to trace on every side. */
#pragma once

#include "bench.h"

/* These three are also in tracing.hlsli. */
struct ray {
    float origin[3], near, direction[3], far;
};
struct hit {
    float distance;     /* Negative for a miss. For a path, its radiance. */
    uint32_t primitive; /* For a path, how many rays it took. */
};
struct tracing_constants {
    float light[3], epsilon;
    uint32_t width, height;
};

enum trace_kind { TRACE_CLOSEST, TRACE_OCCLUSION, TRACE_ANY_HIT, TRACE_SPHERES, TRACE_QUERY, TRACE_PATH };

/* A scene on one device. */
struct device_scene {
    D3D12_GPU_VIRTUAL_ADDRESS top_level, vertices, indices;
};

/* A scene on every side. */
struct tracing {
    struct tracing_constants constants;
    struct device_scene scenes[2];
    struct embree_scene *embree; /* Null without Embree. */
    struct ray *camera_rays, *diffuse_rays;
};

/* A row's `prepare`: fills the workload's `tracing`. */
void tracing_prepare(struct bench *bench);
struct ray *camera_rays(struct bench *bench, struct camera camera);
D3D12_RAYTRACING_GEOMETRY_DESC workload_geometry(struct client *client, const struct workload *workload);
struct device_scene device_scene(struct client *client, const struct workload *workload);

/* One ray for each pixel, on one device. */
struct device_trace {
    struct client *client;
    const struct tracing_constants *constants;
    struct device_scene scene;
    ID3D12RootSignature *root;
    ID3D12StateObject *ray_pipeline;
    ID3D12PipelineState *compute_pipeline;
    D3D12_DISPATCH_RAYS_DESC grid;
    ID3D12Resource *rays, *hits;
};
struct device_trace *device_trace_create(struct client *client, enum trace_kind kind, struct device_scene scene,
                                         const struct tracing_constants *constants, const struct ray *rays);
double device_trace_run(void *context); /* A trial, on a device_trace. */
struct hit *device_trace_hits(struct device_trace *trace);

/* Times every side, and checks weft's hits against the others'. */
struct result trace_everywhere(struct bench *bench, const struct tracing *tracing, enum trace_kind kind,
                               const struct ray *rays);
void check_hits(struct bench *bench, struct result *result, const struct tracing_constants *constants,
                const struct hit *ours, const struct hit *theirs);
