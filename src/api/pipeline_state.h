/* ID3D12PipelineState, and the one form that every way of describing a pipeline is brought to. */
#pragma once

#include "api/device.h"
#include "core/commands.h"

struct pipeline_desc {
    const char *call; /* For messages. */
    /* The description's own, or else the one in its shaders. Never NULL. */
    struct root_signature *signature;
    D3D12_GRAPHICS_PIPELINE_STATE_DESC graphics; /* Its DepthStencilState gives way to the next member. */
    D3D12_DEPTH_STENCIL_DESC2 depth_stencil;
    D3D12_VIEW_INSTANCING_DESC view_instancing;
    D3D12_SHADER_BYTECODE compute;
};
