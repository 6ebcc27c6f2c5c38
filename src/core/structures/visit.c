#include "core/structures/visit.h"

#include <string.h>

static bool visit(const struct structure_header *structure, struct primitive_visitor *visitor, uint32_t geometry,
                  uint32_t primitive, bool is_box, const float *coordinates)
{
    const struct geometry_record *records = (const struct geometry_record *)(structure + 1);
    if (structure->magic != STRUCTURE_BOTTOM || geometry >= structure->count || primitive >= records[geometry].count ||
        is_box != !!(records[geometry].flags & GEOMETRY_BOXES))
        return false;
    if (visitor)
        visitor->visit(visitor, geometry, primitive, coordinates);
    return true;
}

bool visit_triangle(const struct structure_header *structure, struct primitive_visitor *visitor, uint32_t geometry,
                    uint32_t primitive, uint32_t apex, const float *const corners[3])
{
    float vertices[3][3];
    for (uint32_t i = 0; i < 3; i++)
        memcpy(vertices[(apex + i) % 3], corners[i], sizeof *vertices);
    return apex < 3 && visit(structure, visitor, geometry, primitive, false, &vertices[0][0]);
}

bool visit_box(const struct structure_header *structure, struct primitive_visitor *visitor, uint32_t geometry,
               uint32_t primitive, const float lower[3], const float upper[3])
{
    return visit(structure, visitor, geometry, primitive, true,
                 (const float[]){ lower[0], lower[1], lower[2], upper[0], upper[1], upper[2] });
}
