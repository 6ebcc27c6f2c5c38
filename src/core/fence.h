/* Fences, and the events that wait for them. Both begin with a struct counted. */
#pragma once

#include "core/device.h"

struct fence;

struct event {
    struct counted counted;
    void (*signal)(struct event *event); /* From any thread. */
};

HRESULT weft_fence_create(struct weft_device *device, uint64_t value, struct fence **out);
uint64_t weft_fence_value(const struct fence *fence);
void weft_fence_signal(struct fence *fence, uint64_t value);
/* Signals the event once `needed` of the fences have reached their values. Without an event, blocks until then. */
HRESULT weft_fences_notify(struct fence *const *fences, const uint64_t *values, uint32_t count, uint32_t needed,
                           struct event *event);
