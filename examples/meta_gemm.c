/* Multiplies two small matrices with the GEMM meta command, and prints the product.
 *
 *     cc meta_gemm.c $(pkg-config --cflags --libs weft) -o meta_gemm
 *
 * Objects live until the process ends. */
#define COBJMACROS
#include <wsl/winadapter.h>

#include <directx/d3d12.h>
#include <stdio.h>
#include <weft/meta_commands.h>

#define CHECK(call) (FAILED(call) ? fprintf(stderr, "failed: %s\n", #call), exit(1) : (void)0)

static ID3D12Device5 *device;
static ID3D12DescriptorHeap *heap;

static WEFT_TENSOR_DESC matrix(UINT64 rows, UINT64 columns)
{
    return (WEFT_TENSOR_DESC){ WEFT_DATA_FLOAT32, 0, 2, .Size = { rows, columns }, .Stride = { columns, 1 } };
}

/* A buffer that both the program and the device can read and write, with a view of it in that slot of the heap. */
static float *create_buffer(UINT count, UINT slot, D3D12_GPU_DESCRIPTOR_HANDLE *handle)
{
    D3D12_HEAP_PROPERTIES memory = { D3D12_HEAP_TYPE_CUSTOM, D3D12_CPU_PAGE_PROPERTY_WRITE_BACK, D3D12_MEMORY_POOL_L0 };
    D3D12_RESOURCE_DESC desc = { D3D12_RESOURCE_DIMENSION_BUFFER,
                                 .Width = count * sizeof(float),
                                 1,
                                 1,
                                 1,
                                 .SampleDesc.Count = 1,
                                 .Layout = D3D12_TEXTURE_LAYOUT_ROW_MAJOR,
                                 D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS };
    ID3D12Resource *buffer;
    CHECK(ID3D12Device5_CreateCommittedResource(device, &memory, 0, &desc, D3D12_RESOURCE_STATE_COMMON, NULL,
                                                &IID_ID3D12Resource, (void **)&buffer));

    UINT offset = slot * ID3D12Device5_GetDescriptorHandleIncrementSize(device, D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV);
    D3D12_CPU_DESCRIPTOR_HANDLE place = { ID3D12DescriptorHeap_GetCPUDescriptorHandleForHeapStart(heap).ptr + offset };
    D3D12_UNORDERED_ACCESS_VIEW_DESC view = { DXGI_FORMAT_R32_FLOAT, D3D12_UAV_DIMENSION_BUFFER,
                                              .Buffer.NumElements = count };
    ID3D12Device5_CreateUnorderedAccessView(device, buffer, NULL, &view, place);
    handle->ptr = ID3D12DescriptorHeap_GetGPUDescriptorHandleForHeapStart(heap).ptr + offset;
    void *mapped;
    CHECK(ID3D12Resource_Map(buffer, 0, NULL, &mapped));
    return mapped;
}

static void execute(ID3D12MetaCommand *command, const WEFT_TENSOR_EXECUTION *views)
{
    const D3D12_COMMAND_LIST_TYPE type = D3D12_COMMAND_LIST_TYPE_COMPUTE;
    ID3D12CommandQueue *queue;
    ID3D12CommandAllocator *allocator;
    ID3D12GraphicsCommandList4 *list;
    ID3D12Fence *fence;
    CHECK(ID3D12Device5_CreateCommandQueue(device, &(D3D12_COMMAND_QUEUE_DESC){ type }, &IID_ID3D12CommandQueue,
                                           (void **)&queue));
    CHECK(ID3D12Device5_CreateCommandAllocator(device, type, &IID_ID3D12CommandAllocator, (void **)&allocator));
    CHECK(ID3D12Device5_CreateCommandList(device, 0, type, allocator, NULL, &IID_ID3D12GraphicsCommandList4,
                                          (void **)&list));
    CHECK(ID3D12Device5_CreateFence(device, 0, 0, &IID_ID3D12Fence, (void **)&fence));

    ID3D12GraphicsCommandList4_SetDescriptorHeaps(list, 1, &heap);
    ID3D12GraphicsCommandList4_InitializeMetaCommand(list, command, NULL, 0);
    ID3D12GraphicsCommandList4_ExecuteMetaCommand(list, command, views, sizeof *views);
    CHECK(ID3D12GraphicsCommandList4_Close(list));
    ID3D12CommandQueue_ExecuteCommandLists(queue, 1, (ID3D12CommandList **)&list);
    CHECK(ID3D12CommandQueue_Signal(queue, fence, 1));
    CHECK(ID3D12Fence_SetEventOnCompletion(fence, 1, NULL));
    CHECK(ID3D12Device5_GetDeviceRemovedReason(device));
}

int main(void)
{
    static const float a[2][3] = { { 1, 2, 3 }, { 4, 5, 6 } }, b[3][2] = { { 7, 8 }, { 9, 10 }, { 11, 12 } };
    CHECK(D3D12CreateDevice(NULL, D3D_FEATURE_LEVEL_11_0, &IID_ID3D12Device5, (void **)&device));
    D3D12_DESCRIPTOR_HEAP_DESC heap_desc = { D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV, 3,
                                             D3D12_DESCRIPTOR_HEAP_FLAG_SHADER_VISIBLE };
    CHECK(ID3D12Device5_CreateDescriptorHeap(device, &heap_desc, &IID_ID3D12DescriptorHeap, (void **)&heap));

    WEFT_TENSOR_EXECUTION views = { 0 };
    memcpy(create_buffer(6, 0, &views.Inputs[0]), a, sizeof a);
    memcpy(create_buffer(6, 1, &views.Inputs[1]), b, sizeof b);
    const float *product = create_buffer(4, 2, &views.Output);

    WEFT_GEMM_CREATION gemm = { matrix(2, 3), matrix(3, 2),          .CIsNull = 1, .OutputDesc = matrix(2, 2),
                                .Alpha = 1,   .Activation.IsNull = 1 };
    ID3D12MetaCommand *command;
    CHECK(ID3D12Device5_CreateMetaCommand(device, &WEFT_META_GEMM, 0, &gemm, sizeof gemm, &IID_ID3D12MetaCommand,
                                          (void **)&command));
    execute(command, &views);
    printf("%g %g\n%g %g\n", product[0], product[1], product[2], product[3]);
}
