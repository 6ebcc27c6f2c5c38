/* Memory that is handed out in order and taken back all at once. A zeroed arena is empty. */
#pragma once

#include "util/base.h"

struct arena_block;

/* A copy of it marks a point to go back to. */
struct arena_position {
    struct arena_block *block;
    uint8_t *next, *end;
    size_t used; /* The sum of the sizes asked for. */
};

struct arena {
    struct arena_position at;
    struct arena_block *first;
};

/* Moves on to a block with room for `size` bytes. */
bool arena_grow(struct arena *arena, size_t size);
void arena_free(struct arena *arena);

/* Aligned to 16 bytes, and not cleared. NULL when out of memory. */
static inline void *arena_take(struct arena *arena, size_t size)
{
    size = align_up(size, 16);
    if (UNLIKELY(size >= (size_t)(arena->at.end - arena->at.next)) && !arena_grow(arena, size))
        return NULL;
    void *memory = arena->at.next;
    arena->at.next += size;
    arena->at.used += size;
    return memory;
}

/* Keeps the blocks for reuse. */
static inline void arena_reset(struct arena *arena) { arena->at = (struct arena_position){ 0 }; }
