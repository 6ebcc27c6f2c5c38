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
};

/* A method that returns nothing reports a mistake that could corrupt memory by removing the device, as in
 * device_fail(device, FAIL(DXGI_ERROR_INVALID_CALL, ...)). */
static inline void device_fail(struct device *device, HRESULT failure) { weft_device_remove(device->core, failure); }
