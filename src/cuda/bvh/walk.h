/* Checks a tree that came from outside, and lists its primitives. */
#pragma once

#include "core/structure.h"

/* As structure_ops.walk. */
bool wide_walk(const struct structure_header *structure, struct primitive_visitor *visitor);
