/* The stored form of a pipeline library: names, and the fingerprints of their descriptions. It holds no code, so any
 * later release opens it, and finds the code in the shader cache or compiles it again.
 *
 * In little-endian order: "weftLIB" and a version byte; the size of it all (8 bytes); XXH3-64 of the entries (8 bytes);
 * then entries, each a fingerprint (16 bytes) and a name in UTF-8 that ends in a zero. */
#pragma once

#include "util/d3d.h"

enum { PIPELINE_INDEX_HEADER_BYTES = 24, FINGERPRINT_BYTES = 16 };

typedef HRESULT pipeline_index_visit(void *context, const char *name, const void *fingerprint);
/* Checks the whole, then visits each entry. */
HRESULT weft_pipeline_index_read(const void *data, size_t size, pipeline_index_visit *visit, void *context);
/* Writes the header before entries that are in place. */
void weft_pipeline_index_seal(void *data, size_t size);
