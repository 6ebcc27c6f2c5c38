/* A hash table from byte strings to pointers. It starts zeroed, and does not copy its keys. */
#pragma once

#include "util/base.h"

struct table {
    struct table_slot *slots;
    size_t capacity, count;
};

/* NULL when the key is absent. */
void *table_get(const struct table *table, const void *key, size_t key_size);
/* Adds or replaces. The value is not NULL. Returns false when out of memory. */
bool table_set(struct table *table, const void *key, size_t key_size, void *value);
void table_free(struct table *table);
