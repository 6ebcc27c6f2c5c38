/* Collects the tests of one program, and runs those that the command line names. */
#include "harness/fixture.h"

#include <stdio.h>

enum { TEST_LIMIT = 2048 };

struct test {
    const char *name;
    void (*body)(struct client *);
    bool with_device, passed;
};

static struct test tests[TEST_LIMIT];
static size_t test_count;

static void fail_test(const char *message) { print_message("%s\n", message), fail(); }

static struct client client = { .fail = fail_test };

void register_test(const char *name, void (*body)(struct client *), bool with_device)
{
    if (test_count == TEST_LIMIT)
        abort();
    tests[test_count++] = (struct test){ name, body, with_device };
}

static void run_body(void **state)
{
    struct test *test = *state;
    begin_test(test->name);
    if (test->with_device)
        open_device(&client, NULL);
    test->body(&client);
    test->passed = true;
}

static int tear_down(void **state)
{
    client_close(&client);
    end_test(((struct test *)*state)->passed);
    return 0;
}

static bool is_chosen(const char *name, char **parts)
{
    for (char **part = parts; *part; part++)
        if (strstr(name, *part))
            return true;
    return !*parts;
}

int main(int argc, char **argv)
{
    static struct CMUnitTest chosen[TEST_LIMIT];
    size_t count = 0;
    for (size_t i = 0; i < test_count; i++)
        if (is_chosen(tests[i].name, argv + 1))
            chosen[count++] = (struct CMUnitTest){ tests[i].name, run_body, NULL, tear_down, &tests[i] };
    if (count == 0) {
        fprintf(stderr, "No test matches. These exist:\n");
        for (size_t i = 0; i < test_count; i++)
            fprintf(stderr, "  %s\n", tests[i].name);
        return 2;
    }
    setenv("WEFT_CACHE", client_program_path(&client, "../shader-cache"), false);
    return _cmocka_run_group_tests(argv[0], chosen, count, NULL, NULL) != 0;
}
