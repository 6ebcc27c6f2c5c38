#include "core/device.h"

void weft_device_remove(struct weft_device *device, HRESULT reason)
{
    HRESULT expected = S_OK;
    atomic_compare_exchange_strong(&device->removed, &expected, reason);
}
