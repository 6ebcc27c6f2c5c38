/* What is bound for a draw or a dispatch, against what its shaders use. Arrays and heap indexing are left to the
 * shaders' own checks, since only they know the index. */
#include "core/debug/checks.h"

#include "core/draw.h"
#include "core/root_signature.h"
#include "util/log.h"

void weft_tracked_add_shader(struct tracked *pipeline, const D3D12_SHADER_BYTECODE *code)
{
    struct shader *shader;
    if (!code->BytecodeLength ||
        FAILED(weft_shader_create(code->pShaderBytecode, code->BytecodeLength, "the debug layer", &shader)))
        return;
    struct used_register *registers =
        realloc(pipeline->registers, (pipeline->register_count + shader->resource_count + 1) * sizeof *registers);
    for (uint32_t i = 0; registers && shader->entry_count && i < shader->resource_count; i++) {
        const struct shader_resource *resource = &shader->resources[i];
        if (resource->count == 1)
            registers[pipeline->register_count++] =
                (struct used_register){ resource->resource_class, resource->space, resource->first_register,
                                        shader->entries->stage, resource->shape };
    }
    pipeline->registers = registers ?: pipeline->registers;
    for (uint32_t i = 0; i < shader->entry_count; i++)
        pipeline->generation_shaders += shader->entries[i].stage == STAGE_RAY_GENERATION;
    counted_drop(shader);
}

static void run_set_pipeline(struct replay *replay, const void *arguments)
{
    replay->checked_pipeline = *(const struct tracked *const *)arguments;
}

void weft_check_set_pipeline(struct recorder *recorder, struct tracked *pipeline)
{
    check_record(recorder, run_set_pipeline, &pipeline, sizeof pipeline, pipeline);
    weft_check_alive(recorder, pipeline);
}

static uint32_t states_for(const struct used_register *used)
{
    if (used->resource_class != CLASS_SRV)
        return used->resource_class == CLASS_UAV ? STATE(UNORDERED_ACCESS) : STATE(VERTEX_AND_CONSTANT_BUFFER);
    return used->stage == STAGE_PIXEL ? STATE(PIXEL_SHADER_RESOURCE) : STATE(NON_PIXEL_SHADER_RESOURCE);
}

/* A shader may leave a register unread, so only a table outside the heaps is surely wrong. */
static bool read_descriptor(struct replay *replay, const struct use *use, uint64_t table, uint64_t index,
                            bool is_sampler, struct descriptor *out)
{
    uint64_t heap = is_sampler ? replay->sampler_heap : replay->resource_heap, address = table + index * sizeof *out;
    struct span span = address_resolve(replay->device->allocations, address);
    if (!table)
        FINDING(true, "%s is in a descriptor table that was not set", use->what);
    else if (address_number(table) != address_number(heap))
        FINDING(use->doubtful, "%s is in a descriptor table outside the heap that SetDescriptorHeaps set", use->what);
    else if (span.size < sizeof *out ||
             FAILED(replay->device->backend->read(replay->stream, out, span.data, sizeof *out)))
        FINDING(true, "%s is past the end of its descriptor heap, or the heap was released", use->what);
    else if (out->kind == DESCRIPTOR_NONE)
        FINDING(true, "%s is a descriptor that was never written", use->what);
    else
        return out->kind != DESCRIPTOR_SAMPLER;
    return false;
}

static void check_register(struct replay *replay, const char *call, const struct root_state *root,
                           const struct used_register *used, bool doubtful)
{
    const struct binding *binding =
        root_signature_find(root->signature, used->resource_class, used->space, used->number, used->stage);
    if (!binding || binding->kind == BINDING_CONSTANTS || binding->kind == BINDING_STATIC_SAMPLER)
        return;
    char what[80];
    snprintf(what, sizeof what, "%s: register(%c%u, space%u)", call, "tubs"[used->resource_class], used -> number,
             used -> space);
    struct use use = { what, states_for(used), .doubtful = doubtful };
    memcpy(&use.address, (const uint8_t *)root->arguments + binding->root_offset, sizeof use.address);
    if (binding->kind == BINDING_TABLE) {
        struct descriptor descriptor;
        uint64_t index = (uint64_t)binding->table_offset + used->number - binding->first_register;
        if (!read_descriptor(replay, &use, use.address, index, used->resource_class == CLASS_SAMPLER, &descriptor))
            return;
        use.address = descriptor.address;
        use.levels = descriptor.kind == DESCRIPTOR_TEXTURE ? descriptor.texture.levels : 1;
        use.slices = descriptor.kind == DESCRIPTOR_TEXTURE ? descriptor.texture.layers : 1;
    }
    if (used->shape == SHAPE_STRUCTURE)
        check_structure_read(replay, what, use.address, doubtful);
    else
        check_use(replay, &use);
}

static void check_draw_input(struct replay *replay, const char *call, const char *role, uint32_t states,
                             uint64_t address, uint32_t slices)
{
    char what[80];
    snprintf(what, sizeof what, "%s: %s", call, role);
    check_use(replay, &(struct use){ what, states, .address = address, .slices = slices });
}

static void check_draw_state(struct replay *replay, const char *call, const struct tracked *pipeline, bool indexed)
{
    const struct draw_state *draw = replay->draw;
    for (uint32_t i = 0; i < COUNT(draw->vertex_buffers); i++)
        if (pipeline->vertex_slots >> i & 1)
            check_draw_input(replay, call, "a vertex buffer", STATE(VERTEX_AND_CONSTANT_BUFFER),
                             draw->vertex_buffers[i].BufferLocation, 1);
    if (indexed)
        check_draw_input(replay, call, "the index buffer", STATE(INDEX_BUFFER), draw->index_buffer.BufferLocation, 1);
    for (uint32_t i = 0; i < ATTACHMENT_COUNT; i++) {
        const struct surface *surface = &draw->targets.surfaces[i];
        if (pipeline->attachments >> i & 1)
            check_draw_input(replay, call, i < ATTACHMENT_DEPTH ? "a render target" : "the depth-stencil target",
                             i < ATTACHMENT_DEPTH ? STATE(RENDER_TARGET) : STATE(DEPTH_WRITE) | STATE(DEPTH_READ),
                             surface->address, surface->layers);
    }
}

struct launch_check {
    const char *call;
    enum launch_kind kind;
};

static void run_launch(struct replay *replay, const void *arguments)
{
    const struct launch_check *launch = arguments;
    const struct tracked *pipeline = replay->checked_pipeline;
    const struct root_state *root = launch->kind == LAUNCH_COMPUTE ? &replay->compute : &replay->graphics;
    /* A library lists its registers as a whole, and this launch uses only one ray generation shader's. */
    for (uint32_t i = 0; pipeline && root->signature && i < pipeline->register_count; i++)
        check_register(replay, launch->call, root, &pipeline->registers[i], pipeline->generation_shaders > 1);
    if (pipeline && launch->kind != LAUNCH_COMPUTE && replay->draw)
        check_draw_state(replay, launch->call, pipeline, launch->kind == LAUNCH_INDEXED_DRAW);
}

void weft_check_launch(struct recorder *recorder, const char *call, enum launch_kind kind)
{
    check_record(recorder, run_launch, &(struct launch_check){ call, kind }, sizeof(struct launch_check), NULL);
}
