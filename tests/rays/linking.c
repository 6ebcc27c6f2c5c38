/* State objects: exports, associations, collections, additions, identifiers, and the mistakes in them. */
#include "rays/description.h"

#include <string.h>

#define PIPELINE D3D12_STATE_OBJECT_TYPE_RAYTRACING_PIPELINE
#define COLLECTION D3D12_STATE_OBJECT_TYPE_COLLECTION
#define EXPECT_REFUSAL(d, type, ...)                                                   \
    (capture_messages(), EXPECT_RESULT(try_create(d, type, NULL, NULL), E_INVALIDARG), \
     EXPECT_MESSAGE((d)->t, __VA_ARGS__))

static ID3D12RootSignature *global_signature(struct client *t) { return ROOT_SIGNATURE(t, 0, ROOT_UAV(0)); }

/* Records hold 0, 1, 2, 3, so a shader with this signature reads `word` as its constant. */
static ID3D12RootSignature *reading(struct client *t, uint32_t word)
{
    return word ? LOCAL_SIGNATURE(t, ROOT_CONSTANTS(9, word), ROOT_CONSTANTS(0, 1))
                : LOCAL_SIGNATURE(t, ROOT_CONSTANTS(0, 1));
}

static struct description *configured(struct client *t, D3D12_STATE_OBJECT_FLAGS flags)
{
    struct description *d = describe(t);
    ADD(d, STATE_OBJECT_CONFIG, flags);
    add_configs(d, 4, 1, 0);
    add_global(d, global_signature(t));
    return d;
}

static struct description *with_shaders(struct client *t, const char *exports, D3D12_STATE_OBJECT_FLAGS flags)
{
    struct description *d = configured(t, flags);
    add_library(d, load_shader(t, "linking"), exports);
    return d;
}

static ID3D12StateObject *collection_of(struct client *t, const char *exports, uint32_t word,
                                        D3D12_STATE_OBJECT_FLAGS flags)
{
    struct description *d = with_shaders(t, exports, flags);
    add_local(d, reading(t, word));
    return create_collection(d);
}

static uint32_t run_identifier(struct client *t, ID3D12StateObject *pipeline, const void *identifier)
{
    uint32_t record[12] = { [9] = 1, 2, 3 };
    assert_non_null(identifier);
    memcpy(record, identifier, D3D12_SHADER_IDENTIFIER_SIZE_IN_BYTES);
    D3D12_DISPATCH_RAYS_DESC rays = {
        { ADDRESS(client_upload_buffer(t, record, sizeof record)), sizeof record }, .Width = 1, 1, 1
    };
    ID3D12Resource *result = client_buffer(t, NULL, 4);
    ID3D12GraphicsCommandList4_SetComputeRootSignature(t->list, global_signature(t));
    ID3D12GraphicsCommandList4_SetComputeRootUnorderedAccessView(t->list, 0, ADDRESS(result));
    ID3D12GraphicsCommandList4_SetPipelineState1(t->list, pipeline);
    ID3D12GraphicsCommandList4_DispatchRays(t->list, &rays);
    return *(uint32_t *)client_read(t, result, 0, 4);
}

static uint32_t run(struct client *t, ID3D12StateObject *pipeline, const char *name)
{
    return run_identifier(t, pipeline, identifier_of(t, pipeline, name));
}

TEST(an_explicitly_associated_signature_is_no_default)
{
    struct description *d = with_shaders(t, "first second", 0);
    associate(d, add_local(d, reading(t, 1)), "first");
    EXPECT_REFUSAL(d, PIPELINE, "\"second\" uses Record (b0, space0)", "local one is absent");
    add_local(d, reading(t, 2));
    ID3D12StateObject *pipeline = create_pipeline(d);
    assert_int_equal(run(t, pipeline, "first"), 101);
    assert_int_equal(run(t, pipeline, "second"), 202);
}

TEST(an_empty_association_decides_between_defaults)
{
    struct description *d = with_shaders(t, "first", 0);
    add_local(d, reading(t, 1));
    add_local(d, reading(t, 1)); /* Equal definitions do not conflict. */
    assert_int_equal(run(t, create_pipeline(d), "first"), 101);
    D3D12_STATE_SUBOBJECT *other = add_local(d, reading(t, 3));
    EXPECT_REFUSAL(d, PIPELINE, "\"first\"", "ambiguous");
    associate(d, other, NULL);
    assert_int_equal(run(t, create_pipeline(d), "first"), 103);
}

TEST(explicit_associations_must_not_conflict)
{
    struct description *d = with_shaders(t, "closest any_hit", 0);
    add_hit_group(d, "group", "closest", "any_hit", NULL);
    associate(d, add_local(d, reading(t, 1)), "group");
    assert_non_null(identifier_of(t, create_pipeline(d), "group"));
    associate(d, add_local(d, reading(t, 2)), "any_hit");
    EXPECT_REFUSAL(d, PIPELINE, "\"any_hit\"", "two different local root signatures");
}

TEST(the_shaders_of_a_hit_group_share_a_local_signature)
{
    struct description *d = with_shaders(t, "closest any_hit", 0);
    add_hit_group(d, "group", "closest", "any_hit", NULL);
    associate(d, add_local(d, reading(t, 1)), "closest");
    add_local(d, reading(t, 2));
    EXPECT_REFUSAL(d, PIPELINE, "hit group \"group\"", "different local root signatures");
}

TEST(exports_are_renamed_and_found_by_mangled_names)
{
    struct description *d = with_shaders(t, "a=first b=\1?first@@YAXXZ \1?second@@YAXXZ", 0);
    associate(d, add_local(d, reading(t, 1)), "a");
    associate(d, add_local(d, reading(t, 2)), "\1?b@@YAXXZ second");
    ID3D12StateObject *pipeline = create_pipeline(d);
    assert_int_equal(run(t, pipeline, "a"), 101);
    assert_int_equal(run(t, pipeline, "b"), 102);
    assert_int_equal(run(t, pipeline, "\1?second@@YAXXZ"), 202);
    assert_null(identifier_of(t, pipeline, "first"));
}

TEST(a_library_can_hold_all_the_subobjects)
{
    struct description *d = describe(t);
    add_library(d, load_shader(t, "linking.subobjects"), NULL);
    ID3D12StateObject *pipeline = create_pipeline(d);
    assert_int_equal(run(t, pipeline, "first"), 100);
    assert_int_equal(run(t, pipeline, "second"), 201);
    assert_non_null(identifier_of(t, pipeline, "group"));

    /* Its defaults do not leave it. */
    add_library(d, load_shader(t, "linking"), "outsider=idle");
    EXPECT_REFUSAL(d, PIPELINE, "\"outsider\" has no ray tracing shader config");
}

TEST(a_librarys_association_may_name_shaders_that_are_left_out)
{
    struct description *d = describe(t), *outer = describe(t);
    add_library(d, load_shader(t, "linking.subobjects"),
                "second shader_config pipeline_config global at_1 association");
    add_collection(outer, create_collection(d), NULL);
    assert_int_equal(run(t, create_pipeline(d), "second"), 201);
    assert_int_equal(run(t, create_pipeline(outer), "second"), 201);
}

TEST(the_program_overrides_a_library)
{
    struct description *d = describe(t);
    add_library(d, load_shader(t, "linking.subobjects"), NULL);
    associate_by_name(d, "at_0", "second");
    assert_int_equal(run(t, create_pipeline(d), "second"), 200);
    d->count--;
    add_local(d, reading(t, 3)); /* Even a default beats the library's explicit association. */
    assert_int_equal(run(t, create_pipeline(d), "second"), 203);
}

TEST(a_root_signature_is_made_from_a_library)
{
    D3D12_SHADER_BYTECODE library = load_shader(t, "linking.subobjects");
    void *signature;
    EXPECT_OK(ID3D12Device5_CreateRootSignature(t->device, 0, library.pShaderBytecode, library.BytecodeLength,
                                                &IID_ID3D12RootSignature, &signature));
    struct description *d = describe(t);
    add_library(d, load_shader(t, "linking"), "first");
    add_configs(d, 4, 1, 0);
    add_global(d, client_own(t, signature));
    add_local(d, reading(t, 1));
    assert_int_equal(run(t, create_pipeline(d), "first"), 101);
}

TEST(the_program_does_not_override_a_collection)
{
    ID3D12StateObject *collection = collection_of(t, "first second", 1, 0);
    struct description *d = configured(t, 0);
    add_collection(d, collection, "renamed=first");
    D3D12_STATE_SUBOBJECT *other = add_local(d, reading(t, 2));
    ID3D12StateObject *pipeline = create_pipeline(d);
    assert_int_equal(run(t, pipeline, "renamed"), 101);
    assert_ptr_equal(identifier_of(t, pipeline, "renamed"), identifier_of(t, collection, "first"));
    assert_null(identifier_of(t, pipeline, "second"));
    associate(d, other, "renamed");
    EXPECT_REFUSAL(d, PIPELINE, "\"renamed\"", "collection cannot be overridden");
}

TEST(a_collection_leaves_what_is_unresolved_to_the_pipeline)
{
    struct description *d = with_shaders(t, "first idle closest", 0);
    add_hit_group(d, "group", "closest", "any_hit", NULL);
    EXPECT_REFUSAL(d, COLLECTION, "\"any_hit\", which is not exported");
    d->subobjects[0].pDesc = &(D3D12_STATE_OBJECT_CONFIG){ OBJECT_FLAG(LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITIONS) |
                                                           OBJECT_FLAG(EXTERNAL_DEPENDENCIES_ON_LOCAL_DEFINITIONS) };
    associate(d, add_local(d, reading(t, 3)), "second");
    ID3D12StateObject *collection = create_collection(d);
    assert_non_null(identifier_of(t, collection, "idle"));
    assert_null(identifier_of(t, collection, "first"));
    assert_null(identifier_of(t, collection, "group"));

    for (uint32_t word = 1; word <= 2; word++) {
        d = with_shaders(t, "second any_hit", 0);
        add_collection(d, collection, "first group");
        add_local(d, reading(t, word));
        ID3D12StateObject *pipeline = create_pipeline(d);
        assert_int_equal(run(t, pipeline, "first"), 100 + word);
        assert_int_equal(run(t, pipeline, "second"), 203);
        assert_non_null(identifier_of(t, pipeline, "group"));
    }
}

TEST(additions_keep_their_parents_identifiers_and_outlive_them)
{
    const D3D12_STATE_OBJECT_FLAGS flag = OBJECT_FLAG(STATE_OBJECT_ADDITIONS);
    struct description *d = with_shaders(t, "first", flag);
    add_local(d, reading(t, 1));
    ID3D12StateObject *parent = create_pipeline(d), *children[2];
    ID3D12StateObjectProperties_SetPipelineStackSize(properties_of(t, parent), 512);
    const void *first = identifier_of(t, parent, "first");
    for (uint32_t i = 0; i < 2; i++) {
        d = configured(t, flag);
        add_collection(d, collection_of(t, "second", 2 + i, flag), NULL);
        EXPECT_OK(try_create(d, PIPELINE, parent, &children[i]));
    }
    assert_null(identifier_of(t, parent, "second"));
    client_drop(t, parent);
    for (uint32_t i = 0; i < 2; i++) {
        assert_ptr_equal(identifier_of(t, children[i], "first"), first);
        assert_int_equal(run_identifier(t, children[i], first), 101);
        assert_int_equal(run(t, children[i], "second"), 202 + i);
        assert_int_equal(ID3D12StateObjectProperties_GetPipelineStackSize(properties_of(t, children[i])), 512);
    }
}

TEST(additions_are_checked)
{
    const D3D12_STATE_OBJECT_FLAGS flag = OBJECT_FLAG(STATE_OBJECT_ADDITIONS);
    ID3D12StateObject *open = create_pipeline(with_shaders(t, "idle", flag)),
                      *closed = create_pipeline(with_shaders(t, "idle", 0));
    struct description *deeper = with_shaders(t, "miss", flag), *importer = configured(t, flag);
    associate(deeper, ADD(deeper, RAYTRACING_PIPELINE_CONFIG, 2), NULL);
    add_collection(importer, collection_of(t, "miss", 0, 0), NULL);
    const struct {
        struct description *d;
        ID3D12StateObject *parent;
        const char *message;
    } mistakes[] = {
        { with_shaders(t, "miss", flag), closed, "state object to grow from needs" },
        { with_shaders(t, "miss", 0), open, "addition needs" },
        { with_shaders(t, "idle", flag), open, "\"idle\" is exported twice" },
        { deeper, open, "all must match" },
        { importer, open, "needs that flag too" },
        { with_shaders(t, "miss", flag), collection_of(t, "idle", 0, flag), "is a collection" },
    };
    capture_messages();
    for (size_t i = 0; i < COUNT(mistakes); i++) {
        EXPECT_RESULT(try_create(mistakes[i].d, PIPELINE, mistakes[i].parent, NULL), E_INVALIDARG);
        EXPECT_MESSAGE(t, "AddToStateObject", mistakes[i].message);
    }
}

TEST(stack_sizes_are_given_for_shaders_alone)
{
    struct description *d = with_shaders(t, "miss closest", 0);
    add_local(d, reading(t, 0));
    add_hit_group(d, "group", "closest", NULL, NULL);
    ID3D12StateObjectProperties *properties = properties_of(t, create_pipeline(d));
    const char *const names[] = { "miss",    "group::closesthit", "group::anyhit", "group",
                                  "closest", "miss::closesthit",  "::anyhit",      "nobody" };
    for (size_t i = 0; i < COUNT(names); i++)
        assert_int_equal(
            ID3D12StateObjectProperties_GetShaderStackSize(properties, client_wide(t, names[i])) == UINT32_MAX, i >= 2);
    ID3D12StateObjectProperties_SetPipelineStackSize(properties, 1000);
    ID3D12StateObjectProperties_SetPipelineStackSize(properties, UINT32_MAX);
    assert_int_equal(ID3D12StateObjectProperties_GetPipelineStackSize(properties), 1000);
    properties = properties_of(t, create_collection(d));
    ID3D12StateObjectProperties_SetPipelineStackSize(properties, 1000);
    assert_int_equal(ID3D12StateObjectProperties_GetPipelineStackSize(properties), 0);
}

TEST(identifiers_repeat_from_one_device_to_the_next)
{
    uint8_t identifiers[2][D3D12_SHADER_IDENTIFIER_SIZE_IN_BYTES];
    for (int i = 0; i < 2; i++) {
        open_device(t, NULL);
        memcpy(identifiers[i], identifier_of(t, create_pipeline(with_shaders(t, "idle miss", 0)), "miss"),
               sizeof *identifiers);
    }
    assert_memory_equal(identifiers[0], identifiers[1], sizeof *identifiers);
}

TEST(a_pipeline_needs_no_global_root_signature)
{
    struct description *d = describe(t);
    add_library(d, load_shader(t, "linking"), "first");
    add_configs(d, 4, 1, 0);
    add_local(d, LOCAL_SIGNATURE(t, ROOT_UAV(0), ROOT_CONSTANTS(0, 1)));
    ID3D12StateObject *pipeline = create_pipeline(d);
    ID3D12Resource *result = client_buffer(t, NULL, 4);
    const uint64_t arguments[] = { ADDRESS(result), 7 };
    D3D12_GPU_VIRTUAL_ADDRESS_RANGE_AND_STRIDE table =
        SHADER_TABLE(t, pipeline, { "first", arguments, sizeof arguments });
    ID3D12GraphicsCommandList4_SetPipelineState1(t->list, pipeline);
    D3D12_DISPATCH_RAYS_DESC rays = { { table.StartAddress, table.SizeInBytes }, .Width = 1, 1, 1 };
    ID3D12GraphicsCommandList4_DispatchRays(t->list, &rays);
    assert_int_equal(*(uint32_t *)client_read(t, result, 0, 4), 107);
}

TEST(a_pipeline_holds_hundreds_of_exports)
{
    enum { EXPORTS = 600 };
    struct description *d = with_shaders(t, "closest", 0);
    D3D12_SHADER_BYTECODE library = load_shader(t, "linking");
    D3D12_STATE_SUBOBJECT *odd = add_local(d, reading(t, 1));
    add_local(d, reading(t, 2));
    for (uint32_t i = 0; i < EXPORTS; i++) {
        add_library(d, library, client_format(t, "shader%u=first", i));
        add_hit_group(d, client_format(t, "group%u", i), "closest", NULL, NULL);
        if (i % 2)
            associate(d, odd, client_format(t, "shader%u", i));
    }
    ID3D12StateObject *pipeline = create_pipeline(d);
    assert_int_equal(run(t, pipeline, "shader598"), 102);
    assert_int_equal(run(t, pipeline, "shader599"), 101);
    assert_memory_not_equal(identifier_of(t, pipeline, "group0"), identifier_of(t, pipeline, "group599"),
                            D3D12_SHADER_IDENTIFIER_SIZE_IN_BYTES);
}

TEST(shaders_call_functions_in_other_libraries)
{
    const D3D12_STATE_OBJECT_FLAGS open = OBJECT_FLAG(LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITIONS);
    struct description *d = configured(t, open);
    add_library(d, load_shader(t, "calls"), NULL);
    add_local(d, LOCAL_SIGNATURE(t, ROOT_CONSTANTS(9, 1), ROOT_CONSTANTS(0, 1), ROOT_CONSTANTS(1, 1)));
    EXPECT_REFUSAL(d, PIPELINE, "\"caller\" calls ?shade@@", "no library exports");
    ID3D12StateObject *collection = create_collection(d);
    assert_null(identifier_of(t, collection, "caller"));
    add_library(d, load_shader(t, "calls.callee"), "shade=bright");
    assert_int_equal(run(t, create_pipeline(d), "caller"), 10 + 1000 * 2 + 3 * 5);

    d = configured(t, 0);
    add_collection(d, collection, NULL);
    add_library(d, load_shader(t, "calls.callee"), "shade=dark");
    assert_int_equal(run(t, create_pipeline(d), "caller"), 10 + 2 * 7);
}

/* Each mistake is the last subobject of a description that is otherwise sound. */
#define EXPECT_MISTAKE(d, addition, ...) \
    ((void)(addition), EXPECT_REFUSAL(d, PIPELINE, __VA_ARGS__), (d)->count = sound)

TEST(mistakes_in_a_description_are_explained)
{
    struct description *d = with_shaders(t, "idle miss", 0);
    D3D12_SHADER_BYTECODE library = load_shader(t, "linking");
    ID3D12StateObject *pipeline = create_pipeline(d);
    D3D12_STATE_SUBOBJECT outside = d->subobjects[1];
    uint32_t sound = d->count;
    EXPECT_MISTAKE(d, add_library(d, library, "frist"), "subobject 5 has no export named \"frist\"");
    EXPECT_MISTAKE(d, add_library(d, library, "miss=first"), "\"miss\" is exported twice");
    EXPECT_MISTAKE(d, add_library(d, load_shader(t, "probe.query"), NULL), "no DXIL library");
    EXPECT_MISTAKE(d, add_library(d, (D3D12_SHADER_BYTECODE){ library.pShaderBytecode, 100 }, NULL), "truncated");
    EXPECT_MISTAKE(d, add_hit_group(d, "group", "miss", NULL, NULL),
                   "\"miss\" as its closest hit shader, which it is not");
    EXPECT_MISTAKE(d, add_hit_group(d, NULL, NULL, NULL, NULL), "HitGroupExport");
    EXPECT_MISTAKE(d, add_collection(d, pipeline, NULL), "a pipeline as its existing collection");
    EXPECT_MISTAKE(d, add_collection(d, NULL, NULL), "pExistingCollection");
    EXPECT_MISTAKE(d, add_local(d, global_signature(t)), "must have D3D12_ROOT_SIGNATURE_FLAG_LOCAL_ROOT_SIGNATURE");
    EXPECT_MISTAKE(d, add_global(d, reading(t, 0)), "must not have");
    EXPECT_MISTAKE(d, ADD(d, RAYTRACING_PIPELINE_CONFIG, 32), "MaxTraceRecursionDepth of 32", "31");
    EXPECT_MISTAKE(d, ADD(d, RAYTRACING_PIPELINE_CONFIG, 2), "no ray tracing pipeline config", "two different");
    EXPECT_MISTAKE(d, ADD(d, RAYTRACING_SHADER_CONFIG, 4, 36), "MaxAttributeSizeInBytes of 36", "32");
    EXPECT_MISTAKE(d, associate(d, ADD(d, RAYTRACING_SHADER_CONFIG, 0, 8), NULL), "payload of 4 bytes", "is 0");
    EXPECT_MISTAKE(d, associate(d, ADD(d, RAYTRACING_SHADER_CONFIG, 8, 8), "miss"), "all must match");
    EXPECT_MISTAKE(d, associate(d, &d->subobjects[1], "nobody"), "the export \"nobody\"");
    EXPECT_MISTAKE(d, associate(d, &outside, NULL), "pSubobjects array");
    EXPECT_MISTAKE(d, associate_by_name(d, "nothing", "miss"), "the subobject \"nothing\"");
    EXPECT_MISTAKE(d, ADD(d, NODE_MASK, 2), "node mask 0x2");
    EXPECT_MISTAKE(d, add_subobject(d, 99, &sound, 4), "type 99");
    EXPECT_MISTAKE(
        d, (add_library(d, library, "first"), add_local(d, LOCAL_SIGNATURE(t, ROOT_UAV(0), ROOT_CONSTANTS(0, 1)))),
        "both its global and its local");
}

/* A zero digest is trusted, which lets the damage through to the reader of the library's tables. */
TEST(a_damaged_table_in_a_library_is_refused_or_harmless)
{
    D3D12_SHADER_BYTECODE library = load_shader(t, "linking.subobjects");
    const uint8_t *part = memmem(library.pShaderBytecode, library.BytecodeLength, "RDAT", 4);
    uint32_t size, refused = 0;
    memcpy(&size, part + 4, sizeof size);
    uint8_t *bytes = client_alloc(t, library.BytecodeLength);
    capture_messages();
    for (uint32_t offset = 0; offset < size; offset += 4) {
        memcpy(bytes, library.pShaderBytecode, library.BytecodeLength);
        memset(bytes + 4, 0, 16);
        memcpy(bytes + (part - (const uint8_t *)library.pShaderBytecode) + 8 + offset,
               &(uint32_t){ random_u32() >> random_below(32) }, 4);
        void *signature = NULL;
        HRESULT hr = ID3D12Device5_CreateRootSignature(t->device, 0, bytes, library.BytecodeLength,
                                                       &IID_ID3D12RootSignature, &signature);
        refused += FAILED(hr);
        if (signature)
            client_own(t, signature);
    }
    assert_true(refused > 10);
    EXPECT_MESSAGE(t, "RDAT part is corrupt");
}
