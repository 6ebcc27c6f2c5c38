/* The capabilities of heaps, resources and formats. */
#include "api/features.h"

void resource_features(const struct weft_device *device, struct features *features)
{
    features->options.ResourceHeapTier = D3D12_RESOURCE_HEAP_TIER_2;
}
