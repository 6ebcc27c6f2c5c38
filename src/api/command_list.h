/* ID3D12GraphicsCommandList. Its methods are declared by family, in the *_methods.h files. */
#pragma once

#include "api/device.h"
#include "core/commands.h"

/* What is known while recording. Reset and ClearState zero it. */
struct list_state {
    const struct pipeline *pipeline;
    struct root_signature *compute_signature, *graphics_signature;
    bool in_pass;
    struct {
        bool suspended, suspending;
        uint32_t count;
        SIZE_T targets[9];
        const struct pass_end *end;
    } pass;
};

struct command_list {
    struct object base;
    D3D12_COMMAND_LIST_TYPE type;
    bool open;
    struct recorder *recorder;
    struct command_allocator *allocator;
    struct list_state state;
    /* These two live in the recorder's arena. */
    struct open_query *open_queries;
    struct discarded_surface *discarded; /* What the open pass will discard, under the debug layer. */
};

/* Where a method may be recorded. */
enum {
    ON_DIRECT = 1 << D3D12_COMMAND_LIST_TYPE_DIRECT,
    ON_BUNDLE = 1 << D3D12_COMMAND_LIST_TYPE_BUNDLE,
    ON_COMPUTE = 1 << D3D12_COMMAND_LIST_TYPE_COMPUTE,
    ON_COPY = 1 << D3D12_COMMAND_LIST_TYPE_COPY,
    IN_PASS = 1 << 8, /* Inside a render pass too. */
};

/* Every recording method begins with this. False, with Close set to fail, when the call is not allowed here. */
bool list_accepts(struct command_list *list, const char *call, unsigned where);
/* Logs "CALL on LIST: reason" and makes Close fail. Always false, so that a check can return it. */
#define LIST_FAIL(list, call, format, ...) \
    list_fail(list, FAIL(E_INVALIDARG, "%s on %s: " format, call, OBJECT_NAME(list), ##__VA_ARGS__))
bool list_fail(struct command_list *list, HRESULT failure);
/* Records a command whose arguments are a copy of `size` bytes. */
void list_record(struct command_list *list, const struct command_type *type, const void *arguments, size_t size);
/* Records and tracks a change of pipeline, which may be NULL. */
void list_set_pipeline(struct command_list *list, struct pipeline *pipeline);

/* NULL when the pointer is NULL or no command list. */
struct command_list *command_list_from(const void *list);
/* As in "compute list". The type must be one of the first four. */
const char *list_type_name(D3D12_COMMAND_LIST_TYPE type);
/* The address of `size` bytes in a program's buffer; or 0, with Close set to fail. `role` is the parameter's name. */
uint64_t list_buffer_address(struct command_list *list, const char *call, const char *role, ID3D12Resource *buffer,
                             uint64_t offset, uint64_t size, uint32_t alignment);
