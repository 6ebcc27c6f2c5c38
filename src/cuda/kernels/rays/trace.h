/* TraceRay, once its ray has been set up. */
#pragma once

#include "cuda/kernels/launch.h"
#include "device/trace.h"

extern const struct search_constants kernel_constants;

/* Searches, and runs the closest-hit or miss shader. One that is resumable is not run; its number is the result, which
 * otherwise is 0. */
uint32_t trace_ray(const struct launch *launch, struct trace *trace, void *payload);
