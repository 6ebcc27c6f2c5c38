/* The CPU back end's reserved resources. */
#pragma once

#include "core/tiles.h"

extern const struct sparse_ops cpu_sparse;

/* At the end of a submission: forgets what draws and shaders wrote to unmapped tiles. */
void cpu_sparse_finish(struct stream *stream);
