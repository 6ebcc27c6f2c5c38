/* Ray tracing pipelines. Each shader is its own function. A worker takes a tile of the grid at a time, whose waves
 * run as fibers so that their rays are traced together. */
#include "cpu/dispatch.h"

#include "cpu/kernels/dispatch.h"
#include "device/trace.h"
#include "util/log.h"

#include <stdlib.h>

enum { TILE_RAY_BITS = 6, TILE_WAVES = 4 };
/* Every pipeline needs these two, which are compiled beside its first shaders. */
enum { KERNEL_LAUNCH, KERNEL_TRACE, KERNEL_COUNT };
static const char *const kernel_names[KERNEL_COUNT] = { "ray_launch_kernel", "trace_kernel" };

struct ray_shader {
    struct counted counted;
    struct cpu_code *code, *kernels[KERNEL_COUNT];
    bool keeps_denormals;
};

static void shader_destroy(struct counted *counted)
{
    struct ray_shader *shader = (struct ray_shader *)counted;
    counted_drop(shader->code);
    for (int i = 0; i < KERNEL_COUNT; i++)
        counted_drop(shader->kernels[i]);
    free(shader);
}

struct batch {
    struct weft_device *device;
    const struct shader_use *uses;
    struct counted **shaders;
    struct cpu_code *kernels[KERNEL_COUNT];
    _Atomic HRESULT status;
};

static HRESULT shader_create(struct weft_device *device, const struct shader_use *use, struct counted **out)
{
    struct ray_shader *shader = calloc(1, sizeof *shader);
    if (!shader)
        return FAIL(E_OUTOFMEMORY, "no memory for a ray tracing shader");
    counted_init(&shader->counted, shader_destroy);
    shader->keeps_denormals = use->entry->keeps_denormals;
    *out = &shader->counted;
    return cpu_compile_kernel(device, "ray_shader_kernel", use, &shader->code);
}

static void compile_one(void *context, uint32_t index)
{
    struct batch *batch = context;
    if (FAILED(batch->status))
        return;
    uint32_t shader = index - KERNEL_COUNT;
    HRESULT hr = index < KERNEL_COUNT
                     ? cpu_compile_kernel(batch->device, kernel_names[index], NULL, &batch->kernels[index])
                     : shader_create(batch->device, &batch->uses[shader], &batch->shaders[shader]);
    if (FAILED(hr))
        batch->status = hr;
}

HRESULT cpu_ray_shaders_create(struct weft_device *device, const struct shader_use *uses, uint32_t count,
                               struct counted **out)
{
    struct batch batch = { device, uses, out };
    for (uint32_t i = 0; i < count; i++)
        out[i] = NULL;
    pool_for(device->pool, count ? KERNEL_COUNT + count : 0, compile_one, &batch);
    for (uint32_t i = 0; i < count; i++) {
        if (FAILED(batch.status)) {
            counted_drop(out[i]);
            out[i] = NULL;
        }
        for (int k = 0; out[i] && k < KERNEL_COUNT; k++)
            ((struct ray_shader *)out[i])->kernels[k] = counted_keep(batch.kernels[k]);
    }
    for (int k = 0; k < KERNEL_COUNT; k++)
        counted_drop(batch.kernels[k]);
    return batch.status;
}

struct ray_program {
    struct counted counted;
    struct cpu_code *const *kernels; /* NULL when there is no shader at all. */
    uint32_t max_recursion, ray_flags, group_count, shader_count;
    size_t stack_bytes;
    bool keeps_denormals;
    struct shader_group *groups;
    struct ray_shader *shaders[];
};

static void program_destroy(struct counted *counted)
{
    struct ray_program *program = (struct ray_program *)counted;
    for (uint32_t i = 0; i < program->shader_count; i++)
        counted_drop(program->shaders[i]);
    free(program->groups);
    free(program);
}

static void add_groups(struct ray_program *program, const struct ray_program_desc *desc)
{
    size_t frame = 0, callable_frame = 0;
    for (const struct ray_group_desc *from = desc->groups; from < desc->groups + desc->group_count; from++) {
        struct shader_group *group = &program->groups[from->identifier.number];
        *group = (struct shader_group){ from->identifier.check, from->kind };
        for (int i = 0; i < SHADERS_IN_GROUP; i++) {
            struct ray_shader *shader = counted_keep(from->shaders[i]);
            if (!shader)
                continue;
            program->shaders[program->shader_count++] = shader;
            program->kernels = shader->kernels;
            program->keeps_denormals |= shader->keeps_denormals;
            group->shaders[i] = (uintptr_t)shader->code->function;
            size_t *largest = from->kind == GROUP_CALLABLE ? &callable_frame : &frame;
            *largest = MAX(*largest, shader->code->stack_bytes);
        }
    }
    /* Ray generation, a shader for each level, and at the deepest an intersection shader that calls an any-hit one. */
    if (program->kernels)
        program->stack_bytes = (desc->max_recursion + 2) * frame + CALL_DEPTH_MAX * callable_frame +
                               desc->max_recursion * program->kernels[KERNEL_TRACE]->stack_bytes;
}

HRESULT cpu_ray_program_create(struct weft_device *device, const struct ray_program_desc *desc, struct counted **out)
{
    uint32_t numbers = 1;
    for (uint32_t i = 0; i < desc->group_count; i++)
        numbers = MAX(numbers, desc->groups[i].identifier.number + 1);
    struct ray_program *program = calloc(1, sizeof *program + desc->group_count * SHADERS_IN_GROUP * sizeof(void *));
    if (!program || !(program->groups = calloc(numbers + 1, sizeof *program->groups))) {
        free(program);
        return FAIL(E_OUTOFMEMORY, "no memory for a ray tracing pipeline");
    }
    counted_init(&program->counted, program_destroy);
    program->group_count = numbers;
    program->max_recursion = desc->max_recursion;
    program->ray_flags = desc->ray_flags;
    add_groups(program, desc);
    *out = &program->counted;
    return S_OK;
}

struct ray_job {
    struct crew_job base;
    struct launch *launch;
    const struct cpu_code *kernel;
    uint32_t wave_bits[3], tile_bits[3], tiles[3];
};

/* As square as the grid allows, for coherence: 4 x 4 lanes and 8 x 8 rays in a picture. */
static void choose_shapes(struct ray_job *job)
{
    const uint32_t *grid = job->launch->grid;
    uint32_t *bits = job->tile_bits;
    for (uint32_t total = 0; total < TILE_RAY_BITS; total++) {
        if (1u << total == job->kernel->lanes)
            memcpy(job->wave_bits, bits, sizeof job->wave_bits);
        bool wider = grid[0] >> bits[0] > 1, higher = grid[1] >> bits[1] > 1, deeper = grid[2] >> bits[2] > 1;
        bits[higher && (!wider || bits[1] < bits[0]) ? 1 : !wider && deeper ? 2 : 0]++;
    }
    for (int axis = 0; axis < 3; axis++)
        job->tiles[axis] = divide_up(grid[axis], 1u << bits[axis]);
}

struct tile {
    const struct ray_job *job;
    uint32_t at[3];
};

static void run_waves(void *context, uint32_t fiber)
{
    const struct tile *tile = context;
    const struct ray_job *job = tile->job;
    for (uint32_t wave = fiber; wave * job->kernel->lanes < 1u << TILE_RAY_BITS; wave += TILE_WAVES) {
        struct wave_place place = { .width_bits = job->wave_bits[0], .height_bits = job->wave_bits[1] };
        for (uint32_t axis = 0, rest = wave; axis < 3; axis++) {
            uint32_t bits = job->tile_bits[axis] - job->wave_bits[axis];
            place.at[axis] =
                (tile->at[axis] << job->tile_bits[axis]) + ((rest & ((1u << bits) - 1)) << job->wave_bits[axis]);
            rest >>= bits;
        }
        job->kernel->function(job->launch, &place, NULL, NULL, first_lanes(job->kernel->lanes));
    }
}

static void run_tiles(const struct crew_job *base, struct crew *crew, struct watch *watch, uint64_t first, uint64_t end)
{
    const struct ray_job *job = (const struct ray_job *)base;
    struct tile tile = {
        job, { first % job->tiles[0], first / job->tiles[0] % job->tiles[1], first / job->tiles[0] / job->tiles[1] }
    };
    for (; first < end; first++) {
        crew_run(crew, TILE_WAVES, run_waves, &tile);
        watch_beat(watch);
        for (int axis = 0; axis < 3 && ++tile.at[axis] == job->tiles[axis]; axis++)
            tile.at[axis] = 0;
    }
}

HRESULT cpu_dispatch_rays(struct stream *stream, struct counted *program, struct launch *launch)
{
    const struct ray_program *rays = (const struct ray_program *)program;
    if (!rays->kernels)
        return S_OK;
    cpu_prepare_launch(stream, launch);
    launch->max_recursion = rays->max_recursion;
    launch->pipeline_ray_flags = rays->ray_flags;
    launch->group_count = rays->group_count;
    launch->groups = rays->groups;
    launch->trace = (uintptr_t)rays->kernels[KERNEL_TRACE]->function;

    struct ray_job job = {
        .base = { .waves = TILE_WAVES,
                  .stack_bytes = rays->stack_bytes,
                  .keeps_denormals = rays->keeps_denormals,
                  .run = run_tiles },
        .launch = launch,
        .kernel = rays->kernels[KERNEL_LAUNCH],
    };
    choose_shapes(&job);
    job.base.count = (uint64_t)job.tiles[0] * job.tiles[1] * job.tiles[2];
    return cpu_run_job(stream, &job.base);
}
