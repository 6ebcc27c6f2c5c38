/* Each mistake fails Close or removes the device, with a message, and a new device then works. */
#include "fixture.h"

#define BUILD "BuildRaytracingAccelerationStructure"
#define COPY "CopyRaytracingAccelerationStructure"

/* Sound inputs, for a test to spoil. */
struct setup {
    struct mesh mesh;
    geometry_desc geometries[2];
    client_build_desc desc;
    uint64_t built; /* From the same inputs. */
};

static struct setup *set_up(struct client *t)
{
    struct setup *s = client_alloc(t, sizeof *s);
    s->mesh = make_sheet(t, 8);
    s->geometries[0] = s->geometries[1] = mesh_geometry(t, s->mesh);
    s->desc = client_prepare_build(t, client_bottom_inputs(s->geometries, 1, BUILD_FLAG(ALLOW_UPDATE)));
    s->built = client_build(t, s->desc.Inputs);
    capture_messages();
    return s;
}

static void expect_failure(struct client *t, bool at_close, const char *call, const char *text)
{
    HRESULT hr = client_try_submit(t);
    assert_true(FAILED(hr));
    assert_int_equal(hr == E_INVALIDARG, at_close);
    EXPECT_MESSAGE(t, call, text);
    open_device(t, NULL);
    uint64_t bottom = build_mesh(t, make_sheet(t, 1), 0);
    assert_true(*read_info(t, INFO_TYPE(CURRENT_SIZE), 1, &bottom) > 0);
}

enum { AT_RUN, AT_CLOSE };

#define MISTAKE(name, when, call, text, ...) \
    TEST(name)                               \
    {                                        \
        struct setup *s = set_up(t);         \
        __VA_ARGS__;                         \
        expect_failure(t, when, call, text); \
    }
#define BAD_BUILD(name, when, text, ...) MISTAKE(name, when, BUILD, text, __VA_ARGS__; record_build(t, &s->desc))
#define TRIANGLES s->geometries[0].Triangles
#define RESULT s->desc.DestAccelerationStructureData
#define SCRATCH s->desc.ScratchAccelerationStructureData

static uint64_t small_buffer(struct client *t) { return ADDRESS(client_structure_buffer(t, 256)); }

static uint64_t released_address(struct client *t)
{
    ID3D12Resource *buffer = client_buffer(t, NULL, 4096);
    uint64_t address = ADDRESS(buffer);
    client_drop(t, buffer);
    return address;
}

static client_build_desc top_build(struct client *t, uint64_t bottom, uint32_t count)
{
    instance_desc instances[] = { client_instance(0), client_instance(bottom), client_instance(0) };
    return client_prepare_build(t, client_top_inputs(t, instances, count, BUILD_FLAG(ALLOW_UPDATE)));
}

static void make_update(struct setup *s, uint64_t source)
{
    s->desc.Inputs.Flags |= BUILD_FLAG(PERFORM_UPDATE);
    s->desc.SourceAccelerationStructureData = source;
}

/* A structure whose header is intact, and the rest noise. */
static uint64_t overwritten(struct client *t, struct setup *s)
{
    enum { INTACT = 128 };
    uint64_t size = query_sizes(t, s->desc.Inputs).ResultDataMaxSizeInBytes;
    ID3D12Resource *buffer = client_buffer(t, NULL, size);
    record_copy(t, ADDRESS(buffer), s->built, COPY_MODE(CLONE));
    client_submit(t);
    uint32_t *noise = client_alloc(t, size);
    for (size_t i = 0; i < size / sizeof *noise; i++)
        noise[i] = random_u32();
    client_write(t, buffer, INTACT, noise, size - INTACT);
    return ADDRESS(buffer);
}

static void record_info(struct client *t, uint64_t to, D3D12_RAYTRACING_ACCELERATION_STRUCTURE_POSTBUILD_INFO_TYPE type,
                        uint64_t source)
{
    D3D12_RAYTRACING_ACCELERATION_STRUCTURE_POSTBUILD_INFO_DESC desc = { to, type };
    ID3D12GraphicsCommandList4_EmitRaytracingAccelerationStructurePostbuildInfo(t->list, &desc, 1, &source);
}

// clang-format off
BAD_BUILD(a_null_result_is_refused, AT_CLOSE, "DestAccelerationStructureData is null", RESULT = 0)
BAD_BUILD(a_misaligned_result_is_refused, AT_CLOSE, "not aligned to 256 bytes", RESULT += 128)
BAD_BUILD(misaligned_scratch_is_refused, AT_CLOSE, "ScratchAccelerationStructureData", SCRATCH += 4)
BAD_BUILD(an_unknown_type_is_refused, AT_CLOSE, "Type is 9", s->desc.Inputs.Type = 9)
BAD_BUILD(unknown_flags_are_refused, AT_CLOSE, "unknown bits 0x8000", s->desc.Inputs.Flags = 0x8000)
BAD_BUILD(a_null_geometry_array_is_refused, AT_CLOSE, "array is null", s->desc.Inputs.pGeometryDescs = NULL)
BAD_BUILD(a_wrong_vertex_format_is_refused, AT_CLOSE, "VertexFormat",
          TRIANGLES.VertexFormat = DXGI_FORMAT_R32G32B32_UINT)
BAD_BUILD(a_wrong_index_format_is_refused, AT_CLOSE, "R16_UINT, R32_UINT", TRIANGLES.IndexFormat = DXGI_FORMAT_R8_UINT)
BAD_BUILD(misaligned_indices_are_refused, AT_CLOSE, "IndexBuffer of geometry 0", TRIANGLES.IndexBuffer += 2)
BAD_BUILD(null_vertices_are_refused, AT_CLOSE, "VertexBuffer of geometry 0 is null",
          TRIANGLES.VertexBuffer.StartAddress = 0)
BAD_BUILD(a_misaligned_stride_is_refused, AT_CLOSE, "stride of 13", TRIANGLES.VertexBuffer.StrideInBytes = 13)
BAD_BUILD(a_misaligned_transform_is_refused, AT_CLOSE, "Transform3x4", TRIANGLES.Transform3x4 = small_buffer(t) + 4)
BAD_BUILD(triangles_and_boxes_do_not_mix, AT_CLOSE, "holds one kind",
          s->geometries[1] = client_boxes(t, &(D3D12_RAYTRACING_AABB){ 0 }, 1); s->desc.Inputs.NumDescs = 2)
BAD_BUILD(too_many_primitives_are_refused, AT_CLOSE, "limit of 2^29", TRIANGLES.IndexCount = 3u << 30)
BAD_BUILD(too_large_a_structure_is_refused, AT_CLOSE, "several bottom levels", TRIANGLES.IndexCount = 3u << 29)
BAD_BUILD(too_many_geometries_are_refused, AT_CLOSE, "limit of 2^24", s->desc.Inputs.NumDescs = (1 << 24) + 1)
BAD_BUILD(too_many_instances_are_refused, AT_CLOSE, "limit of 2^24",
          s->desc = top_build(t, s->built, 2); s->desc.Inputs.NumDescs = (1 << 24) + 1)
BAD_BUILD(misaligned_instances_are_refused, AT_CLOSE, "InstanceDescs",
          s->desc = top_build(t, s->built, 2); s->desc.Inputs.InstanceDescs += 8)
BAD_BUILD(an_update_needs_a_source, AT_CLOSE, "SourceAccelerationStructureData is null", make_update(s, 0))

BAD_BUILD(too_small_a_result_is_reported, AT_RUN, "ResultDataMaxSizeInBytes", RESULT = small_buffer(t))
BAD_BUILD(too_little_scratch_is_reported, AT_RUN, "ScratchDataSizeInBytes", SCRATCH = small_buffer(t))
BAD_BUILD(scratch_over_the_result_is_reported, AT_RUN, "overlaps the scratch memory",
          SCRATCH = (RESULT = ADDRESS(client_structure_buffer(t, 1 << 20))) + 256)
BAD_BUILD(a_result_over_an_input_is_reported, AT_RUN, "overlaps an input", TRIANGLES.IndexBuffer = RESULT + 512)
BAD_BUILD(an_index_past_the_vertex_count_is_reported, AT_RUN, "index 80, but only 80 vertices", TRIANGLES.VertexCount--)
BAD_BUILD(a_fast_build_reports_a_bad_index_too, AT_RUN, "but only 40 vertices",
          TRIANGLES.VertexCount = 40; s->desc.Inputs.Flags = BUILD_FLAG(PREFER_FAST_BUILD))
BAD_BUILD(an_update_reports_a_bad_index_too, AT_RUN, "but only 40 vertices",
          TRIANGLES.VertexCount = 40; make_update(s, s->built))
BAD_BUILD(an_index_past_the_buffer_is_reported, AT_RUN, "but only 21 vertices",
          TRIANGLES.VertexBuffer.StartAddress = small_buffer(t))
BAD_BUILD(too_short_an_index_buffer_is_reported, AT_RUN, "IndexBuffer", TRIANGLES.IndexBuffer = small_buffer(t))
BAD_BUILD(released_vertices_are_reported, AT_RUN, "released", TRIANGLES.VertexBuffer.StartAddress = released_address(t))
BAD_BUILD(an_instance_of_nothing_is_reported, AT_RUN, "no bottom level was built", s->desc = top_build(t, RESULT, 2))
BAD_BUILD(an_instance_of_a_wild_address_is_reported, AT_RUN, "instance 1 has the bottom level 0x7700",
          s->desc = top_build(t, 0x7700, 2))
BAD_BUILD(an_instance_of_a_misaligned_address_is_reported, AT_RUN, "not aligned",
          s->desc = top_build(t, s->built + 8, 2))
BAD_BUILD(an_instance_of_a_top_level_is_reported, AT_RUN, "points to a top level",
          s->desc = top_build(t, top_over(t, s->built), 2))
BAD_BUILD(a_wild_instance_pointer_is_reported, AT_RUN, "pointer to instance 0",
          s->desc = top_build(t, s->built, 1); s->desc.Inputs.DescsLayout = D3D12_ELEMENTS_LAYOUT_ARRAY_OF_POINTERS)

BAD_BUILD(an_update_of_nothing_is_reported, AT_RUN, "no acceleration structure was built", make_update(s, RESULT))
BAD_BUILD(an_update_needs_allow_update, AT_RUN, "without ALLOW_UPDATE", make_update(s, build_mesh(t, s->mesh, 0)))
BAD_BUILD(an_update_cannot_change_the_primitive_count, AT_RUN, "geometry 0 127 triangles, but",
          TRIANGLES.IndexCount -= 3; make_update(s, s->built))
BAD_BUILD(an_update_cannot_change_the_geometry_count, AT_RUN, "has 2 geometries",
          s->desc.Inputs.NumDescs = 2; make_update(s, s->built))
BAD_BUILD(an_update_cannot_change_the_instance_count, AT_RUN, "has 3 instances",
          s->desc = top_build(t, s->built, 3); make_update(s, client_build(t, top_build(t, s->built, 2).Inputs)))
BAD_BUILD(an_update_cannot_change_the_level, AT_RUN, "is a top level", make_update(s, top_over(t, s->built)))
BAD_BUILD(an_update_cannot_overlap_its_source_in_part, AT_RUN, "the same or apart",
          RESULT = s->built + 256; make_update(s, s->built))
BAD_BUILD(an_update_of_an_overwritten_tree_is_reported, AT_RUN, "overwritten", make_update(s, overwritten(t, s)))

MISTAKE(a_null_build_description_is_refused, AT_CLOSE, BUILD, "pDesc is null", (void)s; record_build(t, NULL))
MISTAKE(a_misaligned_copy_is_refused, AT_CLOSE, COPY, "not aligned to 256",
        record_copy(t, RESULT + 16, s->built, COPY_MODE(CLONE)))
MISTAKE(an_unknown_copy_mode_is_refused, AT_CLOSE, COPY, "Mode is 5", record_copy(t, RESULT, s->built, 5))
MISTAKE(a_copy_onto_itself_is_refused, AT_CLOSE, COPY, "overlaps", record_copy(t, s->built, s->built, COPY_MODE(CLONE)))
MISTAKE(an_overlapping_copy_is_reported, AT_RUN, COPY, "overlaps the source",
        record_copy(t, s->built + 256, s->built, COPY_MODE(COMPACT)))
MISTAKE(a_copy_of_nothing_is_reported, AT_RUN, COPY, "no acceleration structure was built",
        record_copy(t, s->built, RESULT, COPY_MODE(CLONE)))
MISTAKE(too_small_a_copy_destination_is_reported, AT_RUN, COPY, "the destination",
        record_copy(t, small_buffer(t), s->built, COPY_MODE(SERIALIZE)))
MISTAKE(decoding_an_overwritten_tree_is_reported, AT_RUN, COPY, "overwritten",
        record_copy(t, RESULT, overwritten(t, s), COPY_MODE(VISUALIZATION_DECODE_FOR_TOOLS)))
MISTAKE(misaligned_info_is_refused, AT_CLOSE, "PostbuildInfo", "DestBuffer",
        record_info(t, SCRATCH + 4, INFO_TYPE(CURRENT_SIZE), s->built))
MISTAKE(an_unknown_info_type_is_refused, AT_CLOSE, "PostbuildInfo", "InfoType is 4", record_info(t, SCRATCH, 4, s->built))
MISTAKE(info_about_nothing_is_reported, AT_RUN, "Post-build info", "no acceleration structure was built",
        record_info(t, SCRATCH, INFO_TYPE(CURRENT_SIZE), RESULT))
MISTAKE(info_past_its_buffer_is_reported, AT_RUN, "Post-build info", "needs 16 bytes",
        record_info(t, small_buffer(t) + 248, INFO_TYPE(SERIALIZATION), s->built))
// clang-format on

TEST(bundles_and_copy_lists_refuse_all_three_calls)
{
    struct setup *s = set_up(t);
    for (int i = 0; i < 6; i++) {
        ID3D12GraphicsCommandList4 *list =
            make_list(t, i % 2 ? D3D12_COMMAND_LIST_TYPE_COPY : D3D12_COMMAND_LIST_TYPE_BUNDLE);
        D3D12_RAYTRACING_ACCELERATION_STRUCTURE_POSTBUILD_INFO_DESC info = { SCRATCH, INFO_TYPE(CURRENT_SIZE) };
        if (i / 2 == 0)
            ID3D12GraphicsCommandList4_BuildRaytracingAccelerationStructure(list, &s->desc, 0, NULL);
        else if (i / 2 == 1)
            ID3D12GraphicsCommandList4_EmitRaytracingAccelerationStructurePostbuildInfo(list, &info, 1, &s->built);
        else
            ID3D12GraphicsCommandList4_CopyRaytracingAccelerationStructure(list, RESULT, s->built, COPY_MODE(CLONE));
        assert_true(FAILED(ID3D12GraphicsCommandList4_Close(list)));
        EXPECT_MESSAGE(t, "RaytracingAccelerationStructure", i % 2 ? "copy" : "bundle");
    }
}

TEST(a_message_names_the_buffer_that_holds_no_structure)
{
    struct setup *s = set_up(t);
    ID3D12Resource *buffer = client_structure_buffer(t, 1024);
    EXPECT_OK(ID3D12Resource_SetName(buffer, client_wide(t, "terrain")));
    record_copy(t, RESULT, ADDRESS(buffer) + 256, COPY_MODE(CLONE));
    expect_failure(t, AT_RUN, COPY, "terrain");
}

TEST(a_bad_size_query_gives_zeros_and_a_message)
{
    struct setup *s = set_up(t);
    TRIANGLES.VertexFormat = DXGI_FORMAT_UNKNOWN;
    assert_int_equal(query_sizes(t, s->desc.Inputs).ResultDataMaxSizeInBytes, 0);
    EXPECT_MESSAGE(t, "GetRaytracingAccelerationStructurePrebuildInfo", "VertexFormat");
}
