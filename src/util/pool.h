/* Worker threads. Several threads may run loops on one pool at once, and loops may nest. */
#pragma once

#include "util/base.h"

struct pool;
typedef void pool_function(void *context, uint32_t index);

/* `threads` counts the caller, which works too. Workers start on first use. NULL when out of memory. */
struct pool *pool_create(uint32_t threads);
void pool_destroy(struct pool *pool);
uint32_t pool_threads(const struct pool *pool);
/* Calls function(context, i) for each i below count, begun in rising order, and returns when all have ended.
 * Each call runs in the caller's floating-point mode. */
void pool_for(struct pool *pool, uint32_t count, pool_function *function, void *context);
