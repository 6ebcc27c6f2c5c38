/* Compute pipelines and Dispatch. */
#pragma once

#include "core/commands.h"
#include "core/root_signature.h"

/* `what` names the shader in messages. */
HRESULT weft_compute_pipeline_create(struct weft_device *device, const D3D12_SHADER_BYTECODE *code,
                                     struct root_signature *signature, const char *what, struct pipeline **out);
/* What Dispatch needs of the pipeline that is set, which may be NULL. */
HRESULT weft_dispatch_check(const struct pipeline *pipeline, const char *what);
void weft_record_dispatch(struct recorder *recorder, const D3D12_DISPATCH_ARGUMENTS *grid);
HRESULT replay_dispatch(struct replay *replay, const D3D12_DISPATCH_ARGUMENTS *grid);
