/* Resolves of multisampled textures. */
#include "api/resource.h"
#include "api/resource_methods.h"
#include "api/target_methods.h"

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

bool make_resolve(struct command_list *list, const struct resolve_request *request, struct resolve *out)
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
