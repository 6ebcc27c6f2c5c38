#include "canvas.h"

struct canvas make_canvas(struct client *t, uint32_t width, uint32_t height, uint32_t samples, DXGI_FORMAT color,
                          DXGI_FORMAT depth)
{
    struct canvas canvas = { t, width, height, samples };
    canvas.root = ROOT_SIGNATURE(
        t, D3D12_ROOT_SIGNATURE_FLAG_ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT | D3D12_ROOT_SIGNATURE_FLAG_ALLOW_STREAM_OUTPUT,
        ROOT_CONSTANTS(0, 4), ROOT_UAV(0), ROOT_UAV(1), ROOT_SRV(0));
    if (color)
        canvas.color = client_target(t, color, width, height, samples, 1);
    if (depth)
        canvas.depth = client_target(t, depth, width, height, samples, 1);
    canvas_clear(&canvas);
    canvas_bind(&canvas, true);
    return canvas;
}

void canvas_clear(const struct canvas *canvas)
{
    struct client *t = canvas->t;
    if (canvas->color.resource)
        RECORD(ClearRenderTargetView, canvas->color.view, (const float[4]){ 0 }, 0, NULL);
    if (canvas->depth.resource)
        RECORD(ClearDepthStencilView, canvas->depth.view, D3D12_CLEAR_FLAG_DEPTH | D3D12_CLEAR_FLAG_STENCIL, 1, 0, 0,
               NULL);
}

D3D12_GRAPHICS_PIPELINE_STATE_DESC canvas_desc(const struct canvas *canvas, const char *vertex, const char *pixel)
{
    static const D3D12_INPUT_ELEMENT_DESC elements[] = { { "POSITION", 0, FLOAT4 },
                                                         { "COLOR", 0, FLOAT4, 0, D3D12_APPEND_ALIGNED_ELEMENT } };
    D3D12_GRAPHICS_PIPELINE_STATE_DESC desc = client_graphics_desc(
        canvas->root, load_shader(canvas->t, vertex),
        pixel ? load_shader(canvas->t, pixel) : (D3D12_SHADER_BYTECODE){ 0 }, canvas->color.format);
    desc.InputLayout = (D3D12_INPUT_LAYOUT_DESC){ elements, COUNT(elements) };
    desc.SampleDesc.Count = canvas->samples;
    if (canvas->depth.resource)
        client_test_depth(&desc, canvas->depth.format, D3D12_COMPARISON_FUNC_LESS);
    return desc;
}

ID3D12PipelineState *canvas_pipeline(const struct canvas *canvas, const char *pixel)
{
    D3D12_GRAPHICS_PIPELINE_STATE_DESC desc = canvas_desc(canvas, "vertex", pixel);
    return client_graphics_pipeline(canvas->t, &desc);
}

ID3D12PipelineState *canvas_adding_pipeline(const struct canvas *canvas, D3D12_GRAPHICS_PIPELINE_STATE_DESC desc)
{
    client_blend(&desc, D3D12_BLEND_ONE, D3D12_BLEND_ONE);
    return client_graphics_pipeline(canvas->t, &desc);
}

void canvas_bind(const struct canvas *canvas, bool targets)
{
    struct client *t = canvas->t;
    RECORD(SetGraphicsRootSignature, canvas->root);
    client_set_viewport(t, canvas->width, canvas->height);
    if (targets)
        RECORD(OMSetRenderTargets, canvas->color.resource != NULL, &canvas->color.view, FALSE,
               canvas->depth.resource ? &canvas->depth.view : NULL);
}

void canvas_constant(const struct canvas *canvas, float x, float y, float z, float w)
{
    struct client *t = canvas->t;
    const float values[4] = { x, y, z, w };
    RECORD(SetGraphicsRoot32BitConstants, ROOT_CONSTANT, 4, values, 0);
}

void canvas_prepare(const struct canvas *canvas, ID3D12PipelineState *pipeline, D3D_PRIMITIVE_TOPOLOGY topology,
                    const struct point *points, uint32_t count)
{
    struct client *t = canvas->t;
    uint32_t size = count * sizeof *points;
    const D3D12_VERTEX_BUFFER_VIEW view = { ADDRESS(client_upload_buffer(t, points, size)), size, sizeof *points };
    RECORD(SetPipelineState, pipeline);
    RECORD(IASetPrimitiveTopology, topology);
    RECORD(IASetVertexBuffers, 0, 1, &view);
}

void canvas_draw(const struct canvas *canvas, ID3D12PipelineState *pipeline, D3D_PRIMITIVE_TOPOLOGY topology,
                 const struct point *points, uint32_t count)
{
    struct client *t = canvas->t;
    canvas_prepare(canvas, pipeline, topology, points, count);
    RECORD(DrawInstanced, count, 1, 0, 0);
}

void canvas_fill(const struct canvas *canvas, ID3D12PipelineState *pipeline, D3D12_RECT rect, float depth, float value)
{
    struct point corners[4];
    for (uint32_t i = 0; i < 4; i++)
        corners[i] = at(canvas, i % 2 ? rect.right : rect.left, i / 2 ? rect.bottom : rect.top, depth, value);
    canvas_draw(canvas, pipeline, TOPOLOGY(TRIANGLESTRIP), corners, 4);
}

void *canvas_read(const struct canvas *canvas)
{
    struct client *t = canvas->t;
    struct client_target target = canvas->color;
    if (canvas->samples > 1) {
        target = client_target(t, target.format, canvas->width, canvas->height, 1, 1);
        client_transition(t->list, target.resource, target.state, D3D12_RESOURCE_STATE_RESOLVE_DEST);
        client_transition(t->list, canvas->color.resource, target.state, D3D12_RESOURCE_STATE_RESOLVE_SOURCE);
        RECORD(ResolveSubresource, target.resource, 0, canvas->color.resource, 0, target.format);
        client_transition(t->list, canvas->color.resource, D3D12_RESOURCE_STATE_RESOLVE_SOURCE, target.state);
        target.state = D3D12_RESOURCE_STATE_RESOLVE_DEST;
    }
    void *pixels = client_read_target(t, target, 0);
    canvas_bind(canvas, true);
    return pixels;
}

struct point at(const struct canvas *canvas, double x, double y, float depth, float value)
{
    return (struct point){ { (float)(2 * x / canvas->width - 1), (float)(1 - 2 * y / canvas->height), depth, 1 },
                           { value, value, value, value } };
}

struct point with_w(struct point point, float w)
{
    for (uint32_t i = 0; i < 4; i++)
        point.position[i] *= w;
    return point;
}

double random_snapped(int low, int high) { return low + random_below(256 * (high - low)) / 256.0; }
