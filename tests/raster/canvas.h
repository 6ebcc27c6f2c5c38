/* A target to draw on, and vertices given in its pixels. */
#pragma once

#include "client/graphics.h"
#include "harness/test.h"

#include <math.h>
#include <string.h>

#define RECORD(method, ...) ID3D12GraphicsCommandList4_##method(t->list, ##__VA_ARGS__)
#define TOPOLOGY(name) D3D_PRIMITIVE_TOPOLOGY_##name
#define FLOAT4 DXGI_FORMAT_R32G32B32A32_FLOAT

struct point {
    float position[4], color[4];
};

/* The root parameters. */
enum { ROOT_CONSTANT, ROOT_COUNTS, ROOT_HISTORY, ROOT_SCENE };

struct canvas {
    struct client *t;
    uint32_t width, height, samples;
    struct client_target color, depth; /* Without a format, either is absent. */
    ID3D12RootSignature *root;
};

/* Cleared to zeros, and to a depth of 1. */
struct canvas make_canvas(struct client *t, uint32_t width, uint32_t height, uint32_t samples, DXGI_FORMAT color,
                          DXGI_FORMAT depth);
void canvas_clear(const struct canvas *canvas);
/* With the shaders vertex.hlsl and pixel.hlsl, or their variants, and the depth test LESS if there is a depth. */
D3D12_GRAPHICS_PIPELINE_STATE_DESC canvas_desc(const struct canvas *canvas, const char *vertex, const char *pixel);
ID3D12PipelineState *canvas_pipeline(const struct canvas *canvas, const char *pixel);
/* Adds each fragment to the target. */
ID3D12PipelineState *canvas_adding_pipeline(const struct canvas *canvas, D3D12_GRAPHICS_PIPELINE_STATE_DESC desc);

/* Sets the root signature and the viewport and, unless a pass has, the targets. */
void canvas_bind(const struct canvas *canvas, bool targets);
void canvas_constant(const struct canvas *canvas, float x, float y, float z, float w);
void canvas_prepare(const struct canvas *canvas, ID3D12PipelineState *pipeline, D3D_PRIMITIVE_TOPOLOGY topology,
                    const struct point *points, uint32_t count);
void canvas_draw(const struct canvas *canvas, ID3D12PipelineState *pipeline, D3D_PRIMITIVE_TOPOLOGY topology,
                 const struct point *points, uint32_t count);
/* A rectangle of one value. */
void canvas_fill(const struct canvas *canvas, ID3D12PipelineState *pipeline, D3D12_RECT rect, float depth, float value);
/* The colour, averaged over the samples. The canvas is bound again afterwards. */
void *canvas_read(const struct canvas *canvas);

/* All four channels of the colour are `value`. */
struct point at(const struct canvas *canvas, double x, double y, float depth, float value);
/* The same place on the screen. */
struct point with_w(struct point point, float w);
/* On the rasteriser's grid of 256 steps to a pixel. */
double random_snapped(int low, int high);

/* Fails unless the red channel of every pixel of a float target is within `tolerance` of `want`, which uses x and y. */
#define EXPECT_RED(canvas, channels, want, tolerance)                                          \
    do {                                                                                       \
        const float *got_ = canvas_read(canvas);                                               \
        for (int y = 0; y < (int)(canvas)->height; y++)                                        \
            for (int x = 0; x < (int)(canvas)->width; x++, got_ += (channels))                 \
                if (!(fabs(*got_ - (double)(want)) <= (tolerance)))                            \
                    fail_msg("pixel (%d, %d) is %.9g, not %.9g", x, y, *got_, (double)(want)); \
    } while (0)
