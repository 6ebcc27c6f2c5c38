/* The commands that set a list's pipeline, heaps and root arguments. */
#pragma once

#include "core/commands.h"

/* False when out of memory. */
bool weft_record_pipeline(struct recorder *recorder, struct pipeline *pipeline);
