/* What every DXGI object has. */
#include "api/wine/dxgi/dxgi.h"

void *dxgi_object_new(struct object *parent, const struct object_class *class)
{
    struct dxgi_object *object = object_new(NULL, class);
    if (object && (object->parent = parent))
        object_AddRef(parent);
    return object;
}

void dxgi_object_destroy(struct object *object)
{
    struct object *parent = ((struct dxgi_object *)object)->parent;
    if (parent)
        object_Release(parent);
}

HRESULT METHOD dxgi_GetParent(struct dxgi_object *object, REFIID iid, void **out)
{
    clear_out(out);
    return object->parent ? object_QueryInterface(object->parent, iid, out) : E_NOINTERFACE;
}

HRESULT dxgi_give(const char *call, void *to, const void *from, size_t size)
{
    if (!to)
        return FAIL(E_INVALIDARG, "%s: the place for the result is null", call);
    memcpy(to, from, size);
    return S_OK;
}

HRESULT METHOD dxgi_register_event(void *self, HANDLE event, DWORD *cookie) { return GIVE(cookie, 1); }
HRESULT METHOD dxgi_register_window(void *self, HWND window, UINT message, DWORD *cookie) { return GIVE(cookie, 1); }
HRESULT METHOD dxgi_unregister(void *self, DWORD cookie) { return S_OK; }
