/* A tile's beginning and ending accesses: loading, clearing, resolving and storing its planes. */
#include "cpu/raster/tile.h"

/* Between `count` elements of a surface and as many words of each plane. */
INLINE void move_elements(uint8_t *restrict elements, uint32_t *restrict planes, size_t plane_words, size_t count,
                          uint32_t bytes, bool to_planes)
{
    size_t words = divide_up(bytes, 4), word_bytes = MIN(bytes, 4);
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < words; k++) {
            uint32_t *word = &planes[k * plane_words + i], value = to_planes ? 0 : *word;
            if (to_planes) {
                memcpy(&value, elements + i * bytes + 4 * k, word_bytes);
                *word = value;
            } else {
                memcpy(elements + i * bytes + 4 * k, &value, word_bytes);
            }
        }
    }
}

INLINE void move_run(uint8_t *elements, uint32_t *planes, size_t plane_words, size_t count, uint32_t bytes,
                     bool to_planes)
{
    switch (bytes) {
    case 1:
        return move_elements(elements, planes, plane_words, count, 1, to_planes);
    case 2:
        return move_elements(elements, planes, plane_words, count, 2, to_planes);
    case 4:
        return move_elements(elements, planes, plane_words, count, 4, to_planes);
    case 8:
        return move_elements(elements, planes, plane_words, count, 8, to_planes);
    default:
        return move_elements(elements, planes, plane_words, count, 16, to_planes);
    }
}

/* Moves the tile's first `columns` x `rows` cells, which lie at (x, y) in a layer of a surface. */
INLINE void move_cells(const struct surface *surface, uint8_t *data, uint32_t x, uint32_t y, uint32_t layer,
                       uint32_t columns, uint32_t rows, uint32_t *planes, bool to_planes)
{
    uint32_t bytes = format_info(surface->format)->bytes, cell_words = CELL_ELEMENTS << surface->grid.sample_shift;
    uint32_t step = surface->grid.tile_shift_x | surface->grid.tile_shift_y ? 1 : columns;
    for (uint32_t row = 0; row < rows; row++) {
        for (uint32_t column = 0; column < columns; column += step) {
            size_t index = surface_index(surface, x + column * CELL_EDGE, y + row * CELL_EDGE, layer, 0);
            move_run(data + index * bytes, planes + (row * TILE_EDGE_CELLS + column) * cell_words,
                     (size_t)TILE_CELLS * cell_words, (size_t)step * cell_words, bytes, to_planes);
        }
    }
}

static uint32_t cells_until(int32_t start, uint32_t end) { return divide_up(MIN(end - start, TILE_EDGE), CELL_EDGE); }

INLINE void move_attachment(const struct tile *tile, uint32_t index, bool to_planes)
{
    const struct attachment *attachment = &tile->pass->attachments[index];
    move_cells(&attachment->surface, attachment->data, tile->x, tile->y, tile->layer,
               cells_until(tile->x, tile->pass->width), cells_until(tile->y, tile->pass->height), tile->planes[index],
               to_planes);
}

static void fill(uint32_t *words, size_t count, uint32_t value)
{
    for (size_t i = 0; i < count / CELL_ELEMENTS; i++)
        ((i32x16 *)words)[i] = (int32_t)value;
}

static enum beginning beginning(const struct tile *tile, uint32_t index)
{
    return tile->renderer->is_first_round ? tile->pass->attachments[index].beginning : BEGIN_LOAD;
}

/* Discarded contents begin as zeros, so that a program that reads them still gets the same bits in every run. */
static void begin_attachment(struct tile *tile, uint32_t index)
{
    const struct attachment *attachment = &tile->pass->attachments[index];
    size_t plane_words = (size_t)TILE_PIXELS * tile->pass->samples;
    if (beginning(tile, index) == BEGIN_LOAD) {
        move_attachment(tile, index, true);
        const struct format *format = format_info(attachment->surface.format);
        for (size_t i = 0; index == ATTACHMENT_DEPTH && format->bits[0] == 24 && i < plane_words; i++)
            tile->planes[index][i] &= 0xffffff;
        return;
    }
    for (uint32_t i = 0; i < attachment_words(attachment); i++)
        fill(tile->planes[index] + i * plane_words, plane_words, attachment->clear[i]);
    if (index == ATTACHMENT_DEPTH) {
        fill((uint32_t *)tile->farthest, TILE_CELLS, attachment->clear[0] ^ tile->flip);
        tile->knows_farthest = true;
    }
}

void begin_attachments(struct tile *tile, uint32_t mask)
{
    for (uint32_t left = mask & ~tile->begun; left; left &= left - 1)
        begin_attachment(tile, __builtin_ctz(left));
    tile->begun |= mask;
}

/* For a resolve that does not keep to whole cells. `box` is inside the tile. */
static void store_pixels(const struct tile *tile, const struct pass_resolve *end, const uint32_t box[4])
{
    const struct resolve *resolve = end->resolve;
    const struct cell_grid grid = { .row_pitch = TILE_EDGE_CELLS };
    uint32_t bytes = format_info(resolve->to.format)->bytes;
    for (uint32_t y = box[1]; y < box[3]; y++) {
        for (uint32_t x = box[0]; x < box[2]; x++) {
            size_t index =
                surface_index(&resolve->to, x - resolve->box[0] + resolve->to_x, y - resolve->box[1] + resolve->to_y, 0, 0);
            uint32_t *word = tile->resolved + grid_x_part(&grid, x - tile->x) + grid_y_part(&grid, y - tile->y);
            move_run(end->to + index * bytes, word, TILE_PIXELS, 1, bytes, false);
        }
    }
}

static void resolve_tile(struct tile *tile, const struct pass_resolve *end, wave_function *kernel)
{
    const struct resolve *resolve = end->resolve;
    uint32_t x = tile->x, y = tile->y;
    const uint32_t box[4] = { MAX(resolve->box[0], x), MAX(resolve->box[1], y), MIN(resolve->box[2], x + TILE_EDGE),
                              MIN(resolve->box[3], y + TILE_EDGE) };
    if (end->layer != tile->layer || box[0] >= box[2] || box[1] >= box[3])
        return;
    begin_attachments(tile, 1u << end->attachment);
    uint32_t columns = cells_until(tile->x, box[2]), rows = cells_until(tile->y, box[3]);
    kernel(tile->planes[end->attachment], tile->resolved, (void *)(uintptr_t)(rows * TILE_EDGE_CELLS), NULL, UINT16_MAX);

    /* A surface is padded to whole cells, so its own edges count as aligned. */
    uint32_t to_x = x - resolve->box[0] + resolve->to_x, to_y = y - resolve->box[1] + resolve->to_y;
    uint32_t right = to_x + box[2] - x, bottom = to_y + box[3] - y;
    uint32_t edges = to_x | to_y | (right == resolve->to.width ? 0 : right) | (bottom == resolve->to.height ? 0 : bottom);
    if (box[0] == x && box[1] == y && edges % CELL_EDGE == 0)
        move_cells(&resolve->to, end->to, to_x, to_y, 0, columns, rows, tile->resolved, false);
    else
        store_pixels(tile, end, box);
}

void end_attachments(struct tile *tile)
{
    const struct renderer *renderer = tile->renderer;
    const struct pass *pass = tile->pass;
    for (uint32_t i = 0; i < ATTACHMENT_COUNT; i++) {
        const struct attachment *attachment = &pass->attachments[i];
        bool changed = beginning(tile, i) == BEGIN_CLEAR || (attachment->written && tile->begun >> i & 1);
        if (!changed || (attachment->discarded && renderer->is_last_round))
            continue;
        begin_attachments(tile, 1u << i);
        move_attachment(tile, i, false);
    }
    for (uint32_t i = 0; renderer->is_last_round && i < pass->resolve_count; i++)
        resolve_tile(tile, &pass->resolves[i], renderer->resolvers[i]);
}
