/* One invocation of a stage before the rasteriser. */
#include "device/stage.h"

#define WORK(member) ((__typeof__(work->member))constant_pointer(&work->member))

/* How many invocations one primitive has. */
static uint32_t invocations_per_primitive(void)
{
    uint32_t stage = kernel_constants.stage;
    return stage == RUN_HULL ? kernel_constants.control_points : stage == RUN_GEOMETRY ? kernel_constants.instances : 1;
}

static void find_primitive(const struct stage_work *work, uint32_t index, struct stage_state *state)
{
    uint32_t primitive = index / invocations_per_primitive();
    if (kernel_constants.stage == RUN_DOMAIN) {
        primitive = WORK(owners)[index];
        state->location[0] = WORK(u)[index];
        state->location[1] = WORK(v)[index];
        state->location[2] = 1 - state->location[0] - state->location[1];
    }
    state->instance = index % invocations_per_primitive();
    state->primitive_id = constant_u32(&WORK(ids)[primitive]);
    state->vertices = WORK(vertices);
    state->corner_count = constant_u32(&work->corner_count);
    state->corners = WORK(corners) + primitive * state->corner_count;
    state->control_points =
        WORK(control_points) + primitive * kernel_constants.control_points * kernel_constants.control_point_words;
    state->patch_constants = WORK(patch_constants) + primitive * kernel_constants.patch_words;
}

void run_invocation(const struct launch *launch, const struct draw *draw, const struct stage_work *work, uint32_t index)
{
    uint32_t inputs[SIGNATURE_WORDS] = { 0 }, outputs[SIGNATURE_WORDS] = { 0 };
    struct stage_state state = {
        .draw = draw,
        .inputs = inputs,
        .outputs = outputs,
        .out = WORK(out),
        .projected = WORK(projected),
        .outcodes = WORK(outcodes),
        .first_vertex = index * kernel_constants.max_vertices,
    };
    struct invocation in = { .launch = launch, .state = &state };
    if (kernel_constants.stage == RUN_VERTEX) {
        in.thread[0] = WORK(ids)[index];
        in.thread[1] = WORK(owners)[index];
        fetch_vertex(&state, in.thread[0], in.thread[1]);
    } else {
        find_primitive(work, index, &state);
        in.thread[0] = state.primitive_id;
    }
    shader_main(&in);
    if (kernel_constants.stage == RUN_GEOMETRY)
        WORK(emitted)[index] = state.emitted;
    else
        store_vertex(&state, index, 0);
}
