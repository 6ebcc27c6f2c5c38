#include "core/fence.h"

#include "core/shared_value.h"
#include "util/log.h"

/* One fence's part in a wait. */
struct waiter {
    struct waiter *next, **link; /* `link` is NULL once it has left the fence's list. */
    struct wait *wait;
    uint64_t value;
};

struct wait {
    struct event *event;
    uint32_t needed, count;
    struct waiter waiters[];
};

struct fence {
    struct counted counted;
    struct weft_device *device;
    _Atomic uint64_t value;
    struct shared_value *_Atomic shared; /* Which then has the true value. */
    struct waiter *waiters;
    struct fence *next, **link;
};

/* One lock for all, since a wait may span fences and devices. Nothing blocks while it is held. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct fence *all_fences;

static void leave(struct waiter *waiter)
{
    if (waiter->link && (*waiter->link = waiter->next))
        waiter->next->link = waiter->link;
    waiter->link = NULL;
}

static void end_wait(struct wait *wait)
{
    for (uint32_t i = 0; i < wait->count; i++)
        leave(&wait->waiters[i]);
    wait->event->signal(wait->event);
    counted_drop(wait->event);
    free(wait);
}

static void set_value(struct fence *fence, uint64_t value)
{
    fence->value = value;
    for (struct waiter *waiter = fence->waiters, *next; waiter; waiter = next) {
        next = waiter->next;
        if (waiter->value > value)
            continue;
        leave(waiter);
        if (--waiter->wait->needed)
            continue;
        /* A wait's parts on one fence are neighbours, and all go with it. */
        while (next && next->wait == waiter->wait)
            next = next->next;
        end_wait(waiter->wait);
    }
}

static void destroy(struct counted *counted)
{
    struct fence *fence = (struct fence *)counted;
    shared_value_close(fence->shared);
    pthread_mutex_lock(&lock);
    set_value(fence, UINT64_MAX);
    if ((*fence->link = fence->next))
        fence->next->link = fence->link;
    pthread_mutex_unlock(&lock);
counted_drop(fence->device);
    free(fence);
}

HRESULT weft_fence_create(struct weft_device *device, uint64_t value, struct fence **out)
{
    struct fence *fence = *out = calloc(1, sizeof *fence);
    if (!fence)
        return FAIL(E_OUTOFMEMORY, "no memory for a fence");
    counted_init(&fence->counted, destroy);
    fence->device = counted_keep(device);
    pthread_mutex_lock(&lock);
    fence->value = device->removed ? UINT64_MAX : value;
    fence->link = &all_fences;
    if ((fence->next = all_fences))
        fence->next->link = &fence->next;
    all_fences = fence;
    pthread_mutex_unlock(&lock);
    return S_OK;
}

uint64_t weft_fence_value(const struct fence *fence)
{
    const struct shared_value *shared = fence->shared;
    return shared && !fence->device->removed ? shared_value_get(shared) : fence->value;
}

void weft_fence_signal(struct fence *fence, uint64_t value)
{
    pthread_mutex_lock(&lock);
    if (fence->device->removed)
        value = UINT64_MAX;
    if (fence->shared)
        shared_value_set(fence->shared, value);
    set_value(fence, value);
    pthread_mutex_unlock(&lock);
}

static void follow_shared(void *context)
{
    pthread_mutex_lock(&lock);
    set_value(context, weft_fence_value(context));
    pthread_mutex_unlock(&lock);
}

static HRESULT share(struct fence *fence, int file)
{
    struct shared_value *shared;
    pthread_mutex_lock(&lock);
    HRESULT hr = fence->shared ? S_FALSE : shared_value_open(file, fence->value, follow_shared, fence, &shared);
    if (hr == S_OK)
        fence->shared = shared;
    pthread_mutex_unlock(&lock);
    return MIN(hr, S_OK);
}

HRESULT weft_fence_export(struct fence *fence, int *file)
{
    HRESULT hr = share(fence, -1);
    if (SUCCEEDED(hr) && (*file = shared_value_export(fence->shared)) < 0)
        return FAIL(E_OUTOFMEMORY, "CreateSharedHandle: the process has no file descriptor left");
    return hr;
}

HRESULT weft_fence_import(struct weft_device *device, int file, struct fence **out)
{
    HRESULT hr = weft_fence_create(device, 0, out);
    if (SUCCEEDED(hr) && FAILED(hr = share(*out, file))) {
        counted_drop(*out);
        *out = NULL;
    }
    return hr;
}

void fences_complete(const struct weft_device *device)
{
    pthread_mutex_lock(&lock);
    for (struct fence *fence = all_fences; fence; fence = fence->next)
        if (fence->device == device)
            set_value(fence, UINT64_MAX);
    pthread_mutex_unlock(&lock);
}

static void open_gate(struct event *event) { bell_ring(&((struct gate *)event)->bell); }
static void free_gate(struct counted *counted) { free(counted); }

struct gate *gate_create(void)
{
    struct gate *gate = calloc(1, sizeof *gate);
    if (gate) {
        counted_init(&gate->event.counted, free_gate);
        gate->event.signal = open_gate;
    }
    return gate;
}

static HRESULT begin_wait(struct fence *const *fences, const uint64_t *values, uint32_t count, uint32_t needed,
                          struct event *event)
{
    struct wait *wait = event ? calloc(1, sizeof *wait + count * sizeof(struct waiter)) : NULL;
    if (!wait)
        return FAIL(E_OUTOFMEMORY, "no memory to wait for a fence");
    *wait = (struct wait){ counted_keep(event), needed, count };
    pthread_mutex_lock(&lock);
    for (uint32_t i = 0; i < count && wait->needed; i++) {
        struct fence *fence = fences[i];
        struct waiter *waiter = &wait->waiters[i];
        if (weft_fence_value(fence) >= values[i]) {
            wait->needed--;
            continue;
        }
        *waiter = (struct waiter){ fence->waiters, &fence->waiters, wait, values[i] };
        if (waiter->next)
            waiter->next->link = &waiter->next;
        fence->waiters = waiter;
    }
    if (!wait->needed)
        end_wait(wait);
    pthread_mutex_unlock(&lock);
    return S_OK;
}

HRESULT weft_fences_notify(struct fence *const *fences, const uint64_t *values, uint32_t count, uint32_t needed,
                           struct event *event)
{
    if (event)
        return begin_wait(fences, values, count, needed, event);
    struct gate *gate = gate_create();
    HRESULT hr = begin_wait(fences, values, count, needed, (struct event *)gate);
    if (SUCCEEDED(hr))
        bell_wait(&gate->bell, 0);
    counted_drop(gate);
    return hr;
}
