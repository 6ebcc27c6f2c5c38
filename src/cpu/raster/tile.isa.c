/* Takes one tile through a round: its beginning, every draw in order, and its ending. */
#include "cpu/raster/tile.h"

#include "device/mesh.h"

static bool is_shaded(const struct draw *draw) { return draw->state->stages & 1 << RUN_PIXEL; }

static void open_span(struct tile *tile)
{
    struct fragment_span *last = tile->span_count ? &tile->spans[tile->span_count - 1] : NULL;
    if (last && last->first == tile->fragment_count)
        last->draw = tile->draw;
    else
        tile->spans[tile->span_count++] = (struct fragment_span){ tile->draw, tile->fragment_count };
}

static void end_draw(struct tile *tile)
{
    if (tile->passed)
        count_up(&tile->draw->counters->samples_passed, tile->passed);
    tile->passed = 0;
}

static void begin_draw(struct tile *tile, const struct draw *draw)
{
    const struct draw *last = tile->draw;
    const struct depth_stencil *tests = &draw->settings->depth_stencil;
    /* Listed fragments that are tested late need the depths as they are now, and may change them. */
    if (tile->span_count == SPANS_MAX || (last && last->state->late_tests && last->state != draw->state))
        shade_fragments(tile);
    end_draw(tile);
    tile->draw = draw;
    if (!last || last->settings != draw->settings || !last->counters != !draw->counters) {
        begin_attachments(tile, (tests->tests_depth | tests->tests_bounds) << ATTACHMENT_DEPTH |
                                    tests->tests_stencil << ATTACHMENT_STENCIL);
        tile->lists_fragments = is_shaded(draw);
        choose_scan(tile);
    }
    open_span(tile);
}

/* A shared run holds other tiles' primitives too. */
static bool touches(const struct tile *tile, const struct primitive *primitive)
{
    return (primitive->layer == tile->layer) & (primitive->box[0] < tile->x + TILE_EDGE) &
           (primitive->box[2] >= tile->x) & (primitive->box[1] < tile->y + TILE_EDGE) & (primitive->box[3] >= tile->y);
}

static bool is_set_up(const struct binned *binned) { return binned->corners[0] == binned->corners[1]; }

/* Primitives go through each step a few dozen at a time. Their cache misses and divisions then overlap, which the
 * mispredicted branches of scanning would not let them. */
enum { CHUNK = 32 };

struct chunk {
    uint32_t count;
    const struct binned *binned[CHUNK];
};

struct reader {
    const struct run *run;
    uint32_t next;
};

static void read_chunk(struct reader *reader, struct chunk *chunk)
{
    for (chunk->count = 0; reader->run && chunk->count < CHUNK;) {
        const struct run *run = reader->run;
        uint32_t count = MIN(run->count - reader->next, CHUNK - chunk->count);
        for (uint32_t i = 0; i < count; i++)
            chunk->binned[chunk->count++] = &run->primitives[reader->next++];
        if (reader->next == run->count)
            *reader = (struct reader){ run->next };
    }
    for (uint32_t i = 0; i < chunk->count; i += 2)
        __builtin_prefetch(chunk->binned[i]);
}

static void prefetch_vertices(const struct chunk *chunk)
{
    for (uint32_t i = 0; i < chunk->count; i++) {
        const struct binned *binned = chunk->binned[i];
        if (is_set_up(binned))
            __builtin_prefetch(binned->primitive);
        else
            for (uint32_t k = 0; k < 3; k++)
                __builtin_prefetch(&binned->mesh->projected[binned->corners[k]]);
    }
}

static void set_up(const struct pass *pass, const struct binned *binned, struct primitive *restrict out)
{
    const struct kept_mesh *mesh = binned->mesh;
    const uint32_t numbers[3] = { binned->corners[0], binned->corners[1], binned->corners[2] };
    set_up_plainly(&pass->draws[mesh->draw], mesh->vertices, mesh->projected, numbers, out);
    out->id = mesh->ids ? mesh->ids[binned->index] : 0;
    out->draw = mesh->draw;
}

static void make_room(struct tile *tile)
{
    shade_fragments(tile);
    open_span(tile);
}

static void draw_chunk(struct tile *tile, const struct chunk *chunk)
{
    const struct primitive *primitives[CHUNK];
    /* The tile's primitives last for as long as there are fragments in the list. */
    if (tile->fragment_count && tile->primitive_count + CHUNK > PRIMITIVES_MAX)
        make_room(tile);
    uint32_t used = tile->fragment_count ? tile->primitive_count : 0, count = 0;
    for (uint32_t i = 0; i < chunk->count; i++) {
        const struct binned *binned = chunk->binned[i];
        if (!is_set_up(binned))
            set_up(tile->pass, binned, &tile->primitives[used]);
        primitives[count] = is_set_up(binned) ? binned->primitive : &tile->primitives[used++];
        count += touches(tile, primitives[count]);
    }
    tile->primitive_count = used;
    for (uint32_t i = 0; i < count; i++) {
        if (tile->draw != &tile->pass->draws[primitives[i]->draw])
            begin_draw(tile, &tile->pass->draws[primitives[i]->draw]);
        tile->scan(tile, primitives[i]);
        if (tile->fragment_count >= FRAGMENTS_MAX)
            make_room(tile);
    }
    watch_beat(tile->watch);
}

static void draw_runs(struct tile *tile, const struct run *runs)
{
    struct reader reader = { runs };
    struct chunk chunks[3];
    read_chunk(&reader, &chunks[0]);
    read_chunk(&reader, &chunks[1]);
    prefetch_vertices(&chunks[0]);
    for (uint32_t i = 0; chunks[i % 3].count; i++) {
        read_chunk(&reader, &chunks[(i + 2) % 3]);
        prefetch_vertices(&chunks[(i + 1) % 3]);
        draw_chunk(tile, &chunks[i % 3]);
    }
}

void ISA_NAME(draw_tile)(struct worker *worker, uint32_t number, const struct run *runs)
{
    const struct renderer *renderer = worker->renderer;
    struct tile *tile = worker->tile;
    tile->x = (int32_t)(number % renderer->columns * TILE_EDGE);
    tile->y = (int32_t)(number / renderer->columns % renderer->rows * TILE_EDGE);
    tile->layer = number / renderer->columns / renderer->rows;
    watch_beat(tile->watch);
    tile->begun = 0;
    tile->draw = NULL;
    tile->knows_farthest = false;
    draw_runs(tile, runs);
    end_draw(tile);
    shade_fragments(tile);
    end_attachments(tile);
}
