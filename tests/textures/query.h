/* Runs queries of textures through query.hlsl. */
#pragma once

#include "harness/test.h"

enum operation {
    SAMPLE_LEVEL,
    SAMPLE_GRAD,
    SAMPLE_BIAS,
    GATHER_GREEN,
    COMPARE,
    LOAD,
    SAMPLE_OFFSET,
    DIMENSIONS,
    LEVEL_OF_DETAIL
};
enum shape { ARRAY_1D, PLAIN_2D, ARRAY_2D, VOLUME, CUBE_ARRAY, SHAPES };
enum { WAVE = 16, VIEWS_MAX = 8 };

struct query {
    float at[4];
    float dx[3], dy[3];
    float lod, reference;
    int32_t offset[2];
    uint32_t view;
};

struct asker {
    ID3D12RootSignature *root;
    ID3D12PipelineState *pipeline;
    struct client_descriptors views, samplers;
};

struct asker make_asker(struct client *t, enum shape shape);
/* Trilinear and wrapping, with no limits. */
D3D12_SAMPLER_DESC default_sampler(void);
/* A null description is the default view. */
void set_view(struct client *t, const struct asker *asker, uint32_t slot, ID3D12Resource *texture,
              const D3D12_SHADER_RESOURCE_VIEW_DESC *desc);
/* `count` is a multiple of WAVE. Returns four floats for each query. A null sampler keeps the last, at first the
 * default. */
float *ask(struct client *t, const struct asker *asker, const D3D12_SAMPLER_DESC *sampler, enum operation operation,
           const struct query *queries, uint32_t count);
