/* What the tests of the COM layer share. */
#pragma once

#include "harness/test.h"

#include "util/d3d.h"

#define DEVICE(t, method, ...) (t)->device->lpVtbl->method((t)->device, ##__VA_ARGS__)
#define LIST(t, method, ...) (t)->list->lpVtbl->method((t)->list, ##__VA_ARGS__)
#define CALL(object, method, ...) (object)->lpVtbl->method(object, ##__VA_ARGS__)

/* Declares `name`, and has a method of the device create it. `t` owns it. */
#define CREATE(t, type, name, method, ...)                                  \
    type *name;                                                             \
    EXPECT_OK(DEVICE(t, method, __VA_ARGS__, &IID_##type, (void **)&name)); \
    client_own(t, name)
/* Another interface of an object. `t` owns it. */
#define QUERY(t, object, type) ((type *)query_interface(t, object, &IID_##type))
void *query_interface(struct client *t, void *object, REFIID iid);
ULONG reference_count(void *object);

/* add.hlsl, and the buffer that it adds to. */
enum { SUM_COUNT = 4 };
struct adder {
    ID3D12RootSignature *root;
    ID3D12PipelineState *pipeline;
    ID3D12Resource *sums;
};
struct adder adder_create(struct client *t);
void adder_bind(const struct adder *adder, ID3D12GraphicsCommandList4 *list);
void adder_add(ID3D12GraphicsCommandList4 *list, uint32_t word, uint32_t value);
#define EXPECT_SUMS(t, adder, ...) \
    EXPECT_U32S(t, client_read(t, (adder).sums, 0, 4 * SUM_COUNT), ((uint32_t[SUM_COUNT]){ __VA_ARGS__ }), SUM_COUNT)

/* Open, with an allocator of its own. */
ID3D12GraphicsCommandList4 *new_list(struct client *t, D3D12_COMMAND_LIST_TYPE type);
ID3D12CommandQueue *new_queue(struct client *t, D3D12_COMMAND_LIST_TYPE type);
ID3D12Fence *new_fence(struct client *t, D3D12_FENCE_FLAGS flags);
void close_and_execute(ID3D12CommandQueue *queue, ID3D12GraphicsCommandList4 *list);

/* The recording fails Close with a message that holds each string. */
#define EXPECT_REFUSED(t, ...)                             \
    do {                                                   \
        EXPECT_RESULT(client_try_submit(t), E_INVALIDARG); \
        EXPECT_MESSAGE(t, __VA_ARGS__);                    \
    } while (0)
