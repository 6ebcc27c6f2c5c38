/* Post-build info, clones, compaction and decoding for tools. */
#include "fixture.h"

typedef D3D12_BUILD_RAYTRACING_ACCELERATION_STRUCTURE_TOOLS_VISUALIZATION_HEADER decoded_header;

TEST(compacted_sizes_of_several_structures_come_packed_and_suffice)
{
    struct mesh meshes[] = { make_sheet(t, 25), make_soup(t, 1, 1, 1), make_soup(t, 300, 0.1f, 0.1f) };
    uint64_t built[COUNT(meshes)], compacted[COUNT(meshes)], asked[COUNT(meshes)];
    for (size_t i = 0; i < COUNT(meshes); i++) {
        geometry_desc geometry = mesh_geometry(t, meshes[i]);
        client_build_inputs inputs = client_bottom_inputs(&geometry, 1, BUILD_FLAG(ALLOW_COMPACTION));
        built[i] = client_build(t, inputs);
        asked[i] = query_sizes(t, inputs).ResultDataMaxSizeInBytes;
    }
    const uint64_t *sizes = read_info(t, INFO_TYPE(COMPACTED_SIZE), COUNT(built), built);
    assert_memory_equal(read_info(t, INFO_TYPE(CURRENT_SIZE), COUNT(built), built), asked, sizeof asked);
    uint64_t next = ADDRESS(client_structure_buffer(t, sizes[0] + sizes[1] + sizes[2]));
    for (size_t i = 0; i < COUNT(meshes); next += sizes[i++]) {
        assert_in_range(sizes[i], 1, asked[i]);
        record_copy(t, compacted[i] = next, built[i], COPY_MODE(COMPACT));
    }
    assert_memory_equal(read_info(t, INFO_TYPE(CURRENT_SIZE), COUNT(compacted), compacted), sizes, sizeof asked);
    for (size_t i = 0; i < COUNT(meshes); i++)
        expect_mesh(t, compacted[i], meshes[i]);
}

TEST(a_compacted_mesh_takes_at_most_64_bytes_a_triangle)
{
    struct mesh mesh = make_sheet(t, 70);
    uint64_t bottom = build_mesh(t, mesh, BUILD_FLAG(MINIMIZE_MEMORY) | BUILD_FLAG(ALLOW_COMPACTION));
    assert_in_range(*read_info(t, INFO_TYPE(COMPACTED_SIZE), 1, &bottom), 1, 64 * mesh.count);
}

TEST(a_cloned_top_level_outlives_its_source_and_shares_its_bottom_levels)
{
    struct mesh mesh = make_sheet(t, 4);
    uint64_t bottom = build_mesh(t, mesh, 0);
    instance_desc instances[30];
    struct world world = { 0 };
    for (uint32_t i = 0; i < COUNT(instances); i++) {
        instances[i] = random_instance(bottom, 3);
        world_add(t, &world, mesh, instances[i].Transform, i, 0);
    }
    client_build_inputs inputs = client_top_inputs(t, instances, COUNT(instances), 0);
    uint64_t size = query_sizes(t, inputs).ResultDataMaxSizeInBytes, clone = ADDRESS(client_structure_buffer(t, size));
    void *mark = client_mark(t);
    uint64_t source = client_build(t, inputs);
    record_copy(t, clone, source, COPY_MODE(CLONE));
    expect_world(t, source, &world, 64);
    client_drop_since(t, mark);
    expect_world(t, clone, &world, 64);
    assert_int_equal(*read_info(t, INFO_TYPE(CURRENT_SIZE), 1, &clone), size);
}

/* The addresses in the result are relative to *address. */
static decoded_header *decoded(struct client *t, uint64_t structure, uint64_t *address)
{
    uint64_t size = *read_info(t, INFO_TYPE(TOOLS_VISUALIZATION), 1, &structure);
    ID3D12Resource *buffer = client_buffer(t, NULL, size);
    record_copy(t, *address = ADDRESS(buffer), structure, COPY_MODE(VISUALIZATION_DECODE_FOR_TOOLS));
    return client_read(t, buffer, 0, size);
}

TEST(decoding_gives_back_every_triangle_in_its_place)
{
    struct mesh meshes[] = { make_sheet(t, 33), make_soup(t, 777, 0.6f, 0.01f) };
    meshes[1].vertices[3 * 5][0] = NAN;
    geometry_desc geometries[] = { mesh_geometry(t, meshes[0]), mesh_geometry(t, meshes[1]) };
    geometries[1].Flags = 0;
    for (size_t mode = 0; mode < COUNT(build_modes); mode++) {
        uint64_t address;
        const decoded_header *header =
            decoded(t, client_build(t, client_bottom_inputs(geometries, 2, build_modes[mode])), &address);
        assert_int_equal(header->Type, D3D12_RAYTRACING_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL);
        assert_int_equal(header->NumDescs, 2);
        for (int g = 0; g < 2; g++) {
            const geometry_desc *desc = (const geometry_desc *)(header + 1) + g;
            assert_int_equal(desc->Flags, geometries[g].Flags);
            assert_int_equal(desc->Triangles.VertexCount, 3 * meshes[g].count);
            const float(*corners)[3] =
                (const void *)((const char *)header + (desc->Triangles.VertexBuffer.StartAddress - address));
            for (uint32_t i = 0; i < 3 * meshes[g].count; i++)
                if (g == 1 && i / 3 == 5)
                    assert_true(isnan(corners[i][0]));
                else
                    assert_memory_equal(corners[i], meshes[g].vertices[meshes[g].indices[i]], sizeof *corners);
        }
    }
}

TEST(decoding_gives_back_boxes_and_instances)
{
    static const D3D12_RAYTRACING_AABB boxes[] = { { 0, 1, 2, 3, 4, 5 },
                                                   { -9, -8, -7, -6, -5, -4 },
                                                   { 1, 1, 1, 1, 1, 1 } };
    geometry_desc geometry = client_boxes(t, boxes, COUNT(boxes));
    uint64_t bottom = client_build(t, client_bottom_inputs(&geometry, 1, 0)), address;
    const decoded_header *header = decoded(t, bottom, &address);
    const geometry_desc *desc = (const geometry_desc *)(header + 1);
    assert_int_equal(desc->Type, geometry.Type);
    assert_int_equal(desc->AABBs.AABBCount, COUNT(boxes));
    assert_memory_equal((const char *)header + (desc->AABBs.AABBs.StartAddress - address), boxes, sizeof boxes);

    instance_desc instances[] = { random_instance(bottom, 1),
                                  random_instance(0, 1),
                                  { .InstanceID = 7, .Flags = 3, .AccelerationStructure = bottom } };
    header = decoded(t, client_build(t, client_top_inputs(t, instances, COUNT(instances), 0)), &address);
    assert_int_equal(header->Type, D3D12_RAYTRACING_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL);
    assert_int_equal(header->NumDescs, COUNT(instances));
    assert_memory_equal(header + 1, instances, sizeof instances);
}
