/* Hands out shader identifiers. Numbers are reused lowest first, so the tables that they index stay small, and a
 * program gets the same identifiers in each run. */
#include "core/rays/group.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool add_numbers(struct weft_device *device)
{
    uint32_t words = device->groups.words, more = MAX(16, 2 * words);
    uint64_t *used = realloc(device->groups.used, more * sizeof *used);
    if (!used)
        return false;
    memset(used + words, 0, (more - words) * sizeof *used);
    used[0] |= 1; /* The null identifier's. */
    device->groups.used = used;
    device->groups.words = more;
    return true;
}

static bool take_number(struct weft_device *device, struct shader_identifier *identifier)
{
    uint32_t word = 0;
    while (word < device->groups.words && device->groups.used[word] == UINT64_MAX)
        word++;
    if (word == device->groups.words && !add_numbers(device))
        return false;
    uint32_t bit = __builtin_ctzll(~device->groups.used[word]);
    device->groups.used[word] |= 1ull << bit;
    device->groups.live++;
    /* Multiplying by an odd number keeps the checks apart from each other and from small integers. */
    *identifier = (struct shader_identifier){ 64 * word + bit, (2 * device->groups.made++ + 1) * 0x9e3779b1u };
    return true;
}

static void return_number(struct weft_device *device, uint32_t number)
{
    device->groups.used[number / 64] &= ~(1ull << number % 64);
    if (--device->groups.live)
        return;
    free(device->groups.used);
    device->groups.used = NULL;
    device->groups.words = 0;
}

static void group_destroy(struct counted *counted)
{
    struct group *group = (struct group *)counted;
    for (int i = 0; i < SHADERS_IN_GROUP; i++)
        counted_drop(group->desc.shaders[i]);
    pthread_mutex_lock(&lock);
    return_number(group->device, group->desc.identifier.number);
    pthread_mutex_unlock(&lock);
    counted_drop(group->device);
    free(group);
}

struct group *group_create(struct weft_device *device, enum group_kind kind,
                           struct counted *const shaders[SHADERS_IN_GROUP])
{
    struct group *group = calloc(1, sizeof *group);
    pthread_mutex_lock(&lock);
    bool numbered = group && take_number(device, &group->desc.identifier);
    pthread_mutex_unlock(&lock);
    if (!numbered) {
        free(group);
        return NULL;
    }
    counted_init(&group->counted, group_destroy);
    group->device = counted_keep(device);
    group->desc.kind = kind;
    for (int i = 0; i < SHADERS_IN_GROUP; i++)
        group->desc.shaders[i] = counted_keep(shaders[i]);
    memcpy(group->identifier, &group->desc.identifier, sizeof group->desc.identifier);
    return group;
}
