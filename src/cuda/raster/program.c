/* A graphics pipeline's kernels: one for each stage before the rasteriser, and one for the tiles. */
#include "cuda/raster/renderer.h"

#include "compiler/opcodes.h"
#include "device/format.h"
#include "util/log.h"

#include <stdlib.h>

/* The most shared memory that a tile gives to colours. */
enum { RESOLVED_BYTES = 16 << 10 };

static void program_destroy(struct counted *counted)
{
    struct gpu_program *program = (struct gpu_program *)counted;
    for (uint32_t stage = 0; stage < RUN_COUNT; stage++)
        counted_drop(program->codes[stage]);
    counted_drop(program->device);
    free(program);
}

static bool sees_neighbours(const struct shader_entry *entry)
{
    static const enum opcode ranges[][2] = { { OP_WaveIsFirstLane, OP_QuadOp },
                                             { OP_WaveAllBitCount, OP_WavePrefixBitCount },
                                             { OP_WaveMatch, OP_WaveMultiPrefixBitCount },
                                             { OP_QuadVote, OP_QuadVote } };
    for (size_t i = 0; i < COUNT(ranges); i++)
        for (enum opcode opcode = ranges[i][0]; opcode <= ranges[i][1]; opcode++)
            if (entry_uses(entry, opcode))
                return true;
    return false;
}

/* Hoisted loads run whichever way the shader branches, which views allow (device/ops/view.c). But a search for rays
 * follows pointers under branches, and LLVM drops a bounds check that the shader's own test of the size has made. */
static bool can_hoist(const struct shader_use *use)
{
    bool has_buffers = false;
    for (uint32_t i = 0; i < use->shader->resource_count; i++)
        has_buffers |= shape_is_untyped(use->shader->resources[i].shape);
    bool may_ask_size =
        entry_uses(use->entry, OP_GetDimensions) && (has_buffers || entry_uses(use->entry, OP_CreateHandleFromHeap));
    return use->shader->resource_count && !may_ask_size && !entry_uses(use->entry, OP_AllocateRayQuery);
}

static void describe_tiles(const struct graphics_program_desc *graphics, struct tile_constants *tile)
{
    const struct graphics_state *state = graphics->state;
    const struct depth_stencil *tests = graphics->tests;
    const struct shader_entry *shader = graphics->uses[RUN_PIXEL].entry;
    memcpy(&tile->stage, &graphics->constants[RUN_PIXEL], sizeof tile->stage);
    /* More samples make a tile lower and its list shorter, so that they still fit shared memory. */
    tile->height_shift = state->samples <= 2 ? 5 : state->samples == 4 ? 4 : 3;
    tile->list_length = state->samples <= 4 ? 128 : 64;
    if (state->target_samples > 1 &&
        tile_pixels(tile) * state->target_samples * state->target_bytes[0] <= RESOLVED_BYTES &&
        !format_is_integer(tile->stage.targets[0].format))
        tile->resolved_bytes = state->target_bytes[0];
    if (tests->tests_depth)
        tile->depth = tests->depth;
    tile->tests_depth = tests->tests_depth;
    tile->tests_bounds = tests->tests_bounds;
    tile->tests_stencil = tests->tests_stencil;
    tile->has_shader = shader != NULL;
    tile->has_uniforms = shader && can_hoist(&graphics->uses[RUN_PIXEL]);
    tile->sees_neighbours = shader && sees_neighbours(shader);
    tile->is_opaque = shader && !tile->sees_neighbours && !state->late_tests && !state->writes_memory &&
                      state->replaced_targets == state->written_targets;
    tile->occludes = (tile->is_opaque || !shader) && tests->writes_depth && tests->depth.less != tests->depth.greater &&
                     !tests->tests_stencil && !tests->tests_bounds && state->sample_mask == (1u << state->samples) - 1;
}

static uint32_t resident_threads(const struct tile_constants *tile, const struct shader_use *use)
{
    bool is_large = use && (tile->stage.varying_count > 16 || entry_uses(use->entry, OP_AllocateRayQuery));
    return is_large ? THREADS_OF_80_REGISTERS : THREADS_OF_64_REGISTERS;
}

static HRESULT compile_stage(struct gpu_program *program, const struct graphics_program_desc *graphics, uint32_t stage)
{
    const struct shader_use *use = graphics->uses[stage].entry ? &graphics->uses[stage] : NULL;
    struct program_desc desc = { "stage_kernel", use, &graphics->constants[stage], sizeof(struct stage_constants),
                                 program->device->settings.debug };
    struct ptx_entry entry = { sizeof(struct stage_arguments), STAGE_THREADS };
    if (stage == RUN_PIXEL && graphics->state->rasterizes) {
        const struct tile_constants *tile = &program->tile;
        desc = (struct program_desc){ "tile_kernel", use, tile, sizeof *tile, desc.debug };
        entry = (struct ptx_entry){ sizeof(struct tile_arguments), TILE_THREADS,
                                    resident_blocks(resident_threads(tile, use), TILE_THREADS) };
    } else if (!use) {
        return S_OK;
    } else if (stage == RUN_VERTEX) {
        desc.kernel = "vertex_kernel";
        entry.argument_bytes = sizeof(struct vertex_arguments);
    }
    entry.keeps_denormals = use && use->entry->keeps_denormals;
    return cuda_compile(program->device, &desc, entry, &program->codes[stage]);
}

struct compilation {
    struct gpu_program *program;
    const struct graphics_program_desc *desc;
    HRESULT results[RUN_COUNT];
};

/* The tiles' kernel takes longest, so it comes first. */
static void compile_item(void *context, uint32_t index)
{
    struct compilation *work = context;
    work->results[index] = compile_stage(work->program, work->desc, RUN_PIXEL - index);
}

HRESULT gpu_program_create(struct weft_device *device, const struct graphics_program_desc *desc, struct counted **out)
{
    const struct binding_layout *layout = desc->uses[RUN_VERTEX].global;
    uint32_t binding_count = layout ? layout->count : 0;
    struct gpu_program *program = calloc(1, sizeof *program + binding_count * sizeof *program->mirrored);
    if (!program)
        return FAIL(E_OUTOFMEMORY, "no memory for a graphics pipeline");
    counted_init(&program->counted, program_destroy);
    program->device = counted_keep(device);
    for (uint32_t i = 0; i < binding_count; i++)
        if (is_mirrored(&layout->bindings[i]))
            program->mirrored[program->mirrored_count++] = layout->bindings[i];
    program->joins_draws = true;
    for (uint32_t stage = RUN_HULL; stage < RUN_PIXEL; stage++)
        program->joins_draws &= !desc->uses[stage].entry || !sees_neighbours(desc->uses[stage].entry);
    describe_tiles(desc, &program->tile);
    struct compilation work = { program, desc };
    pool_for(device->pool, RUN_COUNT, compile_item, &work);
    HRESULT hr = S_OK;
    for (uint32_t i = 0; i < RUN_COUNT; i++)
        hr = FAILED(hr) ? hr : work.results[i];
    if (FAILED(hr))
        counted_drop(program);
    else
        *out = &program->counted;
    return hr;
}
