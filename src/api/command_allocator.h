/* ID3D12CommandAllocator. Each list's commands have an arena of their own, so this only enforces the rules. */
#pragma once

#include "api/device.h"

struct command_allocator {
    struct object base;
    D3D12_COMMAND_LIST_TYPE type;
    atomic_bool recording;
};

/* Claims the allocator for one list, and keeps it until command_allocator_end(). */
HRESULT command_allocator_begin(ID3D12CommandAllocator *allocator, D3D12_COMMAND_LIST_TYPE type, const char *call,
                                struct command_allocator **out);
void command_allocator_end(struct command_allocator *allocator);
HRESULT check_list_type(D3D12_COMMAND_LIST_TYPE type, const char *call);
