#include "api/debug/device_debug.h"

#include "api/debug/info_queue.h"

struct device_debug {
    struct info_queue messages;
    struct facet device, device1; /* ID3D12DebugDevice1 orders its methods differently. */
    D3D12_DEBUG_FEATURE features;
};

static struct device *device_of(const struct facet *facet) { return (struct device *)facet->object; }

static HRESULT METHOD debug_ReportLiveDeviceObjects(struct facet *facet, D3D12_RLDO_FLAGS flags)
{
    struct device *device = device_of(facet);
    uint32_t count = 0;
    pthread_mutex_lock(&device->lock);
    for (const struct object *child = device->children; child; child = child->next) {
        unsigned refs = child->refs;
        if (!refs && flags & D3D12_RLDO_IGNORE_INTERNAL)
            continue;
        count++;
        if (flags & D3D12_RLDO_DETAIL)
            WARN("still alive: %s at %p, with %u references", OBJECT_NAME(child), (const void *)child, refs);
    }
    pthread_mutex_unlock(&device->lock);
    if (count)
        WARN("still alive: %u objects of %s", count, OBJECT_NAME(device));
    return S_OK;
}

static D3D12_DEBUG_FEATURE METHOD debug_GetFeatureMask(struct facet *facet)
{
    return device_of(facet)->debug->features;
}

static HRESULT METHOD debug_SetFeatureMask(struct facet *facet, D3D12_DEBUG_FEATURE features)
{
    device_of(facet)->debug->features = features;
    return S_OK;
}

static HRESULT check_parameter(const char *call, D3D12_DEBUG_DEVICE_PARAMETER_TYPE type,
                               const D3D12_DEBUG_FEATURE *data, UINT size)
{
    if (type == D3D12_DEBUG_DEVICE_PARAMETER_FEATURE_FLAGS && data && size == sizeof *data)
        return S_OK;
    return FAIL(E_NOTIMPL, "%s: parameter %d with %u bytes%s; weft has only FEATURE_FLAGS, of %zu bytes", call, type,
                size, data ? "" : " at null", sizeof *data);
}

static HRESULT METHOD debug_SetDebugParameter(struct facet *facet, D3D12_DEBUG_DEVICE_PARAMETER_TYPE type,
                                              const D3D12_DEBUG_FEATURE *data, UINT size)
{
    HRESULT hr = check_parameter("SetDebugParameter", type, data, size);
    return SUCCEEDED(hr) ? debug_SetFeatureMask(facet, *data) : hr;
}

static HRESULT METHOD debug_GetDebugParameter(struct facet *facet, D3D12_DEBUG_DEVICE_PARAMETER_TYPE type,
                                              D3D12_DEBUG_FEATURE *data, UINT size)
{
    HRESULT hr = check_parameter("GetDebugParameter", type, data, size);
    if (SUCCEEDED(hr))
        *data = debug_GetFeatureMask(facet);
    return hr;
}

#define COMMON_SLOTS                                                                               \
    COM_FACET_SLOTS, COM_SLOT(debug, ReportLiveDeviceObjects), COM_SLOT(debug, SetDebugParameter), \
        COM_SLOT(debug, GetDebugParameter)
static const ID3D12DebugDevice1Vtbl device1_vtbl = { COMMON_SLOTS };
static const ID3D12DebugDevice2Vtbl device_vtbl = { COMMON_SLOTS, COM_SLOT(debug, SetFeatureMask),
                                                    COM_SLOT(debug, GetFeatureMask) };

HRESULT device_debug_create(struct device *device)
{
    struct device_debug *debug = device->debug = calloc(1, sizeof *debug);
    if (!debug)
        return FAIL(E_OUTOFMEMORY, "no memory for a device");
    info_queue_open(&debug->messages, &device->base, device->core->settings.debug);
    debug->device = (struct facet){ &device_vtbl, &device->base };
    debug->device1 = (struct facet){ &device1_vtbl, &device->base };
    return S_OK;
}

void device_debug_destroy(struct device_debug *debug)
{
    if (debug)
        info_queue_close(&debug->messages);
    free(debug);
}

void *device_debug_interface(struct object *object, REFIID iid)
{
    struct device *device = (struct device *)object;
    if (same_guid(iid, &IID_ID3D12InfoQueue) || same_guid(iid, &IID_ID3D12InfoQueue1))
        return &device->debug->messages;
    if (!device->core->settings.debug)
        return NULL;
    if (same_guid(iid, &IID_ID3D12DebugDevice) || same_guid(iid, &IID_ID3D12DebugDevice2))
        return &device->debug->device;
    return same_guid(iid, &IID_ID3D12DebugDevice1) ? &device->debug->device1 : NULL;
}
