/* The levels of a texture as its descriptor shows them. */
#pragma once

#include "device/descriptor.h"
#include "device/format.h"

INLINE struct level_chain view_chain(uint32_t key, const struct texture_view *view)
{
    const struct format *info = format_info(key & VIEW_FORMAT);
    return (struct level_chain){
        .width = view->width,
        .height = view->height,
        .block_shift_x = block_shift(info, 0),
        .block_shift_y = block_shift(info, 1),
        .bytes = info->bytes,
        .sample_shift = view->sample_shift,
        .tiled = key & VIEW_TILED,
        .series = view->series,
    };
}
