/* ID3D12Device. Its methods are declared by family, in the *_methods.h files. */
#pragma once

#include "api/object.h"
#include "core/device.h"

#include <pthread.h>

struct device {
    struct object base;
    struct weft_device *core;
    pthread_mutex_t lock;
    struct object *children; /* Under the lock. */
    struct device_debug *debug;
    struct facet configuration;
    bool independent;
    struct device *next; /* Among the process's devices. */
};

struct device_request {
    bool debug;
    bool independent; /* Otherwise the process's device for that adapter and those settings, if it still works. */
};
HRESULT device_create(IUnknown *adapter, D3D_FEATURE_LEVEL level, struct device_request request, REFIID iid,
                      void **out);
/* How a creation call begins: clears `out`, and fails on a removed device or a node that is not there. */
HRESULT device_begin_create(struct device *device, const char *call, UINT node_mask, void **out);

/* A method that returns nothing reports a mistake that could corrupt memory by removing the device, as in
 * device_fail(device, FAIL(DXGI_ERROR_INVALID_CALL, ...)). */
static inline void device_fail(struct device *device, HRESULT failure) { weft_device_remove(device->core, failure); }
