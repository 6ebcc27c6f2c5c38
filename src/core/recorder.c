/* A list's commands live in an arena of their own, which submissions hold. So nothing that a program resets or
 * releases can pull them away from a queue. */
#include "core/commands.h"

#include "util/log.h"

enum { FIRST_BLOCK = 2048, LARGEST_BLOCK = 64 << 10, RECENT_COUNT = 16 };

struct block {
    struct block *next;
    _Alignas(16) uint8_t bytes[];
};

struct command {
    struct command *next;
    const struct command_type *type;
    _Alignas(16) uint8_t arguments[];
};

struct kept {
    struct kept *next;
    struct counted *object;
};

struct recorder {
    struct counted counted;
    HRESULT status;
    struct command *first, **last;
    struct kept *kept;
    const struct counted *recent[RECENT_COUNT]; /* Kept already, by a hash of the pointer. */
    struct block *blocks;
    uint8_t *space;
    size_t space_left, block_size;
};

static void destroy(struct counted *counted)
{
    struct recorder *recorder = (struct recorder *)counted;
    for (struct kept *kept = recorder->kept; kept; kept = kept->next)
        counted_drop(kept->object);
    for (struct block *block; (block = recorder->blocks); free(block))
        recorder->blocks = block->next;
    free(recorder);
}

struct recorder *weft_recorder_create(void)
{
    struct recorder *recorder = calloc(1, sizeof *recorder);
    if (!recorder)
        return NULL;
    counted_init(&recorder->counted, destroy);
    recorder->last = &recorder->first;
    recorder->block_size = FIRST_BLOCK;
    return recorder;
}

HRESULT weft_recorder_status(const struct recorder *recorder) { return recorder->status; }

void weft_record_fail(struct recorder *recorder, HRESULT failure)
{
    if (SUCCEEDED(recorder->status))
        recorder->status = failure;
}

static void *take(struct recorder *recorder, size_t size)
{
    size = align_up(MAX(size, 1), 16);
    if (size > recorder->space_left) {
        size_t capacity = MAX(size, recorder->block_size);
        struct block *block = malloc(sizeof *block + capacity);
        if (!block) {
            weft_record_fail(recorder, FAIL(E_OUTOFMEMORY, "no memory for %zu more bytes of commands", capacity));
            return NULL;
        }
        block->next = recorder->blocks;
        recorder->blocks = block;
        recorder->space = block->bytes;
        recorder->space_left = capacity;
        recorder->block_size = MIN(2 * recorder->block_size, LARGEST_BLOCK);
    }
    recorder->space_left -= size;
    return (recorder->space += size) - size;
}

void *weft_record(struct recorder *recorder, const struct command_type *type, size_t size)
{
    struct command *command = take(recorder, sizeof *command + size);
    if (!command)
        return NULL;
    *command = (struct command){ .type = type };
    *recorder->last = command;
    recorder->last = &command->next;
    return memset(command->arguments, 0, size);
}

void weft_record_arguments(struct recorder *recorder, const struct command_type *type, const void *arguments,
                           size_t size)
{
    void *copy = weft_record(recorder, type, size);
    if (copy && size)
        memcpy(copy, arguments, size);
}

void *weft_record_copy(struct recorder *recorder, const void *data, size_t size)
{
    void *copy = take(recorder, size);
    return copy && size ? memcpy(copy, data, size) : copy;
}

void weft_record_keep(struct recorder *recorder, struct counted *object)
{
    const struct counted **recent = &recorder->recent[((uintptr_t)object >> 4) * 0x9e3779b97f4a7c15 >> 60];
    if (!object || *recent == object)
        return;
    struct kept *kept = take(recorder, sizeof *kept);
    if (!kept)
        return;
    *kept = (struct kept){ recorder->kept, counted_keep(object) };
    recorder->kept = kept;
    *recent = object;
}

HRESULT replay_commands(struct replay *replay, const struct recorder *recorder)
{
    HRESULT hr = S_OK;
    for (const struct command *command = recorder->first; command && SUCCEEDED(hr); command = command->next)
        hr = replay_command(replay, command->type, command->arguments);
    return hr;
}
