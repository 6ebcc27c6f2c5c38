/* Stream output: appending primitives to buffers. */
#pragma once

#include "device/draw.h"

/* How many of `count` primitives fit in every buffer of a stream. */
INLINE uint32_t stream_room(const struct draw *draw, uint32_t stream, uint32_t corner_count, uint32_t count)
{
    for (uint32_t slot = 0; slot < STREAM_COUNT; slot++) {
        const struct stream_target *target = &draw->stream_targets[slot];
        uint32_t stride = draw->state->strides[slot];
        if (!stride || draw->state->buffer_streams[slot] != stream)
            continue;
        uint64_t size = MIN(target->size, UINT32_MAX), filled = target->filled ? MIN(*target->filled, size) : 0;
        count = MIN(count, (size - filled) / (stride * corner_count));
    }
    return count;
}

/* Writes a vertex, given its registers, as number `index` after what the buffers already hold. */
INLINE void stream_vertex(const struct draw *draw, uint32_t stream, const uint32_t *registers, uint32_t index)
{
    for (uint32_t i = 0; i < draw->state->copy_count; i++) {
        const struct stream_copy *copy = &draw->state->copies[i];
        if (copy->stream != stream)
            continue;
        const struct stream_target *target = &draw->stream_targets[copy->buffer];
        uint8_t *to = target->data + *target->filled + (size_t)index * draw->state->strides[copy->buffer];
        for (uint32_t k = 0; k < copy->words; k++)
            __builtin_memcpy(to + 4 * (copy->to + k), &registers[copy->from + k], 4);
    }
}

INLINE void stream_advance(const struct draw *draw, uint32_t stream, uint32_t vertex_count)
{
    for (uint32_t slot = 0; slot < STREAM_COUNT; slot++)
        if (draw->stream_targets[slot].filled && draw->state->buffer_streams[slot] == stream)
            *draw->stream_targets[slot].filled += vertex_count * draw->state->strides[slot];
}
