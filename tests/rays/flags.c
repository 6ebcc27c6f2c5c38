/* Every ray, instance, geometry and pipeline flag, the masks, table indexing and every system value, against a model
 * written from Raytracing.md. The scene is a stack of layers along z, which each ray crosses from one side. */
#include "rays/probe.h"

#include <math.h>
#include <string.h>

#define RAY(name) D3D12_RAY_FLAG_##name
#define INSTANCE(name) D3D12_RAYTRACING_INSTANCE_FLAG_##name

enum { INSTANCES = 12, GEOMETRIES = 3, BOTTOM_LEVELS = 4, PROBES = 3000, SPACING = 8 };

struct bottom_level {
    bool boxes, opaque[GEOMETRIES], clockwise[GEOMETRIES];
    D3D12_GPU_VIRTUAL_ADDRESS address;
};

struct scene {
    struct bottom_level bottom_levels[BOTTOM_LEVELS];
    D3D12_RAYTRACING_INSTANCE_DESC instances[INSTANCES];
    D3D12_GPU_VIRTUAL_ADDRESS address;
};

/* Geometry g lies at z = g. Its primitive 0 is out of the rays' way, and its primitive 1 spans -4 to 12. */
static D3D12_RAYTRACING_GEOMETRY_DESC make_layer(struct client *t, const struct bottom_level *level, int g)
{
    float z = g, x = level->clockwise[g] ? -4 : 12, y = 8 - x;
    const float vertices[6][3] = { { 50, 0, z }, { 50, 1, z }, { 51, 0, z }, { -4, -4, z }, { x, y, z }, { y, x, z } };
    const D3D12_RAYTRACING_AABB boxes[] = { { 50, 0, z - 0.25f, 51, 1, z + 0.25f },
                                            { -4, -4, z - 0.25f, 12, 12, z + 0.25f } };
    D3D12_RAYTRACING_GEOMETRY_DESC geometry =
        level->boxes ? client_boxes(t, boxes, 2) : client_triangles(t, vertices, 6, NULL, 0);
    geometry.Flags = D3D12_RAYTRACING_GEOMETRY_FLAG_NO_DUPLICATE_ANYHIT_INVOCATION |
                     (level->opaque[g] ? D3D12_RAYTRACING_GEOMETRY_FLAG_OPAQUE : 0);
    return geometry;
}

#define ONE_OF(...) ((const uint32_t[]){ __VA_ARGS__ })[random_below(COUNT(((uint32_t[]){ __VA_ARGS__ })))]

static struct scene make_scene(struct client *t)
{
    struct scene scene;
    for (int i = 0; i < BOTTOM_LEVELS; i++) {
        struct bottom_level *level = &scene.bottom_levels[i];
        D3D12_RAYTRACING_GEOMETRY_DESC geometry[GEOMETRIES];
        level->boxes = i % 2;
        for (int g = 0; g < GEOMETRIES; g++) {
            level->opaque[g] = (g + i / 2) % 2;
            level->clockwise[g] = g != i;
            geometry[g] = make_layer(t, level, g);
        }
        level->address = client_build(t, client_bottom_inputs(geometry, GEOMETRIES, 0));
    }
    for (int i = 0; i < INSTANCES; i++) {
        const struct bottom_level *level = &scene.bottom_levels[i % BOTTOM_LEVELS];
        D3D12_RAYTRACING_INSTANCE_DESC *instance = &scene.instances[i];
        *instance = client_instance(level->address);
        instance->Transform[0][0] = random_below(2) ? 2 : -1;
        instance->Transform[1][3] = 0.5f;
        instance->Transform[2][2] = random_below(2) ? 0.5f : -1;
        instance->Transform[2][3] = SPACING * i;
        instance->InstanceID = random_below(1 << 24);
        instance->InstanceMask = i == 5 ? 0 : 1 << i % 8;
        instance->InstanceContributionToHitGroupIndex = level->boxes * BOX_RECORD + random_below(12);
        instance->Flags = ONE_OF(0, 0, INSTANCE(TRIANGLE_CULL_DISABLE)) |
                          ONE_OF(0, INSTANCE(TRIANGLE_FRONT_COUNTERCLOCKWISE)) |
                          ONE_OF(0, 0, INSTANCE(FORCE_OPAQUE), INSTANCE(FORCE_NON_OPAQUE));
    }
    scene.address = client_build(t, client_top_inputs(t, scene.instances, INSTANCES, 0));
    return scene;
}

/* The extents end between layers. The bits above those that count must be ignored. */
static struct probe make_probe(enum route route, uint32_t pipeline_flags)
{
    bool forward = random_below(2);
    struct probe probe = {
        { random_float(-1, 1), random_float(-1, 1), forward ? -10 : 100 },
        random_below(2) * (random_below(30) + 0.1f),
        { random_float(-0.01f, 0.01f), random_float(-0.01f, 0.01f), forward ? 2 : -2 },
        random_below(2) ? INFINITY : 30.1f + random_below(25),
        ONE_OF(0, 0, RAY(FORCE_OPAQUE), RAY(FORCE_NON_OPAQUE), RAY(CULL_OPAQUE), RAY(CULL_NON_OPAQUE)) |
            ONE_OF(0, 0, 0, RAY(ACCEPT_FIRST_HIT_AND_END_SEARCH)),
        random_u32() & ~random_below(256),
        random_u32(),
        random_u32(),
        random_u32() << 16 | random_below(MISS_RECORDS),
    };
    if (!pipeline_flags)
        probe.flags |= ONE_OF(0, 0, RAY(CULL_BACK_FACING_TRIANGLES), RAY(CULL_FRONT_FACING_TRIANGLES),
                              RAY(SKIP_TRIANGLES), RAY(SKIP_PROCEDURAL_PRIMITIVES));
    if (route == BY_TRACE_RAY && !random_below(8))
        probe.flags |= RAY(SKIP_CLOSEST_HIT_SHADER);
    return probe;
}

static struct report miss_report(const struct probe *probe)
{
    struct report report = { MISS, probe->miss & 0xffff, 0, probe->flags, probe->t_min, probe->t_max };
    memcpy(report.origin, probe->origin, sizeof report.origin);
    memcpy(report.direction, probe->direction, sizeof report.direction);
    return report;
}

/* What the closest-hit shader would see of that layer. */
static struct report hit_report(const struct scene *scene, const struct probe *probe, uint32_t index, uint32_t g)
{
    const D3D12_RAYTRACING_INSTANCE_DESC *instance = &scene->instances[index];
    const struct bottom_level *level = &scene->bottom_levels[index % BOTTOM_LEVELS];
    struct report report = miss_report(probe);
    report.stage = HIT;
    report.record =
        (probe->contribution & 15) + (probe->multiplier & 15) * g + instance->InstanceContributionToHitGroupIndex;
    report.instance = index;
    report.id = instance->InstanceID;
    report.geometry = g;
    report.primitive = 1;
    memcpy(report.to_world, instance->Transform, sizeof report.to_world);
    for (int axis = 0; axis < 3; axis++) {
        float scale = instance->Transform[axis][axis], shift = instance->Transform[axis][3];
        report.to_object[axis][axis] = 1 / scale;
        report.to_object[axis][3] = -shift / scale;
        report.object_origin[axis] = (probe->origin[axis] - shift) / scale;
        report.object_direction[axis] = probe->direction[axis] / scale;
    }
    report.t = (g - report.object_origin[2]) / report.object_direction[2];
    /* Facing is decided in object space. */
    bool front = level->clockwise[g] ^ (report.object_direction[2] < 0) ^
                 !!(instance->Flags & INSTANCE(TRIANGLE_FRONT_COUNTERCLOCKWISE));
    report.kind = level->boxes ? BOX_KIND
                  : front      ? D3D12_HIT_KIND_TRIANGLE_FRONT_FACE
                               : D3D12_HIT_KIND_TRIANGLE_BACK_FACE;
    for (int axis = 0; axis < 2; axis++)
        report.attributes[axis ^ level->clockwise[g]] =
            (report.object_origin[axis] + report.t * report.object_direction[axis] + 4) / 16;
    if (level->boxes)
        memcpy(report.attributes, (float[]){ report.t, index }, sizeof report.attributes);
    return report;
}

static bool is_opaque(const struct scene *scene, uint32_t flags, const struct report *hit)
{
    uint32_t instance_flags = scene->instances[hit->instance].Flags;
    if (flags & (RAY(FORCE_OPAQUE) | RAY(FORCE_NON_OPAQUE)))
        return flags & RAY(FORCE_OPAQUE);
    if (instance_flags & (INSTANCE(FORCE_OPAQUE) | INSTANCE(FORCE_NON_OPAQUE)))
        return instance_flags & INSTANCE(FORCE_OPAQUE);
    return scene->bottom_levels[hit->instance % BOTTOM_LEVELS].opaque[hit->geometry];
}

static bool is_candidate(const struct scene *scene, const struct probe *probe, uint32_t flags, const struct report *hit)
{
    const D3D12_RAYTRACING_INSTANCE_DESC *instance = &scene->instances[hit->instance];
    uint32_t culled_by = is_opaque(scene, flags, hit) ? RAY(CULL_OPAQUE) : RAY(CULL_NON_OPAQUE);
    culled_by |= hit->kind == BOX_KIND ? RAY(SKIP_PROCEDURAL_PRIMITIVES) : RAY(SKIP_TRIANGLES);
    if (hit->kind != BOX_KIND && !(instance->Flags & INSTANCE(TRIANGLE_CULL_DISABLE)))
        culled_by |= hit->kind == D3D12_HIT_KIND_TRIANGLE_FRONT_FACE ? RAY(CULL_FRONT_FACING_TRIANGLES)
                                                                     : RAY(CULL_BACK_FACING_TRIANGLES);
    return probe->mask & instance->InstanceMask && !(flags & culled_by) && hit->t > probe->t_min &&
           hit->t < probe->t_max;
}

/* The order of candidates is free, so a search that may end early may end at any hit that ends it. */
static struct report expected_report(const struct scene *scene, const struct probe *probe, uint32_t flags,
                                     const struct report *got)
{
    struct report closest = miss_report(probe), ending = { 0 };
    uint32_t any_hits = 0;
    for (uint32_t i = 0; i < INSTANCES * GEOMETRIES; i++) {
        struct report hit = hit_report(scene, probe, i / GEOMETRIES, i % GEOMETRIES);
        if (!is_candidate(scene, probe, flags, &hit))
            continue;
        uint32_t verdict = is_opaque(scene, flags, &hit) ? ACCEPT : hit.record % 3;
        any_hits += !is_opaque(scene, flags, &hit);
        if (verdict != IGNORE && hit.t < closest.t)
            closest = hit;
        bool ends = verdict == END_SEARCH || (verdict == ACCEPT && flags & RAY(ACCEPT_FIRST_HIT_AND_END_SEARCH));
        if (ends && got->stage == HIT && got->instance == hit.instance && got->geometry == hit.geometry)
            ending = hit;
    }
    struct report want = ending.stage ? ending : closest;
    if (want.stage == HIT && flags & RAY(SKIP_CLOSEST_HIT_SHADER))
        want = (struct report){ NO_SHADER };
    /* A ray that misses has offered each candidate once. */
    want.any_hits = want.stage == MISS || got->any_hits > any_hits ? any_hits : got->any_hits;
    return want;
}

static void check_against_model(struct client *t, enum route route, D3D12_RAYTRACING_PIPELINE_FLAGS pipeline_flags)
{
    struct scene scene = make_scene(t);
    struct prober prober = prober_create(t, pipeline_flags);
    struct probe *probes = client_alloc(t, PROBES * sizeof *probes);
    for (uint32_t i = 0; i < PROBES; i++)
        probes[i] = make_probe(route, pipeline_flags);
    const struct report *got = probe_all(t, &prober, route, scene.address, probes, PROBES);

    uint32_t hits = 0;
    for (uint32_t i = 0; i < PROBES; i++, got++) {
        /* A pipeline's flags reach neither queries nor RayFlags(). */
        uint32_t flags = probes[i].flags | (route == BY_TRACE_RAY ? pipeline_flags : 0);
        struct report want = expected_report(&scene, &probes[i], flags, got);
        if (memcmp(got, &want, offsetof(struct report, t_min)) != 0)
            print_message("ray %u has the flags %#x, the mask %#x and the extents %g to %g\n", i, flags,
                          probes[i].mask & 0xff, probes[i].t_min, probes[i].t_max);
        EXPECT_U32S(t, &got->stage, &want.stage, 4);
        EXPECT_U32S(t, &got->instance, &want.instance, 5);
        EXPECT_FLOATS(t, &got->t_min, &want.t_min, 8, 1e-5f);
        EXPECT_FLOATS(t, got->attributes, want.attributes, 32, 1e-4f);
        hits += want.stage == HIT;
    }
    assert_in_range(hits, PROBES / 10, PROBES - PROBES / 10);
}

TEST(trace_ray_follows_the_model) { check_against_model(t, BY_TRACE_RAY, 0); }
TEST(queries_in_compute_shaders_follow_the_model) { check_against_model(t, BY_QUERY_IN_COMPUTE, 0); }
TEST(a_pipeline_skips_triangles)
{
    check_against_model(t, BY_TRACE_RAY, D3D12_RAYTRACING_PIPELINE_FLAG_SKIP_TRIANGLES);
}
TEST(a_pipeline_skips_boxes)
{
    check_against_model(t, BY_TRACE_RAY, D3D12_RAYTRACING_PIPELINE_FLAG_SKIP_PROCEDURAL_PRIMITIVES);
}
TEST(queries_in_a_pipeline_ignore_its_flags)
{
    check_against_model(t, BY_QUERY_IN_RAY_GENERATION, D3D12_RAYTRACING_PIPELINE_FLAG_SKIP_TRIANGLES);
}
