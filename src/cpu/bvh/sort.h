/* Orders the gathered references along a Morton curve, with those far larger than the rest after all others.
 * Data that crosses between cores is slow, so the keys are dealt into parts once, and each part then stays on one. */
#pragma once

#include "cpu/bvh/builder.h"

#define bvh_deal_keys ISA_NAME(bvh_deal_keys)
#define bvh_sort_part ISA_NAME(bvh_sort_part)

enum { MAX_PARTS = 1024 };

/* A key is a 32-bit code above a place among the gathered references. The keys are in the result's memory. */
struct keys {
    uint64_t *dealt, *spare;
    uint32_t part_count, small_count; /* The parts, and the keys before those of the large references. */
    uint32_t begins[MAX_PARTS + 1];
};

/* The parts are in order, and follow from the keys alone. There are at most 3 + count / PART_KEYS. */
void bvh_deal_keys(const struct builder *builder, struct keys *keys);
/* Returns the array that then holds that part. Equal codes keep their order. */
const uint64_t *bvh_sort_part(const struct keys *keys, uint32_t part);
