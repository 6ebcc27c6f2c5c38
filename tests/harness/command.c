/* See command.h. */
#include "harness/command.h"

#include <fcntl.h>
#include <spawn.h>
#include <stb_image.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

char *temporary_path(struct client *t, const char *name) { return client_format(t, "%s/%s", temporary_folder(), name); }

void write_temporary(struct client *t, const char *name, const void *bytes, size_t size)
{
    FILE *file = fopen(temporary_path(t, name), "wbe");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

struct outcome run_command(struct client *t, const char *const *words)
{
    const char *output = temporary_path(t, "command-output");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addchdir_np(&actions, temporary_folder());
    pid_t process;
    int status, error = posix_spawnp(&process, words[0], &actions, NULL, (char **)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        return (struct outcome){ 127, client_format(t, "cannot run %s: %s", words[0], strerror(error)) };
    assert_int_equal(waitpid(process, &status, 0), process);
    struct outcome outcome = { WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status) };
    outcome.text = client_read_file(t, output, &outcome.size);
    return outcome;
}

const char *expect_status(struct outcome outcome, int status, const char *file, int line)
{
    if (outcome.status != status) {
        fprintf(stderr, "%sThe status is %d, not %d\n", outcome.text, outcome.status, status);
        _fail(file, line);
    }
    return outcome.text;
}

struct picture read_picture(struct client *t, const char *name)
{
    struct picture picture;
    uint8_t *rgb = stbi_load(temporary_path(t, name), &picture.width, &picture.height, &(int){ 0 }, 3);
    if (!rgb)
        client_fail(t, "cannot read %s: %s", name, stbi_failure_reason());
    size_t size = (size_t)picture.width * picture.height * 3;
    picture.rgb = memcpy(client_alloc(t, size), rgb, size);
    stbi_image_free(rgb);
    return picture;
}

const uint8_t *pixel_at(struct picture picture, float x, float y)
{
    return picture.rgb + 3 * ((int)(y * picture.height) * picture.width + (int)(x * picture.width));
}
