/* The commands behind every copy and clear. They hold GPU addresses, so a released resource is noticed. */
#include "core/transfer.h"

#include "core/tiles.h"

struct transfer_end surface_end(const struct surface *surface, bool reserved)
{
    return (struct transfer_end){
        .address = surface->address,
        .size = surface->size,
        .reserved = reserved,
        .image = { .layer_bytes = (uint64_t)surface->layer_pitch * format_info(surface->format)->bytes,
                   .in_cells = true,
                   .grid = surface->grid },
        .format = surface->format,
        .width = surface->width,
        .height = surface->height,
        .layers = surface->layers,
    };
}

struct transfer_end bytes_end(const struct weft_resource *resource, uint64_t offset, uint64_t size)
{
    return (struct transfer_end){ resource->address + offset, size, .reserved = !resource->heap };
}

struct transfer_command {
    const char *what;
    struct transfer_range {
        uint64_t address, size; /* 0 for a fill's source. */
        bool reserved;
    } to, from;
    struct transfer transfer[]; /* None for a copy of bytes. */
};

static void scrub(const struct replay *replay, struct transfer_range range)
{
    if (range.reserved)
        replay->device->backend->sparse->scrub(replay->stream, range.address, range.size);
}

static HRESULT run(struct replay *replay, const struct transfer_command *command, struct transfer *transfer)
{
    const struct backend *backend = replay->device->backend;
    uint8_t *to, *from = NULL;
    HRESULT hr = replay_resolve(replay, command->to.address, command->to.size, command->what, &to);
    if (SUCCEEDED(hr) && command->from.address)
        hr = replay_resolve(replay, command->from.address, command->from.size, command->what, &from);
    if (FAILED(hr))
        return hr;
    scrub(replay, command->from);
    if (transfer) {
        transfer->to.data = to;
        transfer->from.data = from;
    }
    hr = transfer ? backend->transfer->run(replay->stream, transfer)
                  : backend->copy(replay->stream, to, from, command->to.size);
    scrub(replay, command->to);
    return hr;
}

static HRESULT run_transfer(struct replay *replay, const void *arguments)
{
    const struct transfer_command *command = arguments;
    struct transfer transfer = command->transfer[0];
    return run(replay, command, &transfer);
}

static HRESULT run_copy(struct replay *replay, const void *arguments) { return run(replay, arguments, NULL); }

static struct transfer_range range_of(const struct transfer_end *end)
{
    return end ? (struct transfer_range){ end->address, end->size, end->reserved } : (struct transfer_range){ 0 };
}

void record_transfer(struct recorder *recorder, const char *what, const struct transfer_end *to,
                     const struct transfer_end *from, const struct transfer *shape)
{
    static const struct command_type type = { "a copy or clear", FAMILY_OTHER, run_transfer, .predicated = true };
    struct transfer_command *command = weft_record(recorder, &type, sizeof *command + sizeof *shape);
    if (!command)
        return;
    *command = (struct transfer_command){ what, range_of(to), range_of(from) };
    command->transfer[0] = *shape;
    command->transfer->to = to->image;
    if (from)
        command->transfer->from = from->image;
}

void record_copy_bytes(struct recorder *recorder, const char *what, const struct transfer_end *to,
                       const struct transfer_end *from)
{
    static const struct command_type type = { "a copy", FAMILY_OTHER, run_copy, .predicated = true };
    struct transfer_command *command = to->size ? weft_record(recorder, &type, sizeof *command) : NULL;
    if (command)
        *command = (struct transfer_command){ what, range_of(to), range_of(from) };
}
