/* Corners of the specification that other implementations have got wrong. */
#include "rays/description.h"
#include "rays/probe.h"

#include <math.h>

static D3D12_GPU_VIRTUAL_ADDRESS one_geometry(struct client *t, D3D12_RAYTRACING_GEOMETRY_DESC geometry)
{
    return client_build(t, client_bottom_inputs(&geometry, 1, 0));
}

static D3D12_GPU_VIRTUAL_ADDRESS one_instance(struct client *t, D3D12_RAYTRACING_INSTANCE_DESC instance)
{
    return client_build(t, client_top_inputs(t, &instance, 1, 0));
}

static D3D12_GPU_VIRTUAL_ADDRESS triangle_scene(struct client *t)
{
    return one_instance(t, client_instance(one_geometry(t, client_triangles(t, unit_triangle, 3, NULL, 0))));
}

static D3D12_GPU_VIRTUAL_ADDRESS box_scene(struct client *t, const D3D12_RAYTRACING_AABB *boxes, uint32_t count)
{
    D3D12_RAYTRACING_INSTANCE_DESC instance = client_instance(one_geometry(t, client_boxes(t, boxes, count)));
    instance.InstanceContributionToHitGroupIndex = BOX_RECORD;
    return one_instance(t, instance);
}

/* Gives TraceRay's report, once the queries have agreed with it. */
static struct report trace(struct client *t, const struct prober *prober, D3D12_GPU_VIRTUAL_ADDRESS scene,
                           struct probe probe)
{
    struct report report = probe_one(t, prober, BY_TRACE_RAY, scene, probe);
    for (enum route route = BY_QUERY_IN_RAY_GENERATION; route < ROUTE_COUNT; route++) {
        struct report other = probe_one(t, prober, route, scene, probe);
        EXPECT_U32S(t, &other, &report, sizeof report / 4);
    }
    return report;
}

TEST(rays_miss_null_and_empty_structures)
{
    struct prober prober = prober_create(t, 0);
    client_build_inputs no_instances = { D3D12_RAYTRACING_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL };
    D3D12_GPU_VIRTUAL_ADDRESS no_geometry = client_build(t, client_bottom_inputs(NULL, 0, 0));
    const D3D12_GPU_VIRTUAL_ADDRESS scenes[] = { 0, client_build(t, no_instances),
                                                 one_instance(t, client_instance(no_geometry)) };
    for (size_t i = 0; i < COUNT(scenes); i++)
        assert_int_equal(trace(t, &prober, scenes[i], straight_probe).stage, MISS);
}

TEST(inactive_instances_and_primitives_are_counted_but_never_hit)
{
    struct prober prober = prober_create(t, 0);
    const float vertices[][3] = { { 0, 0, -0.5f }, { NAN, 1, -0.5f }, { 1, 0, -0.5f },
                                  { 0, 0, 0 },     { 0, 1, 0 },       { 1, 0, 0 } };
    const D3D12_RAYTRACING_INSTANCE_DESC instances[] = {
        client_instance(0), client_instance(one_geometry(t, client_triangles(t, vertices, 6, NULL, 0)))
    };
    struct report report = trace(t, &prober, client_build(t, client_top_inputs(t, instances, 2, 0)), straight_probe);
    EXPECT_U32S(t, &report.instance, ((uint32_t[]){ 1, 0, 0, 1 }), 4);

    const D3D12_RAYTRACING_AABB boxes[] = { { NAN, 0, -1, 1, 1, 1 }, { 0, 0, -1, 1, 1, 1 } };
    assert_int_equal(trace(t, &prober, box_scene(t, boxes, 2), straight_probe).primitive, 1);
    assert_int_equal(trace(t, &prober, box_scene(t, boxes, 1), straight_probe).stage, MISS);
}

TEST(only_a_geometry_transform_flips_the_facing)
{
    static const float mirror[3][4] = { { -1, 0, 0, 1 }, { 0, 1, 0, 0 }, { 0, 0, 1, 0 } };
    struct prober prober = prober_create(t, 0);
    struct probe probe = straight_probe;
    probe.origin[0] = 0.75f;
    D3D12_RAYTRACING_GEOMETRY_DESC geometry = client_triangles(t, unit_triangle, 3, NULL, 0);
    D3D12_RAYTRACING_INSTANCE_DESC instance = client_instance(one_geometry(t, geometry));
    instance.Transform[0][0] = -1;
    instance.Transform[0][3] = 1;
    assert_int_equal(trace(t, &prober, one_instance(t, instance), probe).kind, D3D12_HIT_KIND_TRIANGLE_FRONT_FACE);
    geometry.Triangles.Transform3x4 = ADDRESS(client_upload_buffer(t, mirror, sizeof mirror));
    assert_int_equal(trace(t, &prober, client_simple_scene(t, &geometry, 1), probe).kind,
                     D3D12_HIT_KIND_TRIANGLE_BACK_FACE);
}

TEST(the_ends_of_a_ray_count_for_boxes_but_not_for_triangles)
{
    struct prober prober = prober_create(t, 0);
    D3D12_GPU_VIRTUAL_ADDRESS triangle = triangle_scene(t),
                              flat_box = box_scene(t, &(D3D12_RAYTRACING_AABB){ 0, 0, 0, 1, 1, 0 }, 1);
    const float extents[][2] = { { 0, 1 }, { 1, 2 }, { 1, 1 }, { nextafterf(1, 0), nextafterf(1, 2) } };
    for (size_t i = 0; i < COUNT(extents); i++) {
        struct probe probe = straight_probe;
        probe.t_min = extents[i][0];
        probe.t_max = extents[i][1];
        assert_int_equal(trace(t, &prober, triangle, probe).stage, i == 3 ? HIT : MISS);
        assert_int_equal(trace(t, &prober, flat_box, probe).stage, HIT);
    }
}

/* Long thin triangles among many small ones are what a builder wants to split. */
TEST(no_duplicate_any_hit_means_one_call_for_each_triangle)
{
    enum { SMALL = 2000, LONG = 10 };
    float(*vertices)[3][3] = client_alloc(t, (SMALL + LONG) * sizeof *vertices);
    for (int i = 0; i < SMALL + LONG; i++) {
        float x = random_float(1, 10), y = random_float(1, 10), z = random_float(0, 20);
        const float small[3][3] = { { x, y, z }, { x, y + 0.1f, z }, { x + 0.1f, y, z } };
        const float slanted[3][3] = { { 0, 0, i - SMALL }, { 0.1f, 10, 30 }, { 10, 0.1f, 30 } };
        for (int j = 0; j < 9; j++)
            vertices[i][j / 3][j % 3] = (i < SMALL ? small : slanted)[j / 3][j % 3];
    }
    D3D12_RAYTRACING_GEOMETRY_DESC geometry = client_triangles(t, vertices, 3 * (SMALL + LONG), NULL, 0);
    geometry.Flags = D3D12_RAYTRACING_GEOMETRY_FLAG_NO_DUPLICATE_ANYHIT_INVOCATION;
    D3D12_GPU_VIRTUAL_ADDRESS bottom =
        client_build(t, client_bottom_inputs(&geometry, 1, BUILD_FLAG(PREFER_FAST_TRACE)));
    struct prober prober = prober_create(t, 0);
    struct probe probe = straight_probe;
    probe.contribution = IGNORE;
    assert_int_equal(trace(t, &prober, one_instance(t, client_instance(bottom)), probe).any_hits, LONG);
}

TEST(null_identifiers_run_nothing_and_tracing_goes_on)
{
    struct prober prober = prober_create(t, 0);
    D3D12_GPU_VIRTUAL_ADDRESS scene = triangle_scene(t);
    struct probe transparent = straight_probe, away = straight_probe;
    transparent.flags = D3D12_RAY_FLAG_FORCE_NON_OPAQUE;
    away.mask = 0;
    D3D12_GPU_VIRTUAL_ADDRESS_RANGE_AND_STRIDE null_table = SHADER_TABLE(t, prober.pipeline, { NULL });
    prober.rays.HitGroupTable = null_table;
    /* Without an any-hit shader the triangle is opaque, so the miss shader does not run either. */
    assert_int_equal(probe_one(t, &prober, BY_TRACE_RAY, scene, transparent).stage, NO_SHADER);
    prober.rays.MissShaderTable = null_table;
    assert_int_equal(probe_one(t, &prober, BY_TRACE_RAY, scene, away).stage, NO_SHADER);
}

TEST(a_stride_of_zero_gives_every_index_the_one_record)
{
    struct prober prober = prober_create(t, 0);
    prober.rays.HitGroupTable = SHADER_TABLE(t, prober.pipeline, { "triangles", &(uint32_t){ 300 }, 4 });
    prober.rays.MissShaderTable = SHADER_TABLE(t, prober.pipeline, { "miss", &(uint32_t){ 400 }, 4 });
    prober.rays.HitGroupTable.StrideInBytes = prober.rays.MissShaderTable.StrideInBytes = 0;
    struct probe probes[] = { straight_probe, straight_probe };
    probes[0].contribution = 15;
    probes[1].mask = 0;
    probes[1].miss = 0xffff;
    const struct report *reports = probe_all(t, &prober, BY_TRACE_RAY, triangle_scene(t), probes, 2);
    assert_int_equal(reports[0].record, 300);
    assert_int_equal(reports[1].record, 400);
}

TEST(tables_that_no_ray_needs_may_be_empty)
{
    struct prober prober = prober_create(t, 0);
    prober.rays = (D3D12_DISPATCH_RAYS_DESC){ 0 };
    struct probe shadow = straight_probe;
    shadow.flags = D3D12_RAY_FLAG_SKIP_CLOSEST_HIT_SHADER;
    assert_int_equal(probe_one(t, &prober, BY_TRACE_RAY, triangle_scene(t), shadow).stage, NO_SHADER);
}

static void expect_removal(struct client *t, const struct prober *prober, D3D12_GPU_VIRTUAL_ADDRESS scene,
                           struct probe probe)
{
    capture_messages();
    probe_record(t, prober, BY_TRACE_RAY, scene, &probe, 1);
    assert_true(FAILED(client_try_submit(t)));
    assert_true(FAILED(ID3D12Device5_GetDeviceRemovedReason(t->device)));
}

TEST(an_index_past_a_table_is_explained)
{
    struct prober prober = prober_create(t, 0);
    struct probe probe = straight_probe;
    probe.miss = MISS_RECORDS;
    expect_removal(t, &prober, 0, probe);
    EXPECT_MESSAGE(t, "record 4 of the miss shader table", "holds 4");

    open_device(t, NULL);
    prober = prober_create(t, 0);
    prober.rays.HitGroupTable.SizeInBytes = 2 * prober.rays.HitGroupTable.StrideInBytes;
    probe.contribution = 2;
    expect_removal(t, &prober, triangle_scene(t), probe);
    EXPECT_MESSAGE(t, "record 2 of the hit group table", "holds 2");
}

TEST(a_record_that_holds_no_fitting_identifier_is_explained)
{
    for (int kind = 0; kind < 3; kind++) {
        open_device(t, NULL);
        struct prober prober = prober_create(t, 0);
        if (kind == 0)
            prober.rays.MissShaderTable.StartAddress =
                ADDRESS(client_upload_buffer(t, (uint32_t[64]){ 3, 0x3f800000 }, 256));
        else if (kind == 1)
            prober.rays.MissShaderTable = prober.rays.HitGroupTable;
        else
            prober.rays.MissShaderTable = prober_create(t, 0).rays.MissShaderTable; /* Another pipeline's. */
        expect_removal(t, &prober, 0, straight_probe);
        EXPECT_MESSAGE(t, "record 0 of the miss shader table", "identifier");
    }
}

TEST(tracing_something_that_is_no_top_level_is_explained)
{
    for (int kind = 0; kind < 2; kind++) {
        open_device(t, NULL);
        struct prober prober = prober_create(t, 0);
        expect_removal(t, &prober,
                       kind ? one_geometry(t, client_triangles(t, unit_triangle, 3, NULL, 0))
                            : ADDRESS(client_structure_buffer(t, 4096)),
                       straight_probe);
        EXPECT_MESSAGE(t, "\"trace\"", "no top-level structure");
    }
}

TEST(a_table_in_a_released_buffer_is_explained)
{
    struct prober prober = prober_create(t, 0);
    ID3D12Resource *table = client_buffer(t, NULL, 4096);
    prober.rays.MissShaderTable.StartAddress = ADDRESS(table);
    probe_record(t, &prober, BY_TRACE_RAY, 0, &straight_probe, 1);
    client_drop(t, table);
    capture_messages();
    assert_true(FAILED(client_try_submit(t)));
    EXPECT_MESSAGE(t, "DispatchRays", "MissShaderTable", "no live buffer");
}
