/* What programs use and version 1.606 of Microsoft's headers lacks. */
#pragma once

#ifndef D3D12_ERROR_ADAPTER_NOT_FOUND
#define D3D12_ERROR_ADAPTER_NOT_FOUND ((HRESULT)0x887E0001L)
#define D3D12_ERROR_DRIVER_VERSION_MISMATCH ((HRESULT)0x887E0002L)
#endif

#if D3D12_SDK_VERSION < 608
enum { D3D12_FEATURE_D3D12_OPTIONS16 = 45 };
typedef struct {
    BOOL DynamicDepthBiasSupported, GPUUploadHeapSupported;
} D3D12_FEATURE_DATA_D3D12_OPTIONS16;
#endif

#if D3D12_SDK_VERSION < 610
enum { D3D12_FEATURE_D3D12_OPTIONS17 = 46, D3D12_FEATURE_D3D12_OPTIONS18 };
typedef struct {
    BOOL NonNormalizedCoordinateSamplersSupported, ManualWriteTrackingResourceSupported;
} D3D12_FEATURE_DATA_D3D12_OPTIONS17;
typedef struct {
    BOOL RenderPassesValid;
} D3D12_FEATURE_DATA_D3D12_OPTIONS18;
#endif
