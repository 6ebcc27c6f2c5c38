#include "api/dxcore/adapter.h"

#include "api/dxcore/dxcore.h"

#include <stdio.h>

struct dxcore_adapter {
    struct object base;
    struct adapter core;
};

struct property {
    size_t size;
    union {
        uint64_t number;
        LUID luid;
        char text[sizeof(((struct adapter *)0)->name)];
    };
};

static uint64_t driver_version(void)
{
    uint64_t version = 0;
    char *text = (char *)weft_version();
    for (int shift = 48; shift && *text; shift -= 16, text += *text != 0)
        version |= (uint64_t)strtoul(text, &text, 10) << shift;
    return version;
}

/* The size is 0 for a property that is not known. weft has no PCI identity, so those are zeros. */
static struct property property_of(const struct adapter *adapter, uint32_t property)
{
    enum { WDDM_2_6 = 2600 };
    struct property result = { 0 };
    switch (property) {
    case DXCORE_INSTANCE_LUID:
        return (struct property){ sizeof(LUID), .luid = adapter->luid };
    case DXCORE_DRIVER_VERSION:
        return (struct property){ 8, .number = driver_version() };
    case DXCORE_DRIVER_DESCRIPTION:
        result.size = snprintf(result.text, sizeof result.text, "%s", adapter->name) + 1;
        return result;
    case DXCORE_HARDWARE_ID:
        return (struct property){ 16, .text = "" };
    case DXCORE_HARDWARE_ID_PARTS:
        return (struct property){ 20, .text = "" };
    case DXCORE_KMD_MODEL_VERSION:
        return (struct property){ 4, .number = WDDM_2_6 };
    case DXCORE_COMPUTE_PREEMPTION_GRANULARITY:
    case DXCORE_GRAPHICS_PREEMPTION_GRANULARITY:
        return (struct property){ 4, .number = 0 };
    case DXCORE_DEDICATED_ADAPTER_MEMORY:
        return (struct property){ 8, .number = adapter->dedicated_memory };
    case DXCORE_DEDICATED_SYSTEM_MEMORY:
        return (struct property){ 8, .number = 0 };
    case DXCORE_SHARED_SYSTEM_MEMORY:
        return (struct property){ 8, .number = adapter->shared_memory };
    case DXCORE_IS_HARDWARE: /* Programs pass over software adapters, and would be left with none. */
        return (struct property){ 1, .number = true };
    case DXCORE_IS_INTEGRATED:
        return (struct property){ 1, .number = adapter->unified_memory };
    case DXCORE_ACG_COMPATIBLE:
    case DXCORE_IS_DETACHABLE:
        return (struct property){ 1, .number = false };
    }
    return result;
}

static HRESULT give(const char *call, const void *value, size_t value_size, void *data, size_t size)
{
    if (!data)
        return FAIL(E_POINTER, "%s: the place for the result is null", call);
    if (size < value_size)
        return FAIL(E_INVALIDARG, "%s: the result takes %zu bytes, but there is room for %zu", call, value_size, size);
    memcpy(memset(data, 0, size), value, value_size);
    return S_OK;
}

bool dxcore_has_attribute(REFGUID attribute)
{
    return same_guid(attribute, &DXCORE_ADAPTER_ATTRIBUTE_D3D12_GRAPHICS) ||
           same_guid(attribute, &DXCORE_ADAPTER_ATTRIBUTE_D3D12_CORE_COMPUTE);
}

static bool METHOD adapter_IsValid(struct dxcore_adapter *adapter) { return true; }
static bool METHOD adapter_IsAttributeSupported(struct dxcore_adapter *adapter, REFGUID attribute)
{
    return dxcore_has_attribute(attribute);
}
static bool METHOD adapter_IsPropertySupported(struct dxcore_adapter *adapter, uint32_t property)
{
    return property < DXCORE_PROPERTY_COUNT;
}
static bool METHOD adapter_IsQueryStateSupported(struct dxcore_adapter *adapter, uint32_t state)
{
    return state < DXCORE_STATE_COUNT;
}
static bool METHOD adapter_IsSetStateSupported(struct dxcore_adapter *adapter, uint32_t state) { return false; }

static HRESULT METHOD adapter_GetProperty(struct dxcore_adapter *adapter, uint32_t property, size_t size, void *data)
{
    struct property value = property_of(&adapter->core, property);
    return value.size ? give("GetProperty", value.text, value.size, data, size) : DXGI_ERROR_INVALID_CALL;
}

static HRESULT METHOD adapter_GetPropertySize(struct dxcore_adapter *adapter, uint32_t property, size_t *size)
{
    struct property value = property_of(&adapter->core, property);
    return value.size ? give("GetPropertySize", &value.size, sizeof *size, size, sizeof *size)
                      : DXGI_ERROR_INVALID_CALL;
}

static HRESULT METHOD adapter_QueryState(struct dxcore_adapter *adapter, uint32_t state, size_t details_size,
                                         const void *details, size_t size, void *data)
{
    if (state == DXCORE_DRIVER_UPDATE_IN_PROGRESS)
        return give("QueryState", &(bool){ false }, sizeof(bool), data, size);
    if (state != DXCORE_MEMORY_BUDGET)
        return DXGI_ERROR_INVALID_CALL;
    const struct {
        uint32_t node, non_local;
    } *segment = details;
    if (!segment || details_size < sizeof *segment || segment->node)
        return FAIL(E_INVALIDARG, "QueryState: a memory budget needs node 0 and a segment group");
    const struct adapter *core = &adapter->core;
    uint64_t budget = core->unified_memory == !segment->non_local ? core->shared_memory : core->dedicated_memory;
    uint64_t budget_usage_available_reserved[4] = { budget };
    return give("QueryState", budget_usage_available_reserved, sizeof budget_usage_available_reserved, data, size);
}

static HRESULT METHOD adapter_SetState(struct dxcore_adapter *adapter, uint32_t state, size_t details_size,
                                       const void *details, size_t size, const void *data)
{
    return FAIL(DXGI_ERROR_UNSUPPORTED, "SetState: no state of the adapter can be set");
}

static const IDXCoreAdapterVtbl adapter_vtbl = {
    COM_UNKNOWN_SLOTS,
    COM_SLOT(adapter, IsValid),
    COM_SLOT(adapter, IsAttributeSupported),
    COM_SLOT(adapter, IsPropertySupported),
    COM_SLOT(adapter, GetProperty),
    COM_SLOT(adapter, GetPropertySize),
    COM_SLOT(adapter, IsQueryStateSupported),
    COM_SLOT(adapter, QueryState),
    COM_SLOT(adapter, IsSetStateSupported),
    COM_SLOT(adapter, SetState),
    COM_SLOT(dxcore, GetFactory),
};
static const struct object_class adapter_class = {
    "IDXCoreAdapter",
    &adapter_vtbl,
    sizeof(struct dxcore_adapter),
    .iids = { &IID_IDXCoreAdapter },
};

HRESULT dxcore_adapter_create(const struct adapter *adapter, REFIID iid, void **out)
{
    struct dxcore_adapter *object = object_new(NULL, &adapter_class);
    if (!object)
        return E_OUTOFMEMORY;
    object->core = *adapter;
    return object_finish(&object->base, S_OK, iid, out);
}
