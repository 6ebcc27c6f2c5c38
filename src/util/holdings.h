/* Memory and references that are gathered one by one and given up together. Starts zeroed. */
#pragma once

#include "util/base.h"
#include "util/counted.h"

#include <stdlib.h>
#include <string.h>

struct holdings {
    struct holding {
        struct holding *next;
        void *counted;
        _Alignas(16) char bytes[];
    } *first;
};

/* Zeroed. NULL when out of memory. */
static inline void *holdings_alloc(struct holdings *holdings, size_t size)
{
    struct holding *holding = calloc(1, sizeof *holding + size);
    if (!holding)
        return NULL;
    holding->next = holdings->first;
    holdings->first = holding;
    return holding->bytes;
}

static inline char *holdings_string(struct holdings *holdings, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = holdings_alloc(holdings, size);
    return copy ? memcpy(copy, text, size) : NULL;
}

/* Takes over the caller's reference. When out of memory it drops that, and returns false. */
static inline bool holdings_take(struct holdings *holdings, void *counted)
{
    if (!holdings_alloc(holdings, 0)) {
        counted_drop(counted);
        return false;
    }
    holdings->first->counted = counted;
    return true;
}

static inline bool holdings_keep(struct holdings *holdings, void *counted)
{
    return holdings_take(holdings, counted_keep(counted));
}

static inline void holdings_free(struct holdings *holdings)
{
    while (holdings->first) {
        struct holding *holding = holdings->first;
        holdings->first = holding->next;
        counted_drop(holding->counted);
        free(holding);
    }
}
