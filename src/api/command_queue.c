#include "api/command_queue.h"

#include "api/device_methods.h"
#include "api/fence.h"
#include "api/resource_methods.h"

enum { TICKS_PER_SECOND = 1000000000 };

static HRESULT check_list(const struct command_queue *queue, const struct command_list *list, UINT index)
{
    const char *problem = !list                                          ? "is no command list"
                          : list->open                                   ? "is still recording; Close it first"
                          : list->base.device != queue->base.device      ? "belongs to another device"
                          : list->type != queue->desc.Type               ? "is not of the queue's type"
                          : FAILED(weft_recorder_status(list->recorder)) ? "failed to close"
                                                                         : NULL;
    if (!problem)
        return S_OK;
    return FAIL(DXGI_ERROR_INVALID_CALL, "ExecuteCommandLists on %s: list %u, %s, %s", OBJECT_NAME(queue), index,
                OBJECT_NAME(list), problem);
}

static void METHOD queue_ExecuteCommandLists(struct command_queue *queue, UINT count, ID3D12CommandList *const *lists)
{
    if (!count)
        return;
    struct recorder **recorders = malloc(count * sizeof *recorders);
    HRESULT hr = recorders ? S_OK : FAIL(E_OUTOFMEMORY, "ExecuteCommandLists: no memory for %u lists", count);
    for (UINT i = 0; i < count && SUCCEEDED(hr); i++) {
        struct command_list *list = lists ? command_list_from(lists[i]) : NULL;
        if (SUCCEEDED(hr = check_list(queue, list, i)))
            recorders[i] = list->recorder;
    }
    if (SUCCEEDED(hr))
        hr = weft_queue_execute(queue->core, recorders, count);
    if (FAILED(hr))
        device_fail(queue->base.device, hr);
    free(recorders);
}

/* Markers are for capture tools, and mean nothing to the device. */
static void METHOD queue_SetMarker(struct command_queue *queue, UINT metadata, const void *data, UINT size) {}
static void METHOD queue_BeginEvent(struct command_queue *queue, UINT metadata, const void *data, UINT size) {}
static void METHOD queue_EndEvent(struct command_queue *queue) {}

static HRESULT METHOD queue_Signal(struct command_queue *queue, ID3D12Fence *fence, UINT64 value)
{
    struct fence *core = fence_from(fence);
    return core ? weft_queue_signal(queue->core, core, value)
                : FAIL(E_INVALIDARG, "Signal on %s needs a fence", OBJECT_NAME(queue));
}

static HRESULT METHOD queue_Wait(struct command_queue *queue, ID3D12Fence *fence, UINT64 value)
{
    struct fence *core = fence_from(fence);
    return core ? weft_queue_wait(queue->core, core, value)
                : FAIL(E_INVALIDARG, "Wait on %s needs a fence", OBJECT_NAME(queue));
}

static HRESULT METHOD queue_GetTimestampFrequency(struct command_queue *queue, UINT64 *frequency)
{
    if (!frequency)
        return FAIL(E_INVALIDARG, "GetTimestampFrequency: the place for the result is null");
    *frequency = TICKS_PER_SECOND;
    return S_OK;
}

static HRESULT METHOD queue_GetClockCalibration(struct command_queue *queue, UINT64 *device_time, UINT64 *host_time)
{
    if (!device_time || !host_time)
        return FAIL(E_INVALIDARG, "GetClockCalibration: a place for a result is null");
    struct weft_device *device = queue->base.device->core;
    *device_time = device->backend->now(device);
    *host_time = abi_host_clock();
    return S_OK;
}

static COM_RETURNING(D3D12_COMMAND_QUEUE_DESC, queue_GetDesc, struct command_queue *queue) { COM_RETURN(queue->desc); }

static void queue_destroy(struct object *object) { weft_queue_destroy(((struct command_queue *)object)->core); }

static const ID3D12CommandQueueVtbl queue_vtbl = {
    COM_DEVICE_CHILD_SLOTS,
    COM_SLOT(queue, UpdateTileMappings),
    COM_SLOT(queue, CopyTileMappings),
    COM_SLOT(queue, ExecuteCommandLists),
    COM_SLOT(queue, SetMarker),
    COM_SLOT(queue, BeginEvent),
    COM_SLOT(queue, EndEvent),
    COM_SLOT(queue, Signal),
    COM_SLOT(queue, Wait),
    COM_SLOT(queue, GetTimestampFrequency),
    COM_SLOT(queue, GetClockCalibration),
    COM_SLOT(queue, GetDesc),
};
static const struct object_class queue_class = {
    "ID3D12CommandQueue",
    &queue_vtbl,
    sizeof(struct command_queue),
    queue_destroy,
    .iids = { &IID_ID3D12CommandQueue, &IID_ID3D12Pageable },
};

struct command_queue *command_queue_from(const void *queue) { return object_from(queue, &queue_class); }

HRESULT METHOD device_CreateCommandQueue(struct device *device, const D3D12_COMMAND_QUEUE_DESC *desc, REFIID iid,
                                         void **out)
{
    HRESULT hr = device_begin_create(device, "CreateCommandQueue", desc ? desc->NodeMask : 0, out);
    if (FAILED(hr))
        return hr;
    if (!desc || (uint32_t)desc->Type > D3D12_COMMAND_LIST_TYPE_COPY || desc->Type == D3D12_COMMAND_LIST_TYPE_BUNDLE)
        return FAIL(E_INVALIDARG, "CreateCommandQueue needs a description whose Type is DIRECT, COMPUTE or COPY");
    struct command_queue *queue = object_new(device, &queue_class);
    if (!queue)
        return E_OUTOFMEMORY;
    queue->desc = *desc;
    queue->desc.NodeMask = 1;
    return object_finish(&queue->base, weft_queue_create(device->core, &queue->core), iid, out);
}

HRESULT METHOD device_CreateCommandQueue1(struct device *device, const D3D12_COMMAND_QUEUE_DESC *desc,
                                          const IID *creator_id, REFIID iid, void **out)
{
    return device_CreateCommandQueue(device, desc, iid, out);
}
