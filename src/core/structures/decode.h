/* Decoding for tools: a structure turned back into the inputs of a build. */
#pragma once

#include "core/structures/stored.h"

/* A bottom level's geometry records must follow the header. */
uint64_t decoded_size(const struct structure_header *header);
HRESULT decode(const struct replay *replay, const struct stored *source, uint64_t to);
