/* A tile's beginning and ending accesses: loading, clearing, resolving and storing its planes. */
#include "cpu/raster/tile.h"

/* A surface's cell goes row by row and a tile's quad by quad, so bits 1 and 2 of the index trade places. */
INLINE i32x16 reorder_cell(i32x16 cell)
{
    return __builtin_shufflevector(cell, cell, 0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15);
}

/* Between the 16 elements of one sample of a cell, and that place in each plane. */
INLINE void move_cell(uint8_t *restrict elements, uint32_t *restrict planes, size_t plane_words, size_t bytes,
                      bool to_planes)
{
    size_t word_count = divide_up(bytes, 4), word_bytes = MIN(bytes, 4);
    union {
        i32x16 vector;
        uint32_t words[CELL_ELEMENTS];
    } cells[4];
    for (size_t k = 0; k < word_count; k++)
        cells[k].vector = to_planes ? (i32x16)0 : reorder_cell(*(i32x16 *)(planes + k * plane_words));
#pragma clang loop vectorize_width(16) unroll(disable)
    for (size_t i = 0; i < CELL_ELEMENTS; i++) {
        for (size_t k = 0; k < word_count; k++) {
            uint32_t word = to_planes ? 0 : cells[k].words[i];
            uint8_t *place = elements + i * bytes + 4 * k;
            if (to_planes)
                cells[k].words[i] = word_bytes == 1   ? *place
                                    : word_bytes == 2 ? *(uint16_t *)place
                                                      : *(uint32_t *)place;
            else
                memcpy(place, &word, word_bytes);
        }
    }
    for (size_t k = 0; to_planes && k < word_count; k++)
        *(i32x16 *)(planes + k * plane_words) = reorder_cell(cells[k].vector);
}

/* The first `columns` x `rows` cells of a tile's planes, and where they lie in a surface. */
struct cell_move {
    const struct surface *surface;
    uint8_t *data;
    uint32_t x, y, layer, columns, rows;
    uint32_t *planes;
    uint32_t samples; /* Of the planes. Those that the surface lacks repeat its own, and are not stored. */
};

INLINE void move_sized_cells(const struct cell_move *move, size_t bytes, bool to_planes)
{
    const struct surface surface = *move->surface;
    size_t held = 1u << surface.grid.sample_shift, samples = move->samples, cell_words = CELL_ELEMENTS * samples;
    size_t offsets[TILE_EDGE_CELLS], columns = move->columns;
    for (size_t column = 0; column < columns; column++)
        offsets[column] = grid_x_part(&surface.grid, move->x + column * CELL_EDGE) * bytes;
    for (size_t row = 0; row < move->rows; row++) {
        uint8_t *elements = move->data + surface_index(&surface, 0, move->y + row * CELL_EDGE, move->layer, 0) * bytes;
        uint32_t *words = move->planes + row * TILE_EDGE_CELLS * cell_words;
        for (size_t sample = 0; sample < (to_planes ? samples : held); sample++)
            for (size_t column = 0; column < columns; column++)
                move_cell(elements + offsets[column] + (sample & (held - 1)) * CELL_ELEMENTS * bytes,
                          words + column * cell_words + sample * CELL_ELEMENTS, TILE_CELLS * cell_words, bytes,
                          to_planes);
    }
}

INLINE void move_cells(const struct cell_move *move, bool to_planes)
{
    uint32_t bytes = format_info(move->surface->format)->bytes;
#pragma clang loop unroll(full)
    for (uint32_t shift = 0; shift <= 4; shift++)
        if (bytes == 1u << shift)
            move_sized_cells(move, 1u << shift, to_planes);
}

static void load_cells(const struct cell_move *move) { move_cells(move, true); }
static void store_cells(const struct cell_move *move) { move_cells(move, false); }

static uint32_t cells_until(int32_t start, uint32_t end) { return divide_up(MIN(end - start, TILE_EDGE), CELL_EDGE); }

static struct cell_move attachment_move(const struct tile *tile, uint32_t index)
{
    const struct attachment *attachment = &tile->pass->attachments[index];
    return (struct cell_move){ &attachment->surface,
                               attachment->data,
                               tile->x,
                               tile->y,
                               tile->layer,
                               cells_until(tile->x, tile->pass->width),
                               cells_until(tile->y, tile->pass->height),
                               tile->planes[index],
                               tile->pass->samples };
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
        struct cell_move move = attachment_move(tile, index);
        load_cells(&move);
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
    uint32_t bytes = format_info(resolve->to.format)->bytes;
    for (uint32_t y = box[1]; y < box[3]; y++) {
        for (uint32_t x = box[0]; x < box[2]; x++) {
            size_t index = surface_index(&resolve->to, x - resolve->box[0] + resolve->to_x,
                                         y - resolve->box[1] + resolve->to_y, 0, 0);
            uint32_t cell = y % TILE_EDGE / CELL_EDGE * TILE_EDGE_CELLS + x % TILE_EDGE / CELL_EDGE;
            const uint32_t *word =
                tile->resolved + cell * CELL_ELEMENTS + (x & 1) + 2 * (y & 1) + 2 * (x & 2) + 4 * (y & 2);
            for (uint32_t done = 0; done < bytes; done += 4, word += TILE_PIXELS)
                memcpy(end->to + index * bytes + done, word, MIN(bytes, 4));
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
    kernel(tile->planes[end->attachment], tile->resolved, (void *)(uintptr_t)(rows * TILE_EDGE_CELLS), NULL,
           UINT16_MAX);

    /* A surface is padded to whole cells, so its own edges count as aligned. */
    uint32_t to_x = x - resolve->box[0] + resolve->to_x, to_y = y - resolve->box[1] + resolve->to_y;
    uint32_t right = to_x + box[2] - x, bottom = to_y + box[3] - y;
    uint32_t edges =
        to_x | to_y | (right == resolve->to.width ? 0 : right) | (bottom == resolve->to.height ? 0 : bottom);
    if (box[0] == x && box[1] == y && edges % CELL_EDGE == 0)
        store_cells(&(struct cell_move){ &resolve->to, end->to, to_x, to_y, 0, columns, rows, tile->resolved, 1 });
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
        struct cell_move move = attachment_move(tile, i);
        store_cells(&move);
    }
    for (uint32_t i = 0; renderer->is_last_round && i < pass->resolve_count; i++)
        resolve_tile(tile, &pass->resolves[i], renderer->resolvers[i]);
}
