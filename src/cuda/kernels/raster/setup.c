/* Sets up the primitive of each slot, and marks its group in the bins that it touches. */
#include "cuda/kernels/raster/kernels.h"

#include "cuda/kernels/warp.h"
#include "device/mesh.h"

/* One primitive goes in the slot's own place, and several after all those places. The host looks at how many did, and
 * runs the kernel again if there was too little room. */
static struct slot keep(const struct setup_arguments *in, uint32_t index, uint32_t piece, struct primitive *made,
                        uint32_t count)
{
    struct slot slot = { { INT16_MAX, INT16_MAX, -1, -1 } };
    slot.first = count > 1 ? in->mesh.count + __atomic_fetch_add(in->bins.bits - 1, count, __ATOMIC_RELAXED) : index;
    slot.count = slot.first + count <= in->bins.capacity ? count : 0;
    for (uint32_t i = 0; i < slot.count; i++) {
        made[i].id = in->mesh.ids ? in->mesh.ids[index] : 0;
        made[i].draw = piece;
        in->bins.primitives[slot.first + i] = made[i];
        slot.layer = made[i].layer;
        for (uint32_t k = 0; k < 2; k++) {
            slot.box[k] = MIN(slot.box[k], made[i].box[k]);
            slot.box[k + 2] = MAX(slot.box[k + 2], made[i].box[k + 2]);
        }
    }
    return slot;
}

static struct slot set_up_slot(const struct setup_arguments *in, uint32_t index, bool *is_inside)
{
    const struct mesh *mesh = &in->mesh;
    uint32_t piece = piece_number(&in->draws, index / GROUP_SLOTS), all = ~0u, any = 0;
    const struct draw *draw = &in->draws.pieces[piece].draw;
    for (uint32_t i = 0; i < mesh->corner_count; i++) {
        uint32_t outcode = mesh->outcodes[mesh->corners[index * mesh->corner_count + i]];
        all &= outcode;
        any |= outcode;
    }
    if (!(*is_inside = !outcodes_reject(all, any)))
        return (struct slot){ 0 };
    if (!has_plain_triangles(draw->state, mesh) || any & OUT_CLIPPED) {
        struct primitive made[SETUP_PRIMITIVES_MAX];
        return keep(in, index, piece, made, set_up_generally(draw, mesh, index, made));
    }
    struct primitive triangle;
    if (!triangle_is_seen(draw, mesh, index, triangle.box))
        return (struct slot){ 0 };
    set_up_plainly(draw, mesh->vertices, mesh->projected, &mesh->corners[3 * index], &triangle);
    return keep(in, index, piece, &triangle, 1);
}

void setup_kernel(const struct setup_arguments *in)
{
    const struct bins *bins = &in->bins;
    uint32_t index = thread_in_grid(), group = index / GROUP_SLOTS;
    bool exists = index < in->mesh.count && in->mesh.corners[index * in->mesh.corner_count] != HOLE, is_inside = false;
    struct slot slot = exists ? set_up_slot(in, index, &is_inside) : (struct slot){ 0 };
    bins->slots[index] = slot;
    struct gpu_counters *counters = exists ? in->draws.pieces[piece_number(&in->draws, group)].counters : NULL;
    if (counters && !in->is_repeated) {
        count_up(&counters->rasterized, 1);
        count_up(&counters->unclipped, MAX(slot.count, is_inside));
    }
    for (int32_t row = slot.box[1] / BIN_EDGE; slot.count && row <= slot.box[3] / BIN_EDGE; row++) {
        for (int32_t column = slot.box[0] / BIN_EDGE; column <= slot.box[2] / BIN_EDGE; column++) {
            size_t bin = (slot.layer * bins->rows + row) * bins->columns + column;
            __atomic_fetch_or(&bins->bits[bin * bins->words + group / 32], 1u << group % 32, __ATOMIC_RELAXED);
        }
    }
}
