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

/* It lasts for as long as it has fragments in the list. */
static const struct primitive *set_up(struct tile *tile, const struct binned *binned)
{
    const struct kept_mesh *mesh = binned->mesh;
    struct primitive *out = &tile->primitives[tile->primitive_count];
    const uint32_t numbers[3] = { binned->corners[0], binned->corners[1], binned->corners[2] };
    set_up_plainly(tile->draw, mesh->vertices, mesh->projected, numbers, out);
    out->id = mesh->ids ? mesh->ids[binned->index] : 0;
    return out;
}

static void draw_run(struct tile *tile, const struct run *run)
{
    enum { AHEAD = 6 };
    watch_beat(tile->watch);
    if (run->next)
        __builtin_prefetch(run->next->primitives);
    for (uint32_t i = 0; i < run->count; i++) {
        const struct binned *binned = &run->primitives[i], *ahead = &run->primitives[MIN(i + AHEAD, run->count - 1)];
        for (uint32_t k = 0; k < 3 && !is_set_up(ahead); k++)
            __builtin_prefetch(&ahead->mesh->projected[ahead->corners[k]]);
        const struct draw *draw = &tile->pass->draws[is_set_up(binned) ? binned->primitive->draw : binned->mesh->draw];
        if (tile->draw != draw)
            begin_draw(tile, draw);
        const struct primitive *primitive = is_set_up(binned) ? binned->primitive : set_up(tile, binned);
        uint32_t before = tile->fragment_count;
        if (touches(tile, primitive))
            tile->scan(tile, primitive);
        tile->primitive_count += tile->fragment_count != before;
        if (tile->fragment_count >= FRAGMENTS_MAX || tile->primitive_count == PRIMITIVES_MAX) {
            shade_fragments(tile);
            open_span(tile);
        }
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
    for (const struct run *run = runs; run; run = run->next)
        draw_run(tile, run);
    end_draw(tile);
    shade_fragments(tile);
    end_attachments(tile);
}
