/* BeginRenderPass and EndRenderPass. A pass is recorded as its targets, their beginnings, and an end. */
#include "api/target_methods.h"

#define BEGINNING(name) D3D12_RENDER_PASS_BEGINNING_ACCESS_TYPE_##name
#define ENDING(name) D3D12_RENDER_PASS_ENDING_ACCESS_TYPE_##name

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
            find_target_view(list, begin_call, colors[i].cpuDescriptor, D3D12_DESCRIPTOR_HEAP_TYPE_RTV);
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
        find_target_view(list, begin_call, given->cpuDescriptor, D3D12_DESCRIPTOR_HEAP_TYPE_DSV);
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
    if (!(flags & D3D12_RENDER_PASS_FLAG_RESUMING_PASS)) {
        weft_record_pass_start(list->recorder);
        for (uint32_t i = 0; i < desc.count; i++)
            record_beginning(list, &desc.surfaces[i]);
    }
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
