/* The tessellator: from a patch's factors to points in its domain, and the primitives between them. */
#pragma once

#include "device/draw.h"

enum { PATTERN_POINTS_MAX = 65 * 65, PATTERN_CORNERS_MAX = 6 * 64 * 64 };

/* As DXIL numbers them. */
enum tessellator_domain { DOMAIN_LINES = 1, DOMAIN_TRIANGLE, DOMAIN_QUAD };
enum tessellator_partitioning { PARTITION_INTEGER = 1, PARTITION_POWER_OF_TWO, PARTITION_ODD, PARTITION_EVEN };
enum tessellator_primitive { EMIT_POINTS = 1, EMIT_LINES, EMIT_CLOCKWISE, EMIT_COUNTER_CLOCKWISE };

/* Clamped and rounded, with 16 bits of fraction. Equal factors give equal patterns. */
struct patch_factors {
    uint32_t edges[4], inside[2];
};

struct pattern {
    uint32_t point_count, corner_count;
    float u[PATTERN_POINTS_MAX], v[PATTERN_POINTS_MAX];
    uint16_t corners[PATTERN_CORNERS_MAX];
};

/* The points and primitives of several patches. It is full at some number of points, and has room for a patch more. */
struct domain {
    uint32_t point_count, corner_count, primitive_count;
    float *u, *v;
    uint32_t *patches; /* For each point. */
    uint32_t *corners, *ids;
    struct patch_factors factors; /* Of the pattern: neighbours often share it. */
    struct pattern pattern;
};

size_t domain_bytes(uint32_t full_points);
/* Makes an empty domain in so many bytes. */
struct domain *domain_begin(void *memory, uint32_t full_points);
/* Adds what a patch becomes, unless it is culled. */
void domain_add(struct domain *domain, const struct tessellator_state *state, const uint32_t *patch_constants,
                uint32_t patch, uint32_t id);
INLINE void domain_clear(struct domain *domain)
{
    domain->point_count = domain->corner_count = domain->primitive_count = 0;
}

INLINE uint32_t tessellator_corners(const struct tessellator_state *state) { return MIN(state->primitive, 3); }
