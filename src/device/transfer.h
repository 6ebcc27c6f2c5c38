/* Copies and fills of boxes of elements, in textures or in buffers. */
#pragma once

#include "device/format.h"
#include "device/layout.h"

/* One end of a transfer: where its box lies. */
struct image {
    uint8_t *data;
    uint32_t x, y;        /* The box's corner. It begins at the first layer. */
    uint64_t layer_bytes; /* From one layer to the next. */
    uint64_t row_bytes;   /* Of a linear image. */
    bool in_cells;        /* Otherwise it is linear. */
    struct cell_grid grid;
};

struct transfer {
    struct image to, from; /* A fill has no `from`. */
    uint32_t width, height, layers, samples;
    uint32_t bytes;      /* Of an element. */
    uint32_t dropped;    /* Bits of a 4-byte element that become zero: those above a 24-bit depth. */
    uint32_t element[4]; /* What a fill writes. */
};

/* x and y count from the box's corner. */
INLINE uint8_t *image_element(const struct image *image, uint32_t bytes, uint32_t x, uint32_t y, uint32_t layer,
                              uint32_t sample)
{
    uint8_t *data = image->data + layer * image->layer_bytes;
    x += image->x;
    y += image->y;
    if (!image->in_cells)
        return data + y * image->row_bytes + (uint64_t)x * bytes;
    uint32_t index = grid_x_part(&image->grid, x) + grid_y_part(&image->grid, y) + sample * CELL_ELEMENTS;
    return data + (uint64_t)index * bytes;
}

/* A whole transfer is this for every element of the box, in any order. A linear image may be unaligned. */
INLINE void transfer_element(const struct transfer *transfer, uint32_t bytes, uint32_t x, uint32_t y, uint32_t layer,
                             uint32_t sample)
{
    const void *from = transfer->element;
    if (transfer->from.data)
        from = image_element(&transfer->from, bytes, x, y, layer, sample);
    uint32_t element[4] = { 0 };
    __builtin_memcpy(element, from, bytes);
    element[0] &= ~transfer->dropped;
    __builtin_memcpy(image_element(&transfer->to, bytes, x, y, layer, sample), element, bytes);
}
