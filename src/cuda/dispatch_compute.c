/* Compute shaders. A thread group is a block, and its memory is the block's shared memory. */
#include "cuda/dispatch.h"

#include "compiler/opcodes.h"
#include "cuda/code.h"
#include "cuda/kernels/launch.h"
#include "util/log.h"

#include <stdlib.h>

struct compute_program {
    struct counted counted;
    struct weft_device *device;
    struct cuda_code *code;
    uint32_t threads;
};

static void program_destroy(struct counted *counted)
{
    struct compute_program *program = (struct compute_program *)counted;
    counted_drop(program->code);
    counted_drop(program->device);
    free(program);
}

HRESULT cuda_compute_create(struct weft_device *device, const struct shader_use *use, struct counted **out)
{
    const struct shader_entry *entry = use->entry;
    if (FAILED(entry_check_lanes(entry, WARP_LANES, WARP_LANES)))
        return E_INVALIDARG;
    struct compute_program *program = calloc(1, sizeof *program);
    if (!program)
        return FAIL(E_OUTOFMEMORY, "no memory for a compute pipeline");
    counted_init(&program->counted, program_destroy);
    program->device = counted_keep(device);
    program->threads = entry->group_size[0] * entry->group_size[1] * entry->group_size[2];

    struct program_desc desc = { .kernel = "compute_kernel", .use = use, .debug = device->settings.debug };
    struct ptx_entry launch = { sizeof(struct resolved_launch), program->threads,
                                .keeps_denormals = entry->keeps_denormals };
    if (entry_uses(entry, OP_RayQuery_Proceed))
        launch.blocks = resident_blocks(THREADS_OF_72_REGISTERS, program->threads);
    HRESULT hr = cuda_compile(device, &desc, launch, &program->code);
    if (FAILED(hr))
        counted_drop(program);
    else
        *out = &program->counted;
    return hr;
}

HRESULT cuda_dispatch(struct stream *stream, struct counted *program, struct resolved_launch *resolved)
{
    const struct compute_program *compute = (const struct compute_program *)program;
    struct launch *launch = &resolved->launch;
    cuda_prepare_launch(stream, launch);
    struct cuda_grid grid = { { launch->grid[0], launch->grid[1], launch->grid[2] },
                              { compute->threads },
                              compute->code->group_bytes };
    return cuda_launch(stream, compute->code, grid, resolved);
}
