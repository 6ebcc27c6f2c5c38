/* Sets up and bins a mesh, and draws the tiles. */
#include "cuda/raster/renderer.h"

#include "device/format.h"

/* So few slots get room for the most that they can become, which spares a wait for the GPU. */
enum { ROOMY_SLOTS = 16384 };

/* False when there was too little room, and `bins->capacity` is now enough. */
static bool set_up(struct renderer *renderer, const struct mesh *mesh, struct bins *bins, bool is_repeated)
{
    size_t bytes = sizeof(uint32_t) * (1 + (size_t)bins->columns * bins->rows * renderer->pass->layers * bins->words);
    uint32_t *words = zeroed_buffer(renderer, BUFFER_BINS, bytes), wanted = 0;
    bins->primitives = reserve_buffer(renderer, BUFFER_PRIMITIVES, bins->capacity * sizeof(struct primitive));
    if (FAILED(renderer->status))
        return true;
    bins->bits = words + 1;
    const struct setup_arguments arguments = { *mesh, renderer->draws, *bins, is_repeated };
    launch_plain(renderer, "setup_kernel", mesh->count, &arguments, sizeof arguments);
    if (mesh->count <= ROOMY_SLOTS || !read_back(renderer, &wanted, words, sizeof wanted) ||
        mesh->count + wanted <= bins->capacity)
        return true;
    bins->capacity = mesh->count + wanted;
    return false;
}

static struct gpu_surface attachment_surface(const struct attachment *attachment, bool is_used)
{
    return (struct gpu_surface){ attachment->surface, is_used ? attachment->data : NULL };
}

void rasterize_mesh(struct renderer *renderer, const struct mesh *mesh)
{
    const struct pass *pass = renderer->pass;
    const struct graphics_state *state = renderer->draw->state;
    const struct depth_stencil *tests = &renderer->draw->settings->depth_stencil;
    struct pixel_arguments arguments = {
        .pieces = renderer->draws.pieces,
        .bins = { .columns = divide_up(pass->width, BIN_EDGE),
                  .rows = divide_up(pass->height, BIN_EDGE),
                  .words = divide_up(mesh->count, 32 * GROUP_SLOTS),
                  .slots = reserve_buffer(renderer, BUFFER_SLOTS,
                                          align_up(mesh->count, STAGE_THREADS) * sizeof(struct slot)),
                  .capacity = mesh->count <= ROOMY_SLOTS ? mesh->count * (1 + SETUP_PRIMITIVES_MAX)
                                                         : mesh->count * (state->wireframe ? 4 : 1) + ROOMY_SLOTS },
        .depth = attachment_surface(&pass->attachments[ATTACHMENT_DEPTH], tests->tests_depth || tests->tests_bounds),
        .stencil = attachment_surface(&pass->attachments[ATTACHMENT_STENCIL], tests->tests_stencil),
        .width = pass->width,
        .height = pass->height,
        .is_opaque = !state->late_tests && !state->writes_memory && state->replaced_targets == state->written_targets,
    };
    for (uint32_t i = 0; i < TARGET_COUNT; i++)
        arguments.colors[i] = attachment_surface(
            &pass->attachments[i], state->target_bytes[i] == format_info(pass->attachments[i].surface.format)->bytes);
    if (!set_up(renderer, mesh, &arguments.bins, false))
        set_up(renderer, mesh, &arguments.bins, true);
    if (!pass->width || !pass->height)
        return;
    struct cuda_grid grid = cuda_threads(divide_up(pass->width, TILE_EDGE) * WARP_LANES, PIXEL_THREADS);
    grid.blocks[1] = divide_up(pass->height, TILE_EDGE);
    grid.blocks[2] = pass->layers;
    launch_stage(renderer, RUN_PIXEL, grid, &arguments);
}
