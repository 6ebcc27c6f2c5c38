/* Sets up and bins a mesh, draws the tiles, and ends the pass's attachments. */
#include "cuda/raster/renderer.h"

#include "core/transfer.h"

enum { ROUND_SLOTS = 1 << 21, WORD_SLOTS = 64 * GROUP_SLOTS, BIN_BYTES = 128 << 20 };
/* So few slots get room for the most that they can become, which spares a wait for the GPU. */
enum { ROOMY_SLOTS = 16384 };

static const struct tile_constants *draw_tiles(const struct draw *draw)
{
    return &((const struct gpu_program *)draw->program)->tile;
}

static struct bin_grid make_grid(const struct pass *pass, uint32_t width_shift, uint32_t height_shift)
{
    return (struct bin_grid){ NULL, shift_up(pass->width, width_shift), shift_up(pass->height, height_shift) };
}

static size_t grid_bytes(const struct pass *pass, struct bin_grid grid, uint32_t words)
{
    return sizeof *grid.bits * grid.columns * grid.rows * pass->layers * words;
}

uint32_t most_slots(const struct pass *pass, const struct draw *draw)
{
    size_t bytes = grid_bytes(pass, make_grid(pass, TILE_WIDTH_SHIFT, draw_tiles(draw)->height_shift), 1);
    return MIN(MAX(BIN_BYTES / MAX(bytes, 1), 1) * WORD_SLOTS, ROUND_SLOTS);
}

void work_out_uniforms(struct renderer *renderer, uint32_t piece_count)
{
    const struct tile_constants *tile = draw_tiles(renderer->draw);
    if (!tile->has_uniforms)
        return;
    renderer->uniforms = reserve_buffer(renderer, BUFFER_UNIFORMS, sizeof(uint32_t) * UNIFORM_WORDS * piece_count);
    launch_stage(renderer, RUN_PIXEL, cuda_threads(piece_count, TILE_THREADS),
                 &(struct tile_arguments){ renderer->pieces, renderer->uniforms, piece_count });
}

static void set_up(struct renderer *renderer, const struct round_mesh *part, struct bins *bins, bool is_repeated)
{
    const struct mesh *mesh = &part->mesh;
    const struct pass *pass = renderer->pass;
    size_t region_bytes = grid_bytes(pass, bins->regions, bins->words);
    bins->tiles.bits = reserve_buffer(renderer, BUFFER_TILE_BINS, grid_bytes(pass, bins->tiles, bins->words));
    bins->slots = reserve_buffer(renderer, BUFFER_SLOTS, align_up(mesh->count, STAGE_THREADS) * sizeof(struct slot));
    bins->primitives = reserve_buffer(renderer, BUFFER_PRIMITIVES,
                                      ((size_t)mesh->count + bins->further_room) * sizeof(struct primitive));
    bins->regions.bits = zeroed_buffer(renderer, BUFFER_REGION_BINS, region_bytes + sizeof *bins->further);
    if (FAILED(renderer->status))
        return;
    bins->further = (uint32_t *)((uint8_t *)bins->regions.bits + region_bytes);
    const struct setup_arguments arguments = { *mesh, part->draws, *bins, is_repeated };
    launch_plain(renderer, "setup_kernel", mesh->count, &arguments, sizeof arguments);
}

static bool outlives_draws(const struct renderer *renderer, uint32_t index)
{
    const struct pass *pass = renderer->pass;
    bool is_resolved = false;
    for (uint32_t i = 0; i < pass->resolve_count; i++)
        is_resolved |= pass->resolves[i].attachment == index && &pass->resolves[i] != renderer->resolved;
    return is_resolved || !pass->attachments[index].discarded;
}

static struct resolve_arguments describe_resolve(const struct pass *pass, const struct pass_resolve *end)
{
    const struct resolve *resolve = end->resolve;
    const struct attachment *from = &pass->attachments[end->attachment];
    return (struct resolve_arguments){ { from->surface, from->data },
                                       { resolve->to, end->to },
                                       end->layer,
                                       resolve->box[0],
                                       resolve->box[1],
                                       resolve->box[2] - resolve->box[0],
                                       resolve->box[3] - resolve->box[1],
                                       resolve->to_x,
                                       resolve->to_y };
}

/* The pass's last round does a plain resolve of its first target. Resolves keep their order. */
static void take_resolve(struct renderer *renderer, struct tile_arguments *arguments)
{
    const struct pass *pass = renderer->pass;
    const struct tile_constants *tile = draw_tiles(renderer->draw);
    const struct pass_resolve *end = pass->resolves;
    if (!pass->resolve_count || !tile->resolved_bytes || end->attachment ||
        end->resolve->mode != D3D12_RESOLVE_MODE_AVERAGE || end->resolve->format != tile->stage.targets[0].format ||
        1u << end->resolve->from.grid.sample_shift != tile->stage.target_samples)
        return;
    renderer->resolved = end;
    arguments->resolve = describe_resolve(pass, end);
    arguments->every_tile = true;
}

/* The first round that uses an attachment clears it, and the last need not store one that is discarded. */
static void use_attachment(struct renderer *renderer, uint32_t index, bool writes, bool is_last,
                           struct tile_arguments *arguments)
{
    const struct attachment *attachment = &renderer->pass->attachments[index];
    struct tile_target *target = index == ATTACHMENT_DEPTH     ? &arguments->depth
                                 : index == ATTACHMENT_STENCIL ? &arguments->stencil
                                                               : &arguments->colors[index];
    target->memory = (struct gpu_surface){ attachment->surface, attachment->data };
    memcpy(target->clear, attachment->clear, sizeof target->clear);
    target->clears = renderer->uncleared >> index & 1;
    target->stores = (writes || target->clears) && (!is_last || outlives_draws(renderer, index));
    arguments->every_tile |= target->clears;
    renderer->uncleared &= ~(1u << index);
}

static void use_attachments(struct renderer *renderer, bool is_last, struct tile_arguments *arguments)
{
    const struct depth_stencil *tests = &arguments->tests;
    for (uint32_t i = 0; i < TARGET_COUNT; i++) {
        uint32_t bytes = renderer->draw->state->target_bytes[i];
        if (bytes && bytes == format_info(renderer->pass->attachments[i].surface.format)->bytes)
            use_attachment(renderer, i, true, is_last, arguments);
    }
    if (tests->tests_depth || tests->tests_bounds)
        use_attachment(renderer, ATTACHMENT_DEPTH, tests->writes_depth, is_last, arguments);
    if (tests->tests_stencil)
        use_attachment(renderer, ATTACHMENT_STENCIL, tests->writes_stencil, is_last, arguments);
}

void rasterize_mesh(struct renderer *renderer, const struct round_mesh *part, bool is_last)
{
    struct mailbox *mailbox = open_mailbox(renderer, 0);
    if (!mailbox)
        return;
    const struct mesh *mesh = &part->mesh;
    const struct pass *pass = renderer->pass;
    const struct draw *draw = renderer->draw;
    const struct tile_constants *tile = draw_tiles(draw);
    bool is_roomy = mesh->count <= ROOMY_SLOTS;
    struct tile_arguments arguments = {
        .pieces = renderer->pieces,
        .uniforms = renderer->uniforms,
        .bins = { make_grid(pass, TILE_WIDTH_SHIFT, tile->height_shift), make_grid(pass, REGION_SHIFT, REGION_SHIFT),
                  divide_up(mesh->count, WORD_SLOTS), tile->height_shift,
                  .further_room = is_roomy ? mesh->count * SETUP_PRIMITIVES_MAX
                                           : mesh->count * (draw->state->wireframe ? 3 : 0) + ROOMY_SLOTS },
        .further_wanted = &mailbox->further_wanted,
        .tests = draw->settings->depth_stencil,
        .width = pass->width,
        .height = pass->height,
        .culls_early = can_cull_early(draw->state, &draw->settings->depth_stencil),
        .occludes = draw->settings->depth_stencil.writes_depth && !renderer->is_counted,
        .is_counted = renderer->is_counted,
    };
    if (is_last)
        take_resolve(renderer, &arguments);
    use_attachments(renderer, is_last, &arguments);
    const struct cuda_grid grid = { { arguments.bins.tiles.columns, arguments.bins.tiles.rows, pass->layers },
                                    { TILE_THREADS },
                                    tile_layout(tile).bytes };
    for (bool is_repeated = false;; is_repeated = true) {
        set_up(renderer, part, &arguments.bins, is_repeated);
        if (!pass->width || !pass->height)
            return;
        launch_stage(renderer, RUN_PIXEL, grid, &arguments);
        if (is_roomy || !wait_for_gpu(renderer) || !mailbox->further_wanted)
            return;
        arguments.bins.further_room = mailbox->further_wanted;
        mailbox->further_wanted = 0;
    }
}

static void fill_attachment(struct renderer *renderer, const struct attachment *attachment)
{
    struct transfer fill = surface_fill(&attachment->surface, attachment->data, attachment->clear);
    if (SUCCEEDED(renderer->status))
        renderer->status = cuda_backend.transfer->run(renderer->stream, &fill);
}

static void launch_resolve(struct renderer *renderer, const struct pass_resolve *end)
{
    const struct resolve *resolve = end->resolve;
    const struct resolve_constants constants = { resolve->format, renderer->pass->samples, resolve->mode };
    const struct resolve_arguments arguments = describe_resolve(renderer->pass, end);
    struct cuda_grid grid = cuda_threads(arguments.width, STAGE_THREADS);
    grid.blocks[1] = arguments.height;
    const struct program_desc desc = { "resolve_kernel", NULL, &constants, sizeof constants };
    if (SUCCEEDED(renderer->status))
        renderer->status = cuda_run_specialised(renderer->stream, &desc, grid, &arguments, sizeof arguments);
}

void end_attachments(struct renderer *renderer)
{
    const struct pass *pass = renderer->pass;
    for (uint32_t i = 0; i < ATTACHMENT_COUNT; i++)
        if (renderer->uncleared >> i & 1 && outlives_draws(renderer, i))
            fill_attachment(renderer, &pass->attachments[i]);
    for (uint32_t i = renderer->resolved != NULL; i < pass->resolve_count; i++)
        launch_resolve(renderer, &pass->resolves[i]);
}
