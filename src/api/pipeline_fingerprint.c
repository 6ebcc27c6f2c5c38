/* Hashes a pipeline's description member by member, leaving out pointers and padding. */
#include "api/pipeline_state.h"

#include "core/root_signature.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static void add(XXH3_state_t *state, const void *data, uint64_t size)
{
    size = data ? size : 0;
    XXH3_128bits_update(state, &size, sizeof size);
    XXH3_128bits_update(state, data, size);
}

#define ADD_WORDS(state, ...) add(state, (uint32_t[]){ __VA_ARGS__ }, sizeof((uint32_t[]){ __VA_ARGS__ }))
/* From a struct's start through `member`. */
#define ADD_THROUGH(state, object, member) \
    add(state, &(object), (const char *)(&(object).member + 1) - (const char *)&(object))

static void add_text(XXH3_state_t *state, const char *text) { add(state, text, text ? strlen(text) : 0); }

static void add_signature(XXH3_state_t *state, const D3D12_ROOT_SIGNATURE_DESC1 *desc)
{
    ADD_WORDS(state, desc->NumParameters, desc->Flags);
    add(state, desc->pStaticSamplers, desc->NumStaticSamplers * sizeof *desc->pStaticSamplers);
    for (uint32_t i = 0; i < desc->NumParameters; i++) {
        const D3D12_ROOT_PARAMETER1 *parameter = &desc->pParameters[i];
        const D3D12_ROOT_DESCRIPTOR_TABLE1 *table = &parameter->DescriptorTable;
        ADD_WORDS(state, parameter->ParameterType, parameter->ShaderVisibility);
        if (parameter->ParameterType == D3D12_ROOT_PARAMETER_TYPE_DESCRIPTOR_TABLE)
            add(state, table->pDescriptorRanges, table->NumDescriptorRanges * sizeof *table->pDescriptorRanges);
        else
            add(state, &parameter->Constants, sizeof parameter->Constants);
    }
}

static void add_layouts(XXH3_state_t *state, const D3D12_INPUT_LAYOUT_DESC *input,
                        const D3D12_STREAM_OUTPUT_DESC *output)
{
    for (uint32_t i = 0; input->pInputElementDescs && i < input->NumElements; i++) {
        const D3D12_INPUT_ELEMENT_DESC *element = &input->pInputElementDescs[i];
        add_text(state, element->SemanticName);
        ADD_WORDS(state, element->SemanticIndex, element->Format, element->InputSlot, element->AlignedByteOffset,
                  element->InputSlotClass, element->InstanceDataStepRate);
    }
    for (uint32_t i = 0; output->pSODeclaration && i < output->NumEntries; i++) {
        const D3D12_SO_DECLARATION_ENTRY *entry = &output->pSODeclaration[i];
        add_text(state, entry->SemanticName);
        ADD_WORDS(state, entry->Stream, entry->SemanticIndex, entry->StartComponent, entry->ComponentCount,
                  entry->OutputSlot);
    }
    add(state, output->pBufferStrides, MIN(output->NumStrides, D3D12_SO_BUFFER_SLOT_COUNT) * sizeof(UINT));
    ADD_WORDS(state, output->RasterizedStream);
}

static void add_graphics(XXH3_state_t *state, const struct pipeline_desc *desc)
{
    const D3D12_GRAPHICS_PIPELINE_STATE_DESC *graphics = &desc->graphics;
    const D3D12_SHADER_BYTECODE shaders[] = { graphics->VS, graphics->HS, graphics->DS, graphics->GS, graphics->PS };
    for (size_t i = 0; i < COUNT(shaders); i++)
        add(state, shaders[i].pShaderBytecode, shaders[i].BytecodeLength);
    add_layouts(state, &graphics->InputLayout, &graphics->StreamOutput);

    const D3D12_BLEND_DESC *blend = &graphics->BlendState;
    for (uint32_t i = 0; i < MIN(graphics->NumRenderTargets, COUNT(graphics->RTVFormats)); i++) {
        ADD_WORDS(state, graphics->RTVFormats[i]);
        ADD_THROUGH(state, blend->RenderTarget[blend->IndependentBlendEnable ? i : 0], RenderTargetWriteMask);
    }
    add(state, &graphics->RasterizerState, sizeof graphics->RasterizerState);
    ADD_THROUGH(state, desc->depth_stencil, StencilEnable);
    ADD_THROUGH(state, desc->depth_stencil.FrontFace, StencilWriteMask);
    ADD_THROUGH(state, desc->depth_stencil.BackFace, StencilWriteMask);
    const D3D12_VIEW_INSTANCING_DESC *views = &desc->view_instancing;
    add(state, views->pViewInstanceLocations,
        MIN(views->ViewInstanceCount, D3D12_MAX_VIEW_INSTANCE_COUNT) * sizeof *views->pViewInstanceLocations);
    ADD_WORDS(state, blend->AlphaToCoverageEnable, graphics->SampleMask, desc->depth_stencil.DepthBoundsTestEnable,
              graphics->IBStripCutValue, graphics->PrimitiveTopologyType, graphics->DSVFormat,
              graphics->SampleDesc.Count, graphics->SampleDesc.Quality, views->Flags, float_bits(desc->depth_bias),
              float_bits(desc->line_width), graphics->Flags);
}

void pipeline_desc_fingerprint(const struct pipeline_desc *desc, uint64_t out[2])
{
    XXH3_state_t state;
    XXH3_128bits_reset(&state);
    add_signature(&state, &desc->signature->desc);
    if (desc->compute.BytecodeLength)
        add(&state, desc->compute.pShaderBytecode, desc->compute.BytecodeLength);
    else
        add_graphics(&state, desc);
    XXH128_hash_t hash = XXH3_128bits_digest(&state);
    out[0] = hash.low64;
    out[1] = hash.high64;
}
