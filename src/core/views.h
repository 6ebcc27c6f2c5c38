/* Views and samplers, encoded as descriptors. RTV and DSV heaps hold the struct target_descriptor. */
#pragma once

#include "core/resource.h"
#include "device/descriptor.h"

enum target_kind { TARGET_NONE, TARGET_COLOR, TARGET_DEPTH_STENCIL };

/* All zeros is one that was never written. A null view has its kind and format, and surfaces at address 0. */
struct target_descriptor {
    uint32_t kind;
    uint32_t flags;         /* D3D12_DSV_FLAGS. */
    struct surface surface; /* Colour or depth, in the view's format. */
    struct surface stencil; /* R8_UINT, or at address 0. */
    uint64_t padding;
};
_Static_assert(sizeof(struct target_descriptor) == 128, "handles step by a power of two");

/* `what` names the sampler in messages. */
HRESULT weft_sampler_encode(const D3D12_SAMPLER_DESC *desc, const char *what, struct descriptor *out);
HRESULT weft_static_sampler_encode(const D3D12_STATIC_SAMPLER_DESC *desc, const char *what, struct descriptor *out);

/* D3D12_SAMPLER_FLAGS. An integer border needs nothing, since a border is kept as bits. */
static inline void sampler_add_flags(struct descriptor *sampler, uint32_t flags)
{
    enum { NON_NORMALIZED_COORDINATES = 0x2 };
    sampler->key |= flags & NON_NORMALIZED_COORDINATES ? SAMPLER_IN_TEXELS : 0;
}

/* The resource may be NULL, for a null view, or the description, for the default view; but not both. */
bool weft_srv_encode(const struct weft_resource *resource, const D3D12_SHADER_RESOURCE_VIEW_DESC *desc,
                     struct descriptor *out, struct reason *why);
bool weft_uav_encode(const struct weft_resource *resource, const struct weft_resource *counter,
                     const D3D12_UNORDERED_ACCESS_VIEW_DESC *desc, struct descriptor *out, struct reason *why);
bool weft_rtv_encode(const struct weft_resource *resource, const D3D12_RENDER_TARGET_VIEW_DESC *desc,
                     struct target_descriptor *out, struct reason *why);
bool weft_dsv_encode(const struct weft_resource *resource, const D3D12_DEPTH_STENCIL_VIEW_DESC *desc,
                     struct target_descriptor *out, struct reason *why);

/* The first level of a texture's descriptor. */
struct surface descriptor_surface(const struct descriptor *descriptor);
