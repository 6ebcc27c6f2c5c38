/* DXCore's interfaces for C; Microsoft's header declares them only for C++. */
#pragma once

#include "util/d3d.h"

extern const GUID IID_IDXCoreAdapterFactory, IID_IDXCoreAdapterList, IID_IDXCoreAdapter;
extern const GUID DXCORE_ADAPTER_ATTRIBUTE_D3D12_GRAPHICS, DXCORE_ADAPTER_ATTRIBUTE_D3D12_CORE_COMPUTE;

enum dxcore_property {
    DXCORE_INSTANCE_LUID,
    DXCORE_DRIVER_VERSION,
    DXCORE_DRIVER_DESCRIPTION,
    DXCORE_HARDWARE_ID,
    DXCORE_KMD_MODEL_VERSION,
    DXCORE_COMPUTE_PREEMPTION_GRANULARITY,
    DXCORE_GRAPHICS_PREEMPTION_GRANULARITY,
    DXCORE_DEDICATED_ADAPTER_MEMORY,
    DXCORE_DEDICATED_SYSTEM_MEMORY,
    DXCORE_SHARED_SYSTEM_MEMORY,
    DXCORE_ACG_COMPATIBLE,
    DXCORE_IS_HARDWARE,
    DXCORE_IS_INTEGRATED,
    DXCORE_IS_DETACHABLE,
    DXCORE_HARDWARE_ID_PARTS,
    DXCORE_PROPERTY_COUNT,
};
enum dxcore_state { DXCORE_DRIVER_UPDATE_IN_PROGRESS, DXCORE_MEMORY_BUDGET, DXCORE_STATE_COUNT };
enum dxcore_preference { DXCORE_PREFER_HARDWARE, DXCORE_PREFER_MINIMUM_POWER, DXCORE_PREFER_HIGH_PERFORMANCE };

#define DXCORE_METHOD(type, name, ...) type(STDMETHODCALLTYPE *name)(void *self, ##__VA_ARGS__)
#define DXCORE_UNKNOWN                                              \
    DXCORE_METHOD(HRESULT, QueryInterface, REFIID iid, void **out); \
    DXCORE_METHOD(ULONG, AddRef);                                   \
    DXCORE_METHOD(ULONG, Release)

typedef struct {
    DXCORE_UNKNOWN;
    DXCORE_METHOD(bool, IsValid);
    DXCORE_METHOD(bool, IsAttributeSupported, REFGUID attribute);
    DXCORE_METHOD(bool, IsPropertySupported, uint32_t property);
    DXCORE_METHOD(HRESULT, GetProperty, uint32_t property, size_t size, void *data);
    DXCORE_METHOD(HRESULT, GetPropertySize, uint32_t property, size_t *size);
    DXCORE_METHOD(bool, IsQueryStateSupported, uint32_t state);
    DXCORE_METHOD(HRESULT, QueryState, uint32_t state, size_t details_size, const void *details, size_t size,
                  void *data);
    DXCORE_METHOD(bool, IsSetStateSupported, uint32_t state);
    DXCORE_METHOD(HRESULT, SetState, uint32_t state, size_t details_size, const void *details, size_t size,
                  const void *data);
    DXCORE_METHOD(HRESULT, GetFactory, REFIID iid, void **out);
} IDXCoreAdapterVtbl;

typedef struct {
    DXCORE_UNKNOWN;
    DXCORE_METHOD(HRESULT, GetAdapter, uint32_t index, REFIID iid, void **out);
    DXCORE_METHOD(uint32_t, GetAdapterCount);
    DXCORE_METHOD(bool, IsStale);
    DXCORE_METHOD(HRESULT, GetFactory, REFIID iid, void **out);
    DXCORE_METHOD(HRESULT, Sort, uint32_t count, const uint32_t *preferences);
    DXCORE_METHOD(bool, IsAdapterPreferenceSupported, uint32_t preference);
} IDXCoreAdapterListVtbl;

typedef struct {
    DXCORE_UNKNOWN;
    DXCORE_METHOD(HRESULT, CreateAdapterList, uint32_t count, const GUID *attributes, REFIID iid, void **out);
    DXCORE_METHOD(HRESULT, GetAdapterByLuid, const LUID *luid, REFIID iid, void **out);
    DXCORE_METHOD(bool, IsNotificationTypeSupported, uint32_t type);
    DXCORE_METHOD(HRESULT, RegisterEventNotification, IUnknown *object, uint32_t type, void *callback, void *context,
                  uint32_t *cookie);
    DXCORE_METHOD(HRESULT, UnregisterEventNotification, uint32_t cookie);
} IDXCoreAdapterFactoryVtbl;

typedef struct {
    const IDXCoreAdapterVtbl *lpVtbl;
} IDXCoreAdapter;
typedef struct {
    const IDXCoreAdapterListVtbl *lpVtbl;
} IDXCoreAdapterList;
typedef struct {
    const IDXCoreAdapterFactoryVtbl *lpVtbl;
} IDXCoreAdapterFactory;

HRESULT WINAPI DXCoreCreateAdapterFactory(REFIID iid, void **out);
