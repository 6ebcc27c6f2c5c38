/* Traces given rays through probe.hlsl, which reports what its shaders saw. */
#pragma once

#include "harness/test.h"

struct probe {
    float origin[3], t_min, direction[3], t_max;
    uint32_t flags, mask, contribution, multiplier, miss;
};

struct report {
    uint32_t stage, record, any_hits, flags;
    float t_min, t, origin[3], direction[3];
    uint32_t instance, id, geometry, primitive, kind;
    float attributes[2], object_origin[3], object_direction[3], to_world[3][4], to_object[3][4];
};

enum { NO_SHADER, MISS, HIT };
/* What the any-hit shader does is its record's index, modulo 3. */
enum { ACCEPT, IGNORE, END_SEARCH };
/* The hit groups from BOX_RECORD on are procedural. Each box holds a plane, at the z of its geometry's index. */
enum { BOX_KIND = 77, BOX_RECORD = 60, HIT_RECORDS = 2 * BOX_RECORD, MISS_RECORDS = 4 };
enum route { BY_TRACE_RAY, BY_QUERY_IN_RAY_GENERATION, BY_QUERY_IN_COMPUTE, ROUTE_COUNT };

struct prober {
    ID3D12RootSignature *root;
    ID3D12StateObject *pipeline;
    ID3D12PipelineState *compute;
    D3D12_DISPATCH_RAYS_DESC rays; /* A test may change its miss and hit group tables. */
};

struct prober prober_create(struct client *t, D3D12_RAYTRACING_PIPELINE_FLAGS flags);
/* Gives the buffer that the reports will be in. */
ID3D12Resource *probe_record(struct client *t, const struct prober *prober, enum route route,
                             D3D12_GPU_VIRTUAL_ADDRESS scene, const struct probe *probes, uint32_t count);
struct report *probe_all(struct client *t, const struct prober *prober, enum route route,
                         D3D12_GPU_VIRTUAL_ADDRESS scene, const struct probe *probes, uint32_t count);
struct report probe_one(struct client *t, const struct prober *prober, enum route route,
                        D3D12_GPU_VIRTUAL_ADDRESS scene, struct probe probe);

/* From (0.25, 0.25, -1) along z, which meets the front of unit_triangle at a t of 1. */
static const struct probe straight_probe = { { 0.25f, 0.25f, -1 }, 0, { 0, 0, 1 }, 100, .mask = 0xff };
static const float unit_triangle[3][3] = { { 0, 0, 0 }, { 0, 1, 0 }, { 1, 0, 0 } };
