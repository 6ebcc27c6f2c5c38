/* A pipeline's pixel stage and output merger: what is tested, when, and what is written. */
#include "core/graphics/builder.h"

#include "compiler/opcodes.h"
#include "core/resource.h"

enum { FLAG_EARLY_TESTS = 0x8 }; /* Among DXIL's shader flags. */

/* D3D12_COMPARISON_FUNC, less one, has a bit each for less, equal and greater. */
static struct comparison comparison(D3D12_COMPARISON_FUNC function)
{
    int32_t bits = (int32_t)function - 1;
    return (struct comparison){ -(bits & 1), -(bits >> 1 & 1), -(bits >> 2 & 1) };
}

static struct stencil_face stencil_face(const D3D12_DEPTH_STENCILOP_DESC1 *desc)
{
    bool writes = desc->StencilFailOp != D3D12_STENCIL_OP_KEEP || desc->StencilDepthFailOp != D3D12_STENCIL_OP_KEEP ||
                  desc->StencilPassOp != D3D12_STENCIL_OP_KEEP;
    return (struct stencil_face){ comparison(desc->StencilFunc), desc->StencilFailOp,
                                  desc->StencilDepthFailOp,      desc->StencilPassOp,
                                  desc->StencilReadMask,         writes ? desc->StencilWriteMask : 0 };
}

static void build_tests(struct builder *builder)
{
    const D3D12_DEPTH_STENCIL_DESC2 *desc = builder->desc->depth_stencil;
    struct depth_stencil *tests = &builder->pipeline->depth_stencil;
    if (builder->d3d->RasterizerState.ForcedSampleCount)
        return;
    *tests = (struct depth_stencil){
        .depth = comparison(desc->DepthFunc),
        .tests_depth = desc->DepthEnable != 0,
        .writes_depth = desc->DepthEnable && desc->DepthWriteMask != D3D12_DEPTH_WRITE_MASK_ZERO,
        .tests_stencil = desc->StencilEnable != 0,
        .tests_bounds = desc->DepthBoundsTestEnable != 0,
        .faces = { stencil_face(&desc->BackFace), stencil_face(&desc->FrontFace) },
    };
    tests->writes_stencil = tests->tests_stencil && (tests->faces[0].write_mask || tests->faces[1].write_mask);
}

static bool is_second_source(D3D12_BLEND factor)
{
    return factor >= D3D12_BLEND_SRC1_COLOR && factor <= D3D12_BLEND_INV_SRC1_ALPHA;
}

static bool blends_two_sources(const D3D12_RENDER_TARGET_BLEND_DESC *desc)
{
    return desc->BlendEnable && (is_second_source(desc->SrcBlend) || is_second_source(desc->DestBlend) ||
                                 is_second_source(desc->SrcBlendAlpha) || is_second_source(desc->DestBlendAlpha));
}

static bool writes_target(const struct shader_entry *pixel, uint32_t target)
{
    for (uint32_t i = 0; pixel && i < pixel->outputs.count; i++) {
        const struct shader_element *element = &pixel->outputs.elements[i];
        if (element->system_value == VALUE_TARGET && target - element->row < element->rows)
            return true;
    }
    return false;
}

static HRESULT check_target(const struct builder *builder, uint32_t target, const D3D12_RENDER_TARGET_BLEND_DESC *desc)
{
    const D3D12_GRAPHICS_PIPELINE_STATE_DESC *d3d = builder->d3d;
    DXGI_FORMAT format = d3d->RTVFormats[target];
    bool has_two_sources = blends_two_sources(&d3d->BlendState.RenderTarget[0]);
    if (target && d3d->BlendState.IndependentBlendEnable &&
        (has_two_sources ? desc->BlendEnable : blends_two_sources(desc) && format))
        return BUILD_FAIL(builder, "target %u has BlendEnable; with a second source, only target 0 can", target);
    if (format == DXGI_FORMAT_UNKNOWN)
        return S_OK;
    if (target >= d3d->NumRenderTargets)
        return BUILD_FAIL(builder, "RTVFormats[%u] is %s, but NumRenderTargets is %u, so it must be UNKNOWN", target,
                          weft_format_name(format), d3d->NumRenderTargets);
    if (desc->BlendEnable && desc->LogicOpEnable)
        return BUILD_FAIL(builder, "target %u has both BlendEnable and LogicOpEnable", target);
    if (desc->LogicOpEnable && d3d->BlendState.IndependentBlendEnable)
        return BUILD_FAIL(builder, "LogicOpEnable needs IndependentBlendEnable to be false");
    if (!writes_target(builder_entry(builder, RUN_PIXEL), target))
        return S_OK;
    if (!(format_info(format)->uses & USE_TARGET))
        WARN("%s: RTVFormats[%u] is %s, which a render target cannot have; it is not written", builder->desc->call,
             target, weft_format_name(format));
    if (desc->BlendEnable && format_is_integer(format))
        return BUILD_FAIL(builder, "target %u has BlendEnable, but %s cannot be blended", target,
                          weft_format_name(format));
    if (target && has_two_sources)
        return BUILD_FAIL(builder, "target 0 blends with a second source, so RTVFormats[%u] must be UNKNOWN", target);
    return S_OK;
}

static void build_target(struct builder *builder, uint32_t target, const D3D12_RENDER_TARGET_BLEND_DESC *desc)
{
    DXGI_FORMAT format = builder->d3d->RTVFormats[target];
    uint32_t written[4], all[4];
    if (!(format_info(format)->uses & USE_TARGET) || !(desc->RenderTargetWriteMask & 0xf) ||
        !writes_target(builder_entry(builder, RUN_PIXEL), target))
        return;
    struct target_blend *blend = &builder->program.constants[RUN_PIXEL].targets[target];
    if (desc->BlendEnable)
        *blend = (struct target_blend){ .blends = true,
                                        .source = { desc->SrcBlend, desc->SrcBlendAlpha },
                                        .destination = { desc->DestBlend, desc->DestBlendAlpha },
                                        .operation = { desc->BlendOp, desc->BlendOpAlpha } };
    else if (desc->LogicOpEnable)
        *blend = (struct target_blend){ .has_logic = true, .logic = desc->LogicOp & 0xf };
    blend->format = format;
    blend->write_mask = desc->RenderTargetWriteMask & 0xf;
    format_channel_mask(format, blend->write_mask, written);
    format_channel_mask(format, 0xf, all);
    builder->state->target_bytes[target] = format_info(format)->bytes;
    builder->state->written_targets |= 1 << target;
    if (!blend->blends && !blend->has_logic && memcmp(written, all, sizeof all) == 0)
        builder->state->replaced_targets |= 1 << target;
}

static bool writes_memory(const struct shader_entry *entry)
{
    static const enum opcode stores[] = { OP_TextureStore,       OP_TextureStoreSample, OP_BufferStore,
                                          OP_RawBufferStore,     OP_AtomicBinOp,        OP_AtomicCompareExchange,
                                          OP_BufferUpdateCounter };
    for (size_t i = 0; i < COUNT(stores); i++)
        if (entry_uses(entry, stores[i]))
            return true;
    return false;
}

static bool runs_per_sample(const struct shader_entry *pixel)
{
    for (uint32_t i = 0; i < pixel->inputs.count; i++)
        if (pixel->inputs.elements[i].interpolation >= INTERPOLATE_SAMPLE ||
            pixel->inputs.elements[i].system_value == VALUE_SAMPLE_INDEX)
            return true;
    return entry_uses(pixel, OP_SampleIndex);
}

static bool reads_coverage(const struct shader_entry *pixel)
{
    for (uint32_t i = 0; i < pixel->inputs.count; i++)
        if (pixel->inputs.elements[i].interpolation == INTERPOLATE_CENTROID ||
            pixel->inputs.elements[i].interpolation == INTERPOLATE_SCREEN_CENTROID)
            return true;
    return entry_uses(pixel, OP_Coverage) || entry_uses(pixel, OP_EvalCentroid);
}

static void build_pixel_stage(struct builder *builder)
{
    struct shader_use *use = &builder->program.uses[RUN_PIXEL];
    struct stage_constants *constants = &builder->program.constants[RUN_PIXEL];
    struct graphics_state *state = builder->state;
    const struct depth_stencil *tests = &builder->pipeline->depth_stencil;
    for (uint32_t i = 0; i < use->entry->outputs.count; i++) {
        constants->writes_depth |= constants->outputs[i].word == WORD_DEPTH;
        constants->writes_coverage |= constants->outputs[i].word == WORD_COVERAGE;
        constants->writes_stencil |= constants->outputs[i].word == WORD_STENCIL;
    }
    for (uint32_t i = 0; i < use->shader->resource_count; i++)
        state->ordered |= use->shader->resources[i].ordered;
    constants->alpha_to_coverage =
        builder->d3d->BlendState.AlphaToCoverageEnable && !constants->writes_coverage && writes_target(use->entry, 0);
    constants->smooth_lines = state->smooth_lines && !format_is_integer(builder->d3d->RTVFormats[0]);
    constants->conservative = state->conservative;
    constants->per_sample = state->per_sample =
        runs_per_sample(use->entry) && state->target_samples > 1 && !state->pixel_centers;
    state->inner_coverage = state->conservative && entry_uses(use->entry, OP_InnerCoverage);
    state->reads_rasterized = reads_coverage(use->entry);
    state->reads_primitive_id =
        find_system_value(&use->entry->inputs, 0, VALUE_PRIMITIVE_ID) || entry_uses(use->entry, OP_PrimitiveID);
    state->writes_memory = writes_memory(use->entry);
    state->writes_tested_values = constants->writes_depth || constants->writes_stencil;

    bool drops_samples =
        entry_uses(use->entry, OP_Discard) || constants->writes_coverage || constants->alpha_to_coverage;
    bool has_say = drops_samples || state->writes_tested_values || state->writes_memory;
    if (drops_samples || state->samples != state->target_samples)
        state->replaced_targets = 0;
    constants->late_tests = state->late_tests = has_say && !(use->entry->flags & FLAG_EARLY_TESTS);
    constants->tests_depth = state->late_tests && (tests->tests_depth || tests->tests_bounds);
    constants->tests_stencil = state->late_tests && tests->tests_stencil;
    /* A shader without any effect does not run. */
    if (!has_say && !state->written_targets)
        use->entry = NULL;
}

HRESULT build_merger(struct builder *builder)
{
    const D3D12_BLEND_DESC *blend = &builder->d3d->BlendState;
    if (builder->d3d->NumRenderTargets > TARGET_COUNT)
        return BUILD_FAIL(builder, "NumRenderTargets is %u; the most is %u", builder->d3d->NumRenderTargets,
                          TARGET_COUNT);
    if (!builder->state->rasterizes)
        builder->program.uses[RUN_PIXEL].entry = NULL;
    for (uint32_t target = 0; target < TARGET_COUNT; target++) {
        const D3D12_RENDER_TARGET_BLEND_DESC *desc = &blend->RenderTarget[blend->IndependentBlendEnable ? target : 0];
        HRESULT hr = check_target(builder, target, desc);
        if (FAILED(hr))
            return hr;
        build_target(builder, target, desc);
    }
    build_tests(builder);
    struct stage_constants *constants = &builder->program.constants[RUN_PIXEL];
    constants->samples = builder->state->samples;
    constants->target_samples = builder->state->target_samples;
    constants->sample_mask = builder->state->sample_mask;
    if (builder_entry(builder, RUN_PIXEL))
        build_pixel_stage(builder);
    return S_OK;
}
