/* Raytracing.md, "Watertightness" and "Top-left rule": no ray slips between triangles, and none hits two that meet. */
#include "traversal/tracer.h"

#include <math.h>

struct mesh {
    float (*corners)[3];
    uint32_t triangles;
    float centre[3], radius[3]; /* Of a box from which every ray crosses it once. */
};

enum shape { BUMPY_BALL, BOX };

/* A cube with `cells` squares along each edge, blown up or not, then stretched and moved. */
static struct mesh closed_mesh(struct client *t, enum shape shape, uint32_t cells, const float size[3], float place)
{
    struct mesh mesh = { client_alloc(t, 36 * cells * cells * sizeof *mesh.corners), 12 * cells * cells };
    for (uint32_t i = 0; i < 3 * mesh.triangles; i++) {
        static const uint8_t steps[6][2] = { { 0, 0 }, { 1, 0 }, { 1, 1 }, { 0, 0 }, { 1, 1 }, { 0, 1 } };
        uint32_t cell = i / 6 % (cells * cells), face = i / 6 / (cells * cells), axis = face / 2, flip = face % 2;
        uint32_t column = cell % cells + steps[i % 6][flip], row = cell / cells + steps[i % 6][!flip];
        double p[3];
        p[axis] = flip ? -1 : 1;
        p[(axis + 1) % 3] = (2.0 * column - cells) / cells;
        p[(axis + 2) % 3] = (2.0 * row - cells) / cells;
        double bump = 1 + 0.03 * sin(5 * p[0]) * sin(4 * p[1] + 3 * p[2]);
        double factor = shape == BOX ? 1 : bump / sqrt(p[0] * p[0] + p[1] * p[1] + p[2] * p[2]);
        for (int k = 0; k < 3; k++)
            mesh.corners[i][k] = (float)(place + size[k] * factor * p[k]);
    }
    for (int k = 0; k < 3; k++) {
        mesh.centre[k] = place;
        mesh.radius[k] = size[k] * (shape == BOX ? 0.98f : 0.3f);
    }
    return mesh;
}

/* Rays that are not opaque count every crossing; opaque ones find leaks in trees with split triangles too. */
static void shoot_from_inside(struct client *t, struct mesh mesh, uint32_t flags, uint32_t count)
{
    D3D12_RAYTRACING_GEOMETRY_DESC geometry = client_triangles(t, mesh.corners, 3 * mesh.triangles, NULL, 0);
    if (flags & D3D12_RAY_FLAG_FORCE_NON_OPAQUE)
        geometry.Flags = D3D12_RAYTRACING_GEOMETRY_FLAG_NO_DUPLICATE_ANYHIT_INVOCATION;
    D3D12_RAYTRACING_INSTANCE_DESC instance =
        client_instance(client_build(t, client_bottom_inputs(&geometry, 1, BUILD_FLAG(PREFER_FAST_TRACE))));
    D3D12_GPU_VIRTUAL_ADDRESS scene = client_build(t, client_top_inputs(t, &instance, 1, 0));
    struct client_ray_pipeline desc = {
        load_shader(t, "inside"),
        ROOT_SIGNATURE(t, 0, ROOT_SRV(0), ROOT_SRV(1), ROOT_UAV(0), ROOT_CONSTANTS(0, 8)),
        { { "group", "closest_hit", "any_hit" } },
    };
    ID3D12StateObject *pipeline = client_ray_pipeline(t, &desc);
    D3D12_DISPATCH_RAYS_DESC rays = client_rays(t, pipeline, "generate", "miss", "group", count, 1);
    ID3D12Resource *counts = client_buffer(t, NULL, 3 * sizeof(uint32_t));
    ID3D12GraphicsCommandList4_SetComputeRootSignature(t->list, desc.root);
    ID3D12GraphicsCommandList4_SetComputeRootShaderResourceView(t->list, 0, scene);
    ID3D12GraphicsCommandList4_SetComputeRootShaderResourceView(t->list, 1,
                                                                geometry.Triangles.VertexBuffer.StartAddress);
    ID3D12GraphicsCommandList4_SetComputeRootUnorderedAccessView(t->list, 2, ADDRESS(counts));
    ID3D12GraphicsCommandList4_SetComputeRoot32BitConstants(t->list, 3, 3, mesh.centre, 0);
    ID3D12GraphicsCommandList4_SetComputeRoot32BitConstant(t->list, 3, mesh.triangles, 3);
    ID3D12GraphicsCommandList4_SetComputeRoot32BitConstants(t->list, 3, 3, mesh.radius, 4);
    ID3D12GraphicsCommandList4_SetComputeRoot32BitConstant(t->list, 3, flags, 7);
    ID3D12GraphicsCommandList4_SetPipelineState1(t->list, pipeline);
    ID3D12GraphicsCommandList4_DispatchRays(t->list, &rays);
    EXPECT_U32S(t, client_read(t, counts, 0, 3 * sizeof(uint32_t)), ((uint32_t[]){ 0, 0, count }), 3);
}

TEST(ten_million_rays_cross_a_closed_mesh_once_each)
{
    shoot_from_inside(t, closed_mesh(t, BUMPY_BALL, 24, (float[]){ 1, 1, 1 }, 0), D3D12_RAY_FLAG_FORCE_NON_OPAQUE,
                      10000000);
}

static void shoot_awkward_meshes(struct client *t, uint32_t count)
{
    const struct mesh meshes[] = {
        closed_mesh(t, BOX, 8, (float[]){ 1, 1, 1 }, 0),
        closed_mesh(t, BOX, 5, (float[]){ 1, 1.5f, 300 }, 0),
        closed_mesh(t, BUMPY_BALL, 9, (float[]){ 40, 1, 1 }, 0),
        closed_mesh(t, BUMPY_BALL, 12, (float[]){ 1, 1, 1 }, 3000),
        closed_mesh(t, BUMPY_BALL, 12, (float[]){ 1e-12f, 1e-12f, 1e-12f }, 0),
        closed_mesh(t, BUMPY_BALL, 12, (float[]){ 1e15f, 1e15f, 1e15f }, 0),
    };
    static const uint32_t flags[] = { D3D12_RAY_FLAG_FORCE_NON_OPAQUE, 0,
                                      D3D12_RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH };
    for (size_t i = 0; i < COUNT(meshes) * COUNT(flags); i++)
        shoot_from_inside(t, meshes[i / COUNT(flags)], flags[i % COUNT(flags)], count);
}

TEST(flat_long_distant_tiny_and_huge_meshes_are_watertight) { shoot_awkward_meshes(t, 100000); }

HOST_TEST(meshes_are_watertight_on_sse2)
{
    open_device(t, "WEFT_ISA=sse2");
    shoot_awkward_meshes(t, 20000);
}

static D3D12_GPU_VIRTUAL_ADDRESS counted_scene(struct client *t, const void *corners, uint32_t triangles)
{
    D3D12_RAYTRACING_GEOMETRY_DESC geometry = client_triangles(t, corners, 3 * triangles, NULL, 0);
    geometry.Flags = D3D12_RAYTRACING_GEOMETRY_FLAG_NO_DUPLICATE_ANYHIT_INVOCATION;
    return client_simple_scene(t, &geometry, 1);
}

TEST(a_ray_through_a_shared_edge_hits_one_triangle)
{
    static const float quad[6][3] = { { -5, -5 }, { 5, -5 }, { 5, 5 }, { -5, -5 }, { 5, 5 }, { -5, 5 } };
    struct tracer tracer = tracer_create(t, counted_scene(t, quad, 2));
    struct ray ray = { { 0, 0, 10 }, 0, { 0.30458447f, 0.30458447f, -0.9024725f }, 100, .mask = 1 };
    assert_int_equal(trace_every_way(t, &tracer, &ray, 1)->candidates, 1);
    ray.flags = D3D12_RAY_FLAG_FORCE_OPAQUE;
    assert_float_equal(trace_every_way(t, &tracer, &ray, 1)->t, 10 / 0.9024725, 1e-5);
}

/* Every ray is exactly on an edge or a vertex, and its direction has exact zeros. */
TEST(rays_along_an_axis_hit_a_grid_once_at_its_vertices_and_edges)
{
    enum { CELLS = 16, SIDE = 2 * CELLS - 1, RAYS = 6 * SIDE * SIDE };
    struct mesh box = closed_mesh(t, BOX, CELLS, (float[]){ CELLS, CELLS, CELLS }, 0);
    struct tracer tracer = tracer_create(t, counted_scene(t, box.corners, box.triangles));
    struct ray *rays = client_alloc(t, RAYS * sizeof *rays);
    for (int i = 0; i < RAYS; i++) {
        int face = i / (SIDE * SIDE), row = i / SIDE % SIDE, axis = face / 2;
        rays[i] = (struct ray){ .t_max = INFINITY, .mask = 1 };
        rays[i].origin[(axis + 1) % 3] = i % SIDE - (CELLS - 1);
        rays[i].origin[(axis + 2) % 3] = row - (CELLS - 1);
        for (int k = 0; k < 3; k++)
            rays[i].direction[k] = (face % 2 ? -4.0f : 4.0f) * (k == axis);
    }
    const struct outcome *outcomes = trace_every_way(t, &tracer, rays, RAYS);
    for (int i = 0; i < RAYS; i++) {
        assert_int_equal(outcomes[i].candidates, 1);
        assert_true(!outcomes[i].kind || outcomes[i].t == CELLS / 4.0f);
    }
}
