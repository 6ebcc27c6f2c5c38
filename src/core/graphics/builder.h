/* A graphics pipeline while it is being made, and the steps that fill it. */
#pragma once

#include "core/graphics/pipeline.h"
#include "util/log.h"

struct builder {
    const struct graphics_desc *desc;
    const D3D12_GRAPHICS_PIPELINE_STATE_DESC *d3d;
    struct graphics_pipeline *pipeline;
    struct graphics_state *state;
    struct graphics_program_desc program;
    enum pipeline_stage last; /* Of the stages before the rasteriser. */
};

#define BUILD_FAIL(builder, format, ...) FAIL(E_INVALIDARG, "%s: " format, (builder)->desc->call, ##__VA_ARGS__)

/* As the description names them. */
extern const char *const pipeline_stage_names[RUN_COUNT];

static inline const struct shader_entry *builder_entry(const struct builder *builder, enum pipeline_stage stage)
{
    return builder->program.uses[stage].entry;
}

/* The element of a signature's stream that has a semantic, and the row that has its index. */
const struct shader_element *find_semantic(const struct shader_signature *signature, uint32_t stream, const char *name,
                                           uint32_t index, uint32_t *row);
const struct shader_element *find_system_value(const struct shader_signature *signature, uint32_t stream,
                                               enum system_value value);

/* In this order. */
HRESULT build_elements(struct builder *builder);      /* link.c */
HRESULT build_input_layout(struct builder *builder);  /* input_layout.c */
HRESULT build_stream_output(struct builder *builder); /* stream_output.c */
HRESULT build_links(struct builder *builder);         /* link.c */
HRESULT build_merger(struct builder *builder);        /* merger.c */
