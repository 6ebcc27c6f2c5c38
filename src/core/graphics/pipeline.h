/* Graphics pipelines: a description, checked and turned into fixed state and a constant block for each shader. */
#pragma once

#include "core/raster.h"
#include "core/root_signature.h"

struct graphics_desc {
    const char *call; /* For messages. */
    struct root_signature *signature;
    const D3D12_GRAPHICS_PIPELINE_STATE_DESC *d3d; /* Its DepthStencilState gives way to the next member. */
    const D3D12_DEPTH_STENCIL_DESC2 *depth_stencil;
    const D3D12_VIEW_INSTANCING_DESC *views;
    float depth_bias; /* These two override the older RasterizerState. */
    float line_width; /* Of quadrilateral lines, or 0. */
};

struct attribute_source {
    uint32_t slot, offset, bytes;
};

struct graphics_pipeline {
    struct pipeline base;
    struct graphics_state state;

    struct attribute_source attributes[REGISTER_COUNT];
    uint32_t cut_value;        /* D3D12_INDEX_BUFFER_STRIP_CUT_VALUE. */
    uint32_t geometry_corners; /* Of the primitives that the geometry shader takes; 0 when there is none. */
    bool dynamic_cut, dynamic_bias;

    struct depth_stencil depth_stencil; /* But for what the command list and the view decide. */
    struct depth_bias bias;
    bool standard_samples; /* SetSamplePositions has no say. */

    uint32_t view_count; /* At least 1. */
    bool masks_views;
    D3D12_VIEW_INSTANCE_LOCATION views[D3D12_MAX_VIEW_INSTANCE_COUNT];
    struct stream_copy *copies;
};

HRESULT weft_graphics_pipeline_create(struct weft_device *device, const struct graphics_desc *desc,
                                      struct pipeline **out);
