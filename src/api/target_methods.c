/* Render targets and depth-stencil views: binding, clearing, resolving, and render passes on them. */
#include "api/raster_methods.h"

#include "api/descriptor_heap.h"
#include "api/resource.h"
#include "api/resource_methods.h"

#define BEGINNING(name) D3D12_RENDER_PASS_BEGINNING_ACCESS_TYPE_##name
#define ENDING(name) D3D12_RENDER_PASS_ENDING_ACCESS_TYPE_##name

/* A view that was never created is as good as a null one. NULL, and Close fails, when the handle is wrong. */
static const struct target_descriptor *find_view(struct command_list *list, const char *call,
                                                 D3D12_CPU_DESCRIPTOR_HANDLE handle, D3D12_DESCRIPTOR_HEAP_TYPE type)
{
    static const struct target_descriptor none;
    const struct target_descriptor *view = &none;
    HRESULT hr = handle.ptr ? descriptor_range(handle, type, 1, call, &view) : S_OK;
    return SUCCEEDED(hr) || list_fail(list, hr) ? view : NULL;
}

static bool accepts_targets(struct command_list *list, const char *call, UINT count, const void *array)
{
    return list_accepts(list, call, ON_DIRECT) &&
           ((count <= TARGET_COUNT && (array || !count)) ||
            LIST_FAIL(list, call, "%u render targets are given; there may be up to %u, and they need their array",
                      count, TARGET_COUNT));
}

static void bind_depth_stencil(struct targets *targets, const struct target_descriptor *view)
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
        if (!(view = find_view(list, call, handle, D3D12_DESCRIPTOR_HEAP_TYPE_RTV)))
            return;
        targets.surfaces[i] = view->surface;
    }
    if (depth_stencil && (view = find_view(list, call, *depth_stencil, D3D12_DESCRIPTOR_HEAP_TYPE_DSV)))
        bind_depth_stencil(&targets, view);
    SET_DRAW_STATE(list, targets, &targets, 1);
}

static struct surface_beginning color_clear(const struct surface *surface, const float color[4])
{
    struct surface_beginning clear = { *surface, BEGIN_CLEAR };
    weft_pack_color(surface->format, color, clear.element);
    return clear;
}

static struct surface_beginning depth_clear(const struct surface *surface, float depth)
{
    return (struct surface_beginning){ *surface, BEGIN_CLEAR, { weft_pack_depth(surface->format, depth) } };
}

static struct surface_beginning stencil_clear(const struct surface *surface, uint8_t stencil)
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
        list_accepts(list, call, ON_DIRECT) ? find_view(list, call, handle, type) : NULL;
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

struct resolve_request {
    const char *call;
    ID3D12Resource *from, *to;
    D3D12_RENDER_PASS_ENDING_ACCESS_RESOLVE_SUBRESOURCE_PARAMETERS place;
    DXGI_FORMAT format;
    D3D12_RESOLVE_MODE mode;
};

static const D3D12_RECT whole_rect = { 0, 0, INT32_MAX, INT32_MAX };

static bool find_subresource(struct command_list *list, const char *call, const char *role, ID3D12Resource *pointer,
                             UINT subresource, struct surface *out)
{
    const struct resource *resource = resource_from(pointer);
    if (!resource || resource_is_buffer(resource->core))
        return LIST_FAIL(list, call, "the %s of a resolve is not a texture", role);
    HRESULT hr = weft_subresource_surface(resource->core, subresource, call, out);
    return SUCCEEDED(hr) || list_fail(list, hr);
}

static bool check_resolve_format(struct command_list *list, const struct resolve_request *request, struct resolve *out)
{
    const struct format *given = format_info(request->format), *from = format_info(out->from.format);
    /* A depth-stencil format names both planes. */
    bool is_other_plane = format_has_stencil(request->format) && given->family != from->family;
    out->format = is_other_plane ? out->from.format : request->format;
    const struct format *chosen = format_info(out->format);
    if (from->family != format_info(out->to.format)->family || from->family != chosen->family ||
        chosen->encoding == ENCODING_TYPELESS)
        return LIST_FAIL(list, request->call,
                         "%s (%s) cannot be resolved to %s (%s) as %s; all three need one family, and the last a type",
                         OBJECT_NAME(request->from), weft_format_name(out->from.format), OBJECT_NAME(request->to),
                         weft_format_name(out->to.format), weft_format_name(request->format));
    if (request->mode - D3D12_RESOLVE_MODE_MIN > 2u ||
        (request->mode == D3D12_RESOLVE_MODE_AVERAGE && format_is_integer(out->format)))
        return LIST_FAIL(list, request->call,
                         "resolve mode %u is not possible for %s; MIN and MAX are, and AVERAGE "
                         "for formats that are not integers",
                         request->mode, weft_format_name(out->format));
    return true;
}

/* False when Close is to fail, or nothing is left after the rectangle is clipped to both ends. */
static bool make_resolve(struct command_list *list, const struct resolve_request *request, struct resolve *out)
{
    const D3D12_RECT *rect = &request->place.SrcRect;
    *out = (struct resolve){ .to_x = request->place.DstX, .to_y = request->place.DstY, .mode = request->mode };
    if (!find_subresource(list, request->call, "source", request->from, request->place.SrcSubresource, &out->from) ||
        !find_subresource(list, request->call, "destination", request->to, request->place.DstSubresource, &out->to) ||
        !check_resolve_format(list, request, out))
        return false;
    if (!out->from.grid.sample_shift || out->to.grid.sample_shift)
        return LIST_FAIL(list, request->call, "%s has %u samples and %s has %u; a resolve goes from several to one",
                         OBJECT_NAME(request->from), 1 << out->from.grid.sample_shift, OBJECT_NAME(request->to),
                         1 << out->to.grid.sample_shift);
    if (rect->left < 0 || rect->top < 0)
        return LIST_FAIL(list, request->call, "the source rectangle begins at (%d, %d), outside %s", (int)rect->left,
                         (int)rect->top, OBJECT_NAME(request->from));
    int64_t right = MIN(MIN((int64_t)rect->right, out->from.width), (int64_t)rect->left + out->to.width - out->to_x);
    int64_t bottom = MIN(MIN((int64_t)rect->bottom, out->from.height), (int64_t)rect->top + out->to.height - out->to_y);
    memcpy(out->box, (const uint32_t[]){ rect->left, rect->top, right, bottom }, sizeof out->box);
    return right > rect->left && bottom > rect->top;
}

static void resolve(struct command_list *list, const struct resolve_request *request)
{
    struct resolve made;
    if (list_accepts(list, request->call, ON_DIRECT) && make_resolve(list, request, &made))
        weft_record_resolve(list->recorder, &made);
}

void METHOD list_ResolveSubresource(struct command_list *list, ID3D12Resource *to, UINT to_subresource,
                                    ID3D12Resource *from, UINT from_subresource, DXGI_FORMAT format)
{
    resolve(list, &(struct resolve_request){ "ResolveSubresource",
                                             from,
                                             to,
                                             { from_subresource, to_subresource, 0, 0, whole_rect },
                                             format,
                                             D3D12_RESOLVE_MODE_AVERAGE });
}

void METHOD list_ResolveSubresourceRegion(struct command_list *list, ID3D12Resource *to, UINT to_subresource, UINT to_x,
                                          UINT to_y, ID3D12Resource *from, UINT from_subresource, D3D12_RECT *rect,
                                          DXGI_FORMAT format, D3D12_RESOLVE_MODE mode)
{
    static const char call[] = "ResolveSubresourceRegion";
    const D3D12_RECT *area = rect ? rect : &whole_rect;
    /* Nothing is ever compressed, so only a move is left to do. */
    if (mode == D3D12_RESOLVE_MODE_DECOMPRESS) {
        const D3D12_TEXTURE_COPY_LOCATION ends[2] = { { to, .SubresourceIndex = to_subresource },
                                                      { from, .SubresourceIndex = from_subresource } };
        const D3D12_BOX box = { area->left, area->top, 0, area->right, area->bottom, 1 };
        if (list_accepts(list, call, ON_DIRECT) && (to != from || to_subresource != from_subresource))
            list_CopyTextureRegion(list, &ends[0], to_x, to_y, 0, &ends[1], rect ? &box : NULL);
        return;
    }
    resolve(list, &(struct resolve_request){
                      call, from, to, { from_subresource, to_subresource, to_x, to_y, *area }, format, mode });
}

static const char begin_call[] = "BeginRenderPass";

/* One target, or one plane of the depth-stencil view, as a pass describes it. */
struct pass_surface {
    const struct surface *surface;
    const D3D12_RENDER_PASS_BEGINNING_ACCESS *beginning;
    const D3D12_RENDER_PASS_ENDING_ACCESS *ending;
    uint32_t attachment;
    bool is_bound;
};

struct pass_desc {
    struct pass_surface surfaces[ATTACHMENT_COUNT];
    uint32_t count;
    struct targets targets;
};

static bool is_rendered(const D3D12_RENDER_PASS_BEGINNING_ACCESS *access)
{
    return access->Type <= BEGINNING(CLEAR) || access->Type == BEGINNING(PRESERVE_LOCAL_RENDER);
}

/* Targets that are not rendered to leave no gaps. */
static bool describe_colors(struct command_list *list, UINT count, const D3D12_RENDER_PASS_RENDER_TARGET_DESC *colors,
                            struct pass_desc *desc)
{
    for (uint32_t i = 0, bound = 0; i < count; i++) {
        const struct target_descriptor *view =
            find_view(list, begin_call, colors[i].cpuDescriptor, D3D12_DESCRIPTOR_HEAP_TYPE_RTV);
        if (!view)
            return false;
        bool is_bound = is_rendered(&colors[i].BeginningAccess);
        desc->surfaces[desc->count++] = (struct pass_surface){ &view->surface, &colors[i].BeginningAccess,
                                                               &colors[i].EndingAccess, bound, is_bound };
        if (is_bound)
            desc->targets.surfaces[bound++] = view->surface;
    }
    return true;
}

static bool describe_depth_stencil(struct command_list *list, const D3D12_RENDER_PASS_DEPTH_STENCIL_DESC *given,
                                   uint32_t flags, struct pass_desc *desc)
{
    const struct target_descriptor *view =
        find_view(list, begin_call, given->cpuDescriptor, D3D12_DESCRIPTOR_HEAP_TYPE_DSV);
    if (!view)
        return false;
    const struct pass_surface planes[2] = {
        { &view->surface, &given->DepthBeginningAccess, &given->DepthEndingAccess, ATTACHMENT_DEPTH },
        { &view->stencil, &given->StencilBeginningAccess, &given->StencilEndingAccess, ATTACHMENT_STENCIL },
    };
    bind_depth_stencil(&desc->targets, view);
    for (uint32_t i = 0; i < 2; i++) {
        struct pass_surface *plane = &desc->surfaces[desc->count++];
        bool is_read_only = flags & D3D12_RENDER_PASS_FLAG_BIND_READ_ONLY_DEPTH << i;
        *plane = planes[i];
        plane->is_bound =
            is_rendered(plane->beginning) || (is_read_only && plane->beginning->Type == BEGINNING(PRESERVE_LOCAL_SRV));
        desc->targets.read_only |= is_read_only ? D3D12_DSV_FLAG_READ_ONLY_DEPTH << i : 0;
        if (!plane->is_bound)
            desc->targets.surfaces[plane->attachment] = (struct surface){ 0 };
    }
    return true;
}

static void record_beginning(struct command_list *list, const struct pass_surface *target)
{
    const D3D12_CLEAR_VALUE *value = &target->beginning->Clear.ClearValue;
    struct surface_beginning beginning = { *target->surface, BEGIN_DISCARD };
    if (target->beginning->Type == BEGINNING(CLEAR))
        beginning = target->attachment == ATTACHMENT_DEPTH ? depth_clear(target->surface, value->DepthStencil.Depth)
                    : target->attachment == ATTACHMENT_STENCIL
                        ? stencil_clear(target->surface, value->DepthStencil.Stencil)
                        : color_clear(target->surface, value->Color);
    else if (target->beginning->Type != BEGINNING(DISCARD))
        return;
    if (target->surface->address)
        weft_record_pass_beginning(list->recorder, &beginning);
}

/* Checks the accesses, and counts the resolves. */
static bool check_accesses(struct command_list *list, const struct pass_desc *desc, uint32_t *resolve_count)
{
    for (const struct pass_surface *target = desc->surfaces; target < desc->surfaces + desc->count; target++) {
        const D3D12_RENDER_PASS_ENDING_ACCESS_RESOLVE_PARAMETERS *given = &target->ending->Resolve;
        if ((uint32_t)target->beginning->Type > BEGINNING(PRESERVE_LOCAL_UAV) ||
            (uint32_t)target->ending->Type > ENDING(PRESERVE_LOCAL_UAV))
            return LIST_FAIL(list, begin_call, "the access types %u and %u are given; the last that exists is %u",
                             target->beginning->Type, target->ending->Type, ENDING(PRESERVE_LOCAL_UAV));
        if (target->ending->Type != ENDING(RESOLVE) || !target->surface->address)
            continue;
        if (given->SubresourceCount > target->surface->layers ||
            (given->SubresourceCount && !given->pSubresourceParameters))
            return LIST_FAIL(list, begin_call,
                             "a resolve names %u subresources; its view has %u, and they need their array",
                             given->SubresourceCount, target->surface->layers);
        *resolve_count += given->SubresourceCount;
    }
    return true;
}

static void add_ending(struct command_list *list, const struct pass_surface *target, struct pass_end *end)
{
    const D3D12_RENDER_PASS_ENDING_ACCESS_RESOLVE_PARAMETERS *given = &target->ending->Resolve;
    bool resolves = target->ending->Type == ENDING(RESOLVE) && target->surface->address;
    for (uint32_t i = 0; resolves && i < given->SubresourceCount; i++) {
        struct resolve_request request = { begin_call,          given->pSrcResource,
                                           given->pDstResource, given->pSubresourceParameters[i],
                                           given->Format,       given->ResolveMode };
        const D3D12_RECT *rect = &request.place.SrcRect;
        if (!(rect->left | rect->top | rect->right | rect->bottom))
            request.place.SrcRect = whole_rect;
        end->resolve_count += make_resolve(list, &request, &end->resolves[end->resolve_count]);
    }
    if (target->is_bound && (target->ending->Type == ENDING(DISCARD) || (resolves && !given->PreserveResolveSource)))
        end->discarded |= 1u << target->attachment;
}

/* A pass that follows a suspended one in its list must resume it, on the same views in any order. */
static bool follows_last_pass(struct command_list *list, const SIZE_T *handles, uint32_t count, uint32_t flags)
{
    if (!list->state.pass.suspended)
        return true;
    if (!(flags & D3D12_RENDER_PASS_FLAG_RESUMING_PASS))
        return LIST_FAIL(list, begin_call, "the pass before was suspended, so this one needs RESUMING_PASS");
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++) {
        bool is_known = false;
        for (uint32_t k = 0; k < list->state.pass.count; k++)
            is_known |= list->state.pass.targets[k] == handles[i];
        found += is_known;
    }
    return (found == count && count == list->state.pass.count) ||
           LIST_FAIL(list, begin_call, "a resumed pass needs the same views as the one that was suspended");
}

void METHOD list_BeginRenderPass(struct command_list *list, UINT count,
                                 const D3D12_RENDER_PASS_RENDER_TARGET_DESC *colors,
                                 const D3D12_RENDER_PASS_DEPTH_STENCIL_DESC *depth_stencil,
                                 D3D12_RENDER_PASS_FLAGS flags)
{
    struct pass_desc desc = { 0 };
    uint32_t resolve_count = 0, handle_count = 0;
    SIZE_T handles[TARGET_COUNT + 1] = { 0 };
    if (!accepts_targets(list, begin_call, count, colors))
        return;
    /* Whatever else is wrong, its EndRenderPass is not. */
    list->state.in_pass = true;
    list->state.pass.end = NULL;
    for (; handle_count < count; handle_count++)
        handles[handle_count] = colors[handle_count].cpuDescriptor.ptr;
    if (depth_stencil)
        handles[handle_count++] = depth_stencil->cpuDescriptor.ptr;
    if (!follows_last_pass(list, handles, handle_count, flags) || !describe_colors(list, count, colors, &desc) ||
        (depth_stencil && !describe_depth_stencil(list, depth_stencil, flags, &desc)) ||
        !check_accesses(list, &desc, &resolve_count))
        return;
    list->state.pass.suspended = flags & D3D12_RENDER_PASS_FLAG_SUSPENDING_PASS;
    list->state.pass.count = handle_count;
    memcpy(list->state.pass.targets, handles, sizeof handles);

    SET_DRAW_STATE(list, targets, &desc.targets, 1);
    for (uint32_t i = 0; i < desc.count && !(flags & D3D12_RENDER_PASS_FLAG_RESUMING_PASS); i++)
        record_beginning(list, &desc.surfaces[i]);
    if (list->state.pass.suspended)
        return;
    struct pass_end *end = weft_pass_end_create(list->recorder, resolve_count);
    for (uint32_t i = 0; end && i < desc.count; i++)
        add_ending(list, &desc.surfaces[i], end);
    list->state.pass.end = end;
}

void METHOD list_EndRenderPass(struct command_list *list)
{
    if (!list_accepts(list, "EndRenderPass", ON_DIRECT | IN_PASS) ||
        !(list->state.in_pass || LIST_FAIL(list, "EndRenderPass", "no render pass has begun")))
        return;
    if (list->state.pass.end)
        weft_record_pass_end(list->recorder, list->state.pass.end);
    SET_DRAW_STATE(list, targets, NULL, 1);
    list->state.in_pass = false;
}
