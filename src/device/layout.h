/* Where a texture's elements lie in memory. Only an element's size matters, so views may reinterpret its bits.
 *
 * A cell is 4 x 4 elements, row by row: one cache line of 4-byte texels.
 * The cells of a multisampled texture's samples follow each other. Cells form rows, rows a level, and levels a
 * layer, which is an array slice or one depth of a volume. Stencil or chroma is a second plane, after all the layers.
 *
 * In a reserved resource, cells first form 64 KiB tiles of the standard shape, and the tiles form the rows. */
#pragma once

#include "util/base.h"

enum { CELL_EDGE = 4, CELL_ELEMENTS = 16, TILE_BYTES = 65536 };

/* How the cells of one level are arranged. */
struct cell_grid {
    uint32_t row_pitch;                  /* Cells in a row, or tiles. */
    uint32_t sample_shift;               /* Log2 of the sample count. */
    uint32_t tile_shift_x, tile_shift_y; /* Log2 of a tile's size in cells; both 0 without tiles. */
};

/* An element's index in its level is the sum of a part for x, a part for y, and CELL_ELEMENTS for each sample. */
INLINE uint32_t grid_x_part(const struct cell_grid *grid, uint32_t x)
{
    uint32_t tile = x & (~0u << (grid->tile_shift_x + 2)), inside = (x - tile) & ~3u;
    return (((tile << grid->tile_shift_y) + inside) << (2 + grid->sample_shift)) + (x & 3);
}

INLINE uint32_t grid_y_part(const struct cell_grid *grid, uint32_t y)
{
    uint32_t tile = y & (~0u << (grid->tile_shift_y + 2)), inside = (y - tile) & ~3u;
    return ((tile * grid->row_pitch + inside) << (grid->tile_shift_x + 2 + grid->sample_shift)) + 4 * (y & 3);
}

/* One level of one plane of a texture, over a range of layers. It is padded to whole cells. */
struct surface {
    uint64_t address; /* GPU address; 0 for none. */
    uint64_t size;    /* Bytes from the address to the end of the last cell. */
    uint32_t format;
    uint32_t width, height, layers; /* In elements. */
    uint32_t layer_pitch;           /* In elements. */
    struct cell_grid grid;
};

/* Counted in elements from the surface's address, and below 2^31. When x and y are multiples of 4, the 16 elements
 * from there on are a cell. */
INLINE uint32_t surface_index(const struct surface *surface, uint32_t x, uint32_t y, uint32_t layer, uint32_t sample)
{
    return layer * surface->layer_pitch + grid_y_part(&surface->grid, y) + grid_x_part(&surface->grid, x) +
           sample * CELL_ELEMENTS;
}

INLINE uint32_t level_extent(uint32_t extent, uint32_t level) { return MAX(extent >> level, 1); }

/* Levels start at the partial sums of two geometric series, so that a sampler computes a start instead of loading
 * it. The area term bounds the levels' interiors and the edge term their rounding. */
struct level_series {
    uint32_t area, edge;
};

/* In cells. */
INLINE uint32_t level_start(struct level_series series, uint32_t level)
{
    return series.area + series.edge - (series.area >> 2 * level) - (series.edge >> level) + level;
}

/* What decides where a texture's levels are. */
struct level_chain {
    uint32_t width, height;                /* Of level 0, in texels. */
    uint32_t block_shift_x, block_shift_y; /* Log2 of an element's size in texels. */
    uint32_t bytes;                        /* Of an element. */
    uint32_t sample_shift;
    bool tiled;                 /* Levels that fill a tile both ways consist of tiles; the rest are packed. */
    struct level_series series; /* Of the levels that do not consist of tiles. */
};

struct level {
    uint32_t width, height; /* In elements. */
    uint32_t start;         /* In elements from the start of the layer. */
    uint32_t rows;          /* Of cells, or of tiles. */
    struct cell_grid grid;
};

INLINE uint32_t shift_up(uint32_t value, uint32_t shift) { return (value + (1u << shift) - 1) >> shift; }

/* Log2 of the standard tile's width (axis 0) or height, in elements. */
INLINE uint32_t tile_shift(uint32_t bytes, uint32_t sample_shift, uint32_t axis)
{
    return (17 - axis - __builtin_ctz(bytes | 16)) / 2 - (sample_shift + 1 - axis) / 2;
}

/* All but the start. */
INLINE struct level level_shape(const struct level_chain *chain, uint32_t number)
{
    struct level level = {
        .width = shift_up(level_extent(chain->width, number), chain->block_shift_x),
        .height = shift_up(level_extent(chain->height, number), chain->block_shift_y),
        .grid.sample_shift = chain->sample_shift,
    };
    uint32_t x = tile_shift(chain->bytes, chain->sample_shift, 0), y = tile_shift(chain->bytes, chain->sample_shift, 1);
    if (chain->tiled && level.width >> x && level.height >> y) {
        level.grid.tile_shift_x = x - 2;
        level.grid.tile_shift_y = y - 2;
    }
    level.grid.row_pitch = shift_up(level.width, level.grid.tile_shift_x + 2);
    level.rows = shift_up(level.height, level.grid.tile_shift_y + 2);
    return level;
}

INLINE uint32_t level_cells(const struct level *level)
{
    const struct cell_grid *grid = &level->grid;
    return level->rows * grid->row_pitch << (grid->tile_shift_x + grid->tile_shift_y + grid->sample_shift);
}

INLINE struct level level_find(const struct level_chain *chain, uint32_t number)
{
    uint32_t cells = 0, tiled = 0;
    for (; chain->tiled && tiled < number; tiled++) {
        struct level earlier = level_shape(chain, tiled);
        if (!earlier.grid.tile_shift_x)
            break;
        cells += level_cells(&earlier);
    }
    struct level level = level_shape(chain, number);
    level.start = (cells + level_start(chain->series, number - tiled)) * CELL_ELEMENTS;
    return level;
}

/* The standard sample patterns: an offset from the pixel's centre, in sixteenths of a pixel, along x (0) or y (1). */
INLINE int32_t standard_sample_offset(uint32_t sample_shift, uint32_t sample, uint32_t axis)
{
    /* A nibble for each sample, counted from the pixel's corner. */
    uint64_t x = sample_shift == 1 ? 0x4c : sample_shift == 2 ? 0xa2e6 : sample_shift == 3 ? 0xfb135d79 : 8;
    uint64_t y = sample_shift == 1 ? 0x4c : sample_shift == 2 ? 0xea62 : sample_shift == 3 ? 0x1f7d39b5 : 8;
    if (sample_shift == 4) {
        x = 0x1ef02486bda3c579;
        y = 0x0f48c21e3bd67a59;
    }
    return (int32_t)((axis ? y : x) >> 4 * (sample & 15) & 15) - 8;
}
