/* Rays and scenes at the edges of what is allowed, and past them. */
#include "traversal/world.h"

#include <math.h>

/* They are undefined, but must neither hang nor harm the rays beside them. */
TEST(rays_that_are_not_finite_miss_and_spare_their_neighbours)
{
    enum { RAYS = 6000 };
    static const float bad[] = { NAN, -NAN, INFINITY, -INFINITY };
    for (uint32_t instances = 1; instances <= 5; instances += 4) {
        struct world *world = client_alloc(t, sizeof *world);
        struct ray *rays = client_alloc(t, RAYS * sizeof *rays);
        world_generate(world, instances, 0);
        world_rays(rays, RAYS);
        struct tracer tracer = world_build(t, world, 0);
        struct outcome *want = trace_rays(t, &tracer, TRACED, rays, RAYS);
        for (uint32_t i = 0; i < RAYS; i += 1 + random_below(20)) {
            (random_below(2) ? rays[i].origin : rays[i].direction)[random_below(3)] = bad[random_below(COUNT(bad))];
            want[i] = (struct outcome){ 0 };
        }
        expect_same_outcomes(trace_every_way(t, &tracer, rays, RAYS), want, RAYS, "beside bad rays");
    }
}

TEST(rays_with_no_room_between_their_ends_miss)
{
    enum { RAYS = 6000 };
    static const float ends[][2] = { { 2, 1 }, { 0, -1 }, { 0, NAN }, { INFINITY, INFINITY }, { 0, 0 } };
    struct world *world = client_alloc(t, sizeof *world);
    struct ray *rays = client_alloc(t, RAYS * sizeof *rays);
    world_generate(world, 3, 0);
    world_rays(rays, RAYS);
    for (uint32_t i = 0; i < RAYS; i++) {
        rays[i].t_min = ends[i / 100 % COUNT(ends)][0];
        rays[i].t_max = ends[i / 100 % COUNT(ends)][1];
    }
    struct tracer tracer = world_build(t, world, 0);
    expect_same_outcomes(trace_every_way(t, &tracer, rays, RAYS), client_alloc(t, RAYS * sizeof(struct outcome)), RAYS,
                         "empty rays");
}

/* Every node's children are all on the stack at once, in both levels. */
TEST(a_ray_meets_every_one_of_many_coinciding_triangles)
{
    enum { TRIANGLES = 3000, INSTANCES = 40, RAYS = 18 };
    static const float triangle[3][3] = { { 0, 0, 1 }, { 0, 4, 1 }, { 4, 0, 1 } };
    float(*corners)[3][3] = client_alloc(t, 2 * TRIANGLES * sizeof *corners);
    for (int i = 0; i < TRIANGLES; i++)
        memcpy(corners[2 * i + 1], triangle, sizeof triangle);
    D3D12_RAYTRACING_GEOMETRY_DESC geometry = client_triangles(t, corners, 6 * TRIANGLES, NULL, 0);
    geometry.Flags = D3D12_RAYTRACING_GEOMETRY_FLAG_NO_DUPLICATE_ANYHIT_INVOCATION;
    D3D12_RAYTRACING_INSTANCE_DESC instances[INSTANCES] = { client_instance(
        client_build(t, client_bottom_inputs(&geometry, 1, 0))) };
    for (int i = 1; i < INSTANCES; i++)
        instances[i] = instances[0];
    struct tracer tracer = tracer_create(t, client_build(t, client_top_inputs(t, instances, INSTANCES, 0)));
    struct ray rays[RAYS];
    for (int i = 0; i < RAYS; i++)
        rays[i] =
            (struct ray){ { 1, 1, 0 }, 0, { 0, 0, 1 }, 2, i % 2 * D3D12_RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH, 1 };
    const struct outcome *outcomes = trace_every_way(t, &tracer, rays, RAYS);
    for (int i = 0; i < RAYS; i++)
        assert_int_equal(outcomes[i].candidates, TRIANGLES * INSTANCES);
}

enum { DAMAGE_ROOM = 8192 };

static ID3D12Resource *build_in_buffer(struct client *t, client_build_inputs inputs)
{
    client_build_desc build = client_prepare_build(t, inputs);
    D3D12_RAYTRACING_ACCELERATION_STRUCTURE_PREBUILD_INFO sizes;
    ID3D12Device5_GetRaytracingAccelerationStructurePrebuildInfo(t->device, &inputs, &sizes);
    ID3D12Resource *buffer = client_structure_buffer(t, sizes.ResultDataMaxSizeInBytes + DAMAGE_ROOM);
    build.DestAccelerationStructureData = ADDRESS(buffer);
    ID3D12GraphicsCommandList4_BuildRaytracingAccelerationStructure(t->list, &build, 0, NULL);
    client_submit(t);
    return buffer;
}

static void expect_bad_bottom(struct client *t, bool release, enum route route, const char *message)
{
    open_device(t, NULL);
    static const float triangle[3][3] = { { 0, 0, 1 }, { 0, 4, 1 }, { 4, 0, 1 } };
    D3D12_RAYTRACING_GEOMETRY_DESC geometry = client_triangles(t, triangle, 3, NULL, 0);
    ID3D12Resource *buffer = build_in_buffer(t, client_bottom_inputs(&geometry, 1, 0));
    ID3D12Resource *zeros = client_buffer(t, NULL, 4096);
    D3D12_RAYTRACING_INSTANCE_DESC instances[2] = { client_instance(0), client_instance(ADDRESS(buffer)) };
    struct tracer tracer = tracer_create(t, client_build(t, client_top_inputs(t, instances, 2, 0)));
    if (release)
        client_drop(t, buffer);
    else
        ID3D12GraphicsCommandList4_CopyBufferRegion(t->list, buffer, 0, zeros, 0, 4096);
    capture_messages();
    record_rays(t, &tracer, route == QUERIED, &(struct ray){ { 1, 1, 0 }, 0, { 0, 0, 1 }, 2, .mask = 1 }, 1);
    assert_true(FAILED(client_try_submit(t)));
    EXPECT_MESSAGE(t, "instance 1", message);
}

HOST_TEST(a_released_bottom_level_is_explained) { expect_bad_bottom(t, true, TRACED, "released"); }
HOST_TEST(an_overwritten_bottom_level_is_explained) { expect_bad_bottom(t, false, QUERIED, "overwritten"); }

/* The header stays whole, so only the rays can notice: most often because a tree leads outside its structure. */
HOST_TEST(a_partly_overwritten_structure_is_explained_or_harmless)
{
    enum { RAYS = 3000, DAMAGE = 3072, TRIALS = 16 };
    static struct world world;
    static struct ray rays[RAYS];
    uint32_t explained = 0, garbage[DAMAGE / 4];
    capture_messages();
    for (uint32_t trial = 0; trial < TRIALS; trial++) {
        uint32_t instances = trial % 4 ? MAX_INSTANCES : 1;
        open_device(t, NULL);
        world_generate(&world, instances, 0);
        world_rays(rays, RAYS);
        D3D12_RAYTRACING_GEOMETRY_DESC geometry =
            client_triangles(t, world.triangles, sizeof world.triangles / 12, NULL, 0);
        ID3D12Resource *bottom = build_in_buffer(t, client_bottom_inputs(&geometry, 1, 0));
        for (uint32_t i = 0; i < instances; i++)
            world.instances[i].AccelerationStructure = ADDRESS(bottom);
        ID3D12Resource *top = build_in_buffer(t, client_top_inputs(t, world.instances, instances, 0));
        struct tracer tracer = tracer_create(t, ADDRESS(top));
        for (size_t i = 0; i < COUNT(garbage); i++)
            garbage[i] = random_below(2) ? random_u32()
                         : trial % 8 < 4 ? random_below(4000)
                                         : random_below(2) << 31 | 0x40400000;
        bool in_top = trial % 4 == 3;
        ID3D12GraphicsCommandList4_CopyBufferRegion(t->list, in_top ? top : bottom,
                                                    in_top ? 3456 : 256 * (1 + random_below(8)),
                                                    client_upload_buffer(t, garbage, DAMAGE), 0, DAMAGE);
        record_rays(t, &tracer, trial % 3 == 0, rays, RAYS);
        if (FAILED(client_try_submit(t))) {
            EXPECT_MESSAGE(t, "overwritten");
            explained++;
        }
    }
    assert_true(explained > (on_cpu_adapter() ? TRIALS / 4 : 0));
}
