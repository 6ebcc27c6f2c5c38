/* Bottom levels: every way to build them, on kind and unkind shapes. */
#include "fixture.h"

static void expect_in_every_mode(struct client *t, struct mesh mesh)
{
    for (size_t i = 0; i < COUNT(build_modes); i++)
        expect_mesh(t, build_mesh(t, mesh, build_modes[i]), mesh);
}

TEST(meshes_of_every_small_size_give_the_nearest_hits)
{
    static const uint32_t counts[] = { 1, 2, 3, 4, 5, 8, 9, 17, 31, 33, 65, 513 };
    for (size_t i = 0; i < COUNT(counts); i++)
        expect_in_every_mode(t, make_soup(t, counts[i], 0.3f, 0.3f));
}

TEST(a_connected_mesh_gives_the_nearest_hits) { expect_in_every_mode(t, make_sheet(t, 28)); }
TEST(a_mesh_large_enough_for_every_thread_gives_the_nearest_hits) { expect_in_every_mode(t, make_sheet(t, 140)); }
TEST(long_thin_triangles_give_the_nearest_hits) { expect_in_every_mode(t, make_soup(t, 1500, 0.7f, 0.004f)); }
TEST(tiny_triangles_far_apart_fit_the_size_that_was_asked_for)
{
    expect_in_every_mode(t, make_soup(t, 1900, 0.002f, 0.002f));
}

TEST(large_triangles_among_small_ones_give_the_nearest_hits)
{
    struct mesh mesh = make_soup(t, 1800, 0.02f, 0.02f), large = make_soup(t, 60, 1, 1);
    memcpy(mesh.vertices, large.vertices, large.vertex_count * sizeof *large.vertices);
    expect_in_every_mode(t, mesh);
}

TEST(triangles_in_one_plane_give_the_nearest_hits)
{
    struct mesh mesh = make_sheet(t, 20);
    for (uint32_t i = 0; i < mesh.vertex_count; i++)
        mesh.vertices[i][2] = 0.5f;
    expect_in_every_mode(t, mesh);
}

TEST(triangles_of_ever_smaller_scales_do_not_make_too_deep_a_tree)
{
    struct mesh mesh = make_soup(t, 1900, 0.5f, 0.5f);
    for (uint32_t i = 0; i < mesh.vertex_count; i++)
        for (uint32_t axis = 0, triangle = i / 3; axis < 3; axis++)
            mesh.vertices[i][axis] *= exp2f(20 - 0.025f * triangle);
    for (size_t i = 0; i < COUNT(build_modes); i++) /* Loading checks the depth. */
        expect_mesh(t, deserialized(t, serialized(t, build_mesh(t, mesh, build_modes[i]))), mesh);
}

TEST(nested_boxes_do_not_make_too_deep_a_tree)
{
    /* Each holds all those before it, and their centres lie ever further apart along each axis in turn. */
    enum { BOXES = 720 };
    D3D12_RAYTRACING_AABB boxes[BOXES];
    for (uint32_t i = 0; i < BOXES; i++) {
        float centre[3] = { 0 }, reach = 4 * exp2f(i / 60.0f);
        uint32_t level = i / 20;
        centre[level % 3] = ldexpf(1, (int)(level / 3) - 8);
        boxes[i] = (D3D12_RAYTRACING_AABB){ centre[0] - reach, centre[1] - reach, centre[2] - reach,
                                            centre[0] + reach, centre[1] + reach, centre[2] + reach };
    }
    geometry_desc geometry = client_boxes(t, boxes, BOXES);
    for (size_t i = 0; i < COUNT(build_modes); i++) {
        uint64_t loaded =
            deserialized(t, serialized(t, client_build(t, client_bottom_inputs(&geometry, 1, build_modes[i]))));
        struct hit hit = trace_down(t, top_over(t, loaded), 0, 0);
        assert_int_equal(hit.candidates, BOXES);
        assert_int_equal(hit.candidate_sum, BOXES * (BOXES - 1) / 2);
    }
}

TEST(triangles_that_each_want_a_leaf_of_their_own_fit_the_size_that_was_asked_for)
{
    /* A dozen specks in one half of a box, a dozen in half of the rest, and so on. */
    struct mesh mesh = make_soup(t, 12 * 24, 0, 0);
    for (uint32_t i = 0; i < mesh.vertex_count; i++)
        for (uint32_t axis = 0, level = i / 36; axis < 3; axis++) {
            float side = ldexpf(1, -(int)((level + 2 - axis) / 3));
            mesh.vertices[i][axis] = i % 3 ? mesh.vertices[i - i % 3][axis] + random_float(0, 1e-4f)
                                           : side * (i == 0 ? 1 : random_float(axis == level % 3 ? 0.5f : 0, 1));
        }
    expect_in_every_mode(t, mesh);
}

TEST(a_million_identical_triangles_build_and_are_hit)
{
    enum { TRIANGLES = 1 << 20 };
    static const float vertices[][3] = { { 0, 0, 0 }, { 1, 0, 1 }, { 0, 1, 1 } };
    uint32_t *indices = client_alloc(t, 3 * TRIANGLES * sizeof *indices);
    for (uint32_t i = 0; i < 3 * TRIANGLES; i++)
        indices[i] = i % 3;
    geometry_desc geometry = client_triangles(t, vertices, 3, indices, 3 * TRIANGLES);
    client_build_desc desc = client_prepare_build(t, client_bottom_inputs(&geometry, 1, BUILD_FLAG(PREFER_FAST_TRACE)));
    record_build(t, &desc);
    client_submit(t);
    struct ray rays[16] = { { { 0.25f, 0.25f, 10 }, { 0, 0, -1 } } };
    for (size_t i = 1; i < COUNT(rays); i++)
        rays[i] = (struct ray){ { 2, 2, 10 }, { 0, 0, -1 } };
    const struct hit *hits = trace(t, top_over(t, desc.DestAccelerationStructureData), rays, COUNT(rays));
    assert_float_equal(hits[0].t, 9.5f, 1e-5f);
    assert_true(hits[1].t < 0);
}

TEST(many_geometries_keep_their_indices_in_either_layout)
{
    enum { GEOMETRIES = 90 };
    geometry_desc geometries[GEOMETRIES];
    const geometry_desc *pointers[GEOMETRIES];
    struct world world = { 0 };
    for (uint32_t i = 0; i < GEOMETRIES; i++) {
        struct mesh mesh = i % 9 == 0 ? make_sheet(t, 5) : make_soup(t, 1 + random_below(20), 0.1f, 0.1f);
        geometries[i] = i % 7 == 0 ? (geometry_desc){ 0 } : mesh_geometry(t, mesh);
        pointers[i] = &geometries[i];
        if (i % 7)
            world_add(t, &world, mesh, NULL, 0, i);
    }
    for (size_t i = 0; i < COUNT(build_modes); i++) {
        client_build_inputs inputs = client_bottom_inputs(geometries, GEOMETRIES, build_modes[i]);
        if (i % 2)
            inputs.DescsLayout = D3D12_ELEMENTS_LAYOUT_ARRAY_OF_POINTERS, inputs.ppGeometryDescs = pointers;
        expect_world(t, top_over(t, client_build(t, inputs)), &world, 256);
    }
}

TEST(an_empty_bottom_level_builds_and_rays_miss)
{
    geometry_desc none = { 0 };
    for (uint32_t count = 0; count < 2; count++)
        assert_true(
            trace_down(t, top_over(t, client_build(t, client_bottom_inputs(count ? &none : NULL, count, 0))), 0, 0).t <
            0);
}

TEST(inactive_triangles_are_never_hit_but_keep_their_indices)
{
    struct mesh mesh = make_sheet(t, 12);
    for (uint32_t i = 0; i < mesh.vertex_count; i += 7)
        mesh.vertices[i][0] = NAN;
    expect_in_every_mode(t, mesh);
    for (uint32_t i = 0; i < mesh.vertex_count; i++)
        mesh.vertices[i][0] = NAN;
    assert_true(trace_down(t, top_over(t, build_mesh(t, mesh, 0)), 0.5f, 0.5f).t < 0);
}

TEST(huge_and_infinite_vertices_do_not_hide_other_triangles)
{
    struct mesh mesh = make_soup(t, 300, 0.1f, 0.1f), all = mesh;
    mesh.count -= 4;
    float(*far)[3] = &mesh.vertices[3 * mesh.count];
    for (int i = 0; i < 12; i++)
        far[i][0] = i < 3 ? 3e38f : i < 6 ? -3e38f : i < 9 ? INFINITY : -INFINITY;
    for (size_t i = 0; i < COUNT(build_modes); i++)
        expect_mesh(t, build_mesh(t, all, build_modes[i]), mesh);
}

TEST(no_duplicate_any_hit_invocation_gives_each_triangle_one_candidate)
{
    /* Long slanted strips, which a builder would like to cut, all cross the ray. */
    enum { CROSSING = 200 };
    struct mesh mesh = make_soup(t, 1200, 0.02f, 0.02f);
    for (uint32_t i = 0; i < mesh.vertex_count; i++)
        mesh.vertices[i][0] += 0.1f;
    for (uint32_t i = 0; i < CROSSING; i++) {
        float z = random_float(0, 1), slope = random_float(-1, 1);
        memcpy(mesh.vertices[3 * i],
               (float[]){ -0.1f, 0.38f, z - slope, -0.1f, 0.42f, z - slope, 1, 1.5f, z + 10 * slope },
               sizeof(float[9]));
    }
    /* The second geometry lies off the ray, and may be cut. */
    struct mesh other = make_soup(t, 2000, 0.3f, 0.01f);
    for (uint32_t i = 0; i < other.vertex_count; i++)
        other.vertices[i][0] += 0.4f;
    geometry_desc geometries[] = { mesh_geometry(t, mesh), mesh_geometry(t, other) };
    geometries[0].Flags = D3D12_RAYTRACING_GEOMETRY_FLAG_NO_DUPLICATE_ANYHIT_INVOCATION;
    struct hit hit = trace_down(t, client_simple_scene(t, geometries, 2), 0, 0.5f);
    assert_int_equal(hit.candidates, CROSSING);
    assert_int_equal(hit.candidate_sum, CROSSING * (CROSSING - 1) / 2);
}

/* Box i covers x from 2i to 2i + 1. */
static D3D12_RAYTRACING_AABB *row_of_boxes(struct client *t, uint32_t count)
{
    D3D12_RAYTRACING_AABB *boxes = client_alloc(t, count * sizeof *boxes);
    for (uint32_t i = 0; i < count; i++)
        boxes[i] = (D3D12_RAYTRACING_AABB){ 2.0f * i, 0, 0, 2.0f * i + 1, 1, random_float(0, 1) };
    return boxes;
}

TEST(each_active_box_is_a_candidate_under_its_own_index)
{
    static const uint32_t counts[] = { 1, 2, 17, 700 };
    for (size_t c = 0; c < COUNT(counts) * COUNT(build_modes); c++) {
        uint32_t count = counts[c % COUNT(counts)];
        D3D12_RAYTRACING_AABB *boxes = row_of_boxes(t, count);
        struct ray *rays = client_alloc(t, count * sizeof *rays);
        for (uint32_t i = 0; i < count; i++) {
            rays[i] = (struct ray){ { 2.0f * i + 0.5f, 0.5f, 10 }, { 0, 0, -1 } };
            boxes[i].MinX = i % 5 == 1 ? NAN : boxes[i].MinX;
        }
        geometry_desc geometries[2] = { [1] = client_boxes(t, boxes, count) };
        geometries[0].Type = geometries[1].Type;
        uint64_t bottom = client_build(t, client_bottom_inputs(geometries, 2, build_modes[c / COUNT(counts)]));
        const struct hit *hits = trace(t, top_over(t, bottom), rays, count);
        for (uint32_t i = 0; i < count; i++) {
            assert_int_equal(hits[i].candidates, i % 5 != 1);
            assert_int_equal(hits[i].candidate_sum, i % 5 == 1 ? 0 : 65536 + i);
        }
    }
}

TEST(a_box_stride_of_zero_repeats_one_box)
{
    geometry_desc geometry = client_boxes(t, row_of_boxes(t, 1), 1);
    geometry.AABBs.AABBCount = 40;
    geometry.AABBs.AABBs.StrideInBytes = 0;
    assert_int_equal(trace_down(t, client_simple_scene(t, &geometry, 1), 0.5f, 0.5f).candidates, 40);
}

TEST(a_boundless_box_is_always_a_candidate_and_an_inverted_one_is_a_point)
{
    D3D12_RAYTRACING_AABB *boxes = row_of_boxes(t, 100);
    boxes[3] = (D3D12_RAYTRACING_AABB){ -INFINITY, -INFINITY, -3e38f, INFINITY, INFINITY, 3e38f };
    boxes[5] = (D3D12_RAYTRACING_AABB){ 300, 0, 0, -100, 9, 1 };
    geometry_desc geometry = client_boxes(t, boxes, 100);
    uint64_t top = client_simple_scene(t, &geometry, 1);
    assert_int_equal(trace_down(t, top, 20.5f, 0.5f).candidate_sum, 3 + 10);
    assert_int_equal(trace_down(t, top, -1e6f, 1e6f).candidate_sum, 3);
}

TEST(sizes_never_fall_and_ignore_the_preference_flags)
{
    geometry_desc geometry = { .Triangles.VertexFormat = DXGI_FORMAT_R32G32B32_FLOAT };
    D3D12_RAYTRACING_ACCELERATION_STRUCTURE_PREBUILD_INFO before = { 0 };
    for (uint32_t count = 0; count < 20000000; count += 1 + count / 16) {
        geometry.Triangles.VertexCount = 3 * count;
        D3D12_RAYTRACING_ACCELERATION_STRUCTURE_PREBUILD_INFO sizes =
            query_sizes(t, client_bottom_inputs(&geometry, 1, 0));
        assert_true(sizes.ResultDataMaxSizeInBytes >= before.ResultDataMaxSizeInBytes &&
                    sizes.ResultDataMaxSizeInBytes > 0);
        assert_true(sizes.ScratchDataSizeInBytes >= before.ScratchDataSizeInBytes && sizes.ScratchDataSizeInBytes > 0);
        assert_true(count < 1000 || !on_cpu_adapter() || sizes.ResultDataMaxSizeInBytes <= 128ull * count);
        assert_int_equal(sizes.UpdateScratchDataSizeInBytes, 0);
        for (size_t i = 0; i < COUNT(build_modes); i++) {
            before = query_sizes(t, client_bottom_inputs(&geometry, 1, build_modes[i]));
            assert_int_equal(before.ResultDataMaxSizeInBytes, sizes.ResultDataMaxSizeInBytes);
            assert_int_equal(before.ScratchDataSizeInBytes, sizes.ScratchDataSizeInBytes);
        }
    }
}

TEST(a_build_stays_inside_its_result_and_scratch_memory)
{
    enum { GUARD = 1024 };
    for (size_t i = 0; i < 3 * COUNT(build_modes); i++) {
        geometry_desc geometry =
            mesh_geometry(t, make_soup(t, 1 + random_below(40 << 3 * (i % 3)), i % 2 ? 0.8f : 0.001f, 0.001f));
        client_build_inputs inputs = client_bottom_inputs(&geometry, 1, build_modes[i / 3]);
        D3D12_RAYTRACING_ACCELERATION_STRUCTURE_PREBUILD_INFO sizes = query_sizes(t, inputs);
        uint64_t ends[] = { sizes.ResultDataMaxSizeInBytes, sizes.ScratchDataSizeInBytes };
        ID3D12Resource *buffers[] = { client_buffer(t, NULL, ends[0] + GUARD),
                                      client_buffer(t, NULL, ends[1] + GUARD) };
        record_build(t, &(client_build_desc){ ADDRESS(buffers[0]), inputs, 0, ADDRESS(buffers[1]) });
        for (int j = 0; j < 2; j++)
            assert_memory_equal(client_read(t, buffers[j], ends[j], GUARD), client_alloc(t, GUARD), GUARD);
    }
}
