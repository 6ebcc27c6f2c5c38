/* How a back end that walks a bottom level hands on its primitives. */
#pragma once

#include "device/structure.h"

/* Is given a triangle's 9 coordinates in the program's order, or a box's 6. A primitive may come more than once. */
struct primitive_visitor {
    void (*visit)(struct primitive_visitor *visitor, uint32_t geometry, uint32_t primitive, const float *coordinates);
};

/* Both are false when the structure has no such primitive. The visitor may be NULL.
 * The corners are in the program's winding, and the first is its vertex `apex`. */
bool visit_triangle(const struct structure_header *structure, struct primitive_visitor *visitor, uint32_t geometry,
                    uint32_t primitive, uint32_t apex, const float *const corners[3]);
bool visit_box(const struct structure_header *structure, struct primitive_visitor *visitor, uint32_t geometry,
               uint32_t primitive, const float lower[3], const float upper[3]);
