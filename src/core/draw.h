/* The graphics commands: state, draws, clears, resolves and the ends of render passes. */
#pragma once

#include "core/raster.h"

struct targets {
    struct surface surfaces[ATTACHMENT_COUNT]; /* At address 0 where there is none. */
    uint64_t read_only;                        /* D3D12_DSV_FLAGS. */
};

/* What a command list has set. Commands copy bytes into it. */
struct draw_state {
    struct {
        uint32_t viewport_count, scissor_count;
        D3D12_VIEWPORT viewports[VIEWPORT_COUNT];
        D3D12_RECT scissors[VIEWPORT_COUNT];
        float blend_factor[4], depth_bounds[2];
        uint32_t stencil_references[2]; /* Back, front. */
        struct depth_bias bias;
        bool has_bias;
        struct sample_pattern {
            uint32_t count; /* 0 for the standard patterns. */
            D3D12_SAMPLE_POSITION positions[SAMPLES_MAX];
        } pattern;
    } settings;
    D3D12_VERTEX_BUFFER_VIEW vertex_buffers[D3D12_IA_VERTEX_INPUT_RESOURCE_SLOT_COUNT];
    struct targets targets;
    D3D12_INDEX_BUFFER_VIEW index_buffer;
    D3D12_STREAM_OUTPUT_BUFFER_VIEW stream_targets[STREAM_COUNT];
    uint32_t topology, view_mask, cut_value;
    /* The bias lasts for as long as replay->pipeline_changes stays, and the cut value as replay->pipeline_sets. */
    uint64_t bias_pipeline, cut_pipeline;
    /* Since the last draw. */
    bool settings_changed, vertex_buffers_changed, targets_changed;
};

struct draw_arguments {
    uint32_t count, instance_count;
    uint32_t first_index, first_vertex, first_instance;
    bool indexed;
};

/* What a surface is to hold from now on: a packed element, or anything. */
struct surface_beginning {
    struct surface surface;
    enum beginning kind;
    uint32_t element[4];
};

struct pass_end {
    uint32_t discarded; /* A bit for each attachment. */
    uint32_t resolve_count;
    struct resolve resolves[];
};

/* Sets `size` bytes of the draw state, from `offset` on, within one member. NULL sets zeros. */
void weft_record_draw_state(struct recorder *recorder, size_t offset, const void *data, size_t size);
void weft_record_draw(struct recorder *recorder, const struct draw_arguments *arguments);
/* Clear*View: of the whole surface, or of one rectangle. */
void weft_record_clear(struct recorder *recorder, const struct surface_beginning *clear, const D3D12_RECT *rect);
void weft_record_resolve(struct recorder *recorder, const struct resolve *resolve);
/* For a pass that does not resume: once, and then for each surface that is cleared or discarded. */
void weft_record_pass_start(struct recorder *recorder);
void weft_record_pass_beginning(struct recorder *recorder, const struct surface_beginning *beginning);
/* Empty, with room for the resolves. It lives as long as the commands. NULL when out of memory, which fails Close. */
struct pass_end *weft_pass_end_create(struct recorder *recorder, uint32_t resolve_count);
/* Ends the pass on the targets that are set. */
void weft_record_pass_end(struct recorder *recorder, const struct pass_end *end);

void weft_pack_color(uint32_t format, const float color[4], uint32_t element[4]);
uint32_t weft_pack_depth(uint32_t format, float depth);

/* For a query's beginning (`opens` is 1) or end (-1), in a command of FAMILY_DRAW. `run` is called once the draws
 * before it have added to replay->counters, which may be later: the pass is not broken up for it. */
HRESULT replay_after_draws(struct replay *replay, int opens, HRESULT (*run)(struct replay *, const void *),
                           const void *arguments);

/* For ExecuteIndirect. */
HRESULT replay_draw(struct replay *replay, const D3D12_DRAW_ARGUMENTS *arguments);
HRESULT replay_draw_indexed(struct replay *replay, const D3D12_DRAW_INDEXED_ARGUMENTS *arguments);
HRESULT replay_set_vertex_buffer(struct replay *replay, uint32_t slot, const D3D12_VERTEX_BUFFER_VIEW *view);
HRESULT replay_set_index_buffer(struct replay *replay, const D3D12_INDEX_BUFFER_VIEW *view);
