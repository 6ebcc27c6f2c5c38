/* Takes a round through the stages before the rasteriser. A stage that multiplies primitives hands them on in parts. */
#include "cuda/raster/renderer.h"

#include "device/assembly.h"
#include "device/tessellator.h"

#include <stdlib.h>

enum { ROUND_VERTEX_BYTES = 512 << 20, ROUND_PATCHES = 1 << 14, DOMAIN_POINTS = 1 << 17 };

#define RESERVE(renderer, buffer, type, count) \
    ((type *)reserve_buffer(renderer, buffer, (size_t)(count) * sizeof(type)))
#define UPLOAD(renderer, buffer, array, count) upload_buffer(renderer, buffer, array, (size_t)(count) * sizeof *(array))

/* So many items, each of which has `vertices` of a stage. */
static uint32_t vertex_room(const struct graphics_state *state, enum pipeline_stage stage, uint32_t vertices)
{
    return ROUND_VERTEX_BYTES / (vertices * (state->words[stage] + 8) * sizeof(uint32_t));
}

uint32_t round_primitives(const struct renderer *renderer, const struct draw *draw)
{
    uint32_t most = draw->state->stages & 1 << RUN_HULL ? ROUND_PATCHES : renderer->most_slots;
    return MIN(most, vertex_room(draw->state, RUN_VERTEX, topology_shape(draw->topology).corners));
}

static void run_stage(struct renderer *renderer, enum pipeline_stage stage, struct stage_work *work, uint32_t count,
                      uint32_t vertex_count)
{
    const struct graphics_state *state = renderer->draw->state;
    work->out = RESERVE(renderer, BUFFER_VERTICES + stage, uint32_t, (size_t)vertex_count * state->words[stage]);
    if (!runs_after(state, stage) && state->rasterizes) {
        work->projected = RESERVE(renderer, BUFFER_PROJECTED, struct projected, vertex_count);
        work->outcodes = RESERVE(renderer, BUFFER_OUTCODES, uint32_t, vertex_count);
    }
    const struct stage_arguments arguments = { *work, renderer->draws, count, GROUP_SLOTS * work->corner_count };
    if (count)
        launch_stage(renderer, stage, cuda_threads(count, STAGE_THREADS), &arguments);
}

static void stream_mesh(struct renderer *renderer, const struct mesh *mesh, uint32_t stream)
{
    const struct stream_arguments arguments = { *mesh, &renderer->draws.pieces->draw, stream,
                                                RESERVE(renderer, BUFFER_STREAM_SUMS, uint32_t,
                                                        divide_up(mesh->count, GROUP_SLOTS) + 1),
                                                renderer->first_piece->counters };
    launch_plain(renderer, "stream_count_kernel", mesh->count, &arguments, sizeof arguments);
    launch_plain(renderer, "stream_sum_kernel", 1, &arguments, sizeof arguments);
    launch_plain(renderer, "stream_write_kernel", mesh->count, &arguments, sizeof arguments);
    launch_plain(renderer, "stream_advance_kernel", 1, &arguments, sizeof arguments);
}

static void finish_mesh(struct renderer *renderer, const struct mesh *mesh, uint32_t stream)
{
    if (is_streamed(renderer->draw->state, stream))
        stream_mesh(renderer, mesh, stream);
    for (uint32_t first = 0; is_rasterized(renderer->draw->state, stream) && first < mesh->count;
         first += renderer->most_slots) {
        struct mesh part = *mesh;
        part.corners += (size_t)first * mesh->corner_count;
        part.ids = mesh->ids ? mesh->ids + first : NULL;
        part.count = MIN(mesh->count - first, renderer->most_slots);
        rasterize_mesh(renderer, &part);
    }
}

static void run_geometry_part(struct renderer *renderer, const struct mesh *in, uint32_t first, uint32_t count)
{
    const struct graphics_state *state = renderer->draw->state;
    uint32_t invocations = count * state->geometry.instances, room = invocations * state->geometry.max_vertices;
    struct stage_work work = { .ids = in->ids + first,
                               .vertices = in->vertices,
                               .corners = in->corners + (size_t)first * in->corner_count,
                               .corner_count = in->corner_count,
                               .emitted = RESERVE(renderer, BUFFER_EMITTED, uint32_t, invocations) };
    uint32_t *corners = RESERVE(renderer, BUFFER_EMITTED_CORNERS, uint32_t, (size_t)room * state->geometry.corners);
    run_stage(renderer, RUN_GEOMETRY, &work, invocations, room);
    COUNT_ON_HOST(renderer->draw, GSInvocations, invocations);
    for (uint32_t stream = 0; room && stream < STREAM_COUNT; stream++) {
        if (stream && !is_streamed(state, stream) && !is_rasterized(state, stream))
            continue;
        const struct emitted_arguments arguments = {
            renderer->gpu_state, work.out, work.emitted, room, stream, corners, renderer->first_piece->counters
        };
        launch_plain(renderer, "emitted_kernel", room, &arguments, sizeof arguments);
        finish_mesh(
            renderer,
            &(struct mesh){ work.out, work.projected, work.outcodes, corners, NULL, state->geometry.corners, room },
            stream);
    }
}

/* The geometry shader, if there is one, and all that follows. */
static void run_geometry(struct renderer *renderer, const struct mesh *mesh)
{
    const struct graphics_state *state = renderer->draw->state;
    if (!(state->stages & 1 << RUN_GEOMETRY)) {
        finish_mesh(renderer, mesh, 0);
        return;
    }
    uint32_t step = vertex_room(state, RUN_GEOMETRY, MAX(state->geometry.max_vertices, 1) * state->geometry.instances);
    for (uint32_t first = 0; first < mesh->count; first += step)
        run_geometry_part(renderer, mesh, first, MIN(step, mesh->count - first));
}

static void run_domain(struct renderer *renderer, struct stage_work work, struct domain *domain)
{
    if (!domain->point_count)
        return;
    work.owners = UPLOAD(renderer, BUFFER_PATCHES, domain->patches, domain->point_count);
    work.u = UPLOAD(renderer, BUFFER_U, domain->u, domain->point_count);
    work.v = UPLOAD(renderer, BUFFER_V, domain->v, domain->point_count);
    const uint32_t *corners = UPLOAD(renderer, BUFFER_DOMAIN_CORNERS, domain->corners, domain->corner_count);
    const uint32_t *ids = UPLOAD(renderer, BUFFER_DOMAIN_IDS, domain->ids, domain->primitive_count);
    run_stage(renderer, RUN_DOMAIN, &work, domain->point_count, domain->point_count);
    if (SUCCEEDED(renderer->status))
        run_geometry(renderer, &(struct mesh){ work.out, work.projected, work.outcodes, corners, ids,
                                               tessellator_corners(&renderer->draw->state->tessellator),
                                               domain->primitive_count });
    COUNT_ON_HOST(renderer->draw, DSInvocations, domain->point_count);
    domain_clear(domain);
}

/* The host makes the patterns, from factors that it reads back. */
static void run_tessellation(struct renderer *renderer, const struct mesh *patches)
{
    const struct graphics_state *state = renderer->draw->state;
    const struct gpu_piece *piece = renderer->first_piece;
    struct stage_work work = { .ids = patches->ids,
                               .vertices = patches->vertices,
                               .corners = patches->corners,
                               .corner_count = patches->corner_count };
    uint32_t points = patches->count * state->tessellator.control_points;
    run_stage(renderer, RUN_HULL, &work, points, MAX(points, patches->count));
    work.control_points = work.out;
    run_stage(renderer, RUN_PATCH, &work, patches->count, patches->count);
    work.patch_constants = work.out;
    COUNT_ON_HOST(renderer->draw, HSInvocations, patches->count);

    size_t words = state->words[RUN_PATCH], bytes = patches->count * words * sizeof(uint32_t);
    uint32_t *constants = host_memory(renderer, bytes);
    void *memory = host_memory(renderer, domain_bytes(DOMAIN_POINTS));
    if (constants && memory && read_back(renderer, constants, work.patch_constants, bytes)) {
        struct domain *domain = domain_begin(memory, DOMAIN_POINTS);
        for (uint32_t patch = 0; patch < patches->count; patch++) {
            domain_add(domain, &state->tessellator, constants + patch * words, patch,
                       ((uint64_t)piece->first + patch) % piece->per_instance);
            if (domain->point_count >= DOMAIN_POINTS)
                run_domain(renderer, work, domain);
        }
        run_domain(renderer, work, domain);
    }
    free(constants);
    free(memory);
}

void run_round(struct renderer *renderer, uint32_t piece_count, uint32_t slot_count)
{
    const struct draw *draw = renderer->draw;
    uint32_t corner_count = topology_shape(draw->topology).corners;
    if (topology_has_adjacency(draw->topology) && !runs_after(draw->state, RUN_VERTEX))
        corner_count /= 2;
    uint32_t vertex_count = slot_count * corner_count;
    const struct assemble_arguments arguments = {
        renderer->draws.pieces,
        piece_count,
        slot_count,
        corner_count,
        RESERVE(renderer, BUFFER_VERTEX_IDS, uint32_t, vertex_count),
        RESERVE(renderer, BUFFER_INSTANCES, uint32_t, vertex_count),
        RESERVE(renderer, BUFFER_CORNERS, uint32_t, vertex_count),
        RESERVE(renderer, BUFFER_PRIMITIVE_IDS, uint32_t, slot_count),
        RESERVE(renderer, BUFFER_GROUP_PIECES, uint32_t, divide_up(slot_count, GROUP_SLOTS)),
    };
    launch_plain(renderer, "assemble_kernel", vertex_count, &arguments, sizeof arguments);
    renderer->draws.group_pieces = piece_count > 1 ? arguments.group_pieces : NULL;
    struct stage_work work = { .ids = arguments.vertex_ids,
                               .owners = arguments.instances,
                               .corner_count = corner_count };
    run_stage(renderer, RUN_VERTEX, &work, vertex_count, vertex_count);
    const struct mesh mesh = { work.out,     work.projected, work.outcodes, arguments.corners, arguments.primitive_ids,
                               corner_count, slot_count };
    if (FAILED(renderer->status))
        return;
    if (draw->state->stages & 1 << RUN_HULL)
        run_tessellation(renderer, &mesh);
    else
        run_geometry(renderer, &mesh);
}
