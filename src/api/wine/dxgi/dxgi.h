/* The objects of dxgi.dll. They reach Direct3D 12 only through its public interfaces. */
#pragma once

#include "api/object.h"
#include "core/adapter.h"

enum { REFRESH_HZ = 60 };

struct dxgi_object {
    struct object base;
    struct object *parent;
};

/* Keeps the parent until dxgi_object_destroy(), which a class's own destroy must call. */
void *dxgi_object_new(struct object *parent, const struct object_class *class);
void dxgi_object_destroy(struct object *object);
HRESULT METHOD dxgi_GetParent(struct dxgi_object *object, REFIID iid, void **out);
#define DXGI_OBJECT_SLOTS                                                                           \
    COM_UNKNOWN_SLOTS, COM_SLOT(object, SetPrivateData), COM_SLOT(object, SetPrivateDataInterface), \
        COM_SLOT(object, GetPrivateData), COM_SLOT(dxgi, GetParent)

/* Copies a result to where the program asked for it. */
HRESULT dxgi_give(const char *call, void *to, const void *from, size_t size);
#define GIVE(to, ...) dxgi_give(strchr(__func__, '_') + 1, to, &(__typeof__(*(to))[]){ __VA_ARGS__ }, sizeof *(to))

/* Defines a method that fails with the reason, whatever its parameters. */
#define UNSUPPORTED(prefix, name, reason) \
    static HRESULT METHOD prefix##_##name(void *self) { return FAIL(DXGI_ERROR_UNSUPPORTED, #name ": " reason); }

/* For registering and unregistering notifications of what never happens here. */
HRESULT METHOD dxgi_register_event(void *self, HANDLE event, DWORD *cookie);
HRESULT METHOD dxgi_register_window(void *self, HWND window, UINT message, DWORD *cookie);
HRESULT METHOD dxgi_unregister(void *self, DWORD cookie);

HRESULT dxgi_adapter_create(struct object *factory, const struct adapter *adapter, REFIID iid, void **out);
HRESULT dxgi_output_create(struct object *adapter, IDXGIOutput **out);
HRESULT swap_chain_create(struct object *factory, const char *call, IUnknown *queue, HWND window,
                          const DXGI_SWAP_CHAIN_DESC1 *desc, bool fullscreen, void **out);
