/* Heaps, and the buffers and textures in them. */
#pragma once

#include "core/device.h"
#include "device/format.h"
#include "device/layout.h"

struct weft_heap {
    struct counted counted;
    struct weft_device *device;
    D3D12_HEAP_DESC desc;
    struct memory memory;
};

struct texture_plane {
    uint64_t offset;      /* Bytes from the resource's address. */
    uint32_t format;      /* The resource's, or R8_UINT for stencil. */
    uint32_t layer_pitch; /* In elements. */
};

struct texture_layout {
    uint32_t layers; /* Array slices, or a volume's depth. */
    uint32_t sample_shift;
    uint32_t tiled_levels; /* So many levels of a reserved resource consist of whole tiles. */
    struct level_series series;
    uint32_t plane_count;
    struct texture_plane planes[2];
};

struct weft_resource {
    struct counted counted;
    struct weft_device *device;
    D3D12_RESOURCE_DESC desc; /* MipLevels is never 0. */
    struct weft_heap *heap;   /* A committed resource has one of its own, and a reserved resource none. */
    uint64_t address, size;
    uint8_t *host;                /* NULL unless the program may map it. */
    struct texture_layout layout; /* Zeros for a buffer. */
};

static inline bool resource_is_buffer(const struct weft_resource *resource)
{
    return resource->desc.Dimension == D3D12_RESOURCE_DIMENSION_BUFFER;
}

/* One level of a texture's plane, with all its layers. The level and the plane must exist. */
struct surface weft_texture_surface(const struct weft_resource *texture, uint32_t level, uint32_t plane);
/* Narrows a surface to some of its layers, which must exist. */
struct surface weft_surface_layers(struct surface surface, uint32_t first, uint32_t count);
/* The surface of a subresource index: one array slice, or a whole level of a volume. `what` is for messages. */
HRESULT weft_subresource_surface(const struct weft_resource *texture, uint32_t subresource, const char *what,
                                 struct surface *out);

/* As in "R8G8B8A8_UNORM". Any number is safe. */
const char *weft_format_name(uint32_t format);
