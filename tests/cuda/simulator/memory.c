#include "memory.h"

#include <search.h>
#include <stdlib.h>

struct region {
    uint64_t start, end;
};

static void *regions;
static struct region recent[256];

/* Regions that overlap are equal. */
static int compare(const void *left, const void *right)
{
    const struct region *a = left, *b = right;
    return a->end <= b->start ? -1 : b->end <= a->start;
}

void region_add(uint64_t address, uint64_t size)
{
    struct region *region = malloc(sizeof *region);
    *region = (struct region){ address, address + size };
    tsearch(region, &regions, compare);
}

static struct region *find(uint64_t address)
{
    struct region **found = tfind(&(struct region){ address, address + 1 }, &regions, compare);
    return found ? *found : NULL;
}

bool region_remove(uint64_t address)
{
    struct region *region = find(address);
    if (!region || region->start != address)
        return false;
    tdelete(region, &regions, compare);
    free(region);
    __builtin_memset(recent, 0, sizeof recent);
    return true;
}

void *region_reach(uint64_t address, uint64_t size)
{
    struct region *guess = &recent[(address >> 12) % COUNT(recent)];
    if (address < guess->start || address >= guess->end) {
        const struct region *found = find(address);
        if (!found)
            return NULL;
        *guess = *found;
    }
    return size <= guess->end - address ? (void *)(address & ~ON_GPU) : NULL;
}
