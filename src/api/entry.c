/* The library's entry points, but for those of root signatures. */
#include "api/debug/layer.h"
#include "api/features.h"

EXPORT HRESULT WINAPI D3D12CreateDevice(IUnknown *pAdapter, D3D_FEATURE_LEVEL MinimumFeatureLevel, REFIID riid, void **ppDevice)
{
    clear_out(ppDevice);
    uint32_t level = MinimumFeatureLevel;
    if (level != D3D_FEATURE_LEVEL_1_0_CORE && (level < D3D_FEATURE_LEVEL_11_0 || level > D3D_FEATURE_LEVEL_12_2))
        return FAIL(E_INVALIDARG, "D3D12CreateDevice: the feature level is 0x%x; Direct3D 12 has 11_0 to 12_2", level);
    struct settings settings;
    struct adapter adapter;
    struct device *device;
    LUID luid;
    HRESULT hr = weft_settings_read(&settings);
    if (SUCCEEDED(hr) && pAdapter)
        hr = abi_adapter_luid(pAdapter, &luid);
    if (SUCCEEDED(hr))
        hr = weft_adapter_find(&settings, pAdapter ? &luid : NULL, &adapter);
    if (FAILED(hr) || FAILED(hr = device_open(&adapter, &settings, &device)))
        return hr;
    /* Programs try levels from the top down, so this is no mistake. */
    uint32_t highest = device_feature_level(device);
    if (level > highest) {
        WARN("D3D12CreateDevice: feature level 0x%x was asked for; %s has 0x%x", level, adapter.name, highest);
        hr = DXGI_ERROR_UNSUPPORTED;
    }
    return object_finish(&device->base, hr, riid, ppDevice);
}

/* Unsigned shaders, which is all that programs ask for here, are always accepted. */
EXPORT HRESULT WINAPI D3D12EnableExperimentalFeatures(UINT NumFeatures, const IID *pIIDs, void *pConfigurationStructs, UINT *pConfigurationStructSizes)
{
    for (UINT i = 0; i < NumFeatures; i++)
        if (!pIIDs || !same_guid(&pIIDs[i], &D3D12ExperimentalShaderModels))
            return E_NOINTERFACE;
    return S_OK;
}

static void switch_process_debug(struct object *owner, bool on) { weft_settings_enable_debug(on); }

EXPORT HRESULT WINAPI D3D12GetDebugInterface(REFIID riid, void **ppvDebug)
{
    return debug_layer_create(NULL, switch_process_debug, riid, ppvDebug);
}

EXPORT HRESULT WINAPI D3D12GetInterface(REFCLSID rclsid, REFIID riid, void **ppvDebug)
{
    clear_out(ppvDebug);
    return rclsid && same_guid(rclsid, &CLSID_D3D12Debug) ? D3D12GetDebugInterface(riid, ppvDebug) : E_NOINTERFACE;
}
