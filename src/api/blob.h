/* ID3DBlob. */
#pragma once

#include "api/object.h"

/* With a copy of the bytes. */
HRESULT blob_create(const void *data, size_t size, ID3DBlob **out);
