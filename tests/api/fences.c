/* Fences, events and the order of work on queues. */
#include "common.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MS = 20000 };

static HANDLE new_event(void) { return (HANDLE)(intptr_t)eventfd(0, EFD_CLOEXEC); }
static void close_handle(HANDLE handle) { close((int)(intptr_t)handle); }

static bool is_set(HANDLE event, int milliseconds)
{
    return poll(&(struct pollfd){ (int)(intptr_t)event, POLLIN }, 1, milliseconds) == 1;
}

TEST(an_event_is_set_when_its_value_is_reached_though_its_handle_was_closed)
{
    ID3D12Fence *fence = new_fence(t, 0);
    HANDLE event = new_event(), copy = (HANDLE)(intptr_t)dup((int)(intptr_t)event);
    EXPECT_OK(CALL(fence, SetEventOnCompletion, 5, copy));
    close_handle(copy);
    EXPECT_OK(CALL(fence, Signal, 4));
    assert_false(is_set(event, 0));
    EXPECT_OK(CALL(t->queue, Signal, fence, 6));
    assert_true(is_set(event, PATIENCE_MS));
    close_handle(event);

    capture_messages();
    EXPECT_RESULT(CALL(fence, SetEventOnCompletion, 9, (HANDLE)987654), E_INVALIDARG);
    EXPECT_MESSAGE(t, "SetEventOnCompletion", "eventfd");
}

TEST(a_wait_on_several_fences_takes_all_or_any)
{
    ID3D12Fence *first = new_fence(t, 0), *second = new_fence(t, 0), *fences[] = { first, second, first };
    const UINT64 values[] = { 1, 2, 3 };
    HANDLE all = new_event(), any = new_event();
    EXPECT_OK(DEVICE(t, SetEventOnMultipleFenceCompletion, fences, values, 3, D3D12_MULTIPLE_FENCE_WAIT_FLAG_ALL, all));
    EXPECT_OK(DEVICE(t, SetEventOnMultipleFenceCompletion, fences, values, 3, D3D12_MULTIPLE_FENCE_WAIT_FLAG_ANY, any));
    EXPECT_OK(CALL(second, Signal, 1));
    assert_false(is_set(any, 0));
    EXPECT_OK(CALL(first, Signal, 3));
    assert_true(is_set(any, 0));
    assert_false(is_set(all, 0));
    EXPECT_OK(CALL(second, Signal, 2));
    assert_true(is_set(all, 0));
    close_handle(all);
    close_handle(any);
}

TEST(events_are_set_by_their_values_whatever_the_order_of_registration)
{
    enum { EVENTS = 24 };
    ID3D12Fence *fence = new_fence(t, 0);
    HANDLE events[EVENTS];
    uint32_t values[EVENTS];
    for (int i = 0; i < EVENTS; i++)
        EXPECT_OK(CALL(fence, SetEventOnCompletion, values[i] = random_below(10), events[i] = new_event()));
    for (uint32_t value = 0; value < 10; value += 3) {
        EXPECT_OK(CALL(fence, Signal, value));
        for (int i = 0; i < EVENTS; i++)
            assert_int_equal(is_set(events[i], 0), values[i] <= value);
    }
    for (int i = 0; i < EVENTS; i++)
        close_handle(events[i]);
}

TEST(a_queue_waits_for_another)
{
    ID3D12Resource *word = client_buffer(t, NULL, 4), *copy = client_buffer(t, NULL, 4);
    ID3D12CommandQueue *copier = new_queue(t, D3D12_COMMAND_LIST_TYPE_COPY);
    ID3D12GraphicsCommandList4 *copy_list = new_list(t, D3D12_COMMAND_LIST_TYPE_COPY);
    ID3D12Fence *written = new_fence(t, 0);
    CALL(copy_list, CopyResource, copy, word);
    EXPECT_OK(CALL(copier, Wait, written, 1));
    close_and_execute(copier, copy_list);

    LIST(t, WriteBufferImmediate, 1, (&(D3D12_WRITEBUFFERIMMEDIATE_PARAMETER){ ADDRESS(word), 42 }), NULL);
    client_submit(t);
    EXPECT_OK(CALL(t->queue, Signal, written, 1));
    EXPECT_OK(client_wait(t, copier));
    EXPECT_U32S(t, client_read(t, copy, 0, 4), &(uint32_t){ 42 }, 1);
}

TEST(a_wait_remembers_a_value_that_the_fence_had_only_briefly)
{
    ID3D12Fence *gate = new_fence(t, 0), *brief = new_fence(t, 0);
    EXPECT_OK(CALL(t->queue, Wait, gate, 1));
    EXPECT_OK(CALL(t->queue, Wait, brief, 8));
    EXPECT_OK(CALL(brief, Signal, 8));
    EXPECT_OK(CALL(brief, Signal, 0));
    EXPECT_OK(CALL(gate, Signal, 1));
    EXPECT_OK(client_wait(t, t->queue));
}

TEST(releasing_a_blocked_queue_or_an_awaited_fence_hangs_nothing)
{
    ID3D12CommandQueue *queue = new_queue(t, D3D12_COMMAND_LIST_TYPE_COMPUTE);
    ID3D12Fence *gate = new_fence(t, 0), *done = new_fence(t, 0);
    EXPECT_OK(CALL(queue, Wait, gate, 1));
    EXPECT_OK(CALL(queue, Signal, done, 1));
    client_drop(t, queue);
    assert_int_equal(CALL(done, GetCompletedValue), 0);
    client_drop(t, gate);
    EXPECT_OK(CALL(done, SetEventOnCompletion, 1, NULL));
}

/* The child is this program again, running this test. It waits for 1 and answers with 2. */
TEST(a_shared_fence_crosses_processes)
{
    const char *inherited = getenv("WEFT_TEST_FENCE");
    if (inherited) {
        CREATE(t, ID3D12Fence, opened, OpenSharedHandle, (HANDLE)strtol(inherited, NULL, 10));
        EXPECT_OK(CALL(t->queue, Wait, opened, 1));
        EXPECT_OK(CALL(t->queue, Signal, opened, 2));
        EXPECT_OK(client_wait(t, t->queue));
        return;
    }
    ID3D12Fence *fence = new_fence(t, D3D12_FENCE_FLAG_SHARED);
    HANDLE handle, event = new_event();
    EXPECT_OK(DEVICE(t, CreateSharedHandle, (ID3D12DeviceChild *)fence, NULL, GENERIC_ALL, NULL, &handle));
    EXPECT_OK(CALL(fence, SetEventOnCompletion, 2, event));
    fcntl((int)(intptr_t)handle, F_SETFD, 0);
    set_variable("WEFT_TEST_FENCE", client_format(t, "%d", (int)(intptr_t)handle));
    posix_spawn_file_actions_t quiet;
    posix_spawn_file_actions_init(&quiet);
    posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&quiet, STDOUT_FILENO, STDERR_FILENO);
    pid_t child;
    assert_int_equal(posix_spawn(&child, "/proc/self/exe", &quiet, NULL,
                                 (char *[]){ "test_api", "fence_crosses_processes", NULL }, environ),
                     0);
    posix_spawn_file_actions_destroy(&quiet);
    EXPECT_OK(CALL(fence, Signal, 1));
    assert_true(is_set(event, PATIENCE_MS));
    int status;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    close_handle(handle);
    close_handle(event);
}

TEST(a_shared_fence_is_one_fence_for_all_who_open_it)
{
    ID3D12Fence *fence = new_fence(t, D3D12_FENCE_FLAG_SHARED);
    HANDLE handle, event = new_event();
    EXPECT_OK(CALL(fence, Signal, 2));
    EXPECT_OK(DEVICE(t, CreateSharedHandle, (ID3D12DeviceChild *)fence, NULL, GENERIC_ALL, NULL, &handle));
    CREATE(t, ID3D12Fence, opened, OpenSharedHandle, handle);
    close_handle(handle);
    assert_int_equal(CALL(opened, GetCompletedValue), 2);
    EXPECT_OK(CALL(fence, SetEventOnCompletion, 3, event));
    EXPECT_OK(CALL(t->queue, Signal, opened, 3));
    assert_true(is_set(event, PATIENCE_MS));

    capture_messages();
    EXPECT_RESULT(DEVICE(t, OpenSharedHandle, event, &IID_ID3D12Fence, (void **)&opened), E_INVALIDARG);
    EXPECT_MESSAGE(t, "OpenSharedHandle", "not from CreateSharedHandle");
    EXPECT_RESULT(DEVICE(t, CreateSharedHandle, (ID3D12DeviceChild *)t->fence, NULL, GENERIC_ALL, NULL, &handle),
                  E_INVALIDARG);
    EXPECT_MESSAGE(t, "D3D12_FENCE_FLAG_SHARED");
    close_handle(event);
}
