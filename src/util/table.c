/* Open addressing with linear probing, at most half full. */
#include "util/table.h"

#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

struct table_slot {
    const void *key;
    size_t key_size;
    void *value; /* NULL in an empty slot. */
};

static struct table_slot *find_slot(const struct table *table, const void *key, size_t key_size)
{
    for (size_t i = XXH64(key, key_size, 0);; i++) {
        struct table_slot *slot = &table->slots[i & (table->capacity - 1)];
        if (!slot->value || (slot->key_size == key_size && !memcmp(slot->key, key, key_size)))
            return slot;
    }
}

static bool grow(struct table *table)
{
    struct table larger = { .capacity = MAX(16, 2 * table->capacity), .count = table->count };
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->slots[i].value)
            *find_slot(&larger, table->slots[i].key, table->slots[i].key_size) = table->slots[i];
    free(table->slots);
    *table = larger;
    return true;
}

void *table_get(const struct table *table, const void *key, size_t key_size)
{
    return table->count ? find_slot(table, key, key_size)->value : NULL;
}

bool table_set(struct table *table, const void *key, size_t key_size, void *value)
{
    if (2 * table->count >= table->capacity && !grow(table))
        return false;
    struct table_slot *slot = find_slot(table, key, key_size);
    table->count += !slot->value;
    *slot = (struct table_slot){ key, key_size, value };
    return true;
}

void table_free(struct table *table)
{
    free(table->slots);
    *table = (struct table){ 0 };
}
