/* Culls a mesh and sets up what is left. Most primitives die here, so each test is a pass without branches. */
#include "cpu/raster/renderer.h"

#include "device/mesh.h"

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
    struct primitive made[SETUP_PRIMITIVES_MAX];
    uint32_t count = set_up_generally(worker->draw, mesh, index, made);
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
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t entry = left[i];
        uint32_t seen = triangle_is_seen(draw, mesh, entry & ~NEEDS_CLIPPING);
        left[kept] = entry;
        kept += seen | entry >> 31;
    }
    return kept;
}

static void set_up_triangle(struct worker *worker, const struct mesh *mesh, uint32_t index)
{
    struct primitive *out = worker_take(worker, &worker->arena, sizeof *out);
    if (!out)
        return;
    set_up_plainly(worker->draw, mesh, index, out);
    keep(worker, mesh, index, out);
}

void ISA_NAME(set_up_mesh)(struct worker *worker, const struct mesh *mesh)
{
    const struct graphics_state *state = worker->draw->state;
    D3D12_QUERY_DATA_PIPELINE_STATISTICS *counters = &worker->counters.pipeline;
    counters->CInvocations += mesh->count;
    if (!has_plain_triangles(state, mesh)) {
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
