/* The part of a texture that a view shows, which all four kinds of view describe in their own words. */
#pragma once

#include "core/resource.h"

#define ALL_REMAINING UINT32_MAX

struct texture_range {
    D3D12_RESOURCE_DIMENSION dimension; /* That the view asks for; UNKNOWN when it is not one of a texture. */
    uint32_t first_level, levels;
    uint32_t first_layer, layers;
    uint32_t format; /* UNKNOWN for the resource's own. */
    uint32_t plane;
    float min_lod;
};

#define TEXTURE_RANGE(dimensions, ...) \
    ((struct texture_range){ D3D12_RESOURCE_DIMENSION_TEXTURE##dimensions##D, __VA_ARGS__ })

/* Checks the range against the texture, and its format for one of `uses`. Fills in the counts, the format and the
 * plane, which follows from the format. */
bool texture_range_resolve(const struct weft_resource *texture, uint32_t uses, struct texture_range *range,
                           struct reason *why);
/* The first level of a resolved range, in its format. */
struct surface texture_range_surface(const struct weft_resource *texture, const struct texture_range *range);
