/* The rasteriser's kernels and buffers. */
#include "cuda/raster/renderer.h"

#include "util/log.h"

#include <stdlib.h>

void *reserve_buffer(struct renderer *renderer, enum buffer buffer, size_t size)
{
    struct cuda_stream *stream = (struct cuda_stream *)renderer->stream;
    _Static_assert(BUFFER_COUNT <= COUNT(stream->raster_scratch), "the stream holds them all");
    void *memory = NULL;
    if (SUCCEEDED(renderer->status))
        renderer->status = cuda_reserve(renderer->stream, &stream->raster_scratch[buffer], MAX(size, 1), &memory);
    return memory;
}

void *zeroed_buffer(struct renderer *renderer, enum buffer buffer, size_t size)
{
    void *memory = reserve_buffer(renderer, buffer, size);
    if (SUCCEEDED(renderer->status))
        renderer->status = CUDA(cuMemsetD8Async, memory, 0, size, cuda_stream(renderer->stream));
    return memory;
}

void *upload_buffer(struct renderer *renderer, enum buffer buffer, const void *data, size_t size)
{
    void *memory = reserve_buffer(renderer, buffer, size);
    if (SUCCEEDED(renderer->status))
        renderer->status = cuda_backend.write(renderer->stream, memory, data, size);
    return memory;
}

bool read_back(struct renderer *renderer, void *host, const void *from, size_t size)
{
    if (SUCCEEDED(renderer->status))
        renderer->status = cuda_backend.read(renderer->stream, host, from, size);
    return SUCCEEDED(renderer->status);
}

void *host_memory(struct renderer *renderer, size_t size)
{
    void *memory = calloc(1, MAX(size, 1));
    if (!memory && SUCCEEDED(renderer->status))
        renderer->status = FAIL(E_OUTOFMEMORY, "no memory to render a pass of %u draws", renderer->pass->draw_count);
    return memory;
}

void launch_plain(struct renderer *renderer, const char *kernel, uint32_t threads, const void *arguments, size_t size)
{
    if (SUCCEEDED(renderer->status) && threads)
        renderer->status = cuda_run(renderer->stream, kernel, cuda_threads(threads, STAGE_THREADS), arguments, size);
}

void launch_stage(struct renderer *renderer, enum pipeline_stage stage, struct cuda_grid grid, const void *arguments)
{
    const struct gpu_program *program = renderer->draw->program;
    if (SUCCEEDED(renderer->status))
        renderer->status = cuda_launch(renderer->stream, program->codes[stage], grid, arguments);
}

void launch_resolve(struct renderer *renderer, const struct pass_resolve *end)
{
    const struct resolve *resolve = end->resolve;
    const struct attachment *from = &renderer->pass->attachments[end->attachment];
    const struct resolve_constants constants = { resolve->format, renderer->pass->samples, resolve->mode };
    const struct resolve_arguments arguments = { { from->surface, from->data },
                                                 { resolve->to, end->to },
                                                 end->layer,
                                                 resolve->box[0],
                                                 resolve->box[1],
                                                 resolve->box[2] - resolve->box[0],
                                                 resolve->to_x,
                                                 resolve->to_y };
    struct cuda_grid grid = cuda_threads(arguments.width, STAGE_THREADS);
    grid.blocks[1] = resolve->box[3] - resolve->box[1];
    const struct program_desc desc = { "resolve_kernel", NULL, &constants, sizeof constants };
    if (SUCCEEDED(renderer->status))
        renderer->status = cuda_run_specialised(renderer->stream, &desc, grid, &arguments, sizeof arguments);
}

static void program_destroy(struct counted *counted)
{
    struct gpu_program *program = (struct gpu_program *)counted;
    for (uint32_t stage = 0; stage < RUN_COUNT; stage++)
        counted_drop(program->codes[stage]);
    counted_drop(program->device);
    free(program);
}

static HRESULT compile_stage(struct gpu_program *program, const struct graphics_program_desc *graphics, uint32_t stage)
{
    enum { PIXEL_BLOCKS = 4 }; /* For each multiprocessor, which leaves a thread 128 registers. */
    const struct shader_use *use = graphics->uses[stage].entry ? &graphics->uses[stage] : NULL;
    struct program_desc desc = { "stage_kernel", use, &graphics->constants[stage], sizeof(struct stage_constants),
                                 program->device->settings.debug };
    struct ptx_entry entry = { sizeof(struct stage_arguments), STAGE_THREADS };
    if (stage == RUN_PIXEL) {
        desc.kernel = use ? "pixel_kernel" : "depth_kernel";
        entry = (struct ptx_entry){ sizeof(struct pixel_arguments), PIXEL_THREADS, PIXEL_BLOCKS };
    } else if (!use) {
        return S_OK;
    }
    entry.keeps_denormals = use && use->entry->keeps_denormals;
    return cuda_compile(program->device, &desc, entry, &program->codes[stage]);
}

HRESULT gpu_program_create(struct weft_device *device, const struct graphics_program_desc *desc, struct counted **out)
{
    struct gpu_program *program = calloc(1, sizeof *program);
    if (!program)
        return FAIL(E_OUTOFMEMORY, "no memory for a graphics pipeline");
    counted_init(&program->counted, program_destroy);
    program->device = counted_keep(device);
    HRESULT hr = S_OK;
    for (uint32_t stage = 0; stage < RUN_COUNT && SUCCEEDED(hr); stage++)
        hr = compile_stage(program, desc, stage);
    if (FAILED(hr))
        counted_drop(program);
    else
        *out = &program->counted;
    return hr;
}
