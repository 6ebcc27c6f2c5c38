/* IDXGISwapChain4, with the flip model. Full screen is a borderless window over the monitor. */
#include "api/wine/dxgi/dxgi.h"
#include "api/wine/dxgi/presenter.h"

struct swap_chain {
    struct dxgi_object base;
    struct presenter presenter;
    DXGI_SWAP_CHAIN_DESC1 desc;
    HWND window;
    ID3D12Resource *buffers[DXGI_MAX_SWAP_CHAIN_BUFFERS];
    UINT current, present_count, latency;
    LARGE_INTEGER present_time;
    SIZE source_size;
    DXGI_RGBA background;
    HANDLE ready; /* A semaphore, for programs that wait before they draw. */
    bool fullscreen;
    LONG windowed_style;
    RECT windowed_area;
};

static void release_buffers(ID3D12Resource **buffers)
{
    for (size_t i = 0; i < DXGI_MAX_SWAP_CHAIN_BUFFERS && buffers[i]; i++)
        ID3D12Resource_Release(buffers[i]);
}

static HRESULT check_desc(const char *call, const DXGI_SWAP_CHAIN_DESC1 *desc)
{
    const HRESULT invalid = DXGI_ERROR_INVALID_CALL;
    if (desc->SwapEffect != DXGI_SWAP_EFFECT_FLIP_SEQUENTIAL && desc->SwapEffect != DXGI_SWAP_EFFECT_FLIP_DISCARD)
        return FAIL(invalid, "%s: the swap effect is %d; Direct3D 12 needs FLIP_SEQUENTIAL or FLIP_DISCARD", call,
                    desc->SwapEffect);
    if (desc->BufferCount < 2 || desc->BufferCount > DXGI_MAX_SWAP_CHAIN_BUFFERS)
        return FAIL(invalid, "%s: the buffer count is %u; it must be from 2 to 16", call, desc->BufferCount);
    if (desc->SampleDesc.Count != 1 || desc->Stereo)
        return FAIL(invalid, "%s: the sample count is %u%s; buffers have one sample and one view", call,
                    desc->SampleDesc.Count, desc->Stereo ? ", in stereo" : "");
    if (!presenter_can_show(desc->Format))
        return FAIL(
            invalid,
            "%s: the format is %d; it must be R8G8B8A8_UNORM, B8G8R8A8_UNORM, R10G10B10A2_UNORM or R16G16B16A16_FLOAT",
            call, desc->Format);
    return S_OK;
}

/* Keeps the old buffers if it fails. */
static HRESULT create_buffers(struct swap_chain *chain, const char *call, DXGI_SWAP_CHAIN_DESC1 desc)
{
    RECT area = { 0 };
    GetClientRect(chain->window, &area);
    desc.Width = desc.Width ?: (UINT)MAX(area.right, 8);
    desc.Height = desc.Height ?: (UINT)MAX(area.bottom, 8);
    D3D12_RESOURCE_DESC texture = {
        D3D12_RESOURCE_DIMENSION_TEXTURE2D,     0, desc.Width, desc.Height, 1, 1, desc.Format, { 1 }, 0,
        D3D12_RESOURCE_FLAG_ALLOW_RENDER_TARGET
    };
    if (desc.BufferUsage & DXGI_USAGE_UNORDERED_ACCESS)
        texture.Flags |= D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS;
    ID3D12Resource *buffers[DXGI_MAX_SWAP_CHAIN_BUFFERS] = { 0 };
    HRESULT hr = check_desc(call, &desc);
    for (UINT i = 0; SUCCEEDED(hr) && i < desc.BufferCount; i++)
        hr = ID3D12Device_CreateCommittedResource(
            chain->presenter.device, &(D3D12_HEAP_PROPERTIES){ D3D12_HEAP_TYPE_DEFAULT }, 0, &texture,
            D3D12_RESOURCE_STATE_PRESENT, NULL, &IID_ID3D12Resource, (void **)&buffers[i]);
    if (SUCCEEDED(hr))
        hr = presenter_resize(&chain->presenter, &texture);
    release_buffers(FAILED(hr) ? buffers : chain->buffers);
    if (FAILED(hr))
        return hr;
    memcpy(chain->buffers, buffers, sizeof buffers);
    chain->desc = desc;
    chain->source_size = (SIZE){ desc.Width, desc.Height };
    chain->current = 0;
    return S_OK;
}

static HRESULT METHOD chain_ResizeBuffers(struct swap_chain *chain, UINT count, UINT width, UINT height,
                                          DXGI_FORMAT format, UINT flags)
{
    for (UINT i = 0; i < chain->desc.BufferCount; i++) {
        ID3D12Resource_AddRef(chain->buffers[i]);
        if (ID3D12Resource_Release(chain->buffers[i]) > 1)
            return FAIL(DXGI_ERROR_INVALID_CALL,
                        "ResizeBuffers: the program still holds buffer %u; it must release them all first", i);
    }
    DXGI_SWAP_CHAIN_DESC1 desc = chain->desc;
    desc.BufferCount = count ?: desc.BufferCount;
    desc.Width = width;
    desc.Height = height;
    desc.Format = format ?: desc.Format;
    desc.Flags = flags;
    return create_buffers(chain, "ResizeBuffers", desc);
}

static HRESULT METHOD chain_ResizeBuffers1(struct swap_chain *chain, UINT count, UINT width, UINT height,
                                           DXGI_FORMAT format, UINT flags, const UINT *nodes, IUnknown *const *queues)
{
    for (UINT i = 0; queues && i < count; i++)
        if (queues[i] != (IUnknown *)chain->presenter.queue)
            return FAIL(DXGI_ERROR_UNSUPPORTED,
                        "ResizeBuffers1: queue %u is not the one that the swap chain was created with", i);
    return chain_ResizeBuffers(chain, count, width, height, format, flags);
}

/* Also Present1, whose dirty rectangles only say what need not be shown again. */
static HRESULT METHOD chain_Present(struct swap_chain *chain, UINT interval, UINT flags)
{
    if (interval > 4)
        return FAIL(DXGI_ERROR_INVALID_CALL, "Present: the sync interval is %u; it must be from 0 to 4", interval);
    if (flags & DXGI_PRESENT_TEST)
        return S_OK;
    HRESULT hr = presenter_show(&chain->presenter, chain->buffers[chain->current], chain->source_size, chain->window,
                                chain->desc.Scaling != DXGI_SCALING_NONE);
    /* A frame that already took its interval is not held back further. */
    LARGE_INTEGER now, frequency;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&frequency);
    LONGLONG early = chain->present_time.QuadPart + frequency.QuadPart * interval / REFRESH_HZ - now.QuadPart;
    if (early > 0 && !presenter_is_counting())
        Sleep(early * 1000 / frequency.QuadPart);
    QueryPerformanceCounter(&chain->present_time);
    chain->current = (chain->current + 1) % chain->desc.BufferCount;
    chain->present_count++;
    if (chain->ready)
        ReleaseSemaphore(chain->ready, 1, NULL);
    return hr;
}

static HRESULT METHOD chain_GetBuffer(struct swap_chain *chain, UINT index, REFIID iid, void **out)
{
    clear_out(out);
    if (index >= chain->desc.BufferCount)
        return FAIL(DXGI_ERROR_INVALID_CALL, "GetBuffer: the index is %u, but there are %u buffers", index,
                    chain->desc.BufferCount);
    return ID3D12Resource_QueryInterface(chain->buffers[index], iid, out);
}

static HRESULT METHOD chain_SetFullscreenState(struct swap_chain *chain, BOOL fullscreen, IDXGIOutput *output)
{
    if (chain->fullscreen == !!fullscreen)
        return S_OK;
    RECT area = chain->windowed_area;
    if ((chain->fullscreen = fullscreen)) {
        chain->windowed_style = GetWindowLongW(chain->window, GWL_STYLE);
        GetWindowRect(chain->window, &chain->windowed_area);
        area = (RECT){ 0, 0, GetSystemMetrics(SM_CXSCREEN), GetSystemMetrics(SM_CYSCREEN) };
    }
    SetWindowLongW(chain->window, GWL_STYLE, chain->windowed_style & ~(fullscreen ? WS_OVERLAPPEDWINDOW : 0));
    SetWindowPos(chain->window, HWND_TOP, area.left, area.top, area.right - area.left, area.bottom - area.top,
                 SWP_FRAMECHANGED | SWP_NOACTIVATE);
    return S_OK;
}

static HRESULT METHOD chain_GetContainingOutput(struct swap_chain *chain, IDXGIOutput **out)
{
    IDXGIAdapter *adapter;
    HRESULT hr = IDXGIFactory_EnumAdapters((IDXGIFactory *)chain->base.parent, 0, &adapter);
    if (FAILED(hr))
        return hr;
    hr = IDXGIAdapter_EnumOutputs(adapter, 0, out);
    IDXGIAdapter_Release(adapter);
    return hr;
}

static HRESULT METHOD chain_GetFullscreenState(struct swap_chain *chain, BOOL *fullscreen, IDXGIOutput **output)
{
    clear_out((void **)output);
    if (fullscreen)
        *fullscreen = chain->fullscreen;
    return output && chain->fullscreen ? chain_GetContainingOutput(chain, output) : S_OK;
}

static HRESULT METHOD chain_ResizeTarget(struct swap_chain *chain, const DXGI_MODE_DESC *mode)
{
    if (!mode)
        return FAIL(DXGI_ERROR_INVALID_CALL, "ResizeTarget: the mode is null");
    RECT area = { 0, 0, mode->Width, mode->Height };
    AdjustWindowRectEx(&area, GetWindowLongW(chain->window, GWL_STYLE), GetMenu(chain->window) != NULL,
                       GetWindowLongW(chain->window, GWL_EXSTYLE));
    if (!chain->fullscreen && mode->Width && mode->Height)
        SetWindowPos(chain->window, NULL, 0, 0, area.right - area.left, area.bottom - area.top,
                     SWP_NOMOVE | SWP_NOZORDER | SWP_NOACTIVATE);
    return S_OK;
}

static HRESULT METHOD chain_GetDesc(struct swap_chain *chain, DXGI_SWAP_CHAIN_DESC *out)
{
    const DXGI_SWAP_CHAIN_DESC1 *desc = &chain->desc;
    return GIVE(out, { { desc->Width, desc->Height, { REFRESH_HZ, 1 }, desc->Format },
                       desc->SampleDesc,
                       desc->BufferUsage,
                       desc->BufferCount,
                       chain->window,
                       !chain->fullscreen,
                       desc->SwapEffect,
                       desc->Flags });
}

static HRESULT METHOD chain_SetSourceSize(struct swap_chain *chain, UINT width, UINT height)
{
    if (!width || !height || width > chain->desc.Width || height > chain->desc.Height)
        return FAIL(E_INVALIDARG, "SetSourceSize: %u x %u is empty or larger than the buffers, which are %u x %u",
                    width, height, chain->desc.Width, chain->desc.Height);
    chain->source_size = (SIZE){ width, height };
    return S_OK;
}

static HRESULT METHOD chain_GetSourceSize(struct swap_chain *chain, UINT *width, UINT *height)
{
    HRESULT hr = GIVE(width, chain->source_size.cx);
    return FAILED(hr) ? hr : GIVE(height, chain->source_size.cy);
}

static HRESULT METHOD chain_SetMaximumFrameLatency(struct swap_chain *chain, UINT latency)
{
    if (!chain->ready || !latency || latency > DXGI_MAX_SWAP_CHAIN_BUFFERS)
        return FAIL(DXGI_ERROR_INVALID_CALL,
                    "SetMaximumFrameLatency needs a waitable swap chain and from 1 to 16 frames, and got %u", latency);
    if (latency > chain->latency)
        ReleaseSemaphore(chain->ready, latency - chain->latency, NULL);
    chain->latency = latency;
    return S_OK;
}

static HANDLE METHOD chain_GetFrameLatencyWaitableObject(struct swap_chain *chain)
{
    HANDLE process = GetCurrentProcess(), copy = NULL;
    if (chain->ready)
        DuplicateHandle(process, chain->ready, process, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS);
    return copy;
}

static bool shows_space(const struct swap_chain *chain, DXGI_COLOR_SPACE_TYPE space)
{
    bool linear = chain->desc.Format == DXGI_FORMAT_R16G16B16A16_FLOAT;
    return space == (linear ? DXGI_COLOR_SPACE_RGB_FULL_G10_NONE_P709 : DXGI_COLOR_SPACE_RGB_FULL_G22_NONE_P709);
}

static HRESULT METHOD chain_CheckColorSpaceSupport(struct swap_chain *chain, DXGI_COLOR_SPACE_TYPE space, UINT *support)
{
    return GIVE(support, shows_space(chain, space) ? DXGI_SWAP_CHAIN_COLOR_SPACE_SUPPORT_FLAG_PRESENT : 0);
}

static HRESULT METHOD chain_SetColorSpace1(struct swap_chain *chain, DXGI_COLOR_SPACE_TYPE space)
{
    return shows_space(chain, space)
               ? S_OK
               : FAIL(E_INVALIDARG, "SetColorSpace1: space %d cannot be shown; the display is sRGB", space);
}

static HRESULT METHOD chain_SetRotation(struct swap_chain *chain, DXGI_MODE_ROTATION rotation)
{
    return rotation == DXGI_MODE_ROTATION_IDENTITY
               ? S_OK
               : FAIL(DXGI_ERROR_UNSUPPORTED, "SetRotation: the display is never rotated");
}

static HRESULT METHOD chain_SetBackgroundColor(struct swap_chain *chain, const DXGI_RGBA *color)
{
    return color ? GIVE(&chain->background, *color) : FAIL(E_INVALIDARG, "SetBackgroundColor: the colour is null");
}

static HRESULT METHOD chain_GetFrameStatistics(struct swap_chain *chain, DXGI_FRAME_STATISTICS *out)
{
    return GIVE(out, { chain->present_count, chain->present_count, chain->present_count, chain->present_time });
}

static HRESULT METHOD chain_GetDevice(struct swap_chain *chain, REFIID iid, void **out)
{
    return ID3D12Device_QueryInterface(chain->presenter.device, iid, out);
}
static HRESULT METHOD chain_GetDesc1(struct swap_chain *chain, DXGI_SWAP_CHAIN_DESC1 *out)
{
    return GIVE(out, chain->desc);
}
static HRESULT METHOD chain_GetFullscreenDesc(struct swap_chain *chain, DXGI_SWAP_CHAIN_FULLSCREEN_DESC *out)
{
    return GIVE(out, { { REFRESH_HZ, 1 }, .Windowed = !chain->fullscreen });
}
static HRESULT METHOD chain_GetHwnd(struct swap_chain *chain, HWND *out) { return GIVE(out, chain->window); }
static HRESULT METHOD chain_GetLastPresentCount(struct swap_chain *chain, UINT *out)
{
    return GIVE(out, chain->present_count);
}
static HRESULT METHOD chain_GetMaximumFrameLatency(struct swap_chain *chain, UINT *out)
{
    return GIVE(out, chain->latency);
}
static HRESULT METHOD chain_GetRestrictToOutput(struct swap_chain *chain, IDXGIOutput **out) { return GIVE(out, NULL); }
static HRESULT METHOD chain_GetBackgroundColor(struct swap_chain *chain, DXGI_RGBA *out)
{
    return GIVE(out, chain->background);
}
static HRESULT METHOD chain_GetRotation(struct swap_chain *chain, DXGI_MODE_ROTATION *out)
{
    return GIVE(out, DXGI_MODE_ROTATION_IDENTITY);
}
static UINT METHOD chain_GetCurrentBackBufferIndex(struct swap_chain *chain) { return chain->current; }
static BOOL METHOD chain_IsTemporaryMonoSupported(struct swap_chain *chain) { return FALSE; }
/* An sRGB display has no use for it. */
static HRESULT METHOD chain_SetHDRMetaData(struct swap_chain *chain, DXGI_HDR_METADATA_TYPE type, UINT size, void *data)
{
    return S_OK;
}
UNSUPPORTED(chain, GetCoreWindow, "the swap chain belongs to an HWND")
UNSUPPORTED(chain, SetMatrixTransform, "only swap chains for composition have a transform")
UNSUPPORTED(chain, GetMatrixTransform, "only swap chains for composition have a transform")

static void chain_destroy(struct object *object)
{
    struct swap_chain *chain = (struct swap_chain *)object;
    release_buffers(chain->buffers);
    presenter_close(&chain->presenter);
    if (chain->ready)
        CloseHandle(chain->ready);
    dxgi_object_destroy(object);
}

static const IDXGISwapChain4Vtbl chain_vtbl = {
    DXGI_OBJECT_SLOTS,
    COM_SLOT(chain, GetDevice),
    COM_SLOT(chain, Present),
    .Present1 = (void *)chain_Present,
    COM_SLOT(chain, GetBuffer),
    COM_SLOT(chain, GetCurrentBackBufferIndex),
    COM_SLOT(chain, ResizeBuffers),
    COM_SLOT(chain, ResizeBuffers1),
    COM_SLOT(chain, ResizeTarget),
    COM_SLOT(chain, SetFullscreenState),
    COM_SLOT(chain, GetFullscreenState),
    COM_SLOT(chain, GetDesc),
    COM_SLOT(chain, GetDesc1),
    COM_SLOT(chain, GetFullscreenDesc),
    COM_SLOT(chain, GetContainingOutput),
    COM_SLOT(chain, GetRestrictToOutput),
    COM_SLOT(chain, GetFrameStatistics),
    COM_SLOT(chain, GetLastPresentCount),
    COM_SLOT(chain, GetHwnd),
    COM_SLOT(chain, GetCoreWindow),
    COM_SLOT(chain, IsTemporaryMonoSupported),
    COM_SLOT(chain, SetBackgroundColor),
    COM_SLOT(chain, GetBackgroundColor),
    COM_SLOT(chain, SetRotation),
    COM_SLOT(chain, GetRotation),
    COM_SLOT(chain, SetSourceSize),
    COM_SLOT(chain, GetSourceSize),
    COM_SLOT(chain, SetMaximumFrameLatency),
    COM_SLOT(chain, GetMaximumFrameLatency),
    COM_SLOT(chain, GetFrameLatencyWaitableObject),
    COM_SLOT(chain, SetMatrixTransform),
    COM_SLOT(chain, GetMatrixTransform),
    COM_SLOT(chain, CheckColorSpaceSupport),
    COM_SLOT(chain, SetColorSpace1),
    COM_SLOT(chain, SetHDRMetaData),
};
static const struct object_class chain_class = {
    "IDXGISwapChain",
    &chain_vtbl,
    sizeof(struct swap_chain),
    chain_destroy,
    .iids = { &IID_IDXGIObject, &IID_IDXGIDeviceSubObject, &IID_IDXGISwapChain, &IID_IDXGISwapChain1,
              &IID_IDXGISwapChain2, &IID_IDXGISwapChain3, &IID_IDXGISwapChain4 },
};

static HRESULT open_presenter(struct swap_chain *chain, const char *call, IUnknown *unknown)
{
    ID3D12CommandQueue *queue;
    if (!unknown || FAILED(IUnknown_QueryInterface(unknown, &IID_ID3D12CommandQueue, (void **)&queue)))
        return FAIL(DXGI_ERROR_INVALID_CALL, "%s: the first argument must be an ID3D12CommandQueue, not the device",
                    call);
    HRESULT hr = presenter_open(&chain->presenter, queue);
    D3D12_COMMAND_QUEUE_DESC desc;
    if (SUCCEEDED(hr) && ID3D12CommandQueue_GetDesc(queue, &desc)->Type != D3D12_COMMAND_LIST_TYPE_DIRECT)
        return FAIL(DXGI_ERROR_INVALID_CALL, "%s: the queue's type is %d; it must be a direct queue", call, desc.Type);
    return hr;
}

HRESULT swap_chain_create(struct object *factory, const char *call, IUnknown *queue, HWND window,
                          const DXGI_SWAP_CHAIN_DESC1 *desc, bool fullscreen, void **out)
{
    clear_out(out);
    if (!desc || !out)
        return FAIL(DXGI_ERROR_INVALID_CALL, "%s: the description or the place for the swap chain is null", call);
    if (!IsWindow(window))
        return FAIL(DXGI_ERROR_INVALID_CALL, "%s: %p is no window", call, window);
    struct swap_chain *chain = dxgi_object_new(factory, &chain_class);
    if (!chain)
        return E_OUTOFMEMORY;
    chain->window = window;
    chain->latency = 1;
    HRESULT hr = open_presenter(chain, call, queue);
    if (SUCCEEDED(hr))
        hr = create_buffers(chain, call, *desc);
    if (SUCCEEDED(hr) && desc->Flags & DXGI_SWAP_CHAIN_FLAG_FRAME_LATENCY_WAITABLE_OBJECT &&
        !(chain->ready = CreateSemaphoreW(NULL, 1, DXGI_MAX_SWAP_CHAIN_BUFFERS, NULL)))
        hr = FAIL(E_OUTOFMEMORY, "%s: cannot create the waitable object", call);
    if (SUCCEEDED(hr))
        hr = chain_SetFullscreenState(chain, fullscreen, NULL);
    return object_finish(&chain->base.base, hr, &IID_IDXGISwapChain1, out);
}
