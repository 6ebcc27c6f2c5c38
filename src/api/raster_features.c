/* The capabilities of the rasteriser. */
#include "api/features.h"

void raster_features(const struct weft_device *device, struct features *features) {}
