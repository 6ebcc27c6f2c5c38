/* ID3D12InfoQueue: the log's messages, for the program to read. The log's lock guards it. */
#pragma once

#include "api/debug/filter.h"
#include "api/object.h"

struct info_queue {
    struct facet facet;
    struct log_listener listener;
    bool hears_warnings, muted;
    D3D12_MESSAGE **messages;
    size_t count, capacity;
    uint64_t limit, allowed, denied, discarded;
    struct filter *storage, *retrieval;
    struct message_callback *callbacks;
    DWORD last_cookie;
    uint32_t break_categories, break_severities;
    uint64_t break_ids[32];
};

/* The queue starts zeroed. */
void info_queue_open(struct info_queue *queue, struct object *device, bool hears_warnings);
void info_queue_close(struct info_queue *queue);
