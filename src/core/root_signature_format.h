/* The serialized form of a root signature: a container's RTS0 part, in versions 1.0 and 1.1. */
#pragma once

#include "util/d3d.h"

/* Reads either version as 1.1, into one block that the caller frees. Checks the form, not the rules. */
HRESULT root_signature_read(const void *part, size_t size, const char *what, D3D_ROOT_SIGNATURE_VERSION *version,
                            D3D12_ROOT_SIGNATURE_DESC1 *desc, void **block);
/* Checks the description and makes a container of it, which the caller frees. */
HRESULT weft_root_signature_serialize(const D3D12_VERSIONED_ROOT_SIGNATURE_DESC *desc, void **container, size_t *size);
