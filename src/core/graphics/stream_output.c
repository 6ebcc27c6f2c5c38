/* Turns a stream output declaration into runs of words to copy, and decides which stream is rasterised. */
#include "core/graphics/builder.h"

#include <stdlib.h>

/* `ends` counts the words of each buffer's vertex so far. */
static HRESULT add_entry(struct builder *builder, uint32_t index, uint32_t ends[STREAM_COUNT])
{
    const D3D12_SO_DECLARATION_ENTRY *entry = &builder->d3d->StreamOutput.pSODeclaration[index];
    struct graphics_state *state = builder->state;
    uint32_t slot = entry->OutputSlot;
    if (entry->Stream >= STREAM_COUNT || slot >= STREAM_COUNT)
        return BUILD_FAIL(builder, "stream output entry %u has Stream %u and OutputSlot %u; the last of each is %u",
                          index, entry->Stream, slot, STREAM_COUNT - 1);
    if (ends[slot] && state->buffer_streams[slot] != entry->Stream)
        return BUILD_FAIL(builder, "stream output slot %u takes both stream %u and stream %u", slot,
                          state->buffer_streams[slot], entry->Stream);
    state->buffer_streams[slot] = entry->Stream;
    uint32_t to = ends[slot], row;
    ends[slot] += entry->ComponentCount;
    if (!entry->SemanticName)
        return S_OK;

    const struct shader_element *element = find_semantic(&builder_entry(builder, builder->last)->outputs, entry->Stream,
                                                         entry->SemanticName, entry->SemanticIndex, &row);
    if (!element || element->row < 0)
        return BUILD_FAIL(builder, "stream output entry %u names %s%u, which %s does not write to stream %u", index,
                          entry->SemanticName, entry->SemanticIndex, pipeline_stage_names[builder->last],
                          entry->Stream);
    if (entry->StartComponent + entry->ComponentCount > element->columns)
        return BUILD_FAIL(
            builder, "stream output entry %u takes %u components of %s%u from number %u on, but it has %u", index,
            entry->ComponentCount, entry->SemanticName, entry->SemanticIndex, entry->StartComponent, element->columns);
    builder->pipeline->copies[state->copy_count++] =
        (struct stream_copy){ entry->Stream, slot, 4 * (element->row + row) + element->column + entry->StartComponent,
                              to, entry->ComponentCount };
    return S_OK;
}

HRESULT build_stream_output(struct builder *builder)
{
    const D3D12_STREAM_OUTPUT_DESC *desc = &builder->d3d->StreamOutput;
    struct graphics_state *state = builder->state;
    state->rasterized_stream = desc->NumEntries ? desc->RasterizedStream : 0;
    state->rasterizes = state->rasterized_stream != D3D12_SO_NO_RASTERIZED_STREAM;
    if (!desc->NumEntries)
        return S_OK;
    if (!(builder->desc->signature->desc.Flags & D3D12_ROOT_SIGNATURE_FLAG_ALLOW_STREAM_OUTPUT))
        return BUILD_FAIL(builder, "stream output needs a root signature with ALLOW_STREAM_OUTPUT");
    if (desc->NumEntries > STREAM_COUNT * REGISTER_WORDS || !desc->pSODeclaration)
        return BUILD_FAIL(builder, "stream output has %u entries; it may have up to %u, and needs their array",
                          desc->NumEntries, STREAM_COUNT * REGISTER_WORDS);
    if (state->rasterizes && state->rasterized_stream >= STREAM_COUNT)
        return BUILD_FAIL(builder, "RasterizedStream is %u; it must be below %u, or D3D12_SO_NO_RASTERIZED_STREAM",
                          desc->RasterizedStream, STREAM_COUNT);
    if (!(state->copies = builder->pipeline->copies = calloc(desc->NumEntries, sizeof *state->copies)))
        return FAIL(E_OUTOFMEMORY, "%s: no memory for the stream output declaration", builder->desc->call);

    uint32_t ends[STREAM_COUNT] = { 0 };
    for (uint32_t i = 0; i < desc->NumEntries; i++) {
        HRESULT hr = add_entry(builder, i, ends);
        if (FAILED(hr))
            return hr;
    }
    for (uint32_t slot = 0; slot < STREAM_COUNT; slot++) {
        uint32_t bytes = 4 * ends[slot];
        uint32_t stride = bytes && slot < desc->NumStrides && desc->pBufferStrides ? desc->pBufferStrides[slot] : bytes;
        if (stride < bytes || stride % 4 || stride > D3D12_SO_BUFFER_MAX_STRIDE_IN_BYTES)
            return BUILD_FAIL(builder,
                              "stream output slot %u has a stride of %u; it must be a multiple of 4 from %u to %u",
                              slot, stride, bytes, D3D12_SO_BUFFER_MAX_STRIDE_IN_BYTES);
        state->strides[slot] = stride;
    }
    return S_OK;
}
