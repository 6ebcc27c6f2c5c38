/* Ray tracing pipelines. A shader is kept as bitcode, and a pipeline is one kernel with a thread for each ray. */
#include "cuda/dispatch.h"

#include "compiler/guard.h"
#include "cuda/code.h"
#include "cuda/kernels/launch.h"
#include "cuda/ray_link.h"
#include "util/log.h"

#define XXH_INLINE_ALL
#include <stdio.h>
#include <xxhash.h>

struct ray_shader {
    struct counted counted;
    struct ray_bitcode *bitcode;
    uint64_t hash[2];
};

static void shader_destroy(struct counted *counted)
{
    free(((struct ray_shader *)counted)->bitcode);
    free(counted);
}

struct shader_request {
    struct program_desc desc;
    struct ray_shader *shader;
};

static HRESULT write_bitcode(void *argument)
{
    struct shader_request *request = argument;
    return ray_bitcode_write(&request->desc, &request->shader->bitcode);
}

HRESULT cuda_ray_shader_create(struct weft_device *device, const struct shader_use *use, struct counted **out)
{
    struct ray_shader *shader = calloc(1, sizeof *shader);
    if (!shader)
        return FAIL(E_OUTOFMEMORY, "no memory for a ray tracing shader");
    counted_init(&shader->counted, shader_destroy);
    *out = &shader->counted;
    struct shader_request request = { { .kernel = "ray_shader_kernel", .use = use, .debug = device->settings.debug },
                                      shader };
    program_hash(&request.desc, shader->hash);
    char key[64];
    snprintf(key, sizeof key, "ray_bitcode_%016lx%016lx", shader->hash[0], shader->hash[1]);

    const struct cache *cache = &cuda_device(device)->cache;
    size_t size;
    HRESULT hr = S_OK;
    if (!(shader->bitcode = cache_load(cache, key, &size)) && SUCCEEDED(hr = llvm_guard(write_bitcode, &request)))
        cache_store(cache, key, shader->bitcode, sizeof *shader->bitcode + shader->bitcode->size);
    return hr;
}

struct ray_program {
    struct counted counted;
    struct weft_device *device;
    struct cuda_code *code;
    struct memory groups;
    uint32_t max_recursion, ray_flags, group_count;
};

static void program_destroy(struct counted *counted)
{
    struct ray_program *program = (struct ray_program *)counted;
    counted_drop(program->code);
    cuda_memory_free(program->device, &program->groups);
    counted_drop(program->device);
    free(program);
}

static int compare_shaders(const void *a, const void *b)
{
    const struct ray_shader *first = *(const struct ray_shader *const *)a,
                            *second = *(const struct ray_shader *const *)b;
    return may_suspend(first->bitcode) - may_suspend(second->bitcode)
               ?: memcmp(first->hash, second->hash, sizeof first->hash);
}

/* Each once, in an order that depends only on their code, so that equal pipelines share a cache entry. */
static uint32_t list_shaders(const struct ray_program_desc *desc, const struct ray_shader **shaders)
{
    uint32_t count = 0, distinct = 0;
    for (uint32_t i = 0; i < desc->group_count; i++)
        for (int k = 0; k < SHADERS_IN_GROUP; k++)
            if (desc->groups[i].shaders[k])
                shaders[count++] = (const struct ray_shader *)desc->groups[i].shaders[k];
    qsort(shaders, count, sizeof *shaders, compare_shaders);
    for (uint32_t i = 0; i < count; i++)
        if (!distinct || compare_shaders(&shaders[i], &shaders[distinct - 1]))
            shaders[distinct++] = shaders[i];
    return distinct;
}

static HRESULT upload_groups(struct ray_program *program, const struct ray_program_desc *desc,
                             const struct ray_shader **shaders, uint32_t count)
{
    size_t bytes = program->group_count * sizeof(struct shader_group);
    struct shader_group *groups = calloc(1, bytes);
    if (!groups)
        return FAIL(E_OUTOFMEMORY, "no memory for a ray tracing pipeline");
    for (const struct ray_group_desc *from = desc->groups; from < desc->groups + desc->group_count; from++) {
        struct shader_group *group = &groups[from->identifier.number];
        *group = (struct shader_group){ from->identifier.check, from->kind };
        for (int k = 0; k < SHADERS_IN_GROUP; k++)
            if (from->shaders[k])
                group->shaders[k] = (const struct ray_shader **)bsearch(&from->shaders[k], shaders, count,
                                                                        sizeof *shaders, compare_shaders) -
                                    shaders + 1;
    }
    HRESULT hr = cuda_memory_alloc(program->device, bytes, MEMORY_DEVICE, &program->groups);
    if (SUCCEEDED(hr))
        hr = cuda_upload(cuda_device(program->device), program->groups.base, groups, bytes);
    free(groups);
    return hr;
}

static HRESULT link_kernel(const void *link, uint32_t capability, struct ptx **out)
{
    return ray_link_write(link, capability, out);
}

static HRESULT load_kernel(struct ray_program *program, const struct ray_shader **shaders, uint32_t count)
{
    const struct ray_bitcode **bitcodes = calloc(count + 1, sizeof *bitcodes);
    if (!bitcodes)
        return FAIL(E_OUTOFMEMORY, "no memory for a ray tracing pipeline");
    XXH3_state_t state;
    XXH3_128bits_reset(&state);
    for (uint32_t i = 0; i < count; i++) {
        bitcodes[i] = shaders[i]->bitcode;
        XXH3_128bits_update(&state, shaders[i]->hash, sizeof shaders[i]->hash);
    }
    XXH128_hash_t hash = XXH3_128bits_digest(&state);
    char key[64];
    snprintf(key, sizeof key, "rays_%u_%016lx%016lx", program->max_recursion, hash.high64, hash.low64);
    struct ray_link link = { count, bitcodes, program->max_recursion };
    HRESULT hr = cuda_load(program->device, key, link_kernel, &link, &program->code);
    free(bitcodes);
    return hr;
}

HRESULT cuda_ray_program_create(struct weft_device *device, const struct ray_program_desc *desc, struct counted **out)
{
    struct ray_program *program = calloc(1, sizeof *program);
    const struct ray_shader **shaders = calloc(desc->group_count * SHADERS_IN_GROUP + 1, sizeof *shaders);
    if (!program || !shaders) {
        free(program);
        free(shaders);
        return FAIL(E_OUTOFMEMORY, "no memory for a ray tracing pipeline");
    }
    *program = (struct ray_program){ .device = counted_keep(device),
                                     .max_recursion = desc->max_recursion,
                                     .ray_flags = desc->ray_flags,
                                     .group_count = 1 };
    counted_init(&program->counted, program_destroy);
    for (uint32_t i = 0; i < desc->group_count; i++)
        program->group_count = MAX(program->group_count, desc->groups[i].identifier.number + 1);
    uint32_t count = list_shaders(desc, shaders);
    HRESULT hr = upload_groups(program, desc, shaders, count);
    if (SUCCEEDED(hr))
        hr = load_kernel(program, shaders, count);
    free(shaders);
    if (FAILED(hr))
        counted_drop(program);
    else
        *out = &program->counted;
    return hr;
}

/* A block is as square as the grid allows: 8 x 8 rays in a picture, of which a warp has 8 x 4. */
static void choose_block(const uint32_t grid[3], uint32_t threads[3])
{
    threads[0] = threads[1] = threads[2] = 1;
    for (int bit = 0; bit < RAY_BLOCK_BITS; bit++) {
        bool wider = grid[0] > threads[0], higher = grid[1] > threads[1];
        threads[higher && (!wider || threads[1] < threads[0]) ? 1 : !wider && grid[2] > threads[2] ? 2 : 0] *= 2;
    }
}

HRESULT cuda_dispatch_rays(struct stream *stream, struct counted *program, struct resolved_launch *resolved)
{
    const struct ray_program *rays = (const struct ray_program *)program;
    struct launch *launch = &resolved->launch;
    cuda_prepare_launch(stream, launch);
    launch->max_recursion = rays->max_recursion;
    launch->pipeline_ray_flags = rays->ray_flags;
    launch->group_count = rays->group_count;
    launch->groups = (const struct shader_group *)rays->groups.base;

    struct ray_launch part = { *resolved };
    struct cuda_grid grid = { 0 };
    choose_block(launch->grid, grid.threads);
    uint32_t *first = part.first;
    HRESULT hr = S_OK;
    for (first[2] = 0; first[2] < launch->grid[2]; first[2] += GRID_SIDE_MAX * grid.threads[2]) {
        for (first[1] = 0; first[1] < launch->grid[1] && SUCCEEDED(hr); first[1] += GRID_SIDE_MAX * grid.threads[1]) {
            for (int axis = 0; axis < 3; axis++)
                grid.blocks[axis] = MIN(divide_up(launch->grid[axis] - first[axis], grid.threads[axis]),
                                        axis ? GRID_SIDE_MAX : INT32_MAX);
            hr = cuda_launch(stream, rays->code, grid, &part);
        }
    }
    return hr;
}
