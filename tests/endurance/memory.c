/* Running out of memory, and running for long without using more of it. */
#include "api/common.h"
#include "api/scene.h"
#include "starve.h"

#include <dirent.h>
#include <stdio.h>

static jmp_buf gave_up;
static char reason[512];

static void give_up(const char *message)
{
    snprintf(reason, sizeof reason, "%s", message);
    longjmp(gave_up, 1);
}

/* False when a call failed. Either way, everything has been released. */
static bool try_whole_program(D3D12_SHADER_BYTECODE library)
{
    static struct client client;
    static struct scene scene;
    client.fail = give_up;
    if (setjmp(gave_up)) {
        client_close(&client);
        return false;
    }
    client_open(&client, NULL);
    scene_prepare(&client, library, &scene);
    scene_frame(client.list, &scene);
    uint32_t result = *(uint32_t *)client_read(&client, scene.result, 0, sizeof result);
    client_close(&client);
    assert_int_equal(result, 1);
    return true;
}

HOST_TEST(any_one_allocation_may_fail_without_a_crash_or_a_leak)
{
    D3D12_SHADER_BYTECODE library = load_shader(t, "../api/trace");
    set_variable("WEFT_CACHE", temporary_folder());
    set_variable("WEFT_THREADS", "1");
    assert_true(try_whole_program(library));
    if (!starve_install())
        SKIP("the libraries were stripped of their symbols");
    assert_true(try_whole_program(library));
    size_t held = starve_live_count(), number = 0, refusals = 0;
    capture_messages();
    do {
        starve_at(++number);
        bool worked = try_whole_program(library);
        const char *messages = take_messages(t);
        if (!worked && !strstr(messages, "memory"))
            fail_msg("allocation %zu: \"%s\" came with the messages \"%s\"", number, reason, messages);
        if (starve_live_count() > held)
            fail_msg("allocation %zu: %zu blocks leaked after \"%s\"", number, starve_live_count() - held, messages);
        refusals += !worked;
    } while (starve_has_failed());
    starve_at(0);
    starve_remove();
    assert_true(refusals > 50);
}

struct usage {
    size_t blocks, mappings, files, threads;
};

static size_t count_entries(const char *path)
{
    size_t count = 0;
    DIR *folder = opendir(path);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static struct usage usage_now(void)
{
    size_t mappings = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int c; (c = getc(maps)) != EOF;)
        mappings += c == '\n';
    fclose(maps);
    return (struct usage){ starve_live_count(), mappings, count_entries("/proc/self/fd"), count_entries("/proc/self/task") };
}

/* The allocator maps a little as it likes, and a joined thread lingers in /proc for a moment. */
static void expect_no_growth(struct usage before)
{
    struct usage after = usage_now();
    starve_remove();
    assert_in_range(after.blocks, 0, before.blocks + 8);
    assert_in_range(after.mappings, 0, before.mappings + 100);
    assert_int_equal(after.files, before.files);
    assert_in_range(after.threads, 0, before.threads + 8);
}

HOST_TEST(a_thousand_devices_leave_nothing_behind)
{
    struct usage before = { 0 };
    starve_install();
    for (int i = 0; i <= 1000; i++) {
        open_device(t, NULL);
        EXPECT_U32S(t, client_read(t, client_buffer(t, &i, sizeof i), 0, sizeof i), &i, 1);
        if (i == 0)
            before = usage_now();
    }
    expect_no_growth(before);
}

TEST(ten_thousand_frames_that_rebuild_a_scene_use_no_more_memory)
{
    enum { WARM_FRAMES = 300, FRAMES = 10000 };
    struct scene scene;
    struct usage before = { 0 };
    scene_prepare(t, load_shader(t, "../api/trace"), &scene);
    starve_install();
    for (int frame = 0; frame < WARM_FRAMES + FRAMES; frame++) {
        void *mark = client_mark(t);
        scene.top = client_prepare_build(t, scene.top.Inputs);
        scene_frame(t->list, &scene);
        client_submit(t);
        client_drop_since(t, mark);
        if (frame == WARM_FRAMES)
            before = usage_now();
    }
    expect_no_growth(before);
    EXPECT_U32S(t, client_read(t, scene.result, 0, 4), &(uint32_t){ 1 }, 1);
}
