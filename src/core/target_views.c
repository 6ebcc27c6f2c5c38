/* Render target views and depth-stencil views, as descriptors. */
#include "core/texture_range.h"
#include "core/views.h"

#define SLICES(view) (view).FirstArraySlice, (view).ArraySize

static struct texture_range rtv_range(const D3D12_RENDER_TARGET_VIEW_DESC *desc)
{
    switch (desc->ViewDimension) {
    case D3D12_RTV_DIMENSION_TEXTURE1D:
        return TEXTURE_RANGE(1, desc->Texture1D.MipSlice, 1, 0, 1);
    case D3D12_RTV_DIMENSION_TEXTURE1DARRAY:
        return TEXTURE_RANGE(1, desc->Texture1DArray.MipSlice, 1, SLICES(desc->Texture1DArray));
    case D3D12_RTV_DIMENSION_TEXTURE2D:
        return TEXTURE_RANGE(2, desc->Texture2D.MipSlice, 1, 0, 1);
    case D3D12_RTV_DIMENSION_TEXTURE2DARRAY:
        return TEXTURE_RANGE(2, desc->Texture2DArray.MipSlice, 1, SLICES(desc->Texture2DArray));
    case D3D12_RTV_DIMENSION_TEXTURE2DMS:
        return TEXTURE_RANGE(2, 0, 1, 0, 1);
    case D3D12_RTV_DIMENSION_TEXTURE2DMSARRAY:
        return TEXTURE_RANGE(2, 0, 1, SLICES(desc->Texture2DMSArray));
    case D3D12_RTV_DIMENSION_TEXTURE3D:
        return TEXTURE_RANGE(3, desc->Texture3D.MipSlice, 1, desc->Texture3D.FirstWSlice, desc->Texture3D.WSize);
    default:
        return (struct texture_range){ 0 };
    }
}

static struct texture_range dsv_range(const D3D12_DEPTH_STENCIL_VIEW_DESC *desc)
{
    switch (desc->ViewDimension) {
    case D3D12_DSV_DIMENSION_TEXTURE1D:
        return TEXTURE_RANGE(1, desc->Texture1D.MipSlice, 1, 0, 1);
    case D3D12_DSV_DIMENSION_TEXTURE1DARRAY:
        return TEXTURE_RANGE(1, desc->Texture1DArray.MipSlice, 1, SLICES(desc->Texture1DArray));
    case D3D12_DSV_DIMENSION_TEXTURE2D:
        return TEXTURE_RANGE(2, desc->Texture2D.MipSlice, 1, 0, 1);
    case D3D12_DSV_DIMENSION_TEXTURE2DARRAY:
        return TEXTURE_RANGE(2, desc->Texture2DArray.MipSlice, 1, SLICES(desc->Texture2DArray));
    case D3D12_DSV_DIMENSION_TEXTURE2DMS:
        return TEXTURE_RANGE(2, 0, 1, 0, 1);
    case D3D12_DSV_DIMENSION_TEXTURE2DMSARRAY:
        return TEXTURE_RANGE(2, 0, 1, SLICES(desc->Texture2DMSArray));
    default:
        return (struct texture_range){ 0 };
    }
}

/* Completes a descriptor that has its kind and the description's format. A NULL range is the default view. */
static bool encode_target(const struct weft_resource *texture, const struct texture_range *described,
                          struct target_descriptor *out, struct reason *why)
{
    if (!texture)
        return described || REFUSE(why, "a null view needs a description");
    if (resource_is_buffer(texture))
        return REFUSE(why, "the resource is a buffer; weft renders only to textures");
    struct texture_range range = { texture->desc.Dimension, 0, 1, 0, ALL_REMAINING };
    if (described)
        range = *described;
    range.format = out->surface.format;
    if (!texture_range_resolve(texture, out->kind == TARGET_COLOR ? USE_TARGET : USE_DEPTH, &range, why))
        return false;
    out->surface = texture_range_surface(texture, &range);
    if (out->kind == TARGET_DEPTH_STENCIL && format_has_stencil(texture->desc.Format)) {
        range.plane = 1;
        range.format = DXGI_FORMAT_R8_UINT;
        out->stencil = texture_range_surface(texture, &range);
    }
    return true;
}

bool weft_rtv_encode(const struct weft_resource *resource, const D3D12_RENDER_TARGET_VIEW_DESC *desc,
                     struct target_descriptor *out, struct reason *why)
{
    *out = (struct target_descriptor){ .kind = TARGET_COLOR };
    if (!desc)
        return encode_target(resource, NULL, out, why);
    struct texture_range range = rtv_range(desc);
    out->surface.format = desc->Format;
    return encode_target(resource, &range, out, why);
}

bool weft_dsv_encode(const struct weft_resource *resource, const D3D12_DEPTH_STENCIL_VIEW_DESC *desc,
                     struct target_descriptor *out, struct reason *why)
{
    *out = (struct target_descriptor){ .kind = TARGET_DEPTH_STENCIL };
    if (!desc)
        return encode_target(resource, NULL, out, why);
    struct texture_range range = dsv_range(desc);
    out->flags = desc->Flags;
    out->surface.format = desc->Format;
    return encode_target(resource, &range, out, why);
}
