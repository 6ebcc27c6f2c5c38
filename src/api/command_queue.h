/* ID3D12CommandQueue. */
#pragma once

#include "api/device.h"
#include "core/queue.h"

struct command_queue {
    struct object base;
    D3D12_COMMAND_QUEUE_DESC desc;
    struct queue *core;
};
