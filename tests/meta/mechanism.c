/* Enumeration, creation and recording of meta commands, and Identity. */
#include "client/meta.h"
#include "harness/test.h"

#include <string.h>
#include <wchar.h>

enum { CREATION, INITIALIZATION, EXECUTION };

static const struct {
    const GUID *id;
    const wchar_t *name;
    UINT sizes[3];
} commands[] = {
    { &WEFT_META_IDENTITY, L"Identity", { 8, 0, 16 } },
    { &WEFT_META_GEMM, L"GEMM (", { 712, 40, 48 } },
    { &WEFT_META_CONVOLUTION, L"Conv (", { 856, 40, 48 } },
    { &WEFT_META_DIRECT_STORAGE, L"DirectStorage", { 32, 0, 88 } },
};

TEST(enumeration_fills_what_fits_and_gives_the_full_count)
{
    D3D12_META_COMMAND_DESC descs[COUNT(commands)] = { 0 };
    UINT count = 1;
    EXPECT_OK(ID3D12Device5_EnumerateMetaCommands(t->device, &count, descs));
    assert_int_equal(count, COUNT(commands));
    assert_null(descs[1].Name);
    EXPECT_OK(ID3D12Device5_EnumerateMetaCommands(t->device, &count, descs));
    for (size_t i = 0; i < count; i++) {
        assert_memory_equal(&descs[i].Id, commands[i].id, sizeof(GUID));
        assert_int_equal(wcsncmp(descs[i].Name, commands[i].name, wcslen(commands[i].name)), 0);
    }
    capture_messages();
    EXPECT_RESULT(ID3D12Device5_EnumerateMetaCommands(t->device, NULL, descs), E_INVALIDARG);
}

static D3D12_META_COMMAND_PARAMETER_DESC *list_parameters(struct client *t, const GUID *id, int stage, UINT *size,
                                                          UINT *count)
{
    EXPECT_OK(ID3D12Device5_EnumerateMetaCommandParameters(t->device, id, stage, NULL, count, NULL));
    D3D12_META_COMMAND_PARAMETER_DESC *parameters = client_alloc(t, (*count + 1) * sizeof *parameters);
    EXPECT_OK(ID3D12Device5_EnumerateMetaCommandParameters(t->device, id, stage, size, count, parameters));
    return parameters;
}

TEST(parameters_are_packed_and_fill_their_structures)
{
    for (size_t i = 0; i < 3 * COUNT(commands); i++) {
        UINT size, count, offset = 0;
        const D3D12_META_COMMAND_PARAMETER_DESC *parameters =
            list_parameters(t, commands[i / 3].id, i % 3, &size, &count);
        for (UINT j = 0; j < count; j++) {
            assert_int_equal(parameters[j].StructureOffset, offset);
            offset += parameters[j].Type == D3D12_META_COMMAND_PARAMETER_TYPE_FLOAT ? 4 : 8;
        }
        assert_int_equal(offset, size);
        assert_int_equal(size, commands[i / 3].sizes[i % 3]);
    }
}

TEST(parameters_are_where_clients_and_the_header_put_them)
{
#define PLACE(id, stage, type, member, name, offset) \
    { &WEFT_META_##id, stage, L##name, offset, offsetof(WEFT_##type, member) }
    static const struct {
        const GUID *id;
        int stage;
        const wchar_t *name;
        UINT offset, in_header;
    } places[] = {
        PLACE(GEMM, CREATION, GEMM_CREATION, BDesc.Stride[1], "BDesc.Stride[1]", 232),
        PLACE(GEMM, CREATION, GEMM_CREATION, OutputDesc, "OutputDesc.DataType", 488),
        PLACE(GEMM, CREATION, GEMM_CREATION, Beta, "Attributes.Beta", 676),
        PLACE(GEMM, CREATION, GEMM_CREATION, Activation.IsNull, "Attributes.Activation.IsNull", 696),
        PLACE(GEMM, EXECUTION, TENSOR_EXECUTION, Output, "OutputResource", 24),
        PLACE(CONVOLUTION, CREATION, CONVOLUTION_CREATION, EndPadding, "Attributes.EndPadding[0]", 744),
        PLACE(CONVOLUTION, CREATION, CONVOLUTION_CREATION, GroupCount, "Attributes.GroupCount", 816),
        PLACE(CONVOLUTION, INITIALIZATION, TENSOR_INITIALIZATION, Temporary, "TemporaryResource", 32),
        PLACE(DIRECT_STORAGE, EXECUTION, STORAGE_EXECUTION, StreamCount, "StreamCount", 64),
    };
    for (size_t i = 0; i < COUNT(places); i++) {
        UINT size, count;
        const D3D12_META_COMMAND_PARAMETER_DESC *parameter =
            list_parameters(t, places[i].id, places[i].stage, &size, &count);
        while (parameter->Name && wcscmp(parameter->Name, places[i].name) != 0)
            parameter++;
        assert_int_equal(parameter->StructureOffset, places[i].offset);
        assert_int_equal(places[i].in_header, places[i].offset);
    }
}

TEST(identity_copies_with_the_parameters_that_were_recorded)
{
    const uint32_t data[] = { 1, 2, 3, 4 };
    ID3D12Resource *output = client_buffer(t, NULL, sizeof data);
    ID3D12MetaCommand *command = client_meta_command(t, &WEFT_META_IDENTITY, &(WEFT_IDENTITY_CREATION){ 12 }, 8);
    assert_int_equal(ID3D12MetaCommand_GetRequiredParameterResourceSize(command, (int)EXECUTION, 1), 12);
    WEFT_IDENTITY_EXECUTION buffers = { ADDRESS(client_buffer(t, data, sizeof data)), ADDRESS(output) };
    ID3D12GraphicsCommandList4_InitializeMetaCommand(t->list, command, NULL, 0);
    ID3D12GraphicsCommandList4_ExecuteMetaCommand(t->list, command, &buffers, sizeof buffers);
    memset(&buffers, 0, sizeof buffers);
    client_drop(t, command);
    EXPECT_U32S(t, client_read(t, output, 0, sizeof data), ((uint32_t[]){ 1, 2, 3, 0 }), 4);
}

TEST(wrong_guids_and_sizes_are_explained)
{
    uint64_t parameters[4] = { 1 << 30 };
    void *out;
    capture_messages();
    EXPECT_RESULT(
        ID3D12Device5_CreateMetaCommand(t->device, &IID_ID3D12Device, 0, parameters, 8, &IID_ID3D12MetaCommand, &out),
        E_INVALIDARG);
    EXPECT_MESSAGE(t, "CreateMetaCommand", "no meta command");
    EXPECT_RESULT(ID3D12Device5_CreateMetaCommand(t->device, &WEFT_META_IDENTITY, 0, parameters, 16,
                                                  &IID_ID3D12MetaCommand, &out),
                  E_INVALIDARG);
    EXPECT_MESSAGE(t, "Identity", "CreationParametersDataSizeInBytes is 16", "must be 8");
    EXPECT_RESULT(
        ID3D12Device5_CreateMetaCommand(t->device, &WEFT_META_IDENTITY, 1, parameters, 8, &IID_ID3D12MetaCommand, NULL),
        S_FALSE);

    ID3D12MetaCommand *command = client_meta_command(t, &WEFT_META_IDENTITY, parameters, 8);
    ID3D12GraphicsCommandList4_ExecuteMetaCommand(t->list, command, parameters, 8);
    EXPECT_RESULT(client_try_submit(t), E_INVALIDARG);
    EXPECT_MESSAGE(t, "ExecuteMetaCommand of Identity", "ExecutionParametersDataSizeInBytes is 8", "must be 16");
}

TEST(a_buffer_that_is_too_small_is_named)
{
    ID3D12MetaCommand *command = client_meta_command(t, &WEFT_META_IDENTITY, &(WEFT_IDENTITY_CREATION){ 1 << 20 }, 8);
    WEFT_IDENTITY_EXECUTION buffers = { ADDRESS(client_buffer(t, NULL, 1 << 20)), ADDRESS(client_buffer(t, NULL, 16)) };
    ID3D12GraphicsCommandList4_ExecuteMetaCommand(t->list, command, &buffers, sizeof buffers);
    capture_messages();
    assert_true(FAILED(client_try_submit(t)));
    EXPECT_MESSAGE(t, "Identity: OutputBuffer", "1048576 bytes");
}
