/* Compute shaders. A thread group runs on one worker: its waves in turn, or as fibers if they wait for each other. */
#include "cpu/dispatch.h"

#include "compiler/opcodes.h"
#include "cpu/host_function.h"
#include "cpu/kernels/compute.h"
#include "cpu/kernels/dispatch.h"
#include "util/log.h"

#include <stdlib.h>

/* Waves that only trace rays together need not all be in flight at once. */
enum { QUERY_WAVES = 4 };

struct compute_program {
    struct counted counted;
    struct cpu_code *code;
    uint32_t threads, waves; /* In a group. */
    uint32_t groups;         /* In a wave. */
    uint32_t fibers;
    bool shares_group; /* Its waves meet at barriers or in group memory. */
    bool keeps_denormals;
};

static void park_at_barrier(void *a, void *b, void *c, void *d, uint64_t mask) { fiber_barrier(); }
HOST_FUNCTION(park_at_barrier);

static void program_destroy(struct counted *counted)
{
    counted_drop(((struct compute_program *)counted)->code);
    free(counted);
}

HRESULT cpu_compute_create(struct weft_device *device, const struct shader_use *use, struct counted **out)
{
    const struct shader_entry *entry = use->entry;
    uint32_t lanes = entry->wave_size;
    if (lanes && (lanes < WAVE_LANES || lanes > WAVE_LANES_MAX || lanes & (lanes - 1)))
        return FAIL(E_INVALIDARG, "shader \"%s\" asks for WaveSize(%u), but this adapter has 16, 32 and 64",
                    entry->name, lanes);
    struct cpu_code *code;
    HRESULT hr = cpu_compile_kernel(device, "compute_kernel", use, &code);
    if (FAILED(hr))
        return hr;
    struct compute_program *program = calloc(1, sizeof *program);
    if (!program) {
        counted_drop(code);
        return FAIL(E_OUTOFMEMORY, "no memory for a compute pipeline");
    }
    counted_init(&program->counted, program_destroy);
    program->code = code;
    program->threads = entry->group_size[0] * entry->group_size[1] * entry->group_size[2];
    program->waves = divide_up(program->threads, code->lanes);
    program->groups = groups_in_wave(program->threads, code->lanes, entry_is_sociable(entry) || code->group_bytes);
    program->shares_group = code->group_bytes || entry_uses(entry, OP_Barrier);
    program->fibers = entry_uses(entry, OP_Barrier)            ? program->waves
                      : entry_uses(entry, OP_RayQuery_Proceed) ? QUERY_WAVES
                                                               : 1;
    program->keeps_denormals = entry->keeps_denormals;
    *out = &program->counted;
    return S_OK;
}

struct compute_job {
    struct crew_job base;
    const struct compute_program *program;
    struct launch *launch;
};

/* The waves of some groups, which the fibers take in order. */
struct wave_queue {
    const struct compute_job *job;
    struct watch *watch;
    void *group_memory;
    struct wave_place next;
    uint64_t left;
};

static void take_waves(void *context, uint32_t fiber)
{
    struct wave_queue *queue = context;
    const struct compute_program *program = queue->job->program;
    struct launch *launch = queue->job->launch;
    uint32_t lanes = program->code->lanes;
    while (queue->left) {
        struct wave_place place = queue->next;
        uint32_t groups = MIN(MIN(program->groups, launch->grid[0] - place.at[0]), queue->left);
        queue->left -= groups;
        if (++queue->next.wave == program->waves) {
            queue->next.wave = 0;
            queue->next.at[0] += groups - 1;
            for (int axis = 0; axis < 3 && ++queue->next.at[axis] == launch->grid[axis]; axis++)
                queue->next.at[axis] = 0;
        }
        uint64_t mask = first_lanes(MIN(groups * program->threads - place.wave * lanes, lanes));
        program->code->function(launch, &place, queue->group_memory, NULL, mask);
        watch_beat(queue->watch);
    }
}

static void run_groups(const struct crew_job *base, struct crew *crew, struct watch *watch, uint64_t first,
                       uint64_t end)
{
    const struct compute_job *job = (const struct compute_job *)base;
    const struct compute_program *program = job->program;
    const uint32_t *grid = job->launch->grid;
    _Alignas(64) uint8_t group_memory[program->code->group_bytes + ALLOCATION_PADDING];
    struct wave_queue queue = {
        job, watch, group_memory, { { first % grid[0], first / grid[0] % grid[1], first / grid[0] / grid[1] } }
    };
    for (uint64_t groups = program->shares_group ? 1 : end - first; first < end; first += groups) {
        /* A shader that reads it before writing must not see what this worker ran before. */
        memset(group_memory, 0, program->code->group_bytes);
        queue.left = groups * program->waves;
        crew_run(crew, program->fibers, take_waves, &queue);
    }
}

HRESULT cpu_dispatch(struct stream *stream, struct counted *program, struct launch *launch)
{
    const struct compute_program *compute = (const struct compute_program *)program;
    struct compute_job job = {
        .base = { (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2], compute->fibers,
                  compute->code->stack_bytes, compute->keeps_denormals, run_groups },
        .program = compute,
        .launch = launch,
    };
    cpu_prepare_launch(stream, launch);
    return cpu_run_job(stream, &job.base);
}
