#include "common.h"

void *query_interface(struct client *t, void *object, REFIID iid)
{
    void *result;
    EXPECT_OK(IUnknown_QueryInterface((IUnknown *)object, iid, &result));
    return client_own(t, result);
}

ULONG reference_count(void *object)
{
    IUnknown_AddRef((IUnknown *)object);
    return IUnknown_Release((IUnknown *)object);
}

struct adder adder_create(struct client *t)
{
    struct adder adder = { ROOT_SIGNATURE(t, 0, ROOT_CONSTANTS(0, 2), ROOT_UAV(0)) };
    adder.pipeline = client_compute_pipeline(t, adder.root, load_shader(t, "../api/add"));
    adder.sums = client_buffer(t, NULL, SUM_COUNT * sizeof(uint32_t));
    return adder;
}

void adder_bind(const struct adder *adder, ID3D12GraphicsCommandList4 *list)
{
    CALL(list, SetPipelineState, adder->pipeline);
    CALL(list, SetComputeRootSignature, adder->root);
    CALL(list, SetComputeRootUnorderedAccessView, 1, ADDRESS(adder->sums));
}

void adder_add(ID3D12GraphicsCommandList4 *list, uint32_t word, uint32_t value)
{
    CALL(list, SetComputeRoot32BitConstants, 0, 2, (uint32_t[]){ word, value }, 0);
    CALL(list, Dispatch, 1, 1, 1);
}

ID3D12GraphicsCommandList4 *new_list(struct client *t, D3D12_COMMAND_LIST_TYPE type)
{
    CREATE(t, ID3D12CommandAllocator, allocator, CreateCommandAllocator, type);
    CREATE(t, ID3D12GraphicsCommandList4, list, CreateCommandList, 0, type, allocator, NULL);
    return list;
}

ID3D12CommandQueue *new_queue(struct client *t, D3D12_COMMAND_LIST_TYPE type)
{
    CREATE(t, ID3D12CommandQueue, queue, CreateCommandQueue, &(D3D12_COMMAND_QUEUE_DESC){ type });
    return queue;
}

ID3D12Fence *new_fence(struct client *t, D3D12_FENCE_FLAGS flags)
{
    CREATE(t, ID3D12Fence, fence, CreateFence, 0, flags);
    return fence;
}

void close_and_execute(ID3D12CommandQueue *queue, ID3D12GraphicsCommandList4 *list)
{
    EXPECT_OK(CALL(list, Close));
    CALL(queue, ExecuteCommandLists, 1, (ID3D12CommandList **)&list);
}
