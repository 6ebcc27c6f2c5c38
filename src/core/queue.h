/* A queue: a thread that replays submissions in order on a stream of the back end. */
#pragma once

#include "core/commands.h"
#include "core/fence.h"

struct queue;

HRESULT weft_queue_create(struct weft_device *device, struct queue **out);
/* Waits for the work, unless that is held up by a fence: then the queue finishes it later. NULL is fine. */
void weft_queue_destroy(struct queue *queue);
/* One submission, which holds the recorders until it has run. */
HRESULT weft_queue_execute(struct queue *queue, struct recorder *const *recorders, uint32_t count);
HRESULT weft_queue_signal(struct queue *queue, struct fence *fence, uint64_t value);
HRESULT weft_queue_wait(struct queue *queue, struct fence *fence, uint64_t value);
