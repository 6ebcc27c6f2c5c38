/* The library's entry points, but for those of root signatures. */
#include "api/configuration.h"
#include "api/device.h"

EXPORT HRESULT WINAPI D3D12CreateDevice(IUnknown *pAdapter, D3D_FEATURE_LEVEL MinimumFeatureLevel, REFIID riid,
                                        void **ppDevice)
{
    return device_create(pAdapter, MinimumFeatureLevel, (struct device_request){ 0 }, riid, ppDevice);
}

/* Unsigned shaders, which is all that programs ask for here, are always accepted. */
EXPORT HRESULT WINAPI D3D12EnableExperimentalFeatures(UINT NumFeatures, const IID *pIIDs, void *pConfigurationStructs,
                                                      UINT *pConfigurationStructSizes)
{
    for (UINT i = 0; i < NumFeatures; i++)
        if (!pIIDs || !same_guid(&pIIDs[i], &D3D12ExperimentalShaderModels))
            return E_NOINTERFACE;
    return S_OK;
}

EXPORT HRESULT WINAPI D3D12GetInterface(REFCLSID rclsid, REFIID riid, void **ppvDebug)
{
    return configuration_create(NULL, rclsid, riid, ppvDebug);
}

EXPORT HRESULT WINAPI D3D12GetDebugInterface(REFIID riid, void **ppvDebug)
{
    HRESULT hr = D3D12GetInterface(&CLSID_D3D12Debug, riid, ppvDebug);
    return hr == E_NOINTERFACE ? D3D12GetInterface(&CLSID_D3D12DeviceRemovedExtendedData, riid, ppvDebug) : hr;
}
