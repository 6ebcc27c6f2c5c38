/* ID3D12CommandQueue. */
#pragma once

#include "api/device.h"
#include "core/queue.h"

struct command_queue {
    struct object base;
    D3D12_COMMAND_QUEUE_DESC desc;
    struct queue *core;
};

/* NULL when the pointer is NULL or no queue. */
struct command_queue *command_queue_from(const void *queue);
