#include "core/structures/batch.h"

#include "util/log.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BUILDS = 256, MAX_EXTENTS = 1024 };

struct extent_set {
    struct extent hull; /* Addresses tend to rise from build to build, so this answers most questions. */
    uint32_t count;
    struct extent extents[MAX_EXTENTS];
};

struct batch {
    const struct weft_device *device;
    struct batch *next_running;
    uint32_t build_count, info_count;
    size_t geometry_count, geometry_capacity;
    struct geometry *geometries; /* Those of all the builds, in order. */
    struct build builds[MAX_BUILDS];
    struct info_request infos[MAX_BUILDS];
    struct extent_set used[USE_COUNT];
};

static struct extent extent_around(struct extent a, struct extent b)
{
    return (struct extent){ MIN(a.begin, b.begin), MAX(a.end, b.end) };
}

/* A full set grows its last extent, which can only end a batch early. */
static void set_add(struct extent_set *set, struct extent extent)
{
    set->hull = set->count ? extent_around(set->hull, extent) : extent;
    if (set->count < MAX_EXTENTS)
        set->extents[set->count++] = extent;
    else
        set->extents[MAX_EXTENTS - 1] = extent_around(set->extents[MAX_EXTENTS - 1], extent);
}

static bool set_overlaps(const struct extent_set *set, struct extent extent)
{
    if (!set->count || !extents_overlap(set->hull, extent))
        return false;
    for (uint32_t i = 0; i < set->count; i++)
        if (extents_overlap(set->extents[i], extent))
            return true;
    return false;
}

/* Inputs may be shared, and so may scratch memory. */
static bool conflicts(const struct batch *batch, struct memory_access access)
{
    for (enum memory_use use = 0; use < USE_COUNT; use++)
        if ((use != access.use || use == USE_RESULT) && set_overlaps(&batch->used[use], access.extent))
            return true;
    return false;
}

/* The batches that some queue is running. A builder trusts what it keeps in the program's memory, so two that were
 * given the same take turns. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t shrunk;
    struct batch *first;
} running = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER };

static const struct extent *written_by_another(const struct batch *batch)
{
    for (const struct batch *other = running.first; other; other = other->next_running)
        for (enum memory_use use = USE_RESULT; use < USE_COUNT && other->device == batch->device; use++)
            for (const struct extent *extent = batch->used[use].extents;
                 extent < batch->used[use].extents + batch->used[use].count; extent++)
                if (set_overlaps(&other->used[USE_RESULT], *extent) || set_overlaps(&other->used[USE_SCRATCH], *extent))
                    return extent;
    return NULL;
}

static HRESULT build_in_turn(struct replay *replay, struct batch *batch)
{
    batch->device = replay->device;
    pthread_mutex_lock(&running.lock);
    const struct extent *shared = written_by_another(batch);
    while (written_by_another(batch))
        pthread_cond_wait(&running.shrunk, &running.lock);
    batch->next_running = running.first;
    running.first = batch;
    pthread_mutex_unlock(&running.lock);
    if (shared)
        WARN("BuildRaytracingAccelerationStructure: two queues write to 0x%lx%s at once; give each its own result and "
             "scratch memory, or order them with a fence",
             NAMED(replay, shared->begin));

    HRESULT hr = replay->device->backend->structures->build(replay->stream, batch->builds, batch->build_count);

    pthread_mutex_lock(&running.lock);
    struct batch **link = &running.first;
    while (*link != batch)
        link = &(*link)->next_running;
    *link = batch->next_running;
    pthread_cond_broadcast(&running.shrunk);
    pthread_mutex_unlock(&running.lock);
    return hr;
}

static HRESULT run_batch(struct replay *replay, void *work)
{
    struct batch *batch = work;
    size_t first = 0;
    for (struct build *build = batch->builds; build < batch->builds + batch->build_count; build++)
        if (build->kind != BUILD_INSTANCES && build->count) {
            build->geometries = &batch->geometries[first];
            first += build->count;
        }
    HRESULT hr = batch->build_count ? build_in_turn(replay, batch) : S_OK;
    for (uint32_t i = 0; i < batch->info_count && SUCCEEDED(hr); i++)
        hr = info_write(replay, &batch->infos[i]);
    free(batch->geometries);
    free(batch);
    return hr;
}

static struct batch *held_batch(const struct replay *replay)
{
    return replay->held.flush == run_batch ? replay->held.work : NULL;
}

static HRESULT open_batch(struct replay *replay, bool fresh, struct batch **out)
{
    if ((*out = held_batch(replay)) && !fresh)
        return S_OK;
    HRESULT hr = replay_flush(replay);
    if (FAILED(hr))
        return hr;
    struct batch *batch = *out = malloc(sizeof *batch);
    if (!batch)
        return FAIL(E_OUTOFMEMORY, "no memory for a batch of acceleration structure builds");
    memset(batch, 0, offsetof(struct batch, builds));
    for (int use = 0; use < USE_COUNT; use++)
        batch->used[use].count = 0;
    replay->held.family = FAMILY_BUILD;
    replay->held.flush = run_batch;
    replay->held.work = batch;
    return S_OK;
}

HRESULT batch_settle(struct replay *replay, struct extent extent)
{
    const struct batch *batch = held_batch(replay);
    return batch && conflicts(batch, (struct memory_access){ extent, USE_INPUT }) ? replay_flush(replay) : S_OK;
}

static bool can_join(const struct batch *batch, const struct build *build, const struct memory_access *accesses,
                     uint32_t access_count)
{
    /* Which bottom levels a top level reads is known only once it runs. */
    if (batch->build_count == MAX_BUILDS ||
        (batch->build_count && (batch->builds[0].kind == BUILD_INSTANCES) != (build->kind == BUILD_INSTANCES)))
        return false;
    for (uint32_t i = 0; i < access_count; i++)
        if (conflicts(batch, accesses[i]))
            return false;
    return true;
}

static HRESULT keep_geometries(struct batch *batch, const struct build *build)
{
    size_t count = batch->geometry_count + build->count;
    if (count > batch->geometry_capacity) {
        size_t capacity = MAX(count, 2 * batch->geometry_capacity);
        struct geometry *geometries = realloc(batch->geometries, capacity * sizeof *geometries);
        if (!geometries)
            return FAIL(E_OUTOFMEMORY, "no memory for the %u geometries of a build", build->count);
        batch->geometries = geometries;
        batch->geometry_capacity = capacity;
    }
    memcpy(&batch->geometries[batch->geometry_count], build->geometries, build->count * sizeof *build->geometries);
    batch->geometry_count = count;
    return S_OK;
}

HRESULT batch_add_build(struct replay *replay, const struct build *build, const struct memory_access *accesses,
                        uint32_t access_count)
{
    struct batch *batch = held_batch(replay);
    HRESULT hr = open_batch(replay, batch && !can_join(batch, build, accesses, access_count), &batch);
    if (SUCCEEDED(hr) && build->kind != BUILD_INSTANCES && build->count)
        hr = keep_geometries(batch, build);
    if (FAILED(hr))
        return hr;
    batch->builds[batch->build_count++] = *build;
    for (uint32_t i = 0; i < access_count; i++)
        set_add(&batch->used[accesses[i].use], accesses[i].extent);
    return S_OK;
}

HRESULT batch_add_info(struct replay *replay, const struct info_request *request)
{
    struct batch *batch = held_batch(replay);
    HRESULT hr = open_batch(replay, batch && batch->info_count == MAX_BUILDS, &batch);
    if (FAILED(hr))
        return hr;
    batch->infos[batch->info_count++] = *request;
    set_add(&batch->used[USE_RESULT], extent_of(request->destination, request->count * info_bytes(request->type)));
    for (uint32_t i = 0; i < request->count; i++)
        set_add(&batch->used[USE_INPUT], extent_of(request->sources[i], sizeof(struct structure_header)));
    return S_OK;
}
