/* Pipeline streams, cached blobs and pipeline libraries. */
#include "common.h"

static void expect_adds(struct client *t, struct adder adder, ID3D12PipelineState *pipeline)
{
    adder.pipeline = pipeline;
    adder_bind(&adder, t->list);
    adder_add(t->list, 1, 7);
    EXPECT_SUMS(t, adder, 0, 7);
}

struct compute_stream {
    D3D12_PIPELINE_STATE_SUBOBJECT_TYPE mask_type;
    UINT node_mask;
    D3D12_PIPELINE_STATE_SUBOBJECT_TYPE shader_type;
    D3D12_SHADER_BYTECODE shader;
};

TEST(a_stream_makes_a_pipeline_with_the_root_signature_in_its_shader)
{
    struct adder adder = adder_create(t);
    struct compute_stream stream = { D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_NODE_MASK, 1,
                                     D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_CS, load_shader(t, "add.embedded") };
    CREATE(t, ID3D12PipelineState, pipeline, CreatePipelineState,
           (&(D3D12_PIPELINE_STATE_STREAM_DESC){ sizeof stream, &stream }));
    CREATE(t, ID3D12RootSignature, root, CreateRootSignature, 0, stream.shader.pShaderBytecode,
           stream.shader.BytecodeLength);
    adder.root = root;
    expect_adds(t, adder, pipeline);
}

static void expect_stream_refused(struct client *t, void *stream, size_t size, const char *message)
{
    void *pipeline;
    EXPECT_RESULT(DEVICE(t, CreatePipelineState, (&(D3D12_PIPELINE_STATE_STREAM_DESC){ size, stream }),
                         &IID_ID3D12PipelineState, &pipeline),
                  E_INVALIDARG);
    EXPECT_MESSAGE(t, "CreatePipelineState", message);
}

TEST(a_bad_stream_is_refused)
{
    struct compute_stream stream = { D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_NODE_MASK, 0,
                                     D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_CS, load_shader(t, "add") };
    capture_messages();
    expect_stream_refused(t, &stream, sizeof stream, "needs a root signature");
    expect_stream_refused(t, &stream, sizeof stream - 4, "ends after 28 bytes");
    expect_stream_refused(t, &stream, 8, "a vertex shader or a compute shader");
    stream.shader_type = stream.mask_type;
    expect_stream_refused(t, &stream, sizeof stream, "second of its kind");
    stream.shader_type = 77;
    expect_stream_refused(t, &stream, sizeof stream, "byte 8 has type 77");
}

TEST(a_cached_blob_fits_only_its_own_pipeline)
{
    struct adder adder = adder_create(t);
    ID3DBlob *blob;
    EXPECT_OK(CALL(adder.pipeline, GetCachedBlob, &blob));
    client_own(t, blob);
    D3D12_COMPUTE_PIPELINE_STATE_DESC desc = {
        adder.root, load_shader(t, "add"), .CachedPSO = { CALL(blob, GetBufferPointer), CALL(blob, GetBufferSize) }
    };
    CREATE(t, ID3D12PipelineState, pipeline, CreateComputePipelineState, &desc);
    expect_adds(t, adder, pipeline);

    capture_messages();
    desc.pRootSignature = ROOT_SIGNATURE(t, 0, ROOT_CONSTANTS(0, 3), ROOT_UAV(0));
    EXPECT_RESULT(DEVICE(t, CreateComputePipelineState, &desc, &IID_ID3D12PipelineState, (void **)&pipeline),
                  E_INVALIDARG);
    EXPECT_MESSAGE(t, "another description");
    desc.CachedPSO.pCachedBlob = desc.CS.pShaderBytecode;
    EXPECT_RESULT(DEVICE(t, CreateComputePipelineState, &desc, &IID_ID3D12PipelineState, (void **)&pipeline),
                  D3D12_ERROR_DRIVER_VERSION_MISMATCH);
    EXPECT_MESSAGE(t, "another driver");
}

static uint8_t *stored_library(struct client *t, const struct adder *adder, size_t *size)
{
    CREATE(t, ID3D12PipelineLibrary, library, CreatePipelineLibrary, NULL, 0);
    EXPECT_OK(CALL(library, StorePipeline, L"s\u00fcm", adder->pipeline));
    uint8_t *bytes = client_alloc(t, *size = CALL(library, GetSerializedSize));
    EXPECT_OK(CALL(library, Serialize, bytes, *size));
    return bytes;
}

TEST(a_stored_library_gives_its_pipelines_back)
{
    struct adder adder = adder_create(t);
    size_t size;
    const uint8_t *bytes = stored_library(t, &adder, &size);
    CREATE(t, ID3D12PipelineLibrary, library, CreatePipelineLibrary, bytes, size);
    D3D12_COMPUTE_PIPELINE_STATE_DESC desc = { adder.root, load_shader(t, "add") };
    void *pipeline, *again;
    EXPECT_OK(CALL(library, LoadComputePipeline, L"s\u00fcm", &desc, &IID_ID3D12PipelineState, &pipeline));
    expect_adds(t, adder, client_own(t, pipeline));
    EXPECT_OK(CALL(library, LoadComputePipeline, L"s\u00fcm", &desc, &IID_ID3D12PipelineState, &again));
    assert_ptr_equal(client_own(t, again), pipeline);

    capture_messages();
    EXPECT_RESULT(CALL(library, LoadComputePipeline, L"other", &desc, &IID_ID3D12PipelineState, &again), E_INVALIDARG);
    EXPECT_NO_MESSAGE(t);
    EXPECT_RESULT(CALL(library, StorePipeline, L"s\u00fcm", adder.pipeline), E_INVALIDARG);
    EXPECT_MESSAGE(t, "already");
    desc.CS = load_shader(t, "add.embedded");
    EXPECT_RESULT(CALL(library, LoadComputePipeline, L"s\u00fcm", &desc, &IID_ID3D12PipelineState, &again),
                  E_INVALIDARG);
    EXPECT_MESSAGE(t, "another description");
}

TEST(a_library_with_any_byte_changed_or_missing_is_refused)
{
    struct adder adder = adder_create(t);
    size_t size;
    uint8_t *bytes = stored_library(t, &adder, &size);
    capture_messages();
    for (size_t i = 1; i < size; i++) {
        void *library;
        assert_true(FAILED(DEVICE(t, CreatePipelineLibrary, bytes, i, &IID_ID3D12PipelineLibrary, &library)));
        bytes[i] ^= 1;
        assert_true(FAILED(DEVICE(t, CreatePipelineLibrary, bytes, size, &IID_ID3D12PipelineLibrary, &library)));
        bytes[i] ^= 1;
    }
    EXPECT_MESSAGE(t, "damaged or cut short", "another driver", "start an empty one");
}

/* The sample has its own copy of the shader, whose bytes are part of what it stored. */
TEST(a_library_stored_by_the_first_release_still_opens)
{
    struct adder adder = adder_create(t);
    D3D12_COMPUTE_PIPELINE_STATE_DESC desc = { adder.root };
    desc.CS.pShaderBytecode =
        client_read_file(t, source_path(t, "samples/library-1-shader.bin"), &desc.CS.BytecodeLength);
    size_t size;
    const void *bytes = client_read_file(t, source_path(t, "samples/library-1.bin"), &size);
    CREATE(t, ID3D12PipelineLibrary, library, CreatePipelineLibrary, bytes, size);
    void *pipeline;
    EXPECT_OK(CALL(library, LoadComputePipeline, L"s\u00fcm", &desc, &IID_ID3D12PipelineState, &pipeline));
    expect_adds(t, adder, client_own(t, pipeline));
}
