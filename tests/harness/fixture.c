/* State that lasts for one test: the environment, captured messages, a temporary folder and the random numbers. */
#include "harness/fixture.h"

#include "client/random.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static struct variable {
    struct variable *older;
    char *name, *previous_value;
} *changed_variables;
static int messages = -1, real_stderr;
static off_t messages_taken;
static char *folder;
static uint64_t random_state;

static void assign(const char *name, const char *value) { value ? setenv(name, value, true) : unsetenv(name); }

void set_variable(const char *name, const char *value)
{
    struct variable *variable = malloc(sizeof *variable);
    assert_non_null(variable);
    const char *previous = getenv(name);
    *variable = (struct variable){ changed_variables, strdup(name), previous ? strdup(previous) : NULL };
    changed_variables = variable;
    assign(name, value);
}

static void restore_variables(void)
{
    for (struct variable *variable; (variable = changed_variables); free(variable)) {
        changed_variables = variable->older;
        assign(variable->name, variable->previous_value);
        free(variable->name);
        free(variable->previous_value);
    }
}

void capture_messages(void)
{
    if (messages >= 0)
        return;
    messages = memfd_create("messages", MFD_CLOEXEC);
    real_stderr = dup(STDERR_FILENO);
    assert_true(messages >= 0 && real_stderr >= 0);
    messages_taken = 0;
    dup2(messages, STDERR_FILENO);
}

const char *take_messages(struct client *t)
{
    if (messages < 0)
        fail_msg("call capture_messages() first");
    size_t size = lseek(messages, 0, SEEK_END) - messages_taken;
    char *text = client_alloc(t, size + 1);
    assert_int_equal(pread(messages, text, size, messages_taken), size);
    messages_taken += size;
    return text;
}

static void stop_capturing(bool show)
{
    dup2(real_stderr, STDERR_FILENO);
    char text[4096];
    for (ssize_t offset = 0, size; show && (size = pread(messages, text, sizeof text, offset)) > 0; offset += size)
        fwrite(text, 1, size, stderr);
    close(real_stderr);
    close(messages);
    messages = -1;
}

const char *temporary_folder(void)
{
    if (!folder) {
        assert_true(asprintf(&folder, "%s/weft-test-XXXXXX", getenv("TMPDIR") ?: "/tmp") > 0);
        assert_non_null(mkdtemp(folder));
    }
    return folder;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    return remove(path);
}

uint32_t random_u32(void) { return random_next(&random_state) >> 32; }
uint32_t random_below(uint32_t limit) { return (uint64_t)random_u32() * limit >> 32; }
float random_float(float low, float high) { return random_between(&random_state, low, high); }

void begin_test(const char *name)
{
    random_state = strtoull(getenv("WEFT_TEST_SEED") ?: "0", NULL, 0);
    for (; *name; name++)
        random_state = random_next(&random_state) + *name;
}

void end_test(bool passed)
{
    if (messages >= 0)
        stop_capturing(!passed);
    restore_variables();
    if (folder)
        nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(folder);
    folder = NULL;
}
