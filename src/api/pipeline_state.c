#include "api/pipeline_state.h"

#include "api/blob.h"
#include "api/device_methods.h"
#include "api/raster_methods.h"
#include "api/tracking.h"
#include "core/compute.h"

#include <stdio.h>

/* Machine code lives in the shader cache, so a cached blob only says which pipeline it was taken from. */
struct cached_blob {
    char magic[8];
    uint64_t fingerprint[2];
};
static const char blob_magic[8] = "weftPSO1";

static HRESULT METHOD state_GetCachedBlob(struct pipeline_state *state, ID3DBlob **out)
{
    struct cached_blob blob;
    memcpy(blob.magic, blob_magic, sizeof blob.magic);
    memcpy(blob.fingerprint, state->fingerprint, sizeof blob.fingerprint);
    clear_out((void **)out);
    return blob_create(&blob, sizeof blob, out);
}

static HRESULT check_cached_blob(const struct pipeline_state *state, const struct pipeline_desc *desc)
{
    const D3D12_CACHED_PIPELINE_STATE *cached = &desc->graphics.CachedPSO;
    struct cached_blob blob = { 0 };
    if (!cached->CachedBlobSizeInBytes)
        return S_OK;
    if (cached->pCachedBlob && cached->CachedBlobSizeInBytes >= sizeof blob)
        memcpy(&blob, cached->pCachedBlob, sizeof blob);
    if (memcmp(blob.magic, blob_magic, sizeof blob.magic) != 0)
        return FAIL(D3D12_ERROR_DRIVER_VERSION_MISMATCH,
                    "%s: CachedPSO is damaged or from another driver; create the pipeline without it", desc->call);
    if (memcmp(blob.fingerprint, state->fingerprint, sizeof blob.fingerprint) != 0)
        return FAIL(E_INVALIDARG, "%s: CachedPSO was taken from a pipeline with another description", desc->call);
    return S_OK;
}

static void state_destroy(struct object *object) { counted_drop(((struct pipeline_state *)object)->pipeline); }

static const ID3D12PipelineStateVtbl state_vtbl = { COM_DEVICE_CHILD_SLOTS, COM_SLOT(state, GetCachedBlob) };
static const struct object_class state_class = {
    "ID3D12PipelineState",
    &state_vtbl,
    sizeof(struct pipeline_state),
    state_destroy,
    .iids = { &IID_ID3D12PipelineState, &IID_ID3D12Pageable },
};

struct pipeline_state *pipeline_state_from(const ID3D12PipelineState *state)
{
    return object_from(state, &state_class);
}

static HRESULT compile(struct pipeline_state *state, const struct pipeline_desc *desc)
{
    struct device *device = state->base.device;
    pipeline_desc_fingerprint(desc, state->fingerprint);
    HRESULT hr = check_cached_blob(state, desc);
    if (FAILED(hr))
        return hr;
    if (!desc->compute.BytecodeLength)
        return graphics_pipeline_create(device, desc, &state->pipeline);
    char what[64];
    snprintf(what, sizeof what, "%s: CS", desc->call);
    return weft_compute_pipeline_create(device->core, &desc->compute, desc->signature, what, &state->pipeline);
}

HRESULT pipeline_state_create(struct device *device, struct pipeline_desc *desc, REFIID iid, void **out)
{
    HRESULT hr = device_begin_create(device, desc->call, desc->graphics.NodeMask, out);
    if (FAILED(hr))
        return hr;
    struct pipeline_state *state = object_new(device, &state_class);
    if (!state)
        return E_OUTOFMEMORY;
    if (SUCCEEDED(hr = pipeline_desc_find_signature(desc)))
        hr = compile(state, desc);
    if (SUCCEEDED(hr))
        track_pipeline(&state->base, desc);
    counted_drop(desc->signature);
    return object_finish(&state->base, hr, iid, out);
}

HRESULT METHOD device_CreateGraphicsPipelineState(struct device *device, const D3D12_GRAPHICS_PIPELINE_STATE_DESC *desc,
                                                  REFIID iid, void **out)
{
    struct pipeline_desc full;
    clear_out(out);
    HRESULT hr = pipeline_desc_from_graphics(desc, "CreateGraphicsPipelineState", &full);
    return SUCCEEDED(hr) ? pipeline_state_create(device, &full, iid, out) : hr;
}

HRESULT METHOD device_CreateComputePipelineState(struct device *device, const D3D12_COMPUTE_PIPELINE_STATE_DESC *desc,
                                                 REFIID iid, void **out)
{
    struct pipeline_desc full;
    clear_out(out);
    HRESULT hr = pipeline_desc_from_compute(desc, "CreateComputePipelineState", &full);
    return SUCCEEDED(hr) ? pipeline_state_create(device, &full, iid, out) : hr;
}

HRESULT METHOD device_CreatePipelineState(struct device *device, const D3D12_PIPELINE_STATE_STREAM_DESC *desc,
                                          REFIID iid, void **out)
{
    struct pipeline_desc full;
    clear_out(out);
    HRESULT hr = pipeline_desc_from_stream(desc, "CreatePipelineState", &full);
    return SUCCEEDED(hr) ? pipeline_state_create(device, &full, iid, out) : hr;
}
