/* The commands behind every copy and clear. They hold GPU addresses, so a released resource is noticed. */
#include "core/transfer.h"

struct transfer_end surface_end(const struct surface *surface)
{
    return (struct transfer_end){
        .address = surface->address,
        .size = surface->size,
        .image = { .layer_bytes = (uint64_t)surface->layer_pitch * format_info(surface->format)->bytes,
                   .in_cells = true,
                   .grid = surface->grid },
        .format = surface->format,
        .width = surface->width,
        .height = surface->height,
        .layers = surface->layers,
    };
}

struct transfer_command {
    const char *what;
    uint64_t to, to_size, from, from_size;
    struct transfer transfer;
};

static HRESULT run_transfer(struct replay *replay, const void *arguments)
{
    const struct transfer_command *command = arguments;
    struct transfer transfer = command->transfer;
    HRESULT hr = replay_resolve(replay, command->to, command->to_size, command->what, &transfer.to.data);
    if (SUCCEEDED(hr) && command->from)
        hr = replay_resolve(replay, command->from, command->from_size, command->what, &transfer.from.data);
    return FAILED(hr) ? hr : replay->device->backend->transfer->run(replay->stream, &transfer);
}

void record_transfer(struct recorder *recorder, const char *what, const struct transfer_end *to,
                     const struct transfer_end *from, const struct transfer *shape)
{
    static const struct command_type type = { "a copy or clear", FAMILY_OTHER, run_transfer, .predicated = true };
    struct transfer_command *command = weft_record(recorder, &type, sizeof *command);
    if (!command)
        return;
    *command = (struct transfer_command){ what, to->address, to->size, .transfer = *shape };
    command->transfer.to = to->image;
    if (from) {
        command->from = from->address;
        command->from_size = from->size;
        command->transfer.from = from->image;
    }
}

struct copy_command {
    const char *what;
    uint64_t to, from, size;
};

static HRESULT run_copy(struct replay *replay, const void *arguments)
{
    const struct copy_command *command = arguments;
    void *to, *from;
    HRESULT hr = replay_resolve(replay, command->to, command->size, command->what, &to);
    if (SUCCEEDED(hr))
        hr = replay_resolve(replay, command->from, command->size, command->what, &from);
    return FAILED(hr) ? hr : replay->device->backend->copy(replay->stream, to, from, command->size);
}

void weft_record_copy_bytes(struct recorder *recorder, const char *what, uint64_t to, uint64_t from, uint64_t size)
{
    static const struct command_type type = { "a copy", FAMILY_OTHER, run_copy, .predicated = true };
    struct copy_command *command = size ? weft_record(recorder, &type, sizeof *command) : NULL;
    if (command)
        *command = (struct copy_command){ what, to, from, size };
}
