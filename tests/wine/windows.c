/* Windows programs under `weft run`. program/ holds the one that these tests run. */
#include "harness/command.h"

#include <unistd.h>

/* The prefix stays in the build folder, since making one takes a while. */
static const char *windows_program(struct client *t)
{
#ifndef HAS_WINDOWS_PROGRAM
    SKIP("built without Wine's tools or without MinGW");
#endif
    if (RUN(t, getenv("WINE") ?: "wine", "--version").status != 0)
        SKIP("Wine is not installed");
    set_variable("WEFT_WINEPREFIX", client_program_path(t, "../wine-prefix"));
    set_variable("WINEPREFIX", temporary_path(t, "the-users-prefix"));
    set_variable("DISPLAY", NULL);
    return client_program_path(t, "test_wine.exe");
}

HOST_TEST(slots_68_to_76_work_by_index)
{
    EXPECT_OUTCOME(
        RUN_WEFT(t, "run", "--", windows_program(t), "slots", source_path(t, "../../examples/hello_triangle.dxil")), 0,
        "passed");
    assert_int_not_equal(access(temporary_path(t, "the-users-prefix"), F_OK), 0);
}

HOST_TEST(events_handles_and_callbacks_are_win32s)
{
    EXPECT_OUTCOME(RUN_WEFT(t, "run", "--", windows_program(t), "events"), 0, "passed", "is no open handle");
}

HOST_TEST(dxgi_lists_the_adapters)
{
    EXPECT_OUTCOME(RUN_WEFT(t, "run", "--", windows_program(t), "adapters"), 0, "passed",
                   "must be null or an IDXGIAdapter");
}

HOST_TEST(swap_chain_mistakes_are_explained_and_fail_a_debug_run)
{
    EXPECT_OUTCOME(RUN_WEFT(t, "run", "--debug", "--", windows_program(t), "mistakes"), 1, "passed",
                   "ID3D12CommandQueue, not the device", "FLIP_DISCARD", "the format is 29", "from 2 to 16",
                   "there are 3 buffers", "still holds buffer 1", "made 6 Direct3D mistakes");
}

HOST_TEST(frames_are_captured_without_a_display)
{
    /* The last buffer is linear, and 0.2 is 124 in sRGB. */
    static const struct {
        int width;
        uint8_t color[3];
    } frames[] = {
        { 40, { 255 } }, { 40, { 0, 255 } }, { 70, { 0, 0, 51 } }, { 70, { 0, 0, 51 } }, { 70, { 0, 0, 124 } }
    };
    const char *program = windows_program(t);
    EXPECT_OUTCOME(RUN_WEFT(t, "run", "--frames", "5", "--capture", "new/my frames", "--", program, "frames"), 0, "");
    for (size_t i = 0; i < COUNT(frames); i++) {
        struct picture picture = read_picture(t, client_format(t, "new/my frames/frame-%04zu.png", i + 1));
        assert_int_equal(picture.width, frames[i].width);
        assert_memory_equal(pixel_at(picture, 0.2f, 0.8f), frames[i].color, 3);
        assert_memory_equal(pixel_at(picture, 0.2f, 0.2f), (uint8_t[3]){ 0 }, 3);
    }
    assert_int_not_equal(access(temporary_path(t, "new/my frames/frame-0006.png"), F_OK), 0);
    EXPECT_OUTCOME(RUN_WEFT(t, "run", "--capture", "new/my frames", "--", program, "frames"), 1,
                   "already holds frames");
}

/* Programs that run in one prefix at one time share a display, so the others must have ended. */
HOST_TEST(frames_fill_a_window_as_it_changes_size)
{
    const char *program = windows_program(t);
    if (RUN(t, "xvfb-run", "--help").status != 0)
        SKIP("xvfb-run is not installed");
    const char *script = "export WINEPREFIX=$WEFT_WINEPREFIX; wineserver -w; \"$@\"; wineserver -w";
    EXPECT_OUTCOME(RUN(t, "xvfb-run", "-a", "-s", "-screen 0 320x200x24", "sh", "-c", script, "sh",
                       client_program_path(t, "weft"), "run", "--", program, "window"),
                   0, "passed");
}

HOST_TEST(what_is_no_x64_program_is_refused)
{
    char x86[0x48] = { 'M', 'Z', [0x3c] = 0x40, [0x40] = 'P', 'E', 0, 0, 0x4c, 0x01 };
    write_temporary(t, "old.exe", x86, sizeof x86);
    EXPECT_OUTCOME(RUN_WEFT(t, "run", "--", "old.exe"), 1, "old.exe", "not a Windows program for x64");
    EXPECT_OUTCOME(RUN_WEFT(t, "run", "--", "absent.exe"), 1, "absent.exe", "No such file");
}
