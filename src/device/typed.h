/* Formatted access to typed buffers and textures, for the buffer operations. */
#pragma once

#include "device/invocation.h"

/* `out` is four values and a status. */
void typed_buffer_load(struct invocation *in, uint32_t *out, const struct view *view, uint32_t index);
void typed_buffer_store(struct invocation *in, const struct view *view, uint32_t index, uint32_t x, uint32_t y,
                        uint32_t z, uint32_t w);
/* For an atomic of that many bytes on a typed buffer or a texture. NULL when out of bounds. */
void *texel_address(struct invocation *in, const struct view *view, uint32_t x, uint32_t y, uint32_t z, uint32_t bytes);
/* The status of a read at this offset of a raw or structured buffer: 1, or 0 in an unmapped tile. */
uint32_t buffer_status(struct invocation *in, const struct view *view, uint32_t offset);
