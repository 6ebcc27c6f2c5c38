/* Updates, in place and to a new place. */
#include "fixture.h"

static void update(struct client *t, client_build_inputs inputs, uint64_t source, uint64_t result)
{
    client_build_desc desc = prepare_update(t, inputs, source, result);
    record_build(t, &desc);
    client_submit(t);
}

static void bend(struct mesh mesh)
{
    for (uint32_t i = 0; i < mesh.vertex_count; i++) {
        float *p = mesh.vertices[i];
        memcpy(p, (float[]){ p[1] + 2, p[2] - p[0] * p[0], sinf(2 * p[0]) }, sizeof(float[3]));
    }
}

TEST(an_update_in_place_needs_allow_update_only_on_the_first_build)
{
    static const uint32_t sides[] = { 1, 7, 100 };
    for (size_t i = 0; i < 2 * COUNT(sides); i++) {
        struct mesh mesh = make_sheet(t, sides[i / 2]);
        client_build_flags flags = i % 2 ? BUILD_FLAG(PREFER_FAST_BUILD) : BUILD_FLAG(PREFER_FAST_TRACE);
        uint64_t bottom = build_mesh(t, mesh, flags | BUILD_FLAG(ALLOW_UPDATE));
        for (int frame = 0; frame < 2; frame++) {
            bend(mesh);
            geometry_desc geometry = mesh_geometry(t, mesh);
            update(t, client_bottom_inputs(&geometry, 1, flags), bottom, bottom);
            expect_mesh(t, bottom, mesh);
        }
    }
}

TEST(a_compacted_structure_updates_into_its_compacted_size_and_the_source_stays)
{
    const client_build_flags flags = BUILD_FLAG(ALLOW_UPDATE) | BUILD_FLAG(ALLOW_COMPACTION);
    struct mesh before = make_sheet(t, 20), after = make_sheet(t, 20);
    after.indices = before.indices;
    bend(after);
    uint64_t built = build_mesh(t, before, flags), size = *read_info(t, INFO_TYPE(COMPACTED_SIZE), 1, &built);
    uint64_t source = ADDRESS(client_structure_buffer(t, size)), result = ADDRESS(client_structure_buffer(t, size));
    record_copy(t, source, built, COPY_MODE(COMPACT));
    geometry_desc geometry = mesh_geometry(t, after);
    update(t, client_bottom_inputs(&geometry, 1, flags), source, result);
    expect_mesh(t, result, after);
    expect_mesh(t, source, before);
}

TEST(points_and_lines_are_not_hit_until_an_update_opens_them)
{
    struct mesh open = make_soup(t, 40, 0.3f, 0.3f), closed = make_soup(t, 40, 0, 0);
    struct ray rays[40];
    for (uint32_t i = 0; i < closed.count; i++) {
        for (uint32_t k = 0; k < 3; k++)
            memcpy(closed.vertices[3 * i + k],
                   (float[]){ i + 0.25f * k * (i % 2), 0.5f * k * (i % 2), 0.125f * k * (i % 2) }, sizeof(float[3]));
        rays[i] = (struct ray){ { i + 0.125f * (i % 2) + 0.3f, 0.25f * (i % 2) + 0.7f, 0.0625f * (i % 2) + 1.1f },
                                { -0.3f, -0.7f, -1.1f } };
    }
    uint64_t bottom = build_mesh(t, closed, BUILD_FLAG(ALLOW_UPDATE));
    for (int round = 0; round < 2; round++) {
        const struct hit *hits = trace(t, top_over(t, bottom), rays, COUNT(rays));
        for (size_t i = 0; i < COUNT(rays); i++)
            assert_true(hits[i].t < 0);
        geometry_desc geometry = mesh_geometry(t, open);
        update(t, client_bottom_inputs(&geometry, 1, 0), bottom, bottom);
        expect_mesh(t, bottom, open);
        geometry = mesh_geometry(t, closed);
        update(t, client_bottom_inputs(&geometry, 1, 0), bottom, bottom);
    }
}

TEST(vertices_that_only_coincide_may_part_in_an_update)
{
    struct mesh sheet = make_sheet(t, 5), joined = make_soup(t, sheet.count, 0, 0),
                parted = make_soup(t, sheet.count, 0.2f, 0.2f);
    for (uint32_t i = 0; i < joined.vertex_count; i++)
        memcpy(joined.vertices[i], sheet.vertices[sheet.indices[i]], sizeof(float[3]));
    uint64_t bottom = build_mesh(t, joined, BUILD_FLAG(ALLOW_UPDATE));
    geometry_desc geometry = mesh_geometry(t, parted);
    update(t, client_bottom_inputs(&geometry, 1, 0), bottom, bottom);
    expect_mesh(t, bottom, parted);
}

TEST(an_update_moves_geometries_by_their_transforms)
{
    struct mesh meshes[] = { make_sheet(t, 6), make_soup(t, 50, 0.1f, 0.1f) };
    geometry_desc geometries[] = { mesh_geometry(t, meshes[0]), mesh_geometry(t, meshes[1]) };
    uint64_t bottom = 0;
    for (int frame = 0; frame < 2; frame++) {
        instance_desc pose = random_instance(0, 1);
        geometries[1].Triangles.Transform3x4 = ADDRESS(client_buffer(t, pose.Transform, sizeof pose.Transform));
        if (bottom)
            update(t, client_bottom_inputs(geometries, 2, 0), bottom, bottom);
        else
            bottom = client_build(t, client_bottom_inputs(geometries, 2, BUILD_FLAG(ALLOW_UPDATE)));
        struct world world = { 0 };
        world_add(t, &world, meshes[0], NULL, 0, 0);
        world_add(t, &world, meshes[1], pose.Transform, 0, 1);
        expect_world(t, top_over(t, bottom), &world, 128);
    }
}

TEST(an_update_moves_boxes)
{
    D3D12_RAYTRACING_AABB boxes[51] = { 0 };
    geometry_desc geometry = client_boxes(t, boxes, COUNT(boxes));
    client_build_inputs inputs = client_bottom_inputs(&geometry, 1, BUILD_FLAG(ALLOW_UPDATE));
    uint64_t source = client_build(t, inputs), result = client_prepare_build(t, inputs).DestAccelerationStructureData;
    struct ray rays[COUNT(boxes)];
    for (uint32_t i = 0; i < COUNT(boxes); i++) {
        boxes[i] = (D3D12_RAYTRACING_AABB){ 2.0f * i, 5, 0, 2.0f * i + 1, 6, 1 };
        rays[i] = (struct ray){ { 2.0f * i + 0.5f, 5.5f, 10 }, { 0, 0, -1 } };
    }
    geometry = client_boxes(t, boxes, COUNT(boxes));
    update(t, inputs, source, result);
    const struct hit *hits = trace(t, top_over(t, result), rays, COUNT(rays));
    for (uint32_t i = 0; i < COUNT(boxes); i++)
        assert_true(hits[i].candidates == 1 && hits[i].candidate_sum == i);
}

TEST(an_update_redefines_instances_and_their_bottom_levels)
{
    static const uint32_t counts[] = { 1, 3, 80 };
    struct mesh meshes[] = { make_sheet(t, 3), make_soup(t, 9, 0.5f, 0.5f) };
    uint64_t bottoms[] = { build_mesh(t, meshes[0], 0), build_mesh(t, meshes[1], 0),
                           client_build(t, client_bottom_inputs(NULL, 0, 0)), 0 };
    for (size_t c = 0; c < COUNT(counts); c++) {
        instance_desc *instances = client_alloc(t, counts[c] * sizeof *instances);
        uint64_t top = 0;
        for (uint32_t frame = 2; frame < 6; frame++) {
            struct world world = { 0 };
            for (uint32_t i = 0; i < counts[c]; i++) {
                uint32_t which = (i + frame) % COUNT(bottoms);
                instances[i] = random_instance(bottoms[which], 3);
                if (which < COUNT(meshes))
                    world_add(t, &world, meshes[which], instances[i].Transform, i, 0);
            }
            client_build_inputs inputs = client_top_inputs(t, instances, counts[c], BUILD_FLAG(ALLOW_UPDATE));
            uint64_t source = top;
            top = !source     ? client_build(t, inputs)
                  : frame % 2 ? source
                              : client_prepare_build(t, inputs).DestAccelerationStructureData;
            if (source)
                update(t, inputs, source, top);
            if (world.count)
                expect_world(t, top, &world, 96);
        }
    }
}
