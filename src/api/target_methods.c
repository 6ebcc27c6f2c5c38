/* Binding and clearing render targets and depth-stencil views. */
#include "api/target_methods.h"

#include "api/descriptor_heap.h"

const struct target_descriptor *find_target_view(struct command_list *list, const char *call,
                                                 D3D12_CPU_DESCRIPTOR_HANDLE handle, D3D12_DESCRIPTOR_HEAP_TYPE type)
{
    static const struct target_descriptor none;
    const struct target_descriptor *view = &none;
    HRESULT hr = handle.ptr ? descriptor_range(handle, type, 1, call, &view) : S_OK;
    return SUCCEEDED(hr) || list_fail(list, hr) ? view : NULL;
}

bool accepts_targets(struct command_list *list, const char *call, UINT count, const void *array)
{
    return list_accepts(list, call, ON_DIRECT) &&
           ((count <= TARGET_COUNT && (array || !count)) ||
            LIST_FAIL(list, call, "%u render targets are given; there may be up to %u, and they need their array",
                      count, TARGET_COUNT));
}

void bind_depth_stencil(struct targets *targets, const struct target_descriptor *view)
{
    targets->surfaces[ATTACHMENT_DEPTH] = view->surface;
    targets->surfaces[ATTACHMENT_STENCIL] = view->stencil;
    targets->read_only = view->flags;
}

void METHOD list_OMSetRenderTargets(struct command_list *list, UINT count, const D3D12_CPU_DESCRIPTOR_HANDLE *handles,
                                    BOOL is_range, const D3D12_CPU_DESCRIPTOR_HANDLE *depth_stencil)
{
    static const char call[] = "OMSetRenderTargets";
    const struct target_descriptor *view;
    struct targets targets = { 0 };
    if (!accepts_targets(list, call, count, handles))
        return;
    for (uint32_t i = 0; i < count; i++) {
        D3D12_CPU_DESCRIPTOR_HANDLE handle = handles[is_range ? 0 : i];
        handle.ptr += is_range ? i * descriptor_bytes(D3D12_DESCRIPTOR_HEAP_TYPE_RTV) : 0;
        if (!(view = find_target_view(list, call, handle, D3D12_DESCRIPTOR_HEAP_TYPE_RTV)))
            return;
        targets.surfaces[i] = view->surface;
    }
    if (depth_stencil && (view = find_target_view(list, call, *depth_stencil, D3D12_DESCRIPTOR_HEAP_TYPE_DSV)))
        bind_depth_stencil(&targets, view);
    SET_DRAW_STATE(list, targets, &targets, 1);
}

struct surface_beginning color_clear(const struct surface *surface, const float color[4])
{
    struct surface_beginning clear = { *surface, BEGIN_CLEAR };
    weft_pack_color(surface->format, color, clear.element);
    return clear;
}

struct surface_beginning depth_clear(const struct surface *surface, float depth)
{
    return (struct surface_beginning){ *surface, BEGIN_CLEAR, { weft_pack_depth(surface->format, depth) } };
}

struct surface_beginning stencil_clear(const struct surface *surface, uint8_t stencil)
{
    return (struct surface_beginning){ *surface, BEGIN_CLEAR, { stencil } };
}

static void record_clear(struct command_list *list, struct surface_beginning clear, UINT rect_count,
                         const D3D12_RECT *rects)
{
    for (uint32_t i = 0; clear.surface.address && i < (rects ? MAX(rect_count, 1) : 1); i++)
        weft_record_clear(list->recorder, &clear, rects && rect_count ? &rects[i] : NULL);
}

static const struct target_descriptor *view_to_clear(struct command_list *list, const char *call,
                                                     D3D12_CPU_DESCRIPTOR_HANDLE handle,
                                                     D3D12_DESCRIPTOR_HEAP_TYPE type)
{
    const struct target_descriptor *view =
        list_accepts(list, call, ON_DIRECT) ? find_target_view(list, call, handle, type) : NULL;
    return !view || view->kind != TARGET_NONE || LIST_FAIL(list, call, "no view was ever created at the handle") ? view
                                                                                                                 : NULL;
}

void METHOD list_ClearRenderTargetView(struct command_list *list, D3D12_CPU_DESCRIPTOR_HANDLE handle,
                                       const FLOAT color[4], UINT rect_count, const D3D12_RECT *rects)
{
    static const char call[] = "ClearRenderTargetView";
    const struct target_descriptor *view = view_to_clear(list, call, handle, D3D12_DESCRIPTOR_HEAP_TYPE_RTV);
    if (view && (color || LIST_FAIL(list, call, "the colour is NULL")))
        record_clear(list, color_clear(&view->surface, color), rect_count, rects);
}

void METHOD list_ClearDepthStencilView(struct command_list *list, D3D12_CPU_DESCRIPTOR_HANDLE handle,
                                       D3D12_CLEAR_FLAGS flags, FLOAT depth, UINT8 stencil, UINT rect_count,
                                       const D3D12_RECT *rects)
{
    const struct target_descriptor *view =
        view_to_clear(list, "ClearDepthStencilView", handle, D3D12_DESCRIPTOR_HEAP_TYPE_DSV);
    if (view && flags & D3D12_CLEAR_FLAG_DEPTH)
        record_clear(list, depth_clear(&view->surface, depth), rect_count, rects);
    if (view && flags & D3D12_CLEAR_FLAG_STENCIL)
        record_clear(list, stencil_clear(&view->stencil, stencil), rect_count, rects);
}
