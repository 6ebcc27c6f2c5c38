/* Traces given rays through trace.hlsl. */
#pragma once

#include "harness/test.h"

struct ray {
    float origin[3], t_min, direction[3], t_max;
    uint32_t flags, mask;
};

/* The kind is 0 for a miss. Candidates with an odd primitive index are ignored. */
struct outcome {
    float t;
    uint32_t instance, geometry, primitive, kind;
    float barycentrics[2];
    uint32_t candidates, order;
};
enum { SPHERE_KIND = 1, FRONT_KIND = 254, BACK_KIND = 255 };
/* An instance's contribution to the hit group's index. */
enum { TRIANGLE_RECORD, SPHERE_RECORD };

struct tracer {
    ID3D12RootSignature *root;
    ID3D12StateObject *pipeline;
    ID3D12PipelineState *query;
    D3D12_DISPATCH_RAYS_DESC desc;
    D3D12_GPU_VIRTUAL_ADDRESS scene;
    D3D12_GPU_VIRTUAL_ADDRESS spheres; /* A centre and a radius for each box's index. */
};

/* Neighbours that run side by side are traced as packets, so the order of rays decides which loop gets them. */
enum route { TRACED, TRACED_SHUFFLED, QUERIED, QUERIED_SHUFFLED, ROUTE_COUNT };

struct tracer tracer_create(struct client *t, D3D12_GPU_VIRTUAL_ADDRESS scene);
/* Gives the buffer that the outcomes will be in. */
ID3D12Resource *record_rays(struct client *t, const struct tracer *tracer, bool by_query, const struct ray *rays,
                            uint32_t count);
/* The outcomes are in the order of the rays, whatever the route. */
struct outcome *trace_rays(struct client *t, const struct tracer *tracer, enum route route, const struct ray *rays,
                           uint32_t count);
void expect_same_outcomes(const struct outcome *got, const struct outcome *want, uint32_t count, const char *what);
/* Takes every route, and expects the same bits from each. */
struct outcome *trace_every_way(struct client *t, const struct tracer *tracer, const struct ray *rays, uint32_t count);
