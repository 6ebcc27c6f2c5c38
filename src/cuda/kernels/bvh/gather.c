/* The first kernels of a build: a thread for each primitive says whether it has a reference, and what that bounds. */
#include "cuda/kernels/bvh/instances.h"

/* How far apart two triangles may be and still pair, and how often those left over try again. */
enum { FAST_REACH = 3, REACH = 24, PAIRING_ROUNDS = 3 };
#define NO_PARTNER 0xffffffffu

SHARED uint32_t edge_hashes[3][BLOCK_THREADS], geometry_numbers[BLOCK_THREADS], wishes[BLOCK_THREADS];
SHARED uint32_t block_centres[6];

INLINE struct box triangle_box(const struct triangle *triangle)
{
    return box_limit(
        box_with(box_with((struct box){ triangle->vertices[0], triangle->vertices[0] }, triangle->vertices[1]),
                 triangle->vertices[2]));
}

/* For each edge, the nearest thread whose triangle seems to run along it the other way. */
INLINE void find_neighbours(u32x4 backward, uint32_t geometry, int reach, uint32_t neighbours[3])
{
    for (int i = 2 * reach + 1; i > 1; i--) {
        uint32_t other = thread_in_block() + (i % 2 ? -(i / 2) : i / 2);
        if (other >= BLOCK_THREADS || geometry_numbers[other] != geometry)
            continue;
        uint32_t a = edge_hashes[0][other], b = edge_hashes[1][other], c = edge_hashes[2][other];
        UNROLL
        for (int edge = 0; edge < 3; edge++)
            neighbours[edge] =
                backward[edge] == a || backward[edge] == b || backward[edge] == c ? other : neighbours[edge];
    }
}

/* Lower is better, and both triangles get the same. The lower one's thread is in the low bits. */
INLINE uint32_t grade_pair(struct box own, struct box other, uint32_t other_thread)
{
    float spread = box_area(box_union(own, other)) / (box_area(own) + box_area(other) + 0x1p-120f);
    uint32_t first = MIN(thread_in_block(), other_thread), distance = MAX(thread_in_block(), other_thread) - first;
    return spread <= QUAD_MAX_SPREAD ? (uint32_t)(spread * 8 + 0.5f) << 16 | distance << 9 | first % 2 << 8 | first
                                     : NO_PARTNER;
}

/* Two triangles pair when each is the other's best. Returns the partner's thread. The whole block calls it. */
INLINE uint32_t choose_partner(const uint32_t neighbours[3], uint32_t grades[3])
{
    uint32_t partner = NO_PARTNER, own = thread_in_block();
    for (int round = 0; round < PAIRING_ROUNDS; round++) {
        uint32_t best = MIN(MIN(grades[0], grades[1]), grades[2]);
        uint32_t wish = best == NO_PARTNER  ? NO_PARTNER
                        : best == grades[0] ? neighbours[0]
                        : best == grades[1] ? neighbours[1]
                                            : neighbours[2];
        wishes[own] = wish;
        block_sync();
        if (wish != NO_PARTNER && wishes[wish] == own) {
            partner = wish;
            geometry_numbers[own] = NO_PARTNER;
        }
        block_sync();
        UNROLL
        for (int edge = 0; edge < 3; edge++)
            if (grades[edge] != NO_PARTNER &&
                (partner != NO_PARTNER || geometry_numbers[neighbours[edge]] == NO_PARTNER))
                grades[edge] = NO_PARTNER;
    }
    return partner;
}

/* Stores what a thread found, and adds it to the job's totals. The whole block calls it. */
INLINE void keep(struct job *job, bool kept, struct box box, struct quad quad)
{
    uint32_t own = thread_in_block(), total;
    if (own < COUNT(block_centres))
        block_centres[own] = 0;
    if (kept)
        store_reference(&job->work.gathered[thread_in_grid()], box, quad);
    if (thread_in_grid() < job->build.primitive_count)
        job->work.parts[thread_in_grid()] = kept;
    block_sum_before(kept, &total);
    UNROLL
    for (int i = 0; i < 6; i++) {
        uint32_t most = kept ? ordered_bits(i < 3 ? -box_centre(box)[i % 3] : box_centre(box)[i % 3]) : 0;
        UNROLL
        for (uint32_t step = 1; step < WARP_LANES; step *= 2)
            most = __builtin_elementwise_max(most, warp_read(FULL_WARP, most, lane_in_warp() ^ step));
        if (!lane_in_warp())
            ATOMIC(fetch_max, &block_centres[i], most);
    }
    block_sync();
    if (own < COUNT(block_centres))
        ATOMIC(fetch_max, &job->centres[own / 3][own % 3], block_centres[own]);
    if (!own) {
        job->work.block_parts[block_in_grid()] = total;
        ATOMIC(fetch_add, &job->gathered_count, total);
    }
}

INLINE bool block_is_idle(const struct job *job, enum build_kind kind)
{
    return job->build.kind != kind || block_in_grid() * BLOCK_THREADS >= job->build.primitive_count;
}

void bvh_gather_triangles(const struct stage *stage)
{
    struct job *job = own_job(stage);
    const struct build *build = &job->build;
    if (block_is_idle(job, BUILD_TRIANGLES))
        return;
    uint32_t own = thread_in_block(), number = MIN(thread_in_grid(), build->primitive_count - 1),
             index = build_find_geometry(build, number);
    const struct geometry *geometry = &build->geometries[index];
    bool updatable = build->flags & BUILD_ALLOW_UPDATE, plain = geometry_is_plain(geometry);
    struct quad quad = { .primitive = number - geometry->first, .geometry = index };
    struct triangle triangle = geometry_triangle(build, geometry, quad.primitive, plain);
    struct box box = triangle_box(&triangle);
    bool kept = number == thread_in_grid() && triangle_is_kept(&triangle, updatable);

    u32x4 forward, backward;
    hash_edges(&triangle, updatable, &forward, &backward);
    UNROLL
    for (int edge = 0; edge < 3; edge++)
        edge_hashes[edge][own] = forward[edge];
    geometry_numbers[own] = kept ? index : NO_PARTNER;
    block_sync();
    uint32_t neighbours[3] = { NO_PARTNER, NO_PARTNER, NO_PARTNER }, grades[3] = { NO_PARTNER, NO_PARTNER, NO_PARTNER };
    if (kept)
        find_neighbours(backward, index, build->flags & BUILD_FAST_BUILD ? FAST_REACH : REACH, neighbours);
    UNROLL
    for (int edge = 0; edge < 3; edge++)
        if (neighbours[edge] != NO_PARTNER) {
            struct triangle other =
                geometry_triangle(build, geometry, quad.primitive + (neighbours[edge] - own), plain);
            if (shared_edges(&triangle, &other, updatable))
                grades[edge] = grade_pair(box, triangle_box(&other), neighbours[edge]);
        }
    uint32_t partner = choose_partner(neighbours, grades);
    if (partner != NO_PARTNER && partner > own) {
        struct triangle other = geometry_triangle(build, geometry, quad.primitive + (partner - own), plain);
        box = box_union(box, triangle_box(&other));
        quad.distance = partner - own;
        quad.apexes = __builtin_ctz(shared_edges(&triangle, &other, updatable) | 1 << 10);
    }
    keep(job, kept && partner > own, box, quad);
}

void bvh_gather_boxes(const struct stage *stage)
{
    struct job *job = own_job(stage);
    if (block_is_idle(job, BUILD_BOXES))
        return;
    uint32_t number = thread_in_grid(), index = build_find_geometry(&job->build, number);
    const struct geometry *geometry = &job->build.geometries[index];
    struct box box = BOX_EMPTY;
    bool kept =
        number < job->build.primitive_count && geometry_box(geometry, number - geometry->first, &box.lower, &box.upper);
    keep(job, kept, box, (struct quad){ .primitive = number - geometry->first, .geometry = index });
}

void bvh_gather_instances(const struct stage *stage)
{
    struct job *job = own_job(stage);
    if (block_is_idle(job, BUILD_INSTANCES))
        return;
    uint32_t index = thread_in_grid();
    point origin = 0;
    struct box box = index < job->build.count ? make_instance(&job->build, index, &origin) : BOX_EMPTY;
    bool hidden = box_is_empty(box),
         kept = index < job->build.count && (!hidden || job->build.flags & BUILD_ALLOW_UPDATE);
    /* The distance marks an instance that only holds a place, for an update. */
    keep(job, kept, hidden ? (struct box){ origin, origin } : box_limit(box),
         (struct quad){ .primitive = index, .distance = hidden });
}
