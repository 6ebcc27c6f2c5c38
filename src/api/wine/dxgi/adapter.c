/* IDXGIAdapter4. No adapter has the software flag: programs pass over those that do, and would be left with none. */
#include "api/wine/dxgi/dxgi.h"

struct dxgi_adapter {
    struct dxgi_object base;
    struct adapter core;
};

/* Each version of the description extends the one before. */
static HRESULT give_desc(const struct adapter *adapter, void *to, size_t size)
{
    DXGI_ADAPTER_DESC3 desc = {
        .DedicatedVideoMemory = adapter->dedicated_memory,
        .SharedSystemMemory = adapter->shared_memory,
        .AdapterLuid = adapter->luid,
    };
    MultiByteToWideChar(CP_UTF8, 0, adapter->name, -1, desc.Description, COUNT(desc.Description));
    return dxgi_give("GetDesc", to, &desc, size);
}

static HRESULT METHOD adapter_GetDesc(struct dxgi_adapter *adapter, DXGI_ADAPTER_DESC *desc)
{
    return give_desc(&adapter->core, desc, sizeof *desc);
}
static HRESULT METHOD adapter_GetDesc1(struct dxgi_adapter *adapter, DXGI_ADAPTER_DESC1 *desc)
{
    return give_desc(&adapter->core, desc, sizeof *desc);
}
static HRESULT METHOD adapter_GetDesc2(struct dxgi_adapter *adapter, DXGI_ADAPTER_DESC2 *desc)
{
    return give_desc(&adapter->core, desc, sizeof *desc);
}
static HRESULT METHOD adapter_GetDesc3(struct dxgi_adapter *adapter, DXGI_ADAPTER_DESC3 *desc)
{
    return give_desc(&adapter->core, desc, sizeof *desc);
}

static HRESULT METHOD adapter_EnumOutputs(struct dxgi_adapter *adapter, UINT index, IDXGIOutput **out)
{
    clear_out((void **)out);
    return index == 0 ? dxgi_output_create(&adapter->base.base, out) : DXGI_ERROR_NOT_FOUND;
}

/* Programs ask about IDXGIDevice to learn the driver's version. */
static HRESULT METHOD adapter_CheckInterfaceSupport(struct dxgi_adapter *adapter, REFGUID guid, LARGE_INTEGER *version)
{
    if (!guid || !same_guid(guid, &IID_IDXGIDevice))
        return DXGI_ERROR_UNSUPPORTED;
    if (version)
        version->QuadPart = WEFT_DRIVER_VERSION;
    return S_OK;
}

static HRESULT METHOD adapter_QueryVideoMemoryInfo(struct dxgi_adapter *adapter, UINT node,
                                                   DXGI_MEMORY_SEGMENT_GROUP group, DXGI_QUERY_VIDEO_MEMORY_INFO *info)
{
    if (node || (UINT)group > DXGI_MEMORY_SEGMENT_GROUP_NON_LOCAL)
        return FAIL(E_INVALIDARG,
                    "QueryVideoMemoryInfo: node %u, segment group %d; there are node 0 and groups 0 and 1", node,
                    group);
    const struct adapter *core = &adapter->core;
    bool shared = core->unified_memory == (group == DXGI_MEMORY_SEGMENT_GROUP_LOCAL);
    return GIVE(info, { .Budget = shared ? core->shared_memory : core->dedicated_memory });
}

static HRESULT METHOD adapter_SetVideoMemoryReservation(struct dxgi_adapter *adapter, UINT node,
                                                        DXGI_MEMORY_SEGMENT_GROUP group, UINT64 bytes)
{
    return bytes ? FAIL(DXGI_ERROR_INVALID_CALL, "SetVideoMemoryReservation: no memory is available for reservation")
                 : S_OK;
}

static const IDXGIAdapter4Vtbl adapter_vtbl = {
    DXGI_OBJECT_SLOTS,
    COM_SLOT(adapter, GetDesc),
    COM_SLOT(adapter, GetDesc1),
    COM_SLOT(adapter, GetDesc2),
    COM_SLOT(adapter, GetDesc3),
    COM_SLOT(adapter, EnumOutputs),
    COM_SLOT(adapter, CheckInterfaceSupport),
    COM_SLOT(adapter, QueryVideoMemoryInfo),
    COM_SLOT(adapter, SetVideoMemoryReservation),
    .RegisterHardwareContentProtectionTeardownStatusEvent = (void *)dxgi_register_event,
    .UnregisterHardwareContentProtectionTeardownStatus = (void *)dxgi_unregister,
    .RegisterVideoMemoryBudgetChangeNotificationEvent = (void *)dxgi_register_event,
    .UnregisterVideoMemoryBudgetChangeNotification = (void *)dxgi_unregister,
};
static const struct object_class adapter_class = {
    "IDXGIAdapter",
    &adapter_vtbl,
    sizeof(struct dxgi_adapter),
    dxgi_object_destroy,
    .iids = { &IID_IDXGIObject, &IID_IDXGIAdapter, &IID_IDXGIAdapter1, &IID_IDXGIAdapter2, &IID_IDXGIAdapter3,
              &IID_IDXGIAdapter4 },
};

HRESULT dxgi_adapter_create(struct object *factory, const struct adapter *adapter, REFIID iid, void **out)
{
    struct dxgi_adapter *object = dxgi_object_new(factory, &adapter_class);
    if (!object)
        return E_OUTOFMEMORY;
    object->core = *adapter;
    return object_finish(&object->base.base, S_OK, iid, out);
}
