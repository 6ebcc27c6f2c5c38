/* The serialized form of a root signature: a container's RTS0 part, in versions 1.0 to 1.2. */
#pragma once

#include "core/root_signature.h"

/* Version 1.1 adds flags to ranges and root descriptors, and 1.2 to static samplers. */
struct flagged_sampler {
    D3D12_STATIC_SAMPLER_DESC desc;
    uint32_t flags;
};

/* Fills in the description, whose block the caller frees. Checks the form, not the rules. */
HRESULT root_signature_read(const void *part, size_t size, const char *what, struct root_signature *out);
/* Checks the description and makes a container of it, which the caller frees. */
HRESULT weft_root_signature_serialize(const D3D12_VERSIONED_ROOT_SIGNATURE_DESC *desc, void **container, size_t *size);
