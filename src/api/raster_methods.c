/* Graphics pipelines, the state that draws use, and the draws. */
#include "api/raster_methods.h"

#include "core/graphics/pipeline.h"
#include "core/resource.h"
#include "device/assembly.h"

enum { ON_GRAPHICS = ON_DIRECT | ON_BUNDLE | IN_PASS };

HRESULT graphics_pipeline_create(struct device *device, const struct pipeline_desc *desc, struct pipeline **out)
{
    const struct graphics_desc core = { desc->call,           desc->signature,        &desc->graphics,
                                        &desc->depth_stencil, &desc->view_instancing, desc->depth_bias,
                                        desc->line_width };
    return weft_graphics_pipeline_create(device->core, &core, out);
}

static void draw(struct command_list *list, const char *call, const struct draw_arguments *arguments)
{
    if (list_accepts(list, call, ON_GRAPHICS))
        weft_record_draw(list->recorder, arguments);
}

void METHOD list_DrawInstanced(struct command_list *list, UINT vertex_count, UINT instance_count, UINT first_vertex,
                               UINT first_instance)
{
    draw(list, "DrawInstanced",
         &(struct draw_arguments){ vertex_count, instance_count, 0, first_vertex, first_instance });
}

void METHOD list_DrawIndexedInstanced(struct command_list *list, UINT index_count, UINT instance_count,
                                      UINT first_index, INT base_vertex, UINT first_instance)
{
    draw(list, "DrawIndexedInstanced",
         &(struct draw_arguments){ index_count, instance_count, first_index, base_vertex, first_instance, true });
}

void METHOD list_IASetPrimitiveTopology(struct command_list *list, D3D12_PRIMITIVE_TOPOLOGY topology)
{
    if (!list_accepts(list, "IASetPrimitiveTopology", ON_GRAPHICS))
        return;
    if (topology != D3D_PRIMITIVE_TOPOLOGY_UNDEFINED && !topology_shape(topology).corners)
        LIST_FAIL(list, "IASetPrimitiveTopology", "%u is not a D3D_PRIMITIVE_TOPOLOGY", topology);
    else
        SET_DRAW_STATE(list, topology, &topology, 1);
}

static bool accepts_slots(struct command_list *list, const char *call, unsigned where, UINT first, UINT count,
                          UINT slots)
{
    if (!list_accepts(list, call, where))
        return false;
    return (first <= slots && count <= slots - first) ||
           LIST_FAIL(list, call, "%u from slot %u on are too many; there are %u slots", count, first, slots);
}

void METHOD list_IASetIndexBuffer(struct command_list *list, const D3D12_INDEX_BUFFER_VIEW *view)
{
    if (!list_accepts(list, "IASetIndexBuffer", ON_GRAPHICS))
        return;
    if (view && view->BufferLocation && view->Format != DXGI_FORMAT_UNKNOWN &&
        !(format_info(view->Format)->uses & USE_INDEX))
        LIST_FAIL(list, "IASetIndexBuffer", "the format is %s; it must be R16_UINT or R32_UINT",
                  weft_format_name(view->Format));
    else if (view && view->BufferLocation % (view->Format == DXGI_FORMAT_R32_UINT ? 4 : 2))
        LIST_FAIL(list, "IASetIndexBuffer", "address 0x%llx is not a multiple of an index's size",
                  (unsigned long long)view->BufferLocation);
    else
        SET_DRAW_STATE(list, index_buffer, view, 1);
}

void METHOD list_IASetVertexBuffers(struct command_list *list, UINT first, UINT count,
                                    const D3D12_VERTEX_BUFFER_VIEW *views)
{
    /* Windows ignores the call without views. */
    if (accepts_slots(list, "IASetVertexBuffers", ON_GRAPHICS, first, count,
                      D3D12_IA_VERTEX_INPUT_RESOURCE_SLOT_COUNT) &&
        views)
        SET_DRAW_STATE(list, vertex_buffers[first], views, count);
}

void METHOD list_SOSetTargets(struct command_list *list, UINT first, UINT count,
                              const D3D12_STREAM_OUTPUT_BUFFER_VIEW *views)
{
    if (!accepts_slots(list, "SOSetTargets", ON_DIRECT | IN_PASS, first, count, STREAM_COUNT))
        return;
    for (uint32_t i = 0; views && i < count; i++)
        if (views[i].SizeInBytes && (views[i].BufferLocation | views[i].BufferFilledSizeLocation) % 4)
            LIST_FAIL(list, "SOSetTargets", "both addresses of view %u must be multiples of 4", i);
    SET_DRAW_STATE(list, stream_targets[first], views, count);
}

void METHOD list_RSSetViewports(struct command_list *list, UINT count, const D3D12_VIEWPORT *viewports)
{
    if (!accepts_slots(list, "RSSetViewports", ON_DIRECT | IN_PASS, 0, count, VIEWPORT_COUNT))
        return;
    SET_DRAW_STATE(list, settings.viewports[0], viewports, count);
    SET_DRAW_STATE(list, settings.viewport_count, &count, 1);
}

void METHOD list_RSSetScissorRects(struct command_list *list, UINT count, const D3D12_RECT *rects)
{
    if (!accepts_slots(list, "RSSetScissorRects", ON_DIRECT | IN_PASS, 0, count, VIEWPORT_COUNT))
        return;
    SET_DRAW_STATE(list, settings.scissors[0], rects, count);
    SET_DRAW_STATE(list, settings.scissor_count, &count, 1);
}

void METHOD list_OMSetBlendFactor(struct command_list *list, const FLOAT factor[4])
{
    static const float ones[4] = { 1, 1, 1, 1 };
    if (list_accepts(list, "OMSetBlendFactor", ON_GRAPHICS))
        SET_DRAW_STATE(list, settings.blend_factor, factor ? factor : ones, 1);
}

void METHOD list_OMSetStencilRef(struct command_list *list, UINT reference)
{
    if (list_accepts(list, "OMSetStencilRef", ON_GRAPHICS))
        SET_DRAW_STATE(list, settings.stencil_references, ((const uint32_t[]){ reference, reference }), 1);
}

void METHOD list_OMSetFrontAndBackStencilRef(struct command_list *list, UINT front, UINT back)
{
    if (list_accepts(list, "OMSetFrontAndBackStencilRef", ON_GRAPHICS))
        SET_DRAW_STATE(list, settings.stencil_references, ((const uint32_t[]){ back, front }), 1);
}

void METHOD list_RSSetDepthBias(struct command_list *list, FLOAT bias, FLOAT clamp, FLOAT slope)
{
    if (list_accepts(list, "RSSetDepthBias", ON_GRAPHICS))
        SET_DRAW_STATE(list, settings.bias, (&(struct depth_bias){ bias, clamp, slope }), 1);
}

void METHOD list_IASetIndexBufferStripCutValue(struct command_list *list, D3D12_INDEX_BUFFER_STRIP_CUT_VALUE value)
{
    if (list_accepts(list, "IASetIndexBufferStripCutValue", ON_GRAPHICS))
        SET_DRAW_STATE(list, cut_value, &value, 1);
}

void METHOD list_OMSetDepthBounds(struct command_list *list, FLOAT min, FLOAT max)
{
    const float bounds[2] = { min, max };
    if (list_accepts(list, "OMSetDepthBounds", ON_GRAPHICS))
        SET_DRAW_STATE(list, settings.depth_bounds, bounds, 1);
}

void METHOD list_SetSamplePositions(struct command_list *list, UINT sample_count, UINT pixel_count,
                                    D3D12_SAMPLE_POSITION *positions)
{
    static const char call[] = "SetSamplePositions";
    struct sample_pattern pattern = { sample_count };
    if (!list_accepts(list, call, ON_GRAPHICS))
        return;
    if ((sample_count || pixel_count) &&
        (sample_count - 1 >= SAMPLES_MAX || sample_count & (sample_count - 1) || pixel_count != 1 || !positions)) {
        LIST_FAIL(list, call, "%u samples for each of %u pixels; give 1, 2, 4, 8 or 16 positions for 1 pixel, or zeros",
                  sample_count, pixel_count);
        return;
    }
    for (uint32_t i = 0; i < sample_count; i++) {
        pattern.positions[i] = positions[i];
        if (MIN(positions[i].X, positions[i].Y) < -8 || MAX(positions[i].X, positions[i].Y) > 7) {
            LIST_FAIL(list, call, "sample %u is at (%d, %d); each must be from -8 to 7", i, positions[i].X,
                      positions[i].Y);
            return;
        }
    }
    SET_DRAW_STATE(list, settings.pattern, &pattern, 1);
}

void METHOD list_SetViewInstanceMask(struct command_list *list, UINT mask)
{
    if (list_accepts(list, "SetViewInstanceMask", ON_GRAPHICS))
        SET_DRAW_STATE(list, view_mask, &mask, 1);
}
