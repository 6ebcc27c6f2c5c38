#include "util/arena.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { FIRST_BLOCK_BYTES = 16 << 10, LARGEST_BLOCK_BYTES = 4 << 20, HUGE_PAGE_BYTES = 2 << 20 };

struct arena_block {
    struct arena_block *next;
    size_t size;
    _Alignas(64) uint8_t bytes[];
};

bool arena_grow(struct arena *arena, size_t size)
{
    struct arena_block *last = arena->at.block, **link = last ? &last->next : &arena->first;
    if (!*link || (*link)->size <= size) {
        size_t bytes = last ? MIN(4 * last->size, LARGEST_BLOCK_BYTES) : FIRST_BLOCK_BYTES;
        bytes = MAX(bytes, sizeof(struct arena_block) + size + 1);
        size_t alignment = bytes >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : _Alignof(struct arena_block);
        bytes = align_up(bytes, alignment);
        struct arena_block *block = aligned_alloc(alignment, bytes);
        if (!block)
            return false;
        if (alignment == HUGE_PAGE_BYTES)
            madvise(block, bytes, MADV_HUGEPAGE);
        /* It replaces a block that was too small, so that reuse does not pile blocks up. */
        *block = (struct arena_block){ *link ? (*link)->next : NULL, bytes - sizeof *block };
        free(*link);
        *link = block;
    }
    arena->at = (struct arena_position){ *link, (*link)->bytes, (*link)->bytes + (*link)->size, arena->at.used };
    return true;
}

void arena_free(struct arena *arena)
{
    for (struct arena_block *block = arena->first, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    *arena = (struct arena){ 0 };
}
