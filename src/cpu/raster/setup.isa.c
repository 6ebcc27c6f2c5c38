/* Culls a mesh and sets up what is left. Most primitives die here, so each test is a pass without branches. */
#include "cpu/raster/renderer.h"

enum { BATCH = 256 };

static void keep(struct worker *worker, const struct mesh *mesh, uint32_t index, struct primitive *primitive)
{
    primitive->id = mesh->ids ? mesh->ids[index] : 0;
    primitive->draw = worker->draw_index;
    worker->primitive_sum++;
    queue_primitive(worker, primitive);
}

static __attribute__((noinline)) void set_up_any(struct worker *worker, const struct mesh *mesh, uint32_t index)
{
    const uint32_t *corners = &mesh->corners[index * mesh->corner_count], *vertices[3];
    uint32_t all = ~0u, any = 0;
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t number = corners[i < mesh->corner_count ? i : 0];
        vertices[i] = mesh->vertices + number * worker->draw->state->layout.words;
        all &= mesh->outcodes[number];
        any |= mesh->outcodes[number];
    }
    if (outcodes_reject(all, any))
        return;
    struct primitive made[SETUP_PRIMITIVES_MAX];
    uint32_t count = setup_primitives(worker->draw, vertices, mesh->corner_count, any, made);
    struct primitive *kept = worker_take(worker, &worker->arena, count * sizeof *kept);
    for (uint32_t i = 0; kept && i < count; i++) {
        kept[i] = made[i];
        keep(worker, mesh, index, &kept[i]);
    }
    worker->counters.pipeline.CPrimitives += MAX(count, 1) - 1;
}

enum { NEEDS_CLIPPING = 1u << 31 };

static uint32_t cull_outside(const struct mesh *mesh, uint32_t first, uint32_t end, uint32_t *restrict left)
{
    uint32_t count = 0;
    for (uint32_t index = first; index < end; index++) {
        const uint32_t *corners = &mesh->corners[3 * (size_t)index];
        uint32_t a = mesh->outcodes[corners[0]], b = mesh->outcodes[corners[1]], c = mesh->outcodes[corners[2]];
        left[count] = index | ((a | b | c) & OUT_CLIPPED ? NEEDS_CLIPPING : 0);
        count += !outcodes_reject(a & b & c, a | b | c);
    }
    return count;
}

/* Takes out those that face away, or lie between the samples. */
static uint32_t cull_unseen(const struct draw *draw, const struct mesh *mesh, uint32_t *restrict left, uint32_t count)
{
    const struct viewport *viewport = draw_viewport(draw->settings, 0);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t entry = left[i];
        const uint32_t *corners = &mesh->corners[3 * (size_t)(entry & ~NEEDS_CLIPPING)];
        const struct projected *a = &mesh->projected[corners[0]], *b = &mesh->projected[corners[1]],
                               *c = &mesh->projected[corners[2]];
        int64_t area = TRIANGLE_AREA(a, b, c);
        int16_t box[4];
        int seen = (area != 0) & !face_is_culled(draw->state, area_faces_front(draw->state, area)) &
                   TRIANGLE_BOX(viewport, a, b, c, draw->settings->sample_reach, box);
        left[kept] = entry;
        kept += seen | entry >> 31;
    }
    return kept;
}

static void set_up_triangle(struct worker *worker, const struct mesh *mesh, uint32_t index)
{
    const struct draw *draw = worker->draw;
    const struct viewport *viewport = draw_viewport(draw->settings, 0);
    struct primitive *out = worker_take(worker, &worker->arena, sizeof *out);
    if (!out)
        return;
    struct corner corners[3];
#pragma clang loop unroll(full)
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t number = mesh->corners[3 * (size_t)index + i];
        const struct projected *point = &mesh->projected[number];
        corners[i] = (struct corner){ point->x, point->y,
                                      { point->z, point->q, i == 1 ? point->q : 0, i == 2 ? point->q : 0 } };
        out->vertices[i] = mesh->vertices + number * draw->state->layout.words;
    }
    int64_t area = TRIANGLE_AREA(&corners[0], &corners[1], &corners[2]);
    (void)TRIANGLE_BOX(viewport, &corners[0], &corners[1], &corners[2], draw->settings->sample_reach, out->box);
    triangle_edges(corners, area, out);
    triangle_planes(corners, area, out);
    if (has_depth_bias(draw->settings))
        out->at_origin[PLANE_Z] += depth_bias(draw->settings, corners, out);
    out->depth_low = viewport->depth_low;
    out->depth_high = viewport->depth_high;
    out->flags = area_faces_front(draw->state, area) ? PRIMITIVE_FRONT : 0;
    out->layer = primitive_layer(draw, out->vertices[0]);
    keep(worker, mesh, index, out);
}

void ISA_NAME(set_up_mesh)(struct worker *worker, const struct mesh *mesh)
{
    const struct graphics_state *state = worker->draw->state;
    D3D12_QUERY_DATA_PIPELINE_STATISTICS *counters = &worker->counters.pipeline;
    counters->CInvocations += mesh->count;
    if (mesh->corner_count != 3 || state->wireframe || state->conservative || state->pixel_centers ||
        state->layout.viewport) {
        for (uint32_t index = 0; index < mesh->count; index++)
            set_up_any(worker, mesh, index);
        counters->CPrimitives += mesh->count;
        return;
    }
    for (uint32_t first = 0; first < mesh->count; first += BATCH) {
        uint32_t left[BATCH], count = cull_outside(mesh, first, MIN(first + BATCH, mesh->count), left);
        counters->CPrimitives += count;
        count = cull_unseen(worker->draw, mesh, left, count);
        for (uint32_t i = 0; i < count; i++) {
            if (left[i] & NEEDS_CLIPPING)
                set_up_any(worker, mesh, left[i] & ~NEEDS_CLIPPING);
            else
                set_up_triangle(worker, mesh, left[i]);
        }
    }
}
