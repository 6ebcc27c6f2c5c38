/* Views and samplers, encoded as descriptors. A CPU descriptor handle is a host pointer to a struct descriptor or, in
 * RTV and DSV heaps, to a struct target_descriptor. */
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
};

/* `what` names the sampler in messages. */
HRESULT weft_sampler_encode(const D3D12_SAMPLER_DESC *desc, const char *what, struct descriptor *out);
HRESULT weft_static_sampler_encode(const D3D12_STATIC_SAMPLER_DESC *desc, const char *what, struct descriptor *out);
