/* libdxcore.so's entry point, IDXCoreAdapterFactory and IDXCoreAdapterList. */
#include "api/dxcore/adapter.h"
#include "api/dxcore/dxcore.h"

struct adapter_list {
    struct object base;
    uint32_t count;
    struct adapter adapters[ADAPTERS_MAX];
};

static uint32_t METHOD list_GetAdapterCount(struct adapter_list *list) { return list->count; }
static bool METHOD list_IsStale(struct adapter_list *list) { return false; }

static HRESULT METHOD list_GetAdapter(struct adapter_list *list, uint32_t index, REFIID iid, void **out)
{
    clear_out(out);
    return index < list->count ? dxcore_adapter_create(&list->adapters[index], iid, out) : E_INVALIDARG;
}

static bool METHOD list_IsAdapterPreferenceSupported(struct adapter_list *list, uint32_t preference)
{
    return preference <= DXCORE_PREFER_HIGH_PERFORMANCE;
}

/* The user's choice, WEFT_ADAPTER, stays first whatever the program prefers. */
static HRESULT METHOD list_Sort(struct adapter_list *list, uint32_t count, const uint32_t *preferences)
{
    return count && preferences ? S_OK : FAIL(E_INVALIDARG, "Sort needs at least one preference");
}

static const IDXCoreAdapterListVtbl list_vtbl = {
    COM_UNKNOWN_SLOTS,
    COM_SLOT(list, GetAdapter),
    COM_SLOT(list, GetAdapterCount),
    COM_SLOT(list, IsStale),
    COM_SLOT(dxcore, GetFactory),
    COM_SLOT(list, Sort),
    COM_SLOT(list, IsAdapterPreferenceSupported),
};
static const struct object_class list_class = {
    "IDXCoreAdapterList",
    &list_vtbl,
    sizeof(struct adapter_list),
    .iids = { &IID_IDXCoreAdapterList },
};

static HRESULT METHOD factory_CreateAdapterList(struct object *factory, uint32_t count, const GUID *attributes,
                                                REFIID iid, void **out)
{
    clear_out(out);
    if (!count || !attributes)
        return FAIL(E_INVALIDARG, "CreateAdapterList needs at least one attribute");
    struct adapter_list *list = object_new(NULL, &list_class);
    if (!list)
        return E_OUTOFMEMORY;
    struct settings settings;
    HRESULT hr = weft_settings_read(&settings);
    if (SUCCEEDED(hr))
        hr = weft_adapter_find(&settings, NULL, list->adapters);
    while (count && dxcore_has_attribute(&attributes[count - 1]))
        count--;
    if (SUCCEEDED(hr) && !count)
        list->count = weft_adapters(&settings, list->adapters);
    return object_finish(&list->base, hr, iid, out);
}

static HRESULT METHOD factory_GetAdapterByLuid(struct object *factory, const LUID *luid, REFIID iid, void **out)
{
    clear_out(out);
    struct adapter adapter;
    HRESULT hr =
        luid ? weft_adapter_find(NULL, luid, &adapter) : FAIL(E_INVALIDARG, "GetAdapterByLuid: the LUID is null");
    return SUCCEEDED(hr) ? dxcore_adapter_create(&adapter, iid, out) : hr;
}

static bool METHOD factory_IsNotificationTypeSupported(struct object *factory, uint32_t type) { return false; }

static HRESULT METHOD factory_RegisterEventNotification(struct object *factory, IUnknown *object, uint32_t type,
                                                        void *callback, void *context, uint32_t *cookie)
{
    return FAIL(DXGI_ERROR_INVALID_CALL,
                "RegisterEventNotification: adapters never change, so there are no notifications");
}

static HRESULT METHOD factory_UnregisterEventNotification(struct object *factory, uint32_t cookie)
{
    return FAIL(E_INVALIDARG, "UnregisterEventNotification: cookie %u was never given out", cookie);
}

static const IDXCoreAdapterFactoryVtbl factory_vtbl = {
    COM_UNKNOWN_SLOTS,
    COM_SLOT(factory, CreateAdapterList),
    COM_SLOT(factory, GetAdapterByLuid),
    COM_SLOT(factory, IsNotificationTypeSupported),
    COM_SLOT(factory, RegisterEventNotification),
    COM_SLOT(factory, UnregisterEventNotification),
};
static const struct object_class factory_class = {
    "IDXCoreAdapterFactory",
    &factory_vtbl,
    sizeof(struct object),
    .iids = { &IID_IDXCoreAdapterFactory },
};

EXPORT HRESULT WINAPI DXCoreCreateAdapterFactory(REFIID iid, void **out)
{
    clear_out(out);
    struct object *factory = object_new(NULL, &factory_class);
    return factory ? object_finish(factory, S_OK, iid, out) : E_OUTOFMEMORY;
}

HRESULT METHOD dxcore_GetFactory(struct object *object, REFIID iid, void **out)
{
    return DXCoreCreateAdapterFactory(iid, out);
}
