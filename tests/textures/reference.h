/* Sampling as section 7.18 of the Direct3D 11.3 functional specification words it, in doubles. It shares no code with
 * weft. */
#pragma once

#include "query.h"

/* R8G8B8A8_UNORM or its sRGB form, with the subresources in order. */
struct picture {
    enum shape shape;
    int size[3], levels;
    bool srgb;
    const uint8_t *texels;
};

size_t picture_bytes(const struct picture *picture);
/* False when the query is so near a step that rounding may decide the result. */
bool reference_query(const struct picture *picture, const D3D12_SAMPLER_DESC *sampler, enum operation operation,
                     const struct query *query, double out[4]);
double reference_srgb(double value);
