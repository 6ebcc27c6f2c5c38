/* The DXBC container that holds shaders and root signatures: a digest and a table of parts. */
#pragma once

#include "util/d3d.h"

/* A container that has been checked. It points into the caller's bytes, which need no alignment. */
struct container {
    const uint8_t *data;
    uint32_t size; /* As its header says; the caller may have given more. */
    uint32_t part_count;
};

struct container_part {
    const char *name; /* Four characters, such as "DXIL". */
    const void *data; /* NULL when there is no such part. */
    uint32_t size;
};

/* Checks the sizes, the part table and the digest. An unsigned container's digest is not checked.
 * Fails with E_INVALIDARG and a message that begins with `what`. */
HRESULT weft_container_check(const void *data, size_t size, const char *what, struct container *out);
/* The first part of that name. */
struct container_part weft_container_find(const struct container *container, const char *name);

size_t weft_container_size(const struct container_part *parts, uint32_t count);
/* Writes weft_container_size() bytes, digest included. */
void weft_container_write(const struct container_part *parts, uint32_t count, void *out);
