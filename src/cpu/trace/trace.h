/* Tracing the rays of several waves together: what TraceRay and RayQuery come to on the CPU.
 *
 * Two loops do it, and give a ray the same hits in the same order: it tests a leaf if it passes that leaf's own box
 * at its current length, and takes the children of a node in its octant's order. One that ends at its first hit
 * takes them from the last slot to the first, whichever way it runs. */
#pragma once

#include "cpu/bvh/layout.h"
#include "device/trace.h"
#include "util/isa.h"

enum { TRACE_LANES = 16, TRACE_MAX_WAVES = 16 };

/* Each ray has a walker, with a short stack, and room to spill a long one into. A wave's walkers lie together, so that
 * they take few pages: an odd number of cache lines each, so that they fall into different sets. Below them is the
 * room for spills, the first lane's highest. */
enum {
    TRACE_WALKER_BYTES = 9 * 64,
    TRACE_SPILL_BYTES = 95 * 64,
    TRACE_RAY_BYTES = TRACE_WALKER_BYTES + TRACE_SPILL_BYTES
};

/* A wave's struct hit and struct ray, as they lie in lane memory. */
struct wave_hits {
    uint32_t type[TRACE_LANES];
    float t[TRACE_LANES];
    uint32_t instance[TRACE_LANES], geometry[TRACE_LANES], primitive[TRACE_LANES];
    uint32_t kind[TRACE_LANES];
    float barycentrics[2][TRACE_LANES];
};

struct wave_rays {
    uint32_t status[TRACE_LANES];
    uint32_t structure[2][TRACE_LANES];
    uint32_t flags[TRACE_LANES], instance_mask[TRACE_LANES];
    float origin[3][TRACE_LANES], direction[3][TRACE_LANES], t_min[TRACE_LANES];
    struct wave_hits committed, candidate;
};
_Static_assert(sizeof(struct wave_rays) == TRACE_LANES * sizeof(struct ray), "it mirrors struct ray");

struct trace_request {
    const struct launch *launch;
    struct wave_rays *rays;
    uint8_t *walkers; /* Aligned to 64. */
    uint32_t lanes;   /* A bit for each ray to advance. */
    uint32_t handed;  /* Those of them that a packet has left half-way, with their stacks filled in. */
    /* With this, the rays are all new, and do not stop. It is called for those that have a candidate, and may commit
     * it, or end the search by making the status RAY_DONE. A `source` stands for those members of every candidate. */
    void (*consider)(const struct trace_request *request, uint32_t lanes, const struct source *source);
};

/* A bottom level that has been checked. Their headers start pages, and so would crowd one set of the cache. */
struct known_bottom {
    uint64_t address;
    const struct structure_header *structure;
    uint32_t root, stamp, node_limit, leaf_limit;
};

struct known_bottoms {
    uint64_t bytes; /* Of them all. */
    uint32_t mask;
    struct known_bottom each[]; /* By a hash of the address. */
};

/* Takes each ray to its end or to its next candidate. The requests are of one launch. */
typedef void trace_function(struct trace_request *const *requests, uint32_t count, struct known_bottoms *bottoms);
/* One ray at a time, many in flight. For any rays. */
ISA_DECLARE(trace_function, trace_interleaved);
/* New rays that run side by side, together. It takes those that it finishes out of the requests' lanes. */
ISA_DECLARE(trace_function, trace_packets);

/* Has a request traced together with those of the wave's fellows (cpu/fiber.h). */
typedef void trace_together_function(struct trace_request *request);
ISA_DECLARE(trace_together_function, trace_together);

INLINE const struct structure_header *wave_structure(const struct wave_rays *rays, uint32_t lane)
{
    return (const void *)(rays->structure[0][lane] | (uintptr_t)rays->structure[1][lane] << 32);
}
