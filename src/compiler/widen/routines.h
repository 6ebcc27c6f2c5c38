/* Loads and stores at a different address in each lane. They are calls of native code rather than inline code,
 * which would be no faster and would take most of a shader's compile time. */
#pragma once

#include "util/base.h"
#include "util/isa.h"

/* For each lane l of the mask, in rising order, moves bytes between base + offsets[l] and words[i * lanes + l]. The
 * offsets are unsigned, and a gather may write the words of any lane. Both arrays are aligned to 64 bytes. */
typedef void access_routine(uint32_t *words, char *base, const void *offsets, uint64_t mask, uint64_t lanes);

/* wave_gather_BITS_SIZE and wave_scatter_BITS_SIZE: the bits of an offset, and the bytes for a lane. */
#define ACCESS_SIZES(X, bits) X(bits, 1) X(bits, 2) X(bits, 4) X(bits, 8) X(bits, 12) X(bits, 16) X(bits, 32)
#define ACCESS_ROUTINES(X) ACCESS_SIZES(X, 32) ACCESS_SIZES(X, 64)

#define DECLARE_ACCESS_ROUTINES(bits, size)                   \
    ISA_DECLARE(access_routine, wave_gather_##bits##_##size); \
    ISA_DECLARE(access_routine, wave_scatter_##bits##_##size);
ACCESS_ROUTINES(DECLARE_ACCESS_ROUTINES)
