#include "api/destruction_notifier.h"

#include <pthread.h>

/* Microsoft's library of GUIDs lacks this one. */
const IID destruction_notifier_iid = { 0xa06eb39a, 0x50da, 0x425b, { 0x8c, 0x31, 0x4e, 0xec, 0xd6, 0xc2, 0x70, 0xf3 } };

struct destruction_callback {
    struct destruction_callback *next;
    PFN_DESTRUCTION_CALLBACK function;
    void *context;
    UINT id;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static HRESULT METHOD notifier_RegisterDestructionCallback(struct facet *facet, PFN_DESTRUCTION_CALLBACK function,
                                                           void *context, UINT *id)
{
    if (!function)
        return FAIL(DXGI_ERROR_INVALID_CALL, "RegisterDestructionCallback: the function is null");
    struct destruction_callback *callback = malloc(sizeof *callback);
    if (!callback)
        return FAIL(E_OUTOFMEMORY, "RegisterDestructionCallback: no memory");
    pthread_mutex_lock(&lock);
    *callback = (struct destruction_callback){ facet->object->callbacks, function, context };
    if (id)
        *id = callback->id = ++facet->object->last_callback_id;
    facet->object->callbacks = callback;
    pthread_mutex_unlock(&lock);
    return S_OK;
}

static HRESULT METHOD notifier_UnregisterDestructionCallback(struct facet *facet, UINT id)
{
    pthread_mutex_lock(&lock);
    struct destruction_callback **link = &facet->object->callbacks;
    while (*link && (!id || (*link)->id != id))
        link = &(*link)->next;
    struct destruction_callback *callback = *link;
    if (callback)
        *link = callback->next;
    pthread_mutex_unlock(&lock);
    HRESULT hr = callback ? S_OK : DXGI_ERROR_NOT_FOUND;
    free(callback);
    return hr;
}

const ID3DDestructionNotifierVtbl destruction_notifier_vtbl = {
    COM_FACET_SLOTS,
    COM_SLOT(notifier, RegisterDestructionCallback),
    COM_SLOT(notifier, UnregisterDestructionCallback),
};

void destruction_notify(struct object *object)
{
    for (struct destruction_callback *callback; (callback = object->callbacks); free(callback)) {
        object->callbacks = callback->next;
        callback->function(callback->context);
    }
}
