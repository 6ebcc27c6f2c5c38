/* Makes a shader resumable: where it called TraceRay it returns, and a later call goes on from there.
 *
 * The shader is `void (launch, trace, payload, struct continuation *)`. Afterwards its locals, and the values that
 * outlive a TraceRay, lie behind the continuation. cuda/kernels/rays/schedule.c is the caller. */
#pragma once

#include "util/d3d.h"

#include <llvm-c/Core.h>

/* `trace` is what the shader calls for TraceRay. `bytes` is the size of the continuation with all that follows it. */
HRESULT suspend_at_traces(LLVMValueRef shader, LLVMValueRef trace, uint32_t *bytes);
