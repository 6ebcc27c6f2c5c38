/* Top levels. */
#include "fixture.h"

TEST(instances_give_the_nearest_hits_in_every_mode)
{
    static const uint32_t counts[] = { 1, 2, 16, 17, 150 };
    struct mesh meshes[] = { make_sheet(t, 4), make_soup(t, 3, 0.5f, 0.5f) };
    uint64_t bottoms[] = { build_mesh(t, meshes[0], 0), build_mesh(t, meshes[1], 0) };
    for (size_t c = 0; c < COUNT(counts); c++) {
        instance_desc *instances = client_alloc(t, counts[c] * sizeof *instances);
        struct world world = { 0 };
        for (uint32_t i = 0; i < counts[c]; i++) {
            instances[i] = random_instance(bottoms[i % 2], 3);
            world_add(t, &world, meshes[i % 2], instances[i].Transform, i, 0);
        }
        for (size_t i = 0; i < COUNT(build_modes); i++)
            expect_world(t, client_build(t, client_top_inputs(t, instances, counts[c], build_modes[i])), &world, 128);
    }
}

TEST(forty_thousand_instances_are_each_found)
{
    enum { SIDE = 200 };
    uint64_t bottom = build_mesh(t, make_sheet(t, 1), 0);
    instance_desc *instances = client_alloc(t, SIDE * SIDE * sizeof *instances);
    struct ray *rays = client_alloc(t, SIDE * SIDE * sizeof *rays);
    for (uint32_t i = 0; i < SIDE * SIDE; i++) {
        uint32_t cell = i * 7919 % (SIDE * SIDE), x = cell % SIDE, y = cell / SIDE;
        instances[i] = client_instance(bottom);
        instances[i].Transform[0][3] = x, instances[i].Transform[1][3] = y;
        rays[i] = (struct ray){ { x + 0.3f, y + 0.6f, 10 }, { 0, 0, -1 } };
    }
    for (size_t mode = 1; mode <= 2; mode++) {
        const struct hit *hits = trace(
            t, client_build(t, client_top_inputs(t, instances, SIDE * SIDE, build_modes[mode])), rays, SIDE * SIDE);
        for (uint32_t i = 0; i < SIDE * SIDE; i++)
            assert_true(hits[i].t > 0 && hits[i].instance == i);
    }
}

TEST(a_top_level_with_no_instances_and_a_null_array_builds_and_rays_miss)
{
    client_build_inputs inputs = { D3D12_RAYTRACING_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL };
    assert_true(trace_down(t, client_build(t, inputs), 0, 0).t < 0);
}

TEST(instances_that_cannot_be_hit_keep_their_indices)
{
    uint64_t bottom = build_mesh(t, make_sheet(t, 2), 0);
    instance_desc instances[] = {
        client_instance(0),
        client_instance(client_build(t, client_bottom_inputs(NULL, 0, 0))),
        { .InstanceMask = 0xff, .AccelerationStructure = bottom },
        client_instance(bottom),
        client_instance(bottom),
        client_instance(bottom),
    };
    instances[3].InstanceMask = 0;
    instances[4].Transform[0][3] = NAN;
    instances[5].Transform[2][3] = -5;
    instances[5].InstanceID = 0xabcdef;
    for (size_t i = 0; i < COUNT(build_modes); i++) {
        struct hit hit = trace_down(
            t, client_build(t, client_top_inputs(t, instances, COUNT(instances), build_modes[i])), 0.4f, 0.3f);
        assert_int_equal(hit.instance, 5);
        assert_int_equal(hit.id, 0xabcdef);
        assert_true(trace_down(t, client_build(t, client_top_inputs(t, instances, 5, build_modes[i])), 0.4f, 0.3f).t <
                    0);
    }
}

TEST(instances_can_be_given_by_pointers)
{
    enum { INSTANCES = 20 };
    struct mesh mesh = make_sheet(t, 3);
    uint64_t bottom = build_mesh(t, mesh, 0), pointers[INSTANCES];
    struct world world = { 0 };
    for (uint32_t i = 0; i < INSTANCES; i++) {
        instance_desc instance = random_instance(bottom, 2);
        pointers[i] = ADDRESS(client_buffer(t, &instance, sizeof instance));
        world_add(t, &world, mesh, instance.Transform, i, 0);
    }
    client_build_inputs inputs = { D3D12_RAYTRACING_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL, 0, INSTANCES,
                                   D3D12_ELEMENTS_LAYOUT_ARRAY_OF_POINTERS,
                                   .InstanceDescs = ADDRESS(client_buffer(t, pointers, sizeof pointers)) };
    expect_world(t, client_build(t, inputs), &world, 128);
}
