#pragma once

#include "module.h"

/* The result of an instruction that only computes, given the bits of its sources. */
uint64_t compute(const struct instruction *instruction, const uint64_t sources[4]);
/* What an atomic leaves in memory. */
uint64_t compute_atomic(const struct instruction *instruction, uint64_t old, uint64_t b, uint64_t c);

/* The low bits that the type has, extended by its sign if it has one. */
INLINE uint64_t as_type(struct type type, uint64_t value)
{
    uint32_t spare = 64 - type.bits;
    return type.kind == 's' ? (uint64_t)((int64_t)(value << spare) >> spare) : value << spare >> spare;
}
