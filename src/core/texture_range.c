#include "core/texture_range.h"

static bool resolve_format(const struct weft_resource *texture, uint32_t uses, struct texture_range *range,
                           struct reason *why)
{
    if (range->format == DXGI_FORMAT_UNKNOWN)
        range->format = texture->desc.Format;
    const struct format *view = format_info(range->format), *own = format_info(texture->desc.Format);
    const char *name = weft_format_name(range->format);
    if (!(view->uses & uses) || view->encoding == ENCODING_TYPELESS)
        return REFUSE(why, "this kind of view cannot have format %u (%s)%s", range->format, name,
                      view->bytes && view->encoding == ENCODING_TYPELESS ? "; name a typed format of the same size"
                                                                         : "");
    range->plane = texture->layout.plane_count > 1 && view->bytes == texture->layout.planes[1].chain.bytes;
    if ((!range->plane && view->bytes != own->bytes) || view->block_width > own->block_width)
        return REFUSE(why, "a texture of format %s cannot be viewed as %s: their elements differ in size",
                      weft_format_name(texture->desc.Format), name);
    return true;
}

static bool resolve_count(const char *what, uint32_t first, uint32_t *count, uint32_t available, struct reason *why)
{
    if (first < available && *count == ALL_REMAINING)
        *count = available - first;
    return (first < available && *count - 1 < available - first) ||
           REFUSE(why, "the view has %d %s from number %u, but the texture has %u", (int32_t)*count, what, first,
                  available);
}

bool texture_range_resolve(const struct weft_resource *texture, uint32_t uses, struct texture_range *range,
                           struct reason *why)
{
    static const char *const kinds[] = { "nothing", "a buffer", "a 1D texture", "a 2D texture", "a 3D texture" };
    if (range->dimension != texture->desc.Dimension)
        return REFUSE(why, "ViewDimension does not fit the resource, which is %s", kinds[texture->desc.Dimension]);
    if (!resolve_format(texture, uses, range, why) ||
        !resolve_count("mip levels", range->first_level, &range->levels, texture->desc.MipLevels, why))
        return false;
    if (range->levels > 1 && format_info(range->format)->block_width != format_info(texture->desc.Format)->block_width)
        return REFUSE(why, "an uncompressed view of a compressed texture has one mip level, not %u", range->levels);
    uint32_t layers = texture->layout.layers;
    if (resource_is_volume(texture))
        layers = level_extent(layers, range->first_level);
    return resolve_count("slices", range->first_layer, &range->layers, layers, why);
}

struct surface texture_range_surface(const struct weft_resource *texture, const struct texture_range *range)
{
    struct surface surface = weft_texture_surface(texture, range->first_level, range->plane);
    surface.format = range->format;
    return weft_surface_layers(surface, range->first_layer, range->layers);
}
