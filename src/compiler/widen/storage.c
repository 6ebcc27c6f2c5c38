/* The pass's memory, its table from LLVM's objects to its own, and its one way out on failure. */
#include "compiler/widen/widener.h"

#include "util/log.h"

#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 60 << 10 };

struct chunk {
    struct chunk *next;
    size_t used, size;
    char bytes[];
};

struct entry {
    const void *key;
    void *value;
};

void give_up(struct widener *w, HRESULT reason)
{
    w->result = reason;
    longjmp(w->way_out, 1);
}

void refuse_instruction(struct widener *w, LLVMValueRef instruction, const char *why)
{
    char *text = LLVMPrintValueToString(instruction);
    HRESULT hr = FAIL(E_FAIL, "a shader cannot be compiled, since %s: %s", why, text);
    LLVMDisposeMessage(text);
    give_up(w, hr);
}

void *widen_allocate(struct widener *w, size_t size)
{
    size = align_up(size, sizeof(void *));
    if (!w->chunks || w->chunks->size - w->chunks->used < size) {
        struct chunk *chunk = malloc(sizeof *chunk + MAX(size, CHUNK_BYTES));
        if (!chunk)
            give_up(w, FAIL(E_OUTOFMEMORY, "no memory to compile a shader"));
        *chunk = (struct chunk){ w->chunks, 0, MAX(size, CHUNK_BYTES) };
        w->chunks = chunk;
    }
    w->chunks->used += size;
    return memset(w->chunks->bytes + w->chunks->used - size, 0, size);
}

void free_allocations(struct widener *w)
{
    while (w->chunks) {
        struct chunk *next = w->chunks->next;
        free(w->chunks);
        w->chunks = next;
    }
}

void lookup_create(struct widener *w, size_t capacity)
{
    size_t size = 16;
    while (size < 2 * capacity)
        size *= 2;
    w->table = NEW(w, struct entry, size);
    w->table_mask = size - 1;
}

static struct entry *find_entry(const struct widener *w, const void *key)
{
    size_t i = ((uintptr_t)key * 0x9e3779b97f4a7c15 >> 32) & w->table_mask;
    while (w->table[i].key && w->table[i].key != key)
        i = (i + 1) & w->table_mask;
    return &w->table[i];
}

void lookup_put(struct widener *w, const void *key, void *value) { *find_entry(w, key) = (struct entry){ key, value }; }

void *lookup_get(const struct widener *w, const void *key) { return find_entry(w, key)->value; }
