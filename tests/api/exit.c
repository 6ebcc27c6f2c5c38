/* Programs release and flush in their exit handlers, and exit while a queue is busy. */
#include "harness/command.h"

#include <stdio.h>

static const char child_variable[] = "WEFT_TEST_AT_EXIT";

static void stop(const char *message)
{
    puts(message);
    abort();
}

/* This runs after every handler that a library has registered since main() began. */
__attribute__((destructor)) static void compile_at_exit(void)
{
    if (!getenv(child_variable))
        return;
    struct client client = { .fail = stop };
    expect_new_device_works(&client);
    client_close(&client);
    puts("compiled at exit");
}

HOST_TEST(a_shader_compiles_while_the_process_exits)
{
    set_variable("WEFT_CACHE", "off");
    set_variable("WEFT_ADAPTER", "cpu"); /* NVIDIA's driver shuts down in an exit handler of its own. */
    if (getenv(child_variable)) {
        expect_new_device_works(t);
        return;
    }
    set_variable(child_variable, "1");
    EXPECT_OUTCOME(RUN(t, "timeout", "60", client_program_path(t, "test_api"), "while_the_process_exits"), 0,
                   "compiled at exit");
}
