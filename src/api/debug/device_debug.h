/* A device's debug interfaces: ID3D12InfoQueue, which is always there, and ID3D12DebugDevice. */
#pragma once

#include "api/device.h"

HRESULT device_debug_create(struct device *device);
/* NULL is fine. */
void device_debug_destroy(struct device_debug *debug);
void *device_debug_interface(struct object *object, REFIID iid);
