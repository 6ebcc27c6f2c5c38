/* Serialized structures. docs/structures.md has the format. */
#pragma once

#include "core/structures/stored.h"

uint64_t serialized_size(const struct structure_header *header);
INLINE uint64_t serialized_pointer_count(const struct structure_header *header)
{
    return is_top_level(header) ? header->count : 0;
}

HRESULT serialize(const struct replay *replay, const struct stored *source, uint64_t to);
/* Writes nothing unless the data is sound. */
HRESULT deserialize(const struct replay *replay, uint64_t from, uint64_t to);

/* Checks `size` bytes of serialized data in host memory, aligned to 8, and turns the part at *out into a structure. */
HRESULT serial_unpack(const struct structure_ops *ops, void *data, uint64_t size, struct structure_header **out);
