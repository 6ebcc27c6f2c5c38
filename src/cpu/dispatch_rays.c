/* Ray tracing pipelines. Each shader is its own function. A worker's fibers take the waves of the grid a tile at a
 * time, so that neighbouring rays are traced together. */
#include "cpu/dispatch.h"

#include "cpu/trace/shade.h"
#include "util/log.h"

#include <stdlib.h>

/* A tile has as many rays as are traced at once, unless that would leave threads idle. */
enum { WAVE_BITS = 4, TILE_BITS_MIN = 6, TILE_BITS_MAX = 8, TILES_FOR_EACH_THREAD = 8 };
_Static_assert(1 << WAVE_BITS == WAVE_LANES && 1 << TILE_BITS_MAX == GATHER_MAX * WAVE_LANES, "a wave to a fiber");

struct ray_shader {
    struct counted counted;
    struct cpu_code *code;
    uint32_t attribute_bytes;
    bool keeps_denormals;
};

static void shader_destroy(struct counted *counted)
{
    struct ray_shader *shader = (struct ray_shader *)counted;
    counted_drop(shader->code);
    free(shader);
}

HRESULT cpu_ray_shader_create(struct weft_device *device, const struct shader_use *use, struct counted **out)
{
    struct ray_shader *shader = calloc(1, sizeof *shader);
    if (!shader)
        return FAIL(E_OUTOFMEMORY, "no memory for a ray tracing shader");
    counted_init(&shader->counted, shader_destroy);
    shader->attribute_bytes = use->entry->attribute_bytes;
    shader->keeps_denormals = use->entry->keeps_denormals;
    *out = &shader->counted;
    bool two_copies = use->entry->stage == STAGE_INTERSECTION && use->entry->instructions <= SHORT_INSTRUCTIONS;
    return cpu_compile_kernel(device, two_copies ? "box_shader_kernel" : "ray_shader_kernel", use, WAVE_LANES,
                              &shader->code);
}

struct ray_program {
    struct counted counted;
    uint32_t max_recursion, ray_flags, group_count, shader_count, attribute_bytes;
    size_t stack_bytes;
    bool keeps_denormals, has_any_hit;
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
            program->has_any_hit |= i == SHADER_ANY_HIT;
            program->attribute_bytes = MAX(program->attribute_bytes, shader->attribute_bytes);
            program->keeps_denormals |= shader->keeps_denormals;
            group->shaders[i] = (uintptr_t)shader->code->function;
            size_t *largest = from->kind == GROUP_CALLABLE ? &callable_frame : &frame;
            *largest = MAX(*largest, shader->code->stack_bytes);
        }
    }
    /* Ray generation, a shader for each level, and at the deepest an intersection shader that calls an any-hit one. */
    program->stack_bytes = (desc->max_recursion + 2) * (frame + SHADE_FRAME_BYTES) + CALL_DEPTH_MAX * callable_frame;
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
    const struct launch *launch;
    generate_function *generate;
    wave_function *shader;
    uint32_t tile_size[3], tiles[3];
    struct lane_places lanes;      /* In a wave. */
    uint32_t waves[GATHER_MAX][3]; /* In a tile. */
};

/* Row by row, so that neighbouring lanes reach neighbouring elements of a buffer. */
static void place_lanes(struct lane_places *lanes, const uint32_t size[3])
{
    for (uint32_t i = 0; i < WAVE_LANES; i++) {
        lanes->at[0][i] = i % size[0];
        lanes->at[1][i] = i / size[0] % size[1];
        lanes->at[2][i] = i / size[0] / size[1];
    }
}

/* Each bit of a ray's number in its tile goes to the axis that keeps the tile squarest. In a picture a wave is 4 x 4
 * rays, and four waves in a row are 8 x 8. */
static void choose_shapes(struct ray_job *job, uint32_t threads)
{
    const uint32_t *grid = job->launch->grid;
    uint64_t enough = (uint64_t)grid[0] * grid[1] * grid[2] / (threads > 1 ? TILES_FOR_EACH_THREAD * threads : 1);
    uint32_t *size = job->tile_size;
    size[0] = size[1] = size[2] = job->base.waves = 1;
    for (uint32_t bit = 0; bit < TILE_BITS_MAX && (bit < TILE_BITS_MIN || 2u << bit <= enough); bit++) {
        bool wider = grid[0] > size[0], higher = grid[1] > size[1], deeper = grid[2] > size[2];
        if (bit >= WAVE_BITS && !wider && !higher && !deeper)
            break;
        int axis = higher && (!wider || size[1] < size[0]) ? 1 : !wider && deeper ? 2 : 0;
        for (uint32_t i = 0; bit >= WAVE_BITS && i < COUNT(job->waves); i++)
            job->waves[i][axis] += (i >> (bit - WAVE_BITS) & 1) * size[axis];
        size[axis] *= 2;
        job->base.waves <<= bit >= WAVE_BITS;
        if (bit + 1 == WAVE_BITS)
            place_lanes(&job->lanes, size);
    }
    job->base.count = 1;
    for (int axis = 0; axis < 3; axis++)
        job->base.count *= job->tiles[axis] = divide_up(grid[axis], size[axis]);
}

/* The waves of some tiles. A fiber whose wave has ended takes the next, which keeps the batches of rays full. */
struct wave_queue {
    const struct ray_job *job;
    struct watch *watch;
    uint32_t tile[3], wave;
    uint64_t left;
};

static void take_waves(void *context, uint32_t fiber)
{
    struct wave_queue *queue = context;
    const struct ray_job *job = queue->job;
    while (queue->left) {
        uint32_t first[3];
        for (int axis = 0; axis < 3; axis++)
            first[axis] = queue->tile[axis] * job->tile_size[axis] + job->waves[queue->wave][axis];
        queue->left--;
        if (++queue->wave == job->base.waves) {
            queue->wave = 0;
            for (int axis = 0; axis < 3 && ++queue->tile[axis] == job->tiles[axis]; axis++)
                queue->tile[axis] = 0;
        }
        job->generate(job->launch, job->shader, first, &job->lanes);
        watch_beat(queue->watch);
    }
}

static void run_tiles(const struct crew_job *base, struct crew *crew, struct watch *watch, uint64_t first, uint64_t end)
{
    const struct ray_job *job = (const struct ray_job *)base;
    const uint32_t *tiles = job->tiles;
    struct wave_queue queue = {
        job,
        watch,
        { first % tiles[0], first / tiles[0] % tiles[1], first / tiles[0] / tiles[1] },
        .left = (end - first) * base->waves,
    };
    crew_run(crew, base->waves, take_waves, &queue);
}

HRESULT cpu_dispatch_rays(struct stream *stream, struct counted *program, struct resolved_launch *resolved)
{
    const struct ray_program *rays = (const struct ray_program *)program;
    enum isa isa = stream->device->settings.isa;
    struct launch *launch = &resolved->launch;
    cpu_prepare_launch(stream, launch);
    launch->max_recursion = rays->max_recursion;
    launch->pipeline_ray_flags = rays->ray_flags;
    launch->group_count = rays->group_count;
    launch->attribute_words = MIN(divide_up(rays->attribute_bytes, sizeof(uint32_t)), ATTRIBUTE_WORDS);
    launch->groups = rays->groups;
    launch->trace = (uintptr_t)(rays->has_any_hit ? ISA_CHOOSE(isa, trace_ray) : ISA_CHOOSE(isa, trace_opaque_ray));

    struct ray_job job = {
        .base = { .stack_bytes = rays->stack_bytes, .keeps_denormals = rays->keeps_denormals, .run = run_tiles },
        .launch = launch,
        .generate = ISA_CHOOSE(isa, generate_rays),
        .shader = (wave_function *)record_group(launch, STAGE_RAY_GENERATION, 0, 0, 0, 0)->shaders[SHADER_MAIN],
    };
    if (!job.shader)
        return S_OK;
    choose_shapes(&job, pool_threads(stream->device->pool));
    return cpu_run_job(stream, &job.base);
}
