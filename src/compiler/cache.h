/* The shader cache on disk. Any number of threads and processes may use one folder. Nothing here fails: an entry that
 * is missing, damaged or from another build of weft is a miss, and one that cannot be written is left out. */
#pragma once

#include "util/base.h"

#include <linux/limits.h>

struct cache {
    char folder[PATH_MAX]; /* Empty when the cache is off. It is made on first use. */
    uint64_t limit;        /* Bytes. Past it, the entries that were used longest ago go. */
};

#define CACHE_LIMIT ((uint64_t)512 << 20)

/* The key is text that names all that the data depends on, but for the build of weft.
 * Gives NULL on a miss. The caller frees the data. */
void *cache_load(const struct cache *cache, const char *key, size_t *size);
void cache_store(const struct cache *cache, const char *key, const void *data, size_t size);
