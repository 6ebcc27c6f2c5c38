/* A GPU address is an allocation number and an offset. One table gives each allocation's base and size, so
 * addresses repeat from run to run and any of them is checked in constant time. Number 0 is never used. */
#pragma once

#include "device/builtins.h"

enum { ADDRESS_OFFSET_BITS = 36, ALLOCATION_COUNT = 1 << 20 };
/* So many bytes past an allocation's end can be read, which lets a vector load be checked by its first byte. */
enum { ALLOCATION_PADDING = 64 };

struct allocation {
    uint8_t *base; /* As the back end's code sees it. */
    uint64_t size; /* 0 when the number is not in use. */
};

struct span {
    uint8_t *data;
    uint64_t size;
};

INLINE uint64_t address_number(uint64_t address) { return address >> ADDRESS_OFFSET_BITS; }
INLINE uint64_t address_offset(uint64_t address) { return address & ((1ull << ADDRESS_OFFSET_BITS) - 1); }

/* The bytes from `address` to the end of its allocation. The size is 0 for a bad or released address. */
INLINE struct span address_resolve(const struct allocation *table, uint64_t address)
{
    uint64_t number = address_number(address), offset = address_offset(address);
    const struct allocation *entry = &table[number < ALLOCATION_COUNT ? number : 0];
    uint64_t size = constant_u64(&entry->size);
    return (struct span){ (uint8_t *)constant_pointer(&entry->base) + offset, offset < size ? size - offset : 0 };
}
