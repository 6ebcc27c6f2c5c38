/* The memory that a kernel may touch. A pointer to the GPU's own has a high bit set, so the host cannot follow it. */
#pragma once

#include "util/base.h"

#define ON_GPU (1ull << 60)

void region_add(uint64_t address, uint64_t size);
/* False if no region begins there. */
bool region_remove(uint64_t address);
/* Where the host finds those bytes, or NULL unless they are all in one region. */
void *region_reach(uint64_t address, uint64_t size);
