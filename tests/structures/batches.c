/* Builds in one list run side by side, yet act as if they ran in order. And no result depends on the threads. */
#include "fixture.h"

TEST(hundreds_of_builds_can_share_one_scratch_buffer)
{
    enum { BOTTOMS = 600, SHAPES = 7 };
    struct mesh meshes[SHAPES];
    geometry_desc geometries[SHAPES];
    for (uint32_t i = 0; i < SHAPES; i++)
        geometries[i] = mesh_geometry(t, meshes[i] = make_soup(t, 1 + 2 * i, 0.5f, 0.5f));
    uint64_t spacing = query_sizes(t, client_bottom_inputs(&geometries[SHAPES - 1], 1, 0)).ResultDataMaxSizeInBytes;
    uint64_t results = ADDRESS(client_structure_buffer(t, BOTTOMS * spacing)), addresses[BOTTOMS];
    instance_desc *instances = client_alloc(t, BOTTOMS * sizeof *instances);
    struct world world = { 0 };
    for (uint32_t i = 0; i < BOTTOMS; i++) {
        instances[i] = random_instance(addresses[i] = results + i * spacing, 8);
        world_add(t, &world, meshes[i % SHAPES], instances[i].Transform, i, 0);
    }
    client_build_desc top = client_prepare_build(t, client_top_inputs(t, instances, BOTTOMS, 0));
    ID3D12Resource *sizes = client_buffer(t, NULL, sizeof addresses);
    for (uint32_t i = 0; i < BOTTOMS; i++) {
        client_build_desc desc = { addresses[i],
                                   client_bottom_inputs(&geometries[i % SHAPES], 1,
                                                        build_modes[i % COUNT(build_modes)] |
                                                            BUILD_FLAG(ALLOW_COMPACTION)),
                                   0, top.ScratchAccelerationStructureData };
        D3D12_RAYTRACING_ACCELERATION_STRUCTURE_POSTBUILD_INFO_DESC info = { ADDRESS(sizes) + 8 * i,
                                                                             INFO_TYPE(COMPACTED_SIZE) };
        ID3D12GraphicsCommandList4_BuildRaytracingAccelerationStructure(t->list, &desc, 1, &info);
        client_uav_barrier(t->list);
    }
    record_build(t, &top);
    expect_world(t, top.DestAccelerationStructureData, &world, 256);
    assert_memory_equal(client_read(t, sizes, 0, sizeof addresses),
                        read_info(t, INFO_TYPE(COMPACTED_SIZE), BOTTOMS, addresses), sizeof addresses);
}

TEST(the_last_build_into_an_address_wins_and_earlier_info_describes_the_earlier_one)
{
    struct mesh large = make_sheet(t, 60), small = make_sheet(t, 2);
    geometry_desc geometries[] = { mesh_geometry(t, large), mesh_geometry(t, small) };
    client_build_desc desc = client_prepare_build(t, client_bottom_inputs(&geometries[0], 1, 0));
    uint64_t want = query_sizes(t, desc.Inputs).ResultDataMaxSizeInBytes;
    ID3D12Resource *size = client_buffer(t, NULL, sizeof want);
    D3D12_RAYTRACING_ACCELERATION_STRUCTURE_POSTBUILD_INFO_DESC info = { ADDRESS(size), INFO_TYPE(CURRENT_SIZE) };
    ID3D12GraphicsCommandList4_BuildRaytracingAccelerationStructure(t->list, &desc, 1, &info);
    client_uav_barrier(t->list);
    desc.Inputs.pGeometryDescs = &geometries[1];
    record_build(t, &desc);
    assert_int_equal(*(uint64_t *)client_read(t, size, 0, sizeof want), want);
    expect_mesh(t, desc.DestAccelerationStructureData, small);
}

TEST(a_chain_of_updates_in_one_list_runs_in_order)
{
    struct mesh mesh = make_sheet(t, 30);
    geometry_desc geometry = mesh_geometry(t, mesh);
    client_build_desc desc = client_prepare_build(t, client_bottom_inputs(&geometry, 1, BUILD_FLAG(ALLOW_UPDATE)));
    record_build(t, &desc);
    for (int step = 0; step < 4; step++) {
        for (uint32_t i = 0; i < mesh.vertex_count; i++)
            mesh.vertices[i][step % 3] += 1;
        geometry = mesh_geometry(t, mesh);
        uint64_t source = desc.DestAccelerationStructureData;
        desc = prepare_update(
            t, desc.Inputs, source,
            step % 2 ? source
                     : ADDRESS(client_structure_buffer(t, query_sizes(t, desc.Inputs).ResultDataMaxSizeInBytes)));
        record_build(t, &desc);
    }
    client_submit(t);
    expect_mesh(t, desc.DestAccelerationStructureData, mesh);
}

TEST(two_queues_that_race_for_one_scratch_buffer_both_build_correctly)
{
    if (!on_cpu_adapter())
        SKIP("a GPU runs them at once, as hardware does");
    struct mesh meshes[] = { make_sheet(t, 130), make_soup(t, 33000, 0.01f, 0.01f) };
    geometry_desc geometries[] = { mesh_geometry(t, meshes[0]), mesh_geometry(t, meshes[1]) };
    client_build_desc descs[2];
    for (int i = 0; i < 2; i++) {
        descs[i] = client_prepare_build(t, client_bottom_inputs(&geometries[i], 1, 0));
        descs[i].ScratchAccelerationStructureData = descs[0].ScratchAccelerationStructureData;
    }
    const D3D12_COMMAND_LIST_TYPE type = D3D12_COMMAND_LIST_TYPE_COMPUTE;
    ID3D12GraphicsCommandList4 *list = make_list(t, type);
    ID3D12CommandQueue *queue;
    EXPECT_OK(ID3D12Device5_CreateCommandQueue(t->device, &(D3D12_COMMAND_QUEUE_DESC){ type }, &IID_ID3D12CommandQueue,
                                               (void **)&queue));
    client_own(t, queue);
    ID3D12GraphicsCommandList4_BuildRaytracingAccelerationStructure(list, &descs[1], 0, NULL);
    EXPECT_OK(ID3D12GraphicsCommandList4_Close(list));
    record_build(t, &descs[0]);
    ID3D12CommandQueue_ExecuteCommandLists(queue, 1, (ID3D12CommandList **)&list);
    client_submit(t);
    EXPECT_OK(client_wait(t, queue));
    for (int i = 0; i < 2; i++)
        expect_mesh(t, descs[i].DestAccelerationStructureData, meshes[i]);
}

TEST(descriptions_are_copied_when_the_build_is_recorded)
{
    struct mesh mesh = make_sheet(t, 3);
    geometry_desc geometry = mesh_geometry(t, mesh);
    client_build_desc desc = client_prepare_build(t, client_bottom_inputs(&geometry, 1, 0));
    uint64_t bottom = desc.DestAccelerationStructureData;
    record_build(t, &desc);
    memset(&geometry, 0xff, sizeof geometry);
    memset(&desc, 0xff, sizeof desc);
    client_submit(t);
    expect_mesh(t, bottom, mesh);
}

/* A digest of the bytes of many structures, which are the same each time. */
static uint64_t digest_builds(struct client *t, const char *settings, const struct mesh meshes[2],
                              const instance_desc *instances, uint32_t count)
{
    open_device(t, settings);
    uint64_t digest = 0;
    for (size_t i = 0; i < 3 * 3; i++) {
        instance_desc *placed = memcpy(client_alloc(t, count * sizeof *placed), instances, count * sizeof *placed);
        uint64_t structure = build_mesh(t, meshes[i % 3 == 1], build_modes[i / 3]);
        for (uint32_t j = 0; j < count; j++)
            placed[j].AccelerationStructure = structure;
        const serial_header *header = serialized(
            t, i % 3 == 2 ? client_build(t, client_top_inputs(t, placed, count, build_modes[i / 3])) : structure);
        const uint64_t *words =
            (const uint64_t *)(header + 1) + header->NumBottomLevelAccelerationStructurePointersAfterHeader;
        for (; (const char *)words < (const char *)header + header->SerializedSizeInBytesIncludingHeader; words++)
            digest = (digest ^ digest >> 29 ^ *words) * 0x9e3779b97f4a7c15;
    }
    return digest;
}

HOST_TEST(the_bytes_are_the_same_on_any_threads_and_instruction_set)
{
    enum { INSTANCES = 2000 };
    if (!on_cpu_adapter())
        SKIP("only the CPU adapter promises the same bytes");
    struct client keeper = { .fail = t->fail };
    struct mesh meshes[] = { make_sheet(&keeper, 96), make_soup(&keeper, 3000, 0.3f, 0.01f) };
    instance_desc *instances = client_alloc(&keeper, INSTANCES * sizeof *instances);
    for (uint32_t i = 0; i < INSTANCES; i++)
        instances[i] = random_instance(0, 20);
    uint64_t digest = digest_builds(t, "WEFT_THREADS=1 WEFT_ISA=sse2", meshes, instances, INSTANCES);
    assert_int_equal(digest_builds(t, host_has_isa("avx2") ? "WEFT_THREADS=3 WEFT_ISA=avx2" : "WEFT_THREADS=3", meshes,
                                   instances, INSTANCES),
                     digest);
    assert_int_equal(digest_builds(t, host_has_isa("avx512") ? "WEFT_THREADS=16 WEFT_ISA=avx512" : "WEFT_THREADS=16",
                                   meshes, instances, INSTANCES),
                     digest);
    client_close(&keeper);
}
