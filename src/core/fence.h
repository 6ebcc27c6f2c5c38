/* Fences, and the events that wait for them. Both begin with a struct counted. */
#pragma once

#include "core/device.h"
#include "util/thread.h"

/* References are held by whoever may still signal it. When the last goes, all that waits for it is let through. */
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
/* A file descriptor, which the caller closes, by which any process can open the fence. */
HRESULT weft_fence_export(struct fence *fence, int *file);
HRESULT weft_fence_import(struct weft_device *device, int file, struct fence **out);
/* Takes all of a removed device's fences to UINT64_MAX. */
void fences_complete(const struct weft_device *device);

/* An event for a thread of ours to block on: its bell rings once. NULL when out of memory. */
struct gate {
    struct event event;
    struct bell bell;
};
struct gate *gate_create(void);
