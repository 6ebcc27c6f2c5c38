/* From a round's draws to meshes: assembly, the shaders before the rasteriser, and stream output. */
#include "cuda/kernels/raster/kernels.h"

#include "cuda/kernels/warp.h"
#include "device/assembly.h"
#include "device/stream_output.h"

/* The last of `count` records whose `member` is not above `value`. */
#define FIND_LAST(records, count, member, value, result)                        \
    for (uint32_t step_ = 1u << (31 - __builtin_clz(count)); step_; step_ /= 2) \
    (result) += (result) + step_ < (count) && (records)[(result) + step_].member <= (value) ? step_ : 0

static uint32_t corner_position(const struct gpu_piece *piece, uint32_t id, uint32_t corner)
{
    struct strip strip = { 0, 0, piece->per_instance };
    if (piece->strips) {
        uint32_t number = 0;
        FIND_LAST(piece->strips, piece->strip_count, first, id, number);
        strip = piece->strips[number];
    }
    uint32_t topology = piece->draw.topology;
    return strip.start +
           topology_corner(topology, topology_shape(topology).step, id - strip.first, strip.count, corner);
}

/* Every corner gets a vertex of its own: shading one again costs a GPU less than finding it. */
void assemble_kernel(const struct assemble_arguments *in)
{
    uint32_t index = thread_in_grid(), slot = index / in->corner_count, corner = index % in->corner_count, number = 0;
    if (slot >= in->slot_count)
        return;
    FIND_LAST(in->pieces, in->piece_count, first_slot, slot, number);
    const struct gpu_piece *piece = &in->pieces[number];
    if (index % (GROUP_SLOTS * in->corner_count) == 0)
        in->group_pieces[slot / GROUP_SLOTS] = number;
    if (slot - piece->first_slot >= piece->count) {
        in->corners[index] = in->instances[index] = HOLE;
        return;
    }
    uint32_t ahead = slot - piece->first_slot, left = piece->per_instance - piece->first;
    uint32_t id = ahead < left ? piece->first + ahead : (ahead - left) % piece->per_instance;
    if (in->corner_count != topology_shape(piece->draw.topology).corners)
        corner = own_corner(in->corner_count, corner);
    in->vertex_ids[index] = draw_vertex_id(&piece->draw, corner_position(piece, id, corner));
    in->instances[index] = piece->instance + (ahead < left ? 0 : 1 + (ahead - left) / piece->per_instance);
    in->corners[index] = index;
    in->primitive_ids[slot] = id;
}

void stage_kernel(const struct stage_arguments *in)
{
    uint32_t index = thread_in_grid();
    if (index >= in->count || (kernel_constants.stage == RUN_VERTEX && in->work.owners[index] == HOLE))
        return;
    const struct draw *draw = &in->draws.pieces[piece_number(&in->draws, index / in->per_group)].draw;
    run_invocation(constant_pointer(&draw->launch), draw, &in->work, index);
}

void emitted_kernel(const struct emitted_arguments *in)
{
    const struct graphics_state *state = in->state;
    uint32_t number = thread_in_grid(), corner_count = state->geometry.corners;
    if (number >= in->count)
        return;
    uint32_t place = number % state->geometry.max_vertices, length = 0, recent[3] = { 0 };
    bool exists = place < in->emitted[number / state->geometry.max_vertices];
    for (uint32_t back = 0; exists && back <= place; back++) {
        uint32_t mark = in->vertices[(number - back) * state->layout.words + state->layout.mark];
        if ((mark & MARK_STREAM) != in->stream) {
            exists = back != 0;
            continue;
        }
        if (length < 3)
            recent[length] = number - back;
        length++;
        if (mark & MARK_NEW_STRIP)
            break;
    }
    for (uint32_t corner = 0; corner < corner_count; corner++)
        in->corners[number * corner_count + corner] =
            length < corner_count ? HOLE : recent[emitted_corner(corner_count, length, corner)];
    if (in->counters)
        count_up(&in->counters->emitted, length >= corner_count);
}

static bool slot_is_filled(const struct mesh *mesh, uint32_t slot)
{
    return slot < mesh->count && mesh->corners[slot * mesh->corner_count] != HOLE;
}

void stream_count_kernel(const struct stream_arguments *in)
{
    uint32_t slot = thread_in_grid(), filled = warp_ballot(FULL_WARP, slot_is_filled(&in->mesh, slot));
    if (slot < in->mesh.count && !lane_in_warp())
        in->before[slot / GROUP_SLOTS] = __builtin_popcount(filled);
}

/* One warp turns the groups' counts into sums. */
void stream_sum_kernel(const struct stream_arguments *in)
{
    uint32_t groups = divide_up(in->mesh.count, GROUP_SLOTS), total = 0, lane = lane_in_warp();
    for (uint32_t first = 0; thread_in_grid() < WARP_LANES && first <= groups; first += WARP_LANES) {
        uint32_t own = first + lane < groups ? in->before[first + lane] : 0, sum = own;
        for (uint32_t step = 1; step < WARP_LANES; step *= 2) {
            uint32_t below = warp_read(FULL_WARP, sum, lane - step);
            sum += lane >= step ? below : 0;
        }
        if (first + lane <= groups)
            in->before[first + lane] = total + sum - own;
        total += warp_read(FULL_WARP, sum, WARP_LANES - 1);
    }
}

void stream_write_kernel(const struct stream_arguments *in)
{
    const struct mesh *mesh = &in->mesh;
    const struct vertex_layout *layout = &in->draw->state->layout;
    uint32_t slot = thread_in_grid(), filled = warp_ballot(FULL_WARP, slot_is_filled(mesh, slot));
    if (!(filled >> lane_in_warp() & 1))
        return;
    uint32_t place = in->before[slot / GROUP_SLOTS] + __builtin_popcount(filled & ((1u << lane_in_warp()) - 1));
    if (stream_room(in->draw, in->stream, mesh->corner_count, place + 1) <= place)
        return;
    for (uint32_t i = 0; i < mesh->corner_count; i++)
        stream_vertex(in->draw, in->stream,
                      mesh->vertices + mesh->corners[slot * mesh->corner_count + i] * layout->words + layout->registers,
                      place * mesh->corner_count + i);
}

void stream_advance_kernel(const struct stream_arguments *in)
{
    if (thread_in_grid())
        return;
    uint32_t wanted = in->before[divide_up(in->mesh.count, GROUP_SLOTS)];
    uint32_t count = stream_room(in->draw, in->stream, in->mesh.corner_count, wanted);
    stream_advance(in->draw, in->stream, count * in->mesh.corner_count);
    if (!in->counters)
        return;
    in->counters->streamed[in->stream] += count;
    in->counters->stream_wanted[in->stream] += wanted;
}
