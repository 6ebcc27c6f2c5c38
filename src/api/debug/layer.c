#include "api/debug/layer.h"

struct layer {
    struct object base;
    struct facet debug1, debug2; /* These two are not among the ancestors of the newest. */
    struct object *owner;
    debug_switch *enabled;
};

static void METHOD layer_EnableDebugLayer(struct layer *layer) { layer->enabled(layer->owner, true); }
static void METHOD layer_DisableDebugLayer(struct layer *layer) { layer->enabled(layer->owner, false); }
static void METHOD facet_EnableDebugLayer(struct facet *facet)
{
    layer_EnableDebugLayer((struct layer *)facet->object);
}
/* The layer has no options: all its checks are on when it is. */
static void METHOD ignore_option(void *self, UINT value) {}
#define OPTION(name) .name = (void *)ignore_option

static const ID3D12Debug6Vtbl layer_vtbl = {
    COM_UNKNOWN_SLOTS,
    COM_SLOT(layer, EnableDebugLayer),
    COM_SLOT(layer, DisableDebugLayer),
    OPTION(SetEnableGPUBasedValidation),
    OPTION(SetEnableSynchronizedCommandQueueValidation),
    OPTION(SetGPUBasedValidationFlags),
    OPTION(SetEnableAutoName),
    OPTION(SetForceLegacyBarrierValidation),
};
static const ID3D12Debug1Vtbl debug1_vtbl = {
    COM_FACET_SLOTS,
    COM_SLOT(facet, EnableDebugLayer),
    OPTION(SetEnableGPUBasedValidation),
    OPTION(SetEnableSynchronizedCommandQueueValidation),
};
static const ID3D12Debug2Vtbl debug2_vtbl = { COM_FACET_SLOTS, OPTION(SetGPUBasedValidationFlags) };

static void *layer_interface(struct object *object, REFIID iid)
{
    struct layer *layer = (struct layer *)object;
    return same_guid(iid, &IID_ID3D12Debug1)   ? &layer->debug1
           : same_guid(iid, &IID_ID3D12Debug2) ? &layer->debug2
                                               : NULL;
}

static void layer_destroy(struct object *object)
{
    struct object *owner = ((struct layer *)object)->owner;
    if (owner)
        counted_drop(&owner->counted);
}

static const struct object_class layer_class = {
    "ID3D12Debug",
    &layer_vtbl,
    sizeof(struct layer),
    layer_destroy,
    layer_interface,
    .iids = { &IID_ID3D12Debug, &IID_ID3D12Debug3, &IID_ID3D12Debug4, &IID_ID3D12Debug5, &IID_ID3D12Debug6 },
};

HRESULT debug_layer_create(struct object *owner, debug_switch *enabled, REFIID iid, void **out)
{
    clear_out(out);
    struct layer *layer = object_new(NULL, &layer_class);
    if (!layer)
        return E_OUTOFMEMORY;
    layer->debug1 = (struct facet){ &debug1_vtbl, &layer->base };
    layer->debug2 = (struct facet){ &debug2_vtbl, &layer->base };
    layer->enabled = enabled;
    if ((layer->owner = owner))
        counted_keep(&owner->counted);
    return object_finish(&layer->base, S_OK, iid, out);
}
