/* Random scenes: hits are right, and do not depend on a ray's neighbours, the threads or the instruction set. */
#include "traversal/world.h"

static void check_world(struct client *t, uint32_t instances, uint32_t first_mesh, client_build_flags flags)
{
    enum { RAYS = 24000, CHECKED_PRIMITIVES = 3000000 };
    struct world *world = client_alloc(t, sizeof *world);
    struct ray *rays = client_alloc(t, RAYS * sizeof *rays);
    world_generate(world, instances, first_mesh);
    world_rays(rays, RAYS);
    struct tracer tracer = world_build(t, world, flags);
    const struct outcome *outcomes = trace_every_way(t, &tracer, rays, RAYS);
    uint32_t step = 1 + RAYS * instances * MESH_GEOMETRIES * GEOMETRY_TRIANGLES / CHECKED_PRIMITIVES, clear_hits = 0;
    for (uint32_t i = 0; i < RAYS; i += step)
        clear_hits += world_check(world, &rays[i], &outcomes[i]) && outcomes[i].kind;
    assert_true(clear_hits > RAYS / step / 100);
}

TEST(hits_in_one_mesh_agree_with_brute_force) { check_world(t, 1, 0, BUILD_FLAG(PREFER_FAST_TRACE)); }
TEST(hits_among_boxes_agree_with_brute_force) { check_world(t, 1, MESHES, BUILD_FLAG(NONE)); }
TEST(hits_in_a_few_instances_agree_with_brute_force) { check_world(t, 5, 0, BUILD_FLAG(PREFER_FAST_BUILD)); }
TEST(hits_in_many_instances_agree_with_brute_force) { check_world(t, MAX_INSTANCES, 0, BUILD_FLAG(PREFER_FAST_TRACE)); }

HOST_TEST(hits_on_sse2_agree_with_brute_force)
{
    open_device(t, "WEFT_ISA=sse2");
    check_world(t, 1, 0, BUILD_FLAG(PREFER_FAST_TRACE));
    check_world(t, 5, 0, BUILD_FLAG(PREFER_FAST_TRACE));
}

TEST(queries_in_wider_waves_find_the_same)
{
    enum { RAYS = 6001 };
    struct world *world = client_alloc(t, sizeof *world);
    struct ray *rays = client_alloc(t, RAYS * sizeof *rays);
    world_generate(world, 5, 0);
    world_rays(rays, RAYS);
    struct tracer tracer = world_build(t, world, 0);
    tracer.query = client_compute_pipeline(t, tracer.root, load_shader(t, "trace.wide"));
    trace_every_way(t, &tracer, rays, RAYS);
}

static void expect_same_with(struct client *t, const char *settings, const char *other_settings)
{
    enum { RAYS = 24000 };
    static struct world world;
    static struct ray rays[RAYS];
    static struct outcome first[RAYS];
    for (uint32_t instances = 1; instances <= MAX_INSTANCES; instances += MAX_INSTANCES - 1) {
        world_generate(&world, instances, 0);
        world_rays(rays, RAYS);
        open_device(t, settings);
        struct tracer tracer = world_build(t, &world, BUILD_FLAG(PREFER_FAST_TRACE));
        memcpy(first, trace_rays(t, &tracer, TRACED, rays, RAYS), sizeof first);
        open_device(t, other_settings);
        tracer = world_build(t, &world, BUILD_FLAG(PREFER_FAST_TRACE));
        expect_same_outcomes(trace_rays(t, &tracer, TRACED, rays, RAYS), first, RAYS, other_settings);
    }
}

HOST_TEST(any_number_of_threads_gives_the_same_hits_in_the_same_order)
{
    expect_same_with(t, "WEFT_THREADS=1", "WEFT_THREADS=7");
}

HOST_TEST(avx2_and_avx512_give_the_same_hits_in_the_same_order)
{
    expect_same_with(t, "WEFT_ISA=avx512", "WEFT_ISA=avx2");
}
