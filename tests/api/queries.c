/* Queries, predication, immediate writes and ExecuteIndirect, with compute work. */
#include "common.h"

static ID3D12QueryHeap *new_queries(struct client *t, D3D12_QUERY_HEAP_TYPE type, UINT count)
{
    CREATE(t, ID3D12QueryHeap, heap, CreateQueryHeap, (&(D3D12_QUERY_HEAP_DESC){ type, count }));
    return heap;
}

TEST(timestamps_lie_in_order_between_two_readings_of_the_clock)
{
    ID3D12QueryHeap *heap = new_queries(t, D3D12_QUERY_HEAP_TYPE_TIMESTAMP, 3);
    ID3D12Resource *results = client_buffer(t, NULL, 24);
    UINT64 before, after, host, frequency;
    EXPECT_OK(CALL(t->queue, GetTimestampFrequency, &frequency));
    assert_int_equal(frequency, 1000000000);
    EXPECT_OK(CALL(t->queue, GetClockCalibration, &before, &host));
    LIST(t, EndQuery, heap, D3D12_QUERY_TYPE_TIMESTAMP, 1);
    LIST(t, EndQuery, heap, D3D12_QUERY_TYPE_TIMESTAMP, 2);
    LIST(t, ResolveQueryData, heap, D3D12_QUERY_TYPE_TIMESTAMP, 1, 2, results, 8);
    const uint64_t *times = client_read(t, results, 0, 24);
    EXPECT_OK(CALL(t->queue, GetClockCalibration, &after, &host));
    assert_int_equal(times[0], 0);
    assert_in_range(times[1], before, times[2]);
    assert_in_range(times[2], times[1], after);
}

TEST(overlapping_statistics_count_the_threads_between_their_own_ends)
{
    const D3D12_QUERY_TYPE type = D3D12_QUERY_TYPE_PIPELINE_STATISTICS;
    struct adder adder = adder_create(t);
    ID3D12QueryHeap *heap = new_queries(t, D3D12_QUERY_HEAP_TYPE_PIPELINE_STATISTICS, 2);
    const D3D12_QUERY_DATA_PIPELINE_STATISTICS want[] = { { .CSInvocations = 4 * (2 + 3) },
                                                          { .CSInvocations = 4 * (3 + 7) } };
    ID3D12Resource *results = client_buffer(t, NULL, sizeof want);
    adder_bind(&adder, t->list);
    adder_add(t->list, 0, 0);
    LIST(t, BeginQuery, heap, type, 0);
    LIST(t, Dispatch, 2, 1, 1);
    LIST(t, BeginQuery, heap, type, 1);
    LIST(t, Dispatch, 1, 3, 1);
    LIST(t, EndQuery, heap, type, 0);
    LIST(t, Dispatch, 1, 1, 7);
    LIST(t, EndQuery, heap, type, 1);
    LIST(t, ResolveQueryData, heap, type, 0, 2, results, 0);
    EXPECT_U32S(t, client_read(t, results, 0, sizeof want), want, sizeof want / 4);
}

TEST(mistakes_with_queries_fail_close)
{
    const D3D12_QUERY_TYPE type = D3D12_QUERY_TYPE_OCCLUSION;
    ID3D12QueryHeap *heap = new_queries(t, D3D12_QUERY_HEAP_TYPE_OCCLUSION, 2);
    ID3D12Resource *results = client_buffer(t, NULL, 16);
    capture_messages();
    LIST(t, BeginQuery, heap, type, 2);
    EXPECT_REFUSED(t, "BeginQuery", "query 2 is past the end", "has 2");
    LIST(t, EndQuery, heap, D3D12_QUERY_TYPE_TIMESTAMP, 0);
    EXPECT_REFUSED(t, "holds no queries of type 2");
    LIST(t, EndQuery, heap, type, 0);
    EXPECT_REFUSED(t, "has not begun");
    LIST(t, BeginQuery, heap, type, 0);
    LIST(t, BeginQuery, heap, type, 0);
    EXPECT_REFUSED(t, "has begun already", "a query is still open");
    LIST(t, ResolveQueryData, heap, type, 0, 2, results, 8);
    EXPECT_REFUSED(t, "16 bytes at offset 8 do not fit", "has 16");
    LIST(t, ResolveQueryData, heap, type, 0, 1, results, 4);
    EXPECT_REFUSED(t, "multiple of 8");
}

TEST(predication_reads_all_64_bits_once_and_ends_with_the_list)
{
    struct adder adder = adder_create(t);
    ID3D12Resource *values = client_buffer(t, (uint64_t[]){ 0, 1ull << 40 }, 16);
    adder_bind(&adder, t->list);
    for (uint32_t i = 0; i < 4; i++) {
        LIST(t, SetPredication, values, i / 2 * 8,
             i % 2 ? D3D12_PREDICATION_OP_NOT_EQUAL_ZERO : D3D12_PREDICATION_OP_EQUAL_ZERO);
        adder_add(t->list, i, 1);
    }
    LIST(t, WriteBufferImmediate, 1, (&(D3D12_WRITEBUFFERIMMEDIATE_PARAMETER){ ADDRESS(values) + 12, 0 }), NULL);
    adder_add(t->list, 3, 10);
    LIST(t, SetPredication, NULL, 0, 0);
    adder_add(t->list, 0, 100);
    LIST(t, SetPredication, values, 0, D3D12_PREDICATION_OP_EQUAL_ZERO);
    client_submit(t);
    adder_bind(&adder, t->list);
    adder_add(t->list, 0, 1000);
    EXPECT_SUMS(t, adder, 1100, 1, 1, 0);
}

TEST(immediate_writes_land_in_order)
{
    ID3D12Resource *words = client_buffer(t, NULL, 12);
    D3D12_WRITEBUFFERIMMEDIATE_PARAMETER writes[] = { { ADDRESS(words), 1 },
                                                      { ADDRESS(words) + 8, 2 },
                                                      { ADDRESS(words), 3 } };
    LIST(t, WriteBufferImmediate, 3, writes, ((D3D12_WRITEBUFFERIMMEDIATE_MODE[]){ 0, 1, 2 }));
    EXPECT_U32S(t, client_read(t, words, 0, 12), ((uint32_t[]){ 3, 0, 2 }), 3);
    capture_messages();
    writes[1].Dest += 2;
    LIST(t, WriteBufferImmediate, 3, writes, NULL);
    EXPECT_REFUSED(t, "write 1", "multiple of 4");
}

/* Packed, as ExecuteIndirect reads it, and with a gap before the next. */
struct __attribute__((packed)) add_command {
    uint32_t value;
    D3D12_GPU_VIRTUAL_ADDRESS sum;
    D3D12_DISPATCH_ARGUMENTS grid;
    uint32_t unused[3];
};

static const D3D12_INDIRECT_ARGUMENT_DESC add_arguments[] = {
    { D3D12_INDIRECT_ARGUMENT_TYPE_CONSTANT, .Constant = { 0, 1, 1 } },
    { D3D12_INDIRECT_ARGUMENT_TYPE_UNORDERED_ACCESS_VIEW, .UnorderedAccessView = { 1 } },
    { D3D12_INDIRECT_ARGUMENT_TYPE_DISPATCH },
};

static ID3D12CommandSignature *add_signature(struct client *t, const struct adder *adder)
{
    D3D12_COMMAND_SIGNATURE_DESC desc = { sizeof(struct add_command), COUNT(add_arguments), add_arguments };
    CREATE(t, ID3D12CommandSignature, signature, CreateCommandSignature, &desc, adder->root);
    return signature;
}

TEST(indirect_commands_set_root_arguments_and_stop_at_the_lower_count)
{
    enum { COMMANDS = 1500 };
    struct adder adder = adder_create(t);
    ID3D12CommandSignature *signature = add_signature(t, &adder);
    struct add_command *commands = client_alloc(t, COMMANDS * sizeof *commands);
    uint32_t want[SUM_COUNT] = { 0 };
    for (uint32_t i = 0; i < COMMANDS; i++) {
        uint32_t word = random_below(SUM_COUNT), value = random_below(1000), groups = random_below(3);
        commands[i] = (struct add_command){ value, ADDRESS(adder.sums) + 4 * word, { groups, 1, 1 } };
        want[word] += value * groups * ((i >= 1) + (i < 7) + (i < 900));
    }
    ID3D12Resource *arguments = client_upload_buffer(t, commands, COMMANDS * sizeof *commands);
    ID3D12Resource *counts = client_upload_buffer(t, (uint32_t[]){ 900, 7 }, 8);
    adder_bind(&adder, t->list);
    LIST(t, SetComputeRoot32BitConstant, 0, 0, 0);
    LIST(t, ExecuteIndirect, signature, COMMANDS - 1, arguments, sizeof *commands, NULL, 0);
    LIST(t, ExecuteIndirect, signature, 1000000, arguments, 0, counts, 4);
    LIST(t, ExecuteIndirect, signature, 900, arguments, 0, counts, 0);
    /* The value is zero afterwards, so this adds nothing. */
    LIST(t, SetComputeRootUnorderedAccessView, 1, ADDRESS(adder.sums));
    LIST(t, Dispatch, 1, 1, 1);
    EXPECT_SUMS(t, adder, want[0], want[1], want[2], want[3]);
}

TEST(an_incrementing_constant_numbers_the_commands)
{
    const D3D12_INDIRECT_ARGUMENT_DESC arguments[] = { { D3D12_INDIRECT_ARGUMENT_TYPE_INCREMENTING_CONSTANT },
                                                       { D3D12_INDIRECT_ARGUMENT_TYPE_DISPATCH } };
    struct adder adder = adder_create(t);
    CREATE(t, ID3D12CommandSignature, signature, CreateCommandSignature,
           (&(D3D12_COMMAND_SIGNATURE_DESC){ 12, 2, arguments }), adder.root);
    adder_bind(&adder, t->list);
    LIST(t, SetComputeRoot32BitConstant, 0, 10, 1);
    LIST(t, ExecuteIndirect, signature, 3, client_upload_buffer(t, (uint32_t[]){ 3, 1, 1, 1, 1, 1, 1, 2, 1 }, 36), 0,
         NULL, 0);
    EXPECT_SUMS(t, adder, 30, 10, 20);
}

TEST(indirect_commands_stay_inside_their_buffer)
{
    struct adder adder = adder_create(t);
    ID3D12CommandSignature *signature = add_signature(t, &adder);
    ID3D12Resource *arguments = client_upload_buffer(t, NULL, sizeof(struct add_command));
    capture_messages();
    LIST(t, ExecuteIndirect, signature, 1, arguments, 0, NULL, 0);
    EXPECT_REFUSED(t, "needs a compute pipeline");
    adder_bind(&adder, t->list);
    LIST(t, ExecuteIndirect, signature, 2, arguments, 0, NULL, 0);
    EXPECT_REFUSED(t, "60 bytes at offset 0 do not fit the argument buffer");
    adder_bind(&adder, t->list);
    LIST(t, ExecuteIndirect, signature, 9, arguments, 0, client_upload_buffer(t, &(uint32_t){ 2 }, 4), 0);
    EXPECT_RESULT(client_try_submit(t), DXGI_ERROR_INVALID_CALL);
    EXPECT_MESSAGE(t, "2 commands take 60 bytes", "has 36");
}

TEST(a_bad_command_signature_is_refused)
{
    struct adder adder = adder_create(t);
    const struct {
        D3D12_COMMAND_SIGNATURE_DESC desc;
        ID3D12RootSignature *root;
        const char *message;
    } cases[] = {
        { { 24, 2, add_arguments }, adder.root, "comes last" },
        { { 20, 3, add_arguments }, adder.root, "at least the 24 bytes" },
        { { 24, 3, add_arguments }, NULL, "needs the global root signature" },
        { { 24, 3, add_arguments }, ROOT_SIGNATURE(t, 0, ROOT_CONSTANTS(0, 1)), "do not fit parameter 0" },
    };
    capture_messages();
    for (size_t i = 0; i < COUNT(cases); i++) {
        void *signature;
        EXPECT_RESULT(
            DEVICE(t, CreateCommandSignature, &cases[i].desc, cases[i].root, &IID_ID3D12CommandSignature, &signature),
            E_INVALIDARG);
        EXPECT_MESSAGE(t, "CreateCommandSignature", cases[i].message);
    }
}
