/* An installation, moved after it was made, runs and can be built against. */
#include "harness/command.h"

#include <unistd.h>

static void expect_triangle(struct client *t, const char *program)
{
    EXPECT_OUTCOME(RUN(t, program, "moved/share/weft/examples/hello_triangle.dxil"), 0, "P6 512 512");
    EXPECT_OUTCOME(RUN(t, "ldd", program), 0, "/moved/lib/");
}

HOST_TEST(a_moved_installation_renders_and_builds_the_example)
{
    if (*SANITIZERS)
        SKIP("a program must be built with the same sanitizers as the libraries");
    if (RUN(t, COMPILER, "--version").status != 0)
        SKIP("this machine has no compiler");
    EXPECT_OUTCOME(RUN(t, "cmake", "--install", client_program_path(t, ".."), "--prefix", temporary_path(t, "first")),
                   0, "");
    EXPECT_OUTCOME(RUN(t, "mv", "first", "moved"), 0, "");
    assert_int_not_equal(access(temporary_path(t, "moved/lib/libd3d12.so"), F_OK), 0);
    EXPECT_OUTCOME(RUN(t, "moved/bin/weft", "info"), 0, "/moved/lib/weft");
    EXPECT_OUTCOME(RUN(t, "moved/bin/weft", "render", "-s", "16x9", "-n", "1"), 0, "weft.png");

    set_variable("CC", COMPILER);
    set_variable("PKG_CONFIG_PATH", temporary_path(t, "moved/lib/pkgconfig"));
    EXPECT_OUTCOME(
        RUN(t, "sh", "-c", "$CC moved/share/weft/examples/hello_triangle.c $(pkg-config --cflags --libs weft)"), 0, "");
    expect_triangle(t, "./a.out");

    set_variable("PKG_CONFIG_PATH", NULL);
    set_variable("CMAKE_PREFIX_PATH", temporary_path(t, "moved"));
    EXPECT_OUTCOME(RUN(t, "cmake", "-G", "Ninja", "-S", "moved/share/weft/examples", "-B", "built"), 0, "");
    EXPECT_OUTCOME(RUN(t, "cmake", "--build", "built"), 0, "");
    expect_triangle(t, "built/hello_triangle");
}

HOST_TEST(the_manuals_name_every_option)
{
    const char *man_page = RUN(t, "sed", "s/\\\\//g", source_path(t, "../../packaging/weft.1.in")).text;
    const char *page = client_read_file(t, source_path(t, "../../docs/command-line.md"), &(size_t){ 0 });
    const char *help =
        client_format(t, "%s%s", RUN_WEFT(t, "run", "--help").text, RUN_WEFT(t, "render", "--help").text);
    size_t count = 0;
    for (const char *at = help; (at = strstr(at, " --")); at++, count++) {
        const char *option = client_format(t, "%.*s", (int)strcspn(at + 1, " )\n"), at + 1);
        EXPECT_TEXT(man_page, option);
        EXPECT_TEXT(page, option);
    }
    assert_true(count > 10);
}
