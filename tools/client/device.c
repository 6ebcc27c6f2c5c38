/* Loading a Direct3D 12 library, and running command lists on its device. */
#include "client/private.h"

#include <time.h>

static void create_list(struct client *client, ID3D12CommandAllocator **allocator, ID3D12GraphicsCommandList4 **list)
{
    CHECK(client, ID3D12Device5_CreateCommandAllocator(client->device, D3D12_COMMAND_LIST_TYPE_DIRECT,
                                                       &IID_ID3D12CommandAllocator, (void **)allocator));
    client_own(client, *allocator);
    CHECK(client, ID3D12Device5_CreateCommandList(client->device, 0, D3D12_COMMAND_LIST_TYPE_DIRECT, *allocator, NULL,
                                                  &IID_ID3D12GraphicsCommandList4, (void **)list));
    client_own(client, *list);
}

void client_open(struct client *client, const char *library)
{

    client_load_library(client, library);
    PFN_D3D12_CREATE_DEVICE D3D12CreateDevice = client_symbol(client, "D3D12CreateDevice");
    CHECK(client, D3D12CreateDevice(NULL, D3D_FEATURE_LEVEL_11_0, &IID_ID3D12Device5, (void **)&client->device));
    client_own(client, client->device);
    CHECK(client, ID3D12Device5_CreateCommandQueue(client->device, &(D3D12_COMMAND_QUEUE_DESC){ 0 },
                                                   &IID_ID3D12CommandQueue, (void **)&client->queue));
    client_own(client, client->queue);
    CHECK(client, ID3D12Device5_CreateFence(client->device, 0, 0, &IID_ID3D12Fence, (void **)&client->fence));
    client_own(client, client->fence);
    create_list(client, &client->allocator, &client->list);
    create_list(client, &client->transfer_allocator, &client->transfer_list);
}

void client_close(struct client *client)
{
    if (client->views)
        ID3D12DescriptorHeap_Release(client->views);
    if (client->samplers)
        ID3D12DescriptorHeap_Release(client->samplers);
    client_release_owned(client);
    *client = (struct client){ .fail = client->fail };
}

double client_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

HRESULT client_wait(struct client *client, ID3D12CommandQueue *queue)
{
    HRESULT result = ID3D12CommandQueue_Signal(queue, client->fence, ++client->fence_value);
    if (SUCCEEDED(result))
        result = ID3D12Fence_SetEventOnCompletion(client->fence, client->fence_value, NULL);
    HRESULT removed = ID3D12Device5_GetDeviceRemovedReason(client->device);
    return FAILED(removed) ? removed : result;
}

static HRESULT submit(struct client *client, ID3D12CommandAllocator **allocator, ID3D12GraphicsCommandList4 **list,
                      double *seconds)
{
    HRESULT result = ID3D12GraphicsCommandList4_Close(*list);
    if (FAILED(result)) {
        /* A list that failed to close can never be reset. */
        create_list(client, allocator, list);
        return result;
    }
    double start = client_seconds();
    ID3D12CommandQueue_ExecuteCommandLists(client->queue, 1, (ID3D12CommandList **)list);
    result = client_wait(client, client->queue);
    *seconds = client_seconds() - start;
    if (SUCCEEDED(result))
        result = ID3D12CommandAllocator_Reset(*allocator);
    return FAILED(result) ? result : ID3D12GraphicsCommandList4_Reset(*list, *allocator, NULL);
}

HRESULT client_try_submit(struct client *client)
{
    return submit(client, &client->allocator, &client->list, &(double){ 0 });
}

double client_submit(struct client *client)
{
    double seconds = 0;
    client_check(client, submit(client, &client->allocator, &client->list, &seconds), "running a command list");
    return seconds;
}

void client_submit_transfer(struct client *client)
{
    client_check(client, submit(client, &client->transfer_allocator, &client->transfer_list, &(double){ 0 }),
                 "running a copy or a build");
}

void client_transition(ID3D12GraphicsCommandList4 *list, ID3D12Resource *resource, D3D12_RESOURCE_STATES before,
                       D3D12_RESOURCE_STATES after)
{
    D3D12_RESOURCE_BARRIER barrier = {
        .Transition = { resource, D3D12_RESOURCE_BARRIER_ALL_SUBRESOURCES, before, after },
    };
    if (before != after)
        ID3D12GraphicsCommandList4_ResourceBarrier(list, 1, &barrier);
}

void client_uav_barrier(ID3D12GraphicsCommandList4 *list)
{
    ID3D12GraphicsCommandList4_ResourceBarrier(list, 1, &(D3D12_RESOURCE_BARRIER){ D3D12_RESOURCE_BARRIER_TYPE_UAV });
}
