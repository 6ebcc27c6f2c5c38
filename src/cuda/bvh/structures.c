/* The CUDA back end's table for acceleration structures: their sizes, and the launches that build them. The kernels
 * are described in cuda/kernels/bvh/job.h. The host never waits for them. */
#include "core/structure.h"
#include "cuda/bvh/walk.h"
#include "cuda/code.h"
#include "cuda/kernels/bvh/job.h"
#include "device/opening.h"
#include "util/log.h"

#include <stdlib.h>

/* One block opens instances, so it looks at no more than these. */
enum { MAX_OPENED_AMONG = 16384 };

/* Room for the parts of opened instances, which count as more primitives. */
static uint32_t part_capacity(enum build_kind kind, uint32_t primitive_count)
{
    return kind == BUILD_INSTANCES && primitive_count > 1 ? MIN(64ull * primitive_count, 4096) : 0;
}

/* Cuts use the room that paired triangles leave free, and this much more. */
static uint32_t reference_capacity(enum build_kind kind, uint32_t primitive_count)
{
    return primitive_count +
           (kind == BUILD_TRIANGLES ? MIN(primitive_count, 256) : part_capacity(kind, primitive_count)) + 1;
}

static void *take(uintptr_t *next, uint64_t count, size_t size)
{
    uintptr_t start = *next;
    *next += align_up(count * size, STRUCTURE_ALIGNMENT);
    return (void *)start;
}

/* Returns the end. */
static uintptr_t lay_out(struct workspace *work, uintptr_t next, uint32_t capacity, bool update)
{
    uintptr_t start = next;
    work->leaf_bounds = take(&next, capacity + MAX_ABSENT_LEAVES, sizeof(struct bounded));
    work->node_bounds = take(&next, node_capacity(capacity), sizeof(struct bounded));
    work->parents = take(&next, node_capacity(capacity), sizeof(uint32_t));
    work->arrivals = take(&next, node_capacity(capacity), sizeof(uint32_t));
    if (update)
        return next;
    take(&start, capacity, sizeof(struct branch));
    next = MAX(next, start);
    work->references = take(&next, capacity, sizeof(struct bounded));
    work->keys[0] = take(&next, capacity, sizeof(uint64_t));
    work->keys[1] = take(&next, capacity, sizeof(uint64_t));
    work->parts = take(&next, capacity, sizeof(uint32_t));
    work->meetings = take(&next, capacity, sizeof(uint32_t));
    work->block_parts = take(&next, divide_up(capacity, BLOCK_THREADS), sizeof(uint32_t));
    work->digit_totals = take(&next, MAX_PASSES, sizeof *work->digit_totals);
    work->tile_counts = take(&next, MAX_PASSES * divide_up(capacity, TILE_KEYS), sizeof *work->tile_counts);
    return next;
}

static struct build_sizes measure(enum build_kind kind, uint32_t count, uint32_t primitive_count)
{
    uint32_t capacity = reference_capacity(kind, primitive_count);
    uint64_t tree =
        (uint64_t)capacity * wide_leaf_bytes(kind) + (node_capacity(capacity) + 1ull) * sizeof(struct wide_node);
    struct workspace work;
    /* An update of a top level with parts is a build. */
    uint32_t rebuilt = kind == BUILD_INSTANCES ? reference_capacity(kind, MIN(count, MAX_REBUILT_INSTANCES)) : 0;
    return (struct build_sizes){
        align_up(structure_tree_offset(kind == BUILD_INSTANCES, count) + tree, STRUCTURE_ALIGNMENT),
        lay_out(&work, 0, capacity, false),
        MAX(lay_out(&work, 0, capacity, true), rebuilt ? lay_out(&work, 0, rebuilt, false) : 0)
    };
}

/* Builds share their launches while their scratch memory, which is then the stream's own, stays below this. */
enum { GROUP_SCRATCH_BYTES = 64 << 20 };
/* One block collapses a tree of so few references faster than a launch for each level would. */
enum { SMALL_TREE = 1024, MAX_LEVEL_BLOCKS = 1024 };

/* Few trees have even this part of the nodes that they could have. */
enum { FIT_PASSES = 2 };

/* Consecutive builds, or consecutive updates. */
struct group {
    struct stream *stream;
    const struct build *builds;
    uint32_t count;
    uint64_t geometry_count, scratch_bytes;

    struct job *jobs;                           /* On the GPU. */
    uint32_t kinds;                             /* A bit for each. */
    uint32_t primitive_count, capacity, passes; /* The most that any has. */
    bool opens, splits;
    HRESULT status;
};

static uint64_t scratch_bytes(const struct build *build)
{
    return build->source ? build->sizes.update_scratch : build->sizes.scratch;
}
static uint32_t geometry_count(const struct build *build) { return build->kind == BUILD_INSTANCES ? 0 : build->count; }

static struct job make_job(const struct build *build, const struct stream *stream, uint8_t *scratch)
{
    struct job job = { *build, .capacity = reference_capacity(build->kind, build->primitive_count) };
    job.build.allocations = cuda_device(stream->device)->allocations;
    job.splits = !build->source && build_allows_splits(build);
    job.passes =
        build->primitive_count < (build->flags & BUILD_FAST_BUILD ? 1 << 20 : 1 << 14) ? MAX_PASSES - 1 : MAX_PASSES;
    if (build_opens_instances(build) && build->count <= MAX_OPENED_AMONG)
        job.build.primitive_count += part_capacity(build->kind, build->primitive_count);
    lay_out(&job.work, (uintptr_t)scratch, job.capacity, build->source);
    return job;
}

static HRESULT upload_jobs(struct group *group)
{
    uint64_t size = group->count * sizeof(struct job) + group->geometry_count * sizeof(struct geometry);
    uint64_t scratch_offset = align_up(size, STRUCTURE_ALIGNMENT);
    bool own_scratch = group->count > 1 || !group->builds->primitive_count;
    HRESULT hr =
        cuda_scratch(group->stream, scratch_offset + (own_scratch ? group->scratch_bytes : 0), (void **)&group->jobs);
    if (FAILED(hr))
        return hr;
    struct job *jobs = malloc(size);
    if (!jobs)
        return FAIL(E_OUTOFMEMORY, "BuildRaytracingAccelerationStructure: no memory to describe %u builds",
                    group->count);
    struct geometry *geometries = (struct geometry *)(jobs + group->count);
    for (uint32_t i = 0; i < group->count; i++) {
        const struct build *build = &group->builds[i];
        jobs[i] =
            make_job(build, group->stream, own_scratch ? (uint8_t *)group->jobs + scratch_offset : build->scratch);
        jobs[i].build.geometries =
            (const struct geometry *)((uint8_t *)group->jobs + ((uint8_t *)geometries - (uint8_t *)jobs));
        for (uint32_t j = 0; j < geometry_count(build); j++)
            *geometries++ = build->geometries[j];
        scratch_offset += scratch_bytes(build);
        group->kinds |= 1u << build->kind;
        group->primitive_count = MAX(group->primitive_count, jobs[i].build.primitive_count);
        group->opens |= jobs[i].build.primitive_count > build->primitive_count;
        group->capacity = MAX(group->capacity, jobs[i].capacity);
        group->passes = MAX(group->passes, jobs[i].passes);
        group->splits |= jobs[i].splits;
    }
    hr = group->stream->device->backend->write(group->stream, group->jobs, jobs, size);
    free(jobs);
    return hr;
}

static void launch_grid(struct group *group, const char *kernel, struct cuda_grid grid, uint32_t step)
{
    grid.blocks[1] = group->count;
    if (SUCCEEDED(group->status))
        group->status =
            cuda_run(group->stream, kernel, grid, &(struct stage){ group->jobs, step }, sizeof(struct stage));
}

static void launch(struct group *group, const char *kernel, uint64_t threads, uint32_t in_block, uint32_t step)
{
    launch_grid(group, kernel, cuda_threads(threads, in_block), step);
}

/* Helping blocks pay only while the GPU would be short of work without them. */
static void launch_references(struct group *group)
{
    enum { ENOUGH_BLOCKS = 8192, MAX_HELPERS = 16 };
    struct cuda_grid grid = cuda_threads(group->primitive_count, BLOCK_THREADS);
    grid.blocks[2] =
        group->splits ? MIN(ENOUGH_BLOCKS / ((uint64_t)grid.blocks[0] * group->count) + 1, MAX_HELPERS) : 1;
    launch_grid(group, "bvh_make_references", grid, 0);
}

static void launch_collapse(struct group *group)
{
    /* Over twice the depth of a balanced tree leaves next to nothing for the last launch. */
    uint32_t levels = group->capacity > SMALL_TREE ? (32 - __builtin_clz(group->capacity)) * 3 / 4 : 0;
    uint64_t most = MIN(node_capacity(group->capacity) / 4, MAX_LEVEL_BLOCKS * BLOCK_NODES);
    for (uint32_t level = 0; level < levels; level++)
        launch(group, "bvh_collapse_level", MIN(1ull << 3 * level, most) * WIDE_CHILDREN, BLOCK_THREADS, level);
    launch(group, "bvh_collapse_rest", BLOCK_THREADS, BLOCK_THREADS, levels);
}

static void launch_build(struct group *group)
{
    static const char *const gatherers[] = { [BUILD_TRIANGLES] = "bvh_gather_triangles",
                                             [BUILD_BOXES] = "bvh_gather_boxes",
                                             [BUILD_INSTANCES] = "bvh_gather_instances" };
    uint32_t primitives = group->primitive_count, tile_threads = divide_up(group->capacity, TILE_KEYS) * BLOCK_THREADS;
    for (uint32_t kind = 0; kind < COUNT(gatherers); kind++)
        if (group->kinds >> kind & 1)
            launch(group, gatherers[kind], primitives, BLOCK_THREADS, 0);
    if (group->opens)
        launch(group, "bvh_open_instances", BLOCK_THREADS, BLOCK_THREADS, 0);
    if (group->splits) {
        launch(group, "bvh_weigh", primitives, BLOCK_THREADS, 0);
        launch(group, "bvh_count_parts", primitives, BLOCK_THREADS, 0);
    }
    launch(group, "bvh_place_blocks", BLOCK_THREADS, BLOCK_THREADS, 0);
    launch_references(group);
    launch(group, "bvh_count_digits", tile_threads, BLOCK_THREADS, 0);
    for (uint32_t pass = 0; pass < group->passes; pass++)
        launch(group, "bvh_sort_keys", tile_threads, BLOCK_THREADS, pass);
    launch(group, "bvh_merge", group->capacity, MERGE_THREADS, 0);
    launch_collapse(group);
}

static HRESULT run_group(struct group *group)
{
    group->status = upload_jobs(group);
    if (!group->builds->source && group->primitive_count)
        launch_build(group);
    launch(group, group->builds->kind == BUILD_INSTANCES ? "bvh_fit_instances" : "bvh_fit_primitives",
           group->capacity + MAX_ABSENT_LEAVES, BLOCK_THREADS, 0);
    launch(group, "bvh_fit_nodes", node_capacity(group->capacity) * (uint64_t)WIDE_CHILDREN / FIT_PASSES + 1,
           BLOCK_THREADS, 0);
    return group->status;
}

static bool can_join(const struct group *group, const struct build *build)
{
    return !group->count || (!build->source == !group->builds->source &&
                             group->scratch_bytes + scratch_bytes(build) <= GROUP_SCRATCH_BYTES);
}

static HRESULT run_builds(struct stream *stream, const struct build *builds, uint32_t count)
{
    HRESULT hr = S_OK;
    for (const struct build *next = builds, *end = builds + count; next < end && SUCCEEDED(hr);) {
        struct group group = { stream, next };
        for (; next < end && can_join(&group, next); next++) {
            group.count++;
            group.geometry_count += geometry_count(next);
            group.scratch_bytes += scratch_bytes(next);
        }
        hr = run_group(&group);
    }
    return hr;
}

const struct structure_ops cuda_structures = {
    .layout = "CUDA",
    .version = 2,
    .older_versions = 1,
    .max_size = 1ull << 34,
    .measure = measure,
    .build = run_builds,
    .walk = wide_walk,
};
