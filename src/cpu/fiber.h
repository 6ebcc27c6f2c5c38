/* Several waves on one thread. A wave runs until it needs its fellows: at a group barrier, or to have its rays
 * traced together with theirs. The order in which waves run is fixed, so results do not depend on timing. */
#pragma once

#include "util/base.h"

struct fiber_store; /* Keeps stacks between dispatches. Thread-safe. */
struct crew;        /* The stacks of one thread's waves. */

struct fiber_store *fiber_store_create(void);
void fiber_store_destroy(struct fiber_store *store);

/* Room for `count` waves whose shaders need `stack_bytes` each. NULL when out of memory. */
struct crew *crew_acquire(struct fiber_store *store, uint32_t count, size_t stack_bytes);
void crew_release(struct fiber_store *store, struct crew *crew);

/* Calls function(context, i) for each i below `count`, each on its own stack, and returns when all have. */
typedef void fiber_function(void *context, uint32_t index);
void crew_run(struct crew *crew, uint32_t count, fiber_function *function, void *context);

/* Parks the calling wave until no wave of its crew can run, then has the function that most wait for serve them, at
 * most GATHER_MAX at a time and in the order of their indices. Outside a crew, or inside such a function, it is served
 * at once. */
enum { GATHER_MAX = 16 };
typedef void gather_function(void *const *requests, uint32_t count);
void fiber_gather(gather_function *function, void *request);

/* Memory for the servers, which is zeroed for each dispatch. NULL outside a crew. */
enum { FIBER_SCRATCH_BYTES = (8 << 10) + 64 };
void *fiber_scratch(void);

/* Parks the calling wave until every other wave of its crew has called this too, is regrouping, or has ended. */
void fiber_barrier(void);
/* Parks it until every other wave has called this too, or ended. Only in a crew. */
void fiber_regroup(void);
