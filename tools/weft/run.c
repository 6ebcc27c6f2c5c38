/* `weft run`: starts a program so that it finds weft's libraries first. */
#include "client/options.h"
#include "commands.h"
#include "process.h"
#include "wine.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const char usage[] = "Usage: weft run [OPTION...] -- PROGRAM [ARGUMENT...]\n"
                            "Runs a Linux program, or under Wine a Windows one, with weft as its Direct3D 12.\n"
                            "      --adapter NAME   cpu, cuda or cuda:N\n"
                            "      --debug          turn on every check, and fail if the program makes a mistake\n"
                            "For Windows programs:\n"
                            "      --frames N       stop after N frames were presented; works without a display\n"
                            "      --capture DIR    save each presented frame there as frame-0001.png and so on\n";

/* The library appends each error to the file that WEFT_ERROR_FILE names. */
static int run_checked(struct client *client, char **command)
{
    char *path = client_format(client, "%s/weft-errors-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    int file = mkstemp(path);
    if (file < 0)
        client_fail(client, "cannot make %s: %m", path);
    close(file);
    setenv("WEFT_DEBUG", "1", true);
    setenv("WEFT_ERROR_FILE", path, true);
    int status = process_run(command, NULL);
    size_t size, errors = 0;
    const char *text = client_read_file(client, path, &size);
    unlink(path);
    for (size_t i = 0; i < size; i++)
        errors += text[i] == '\n';
    if (size)
        fprintf(stderr, "weft: the program made %zu Direct3D %s\n", errors, errors == 1 ? "mistake" : "mistakes");
    return status ?: size != 0;
}

int command_run(struct client *client, int argc, char **argv)
{
    static const struct option options[] = {
        { "adapter", 1, 0, 'a' }, { "debug", 0, 0, 'd' }, { "frames", 1, 0, 'f' },
        { "capture", 1, 0, 'c' }, { "help", 0, 0, 'h' },  { 0 },
    };
    struct presentation presentation = { 0 };
    bool debug = false;
    for (int option; (option = option_next(client, argc, argv, "+:h", options)) != -1;) {
        if (option == 'h')
            return fputs(usage, stdout) < 0;
        if (option == 'a')
            setenv("WEFT_ADAPTER", optarg, true);
        if (option == 'f')
            presentation.frames = option_count(client, "--frames", optarg, 1, INT32_MAX);
        if (option == 'c')
            presentation.capture_folder = optarg;
        debug |= option == 'd';
    }
    char **command = argv + optind;
    if (!*command)
        client_fail(client, "run needs a program: weft run -- PROGRAM [ARGUMENT...]");

    const char *folder = client_library_folder(client), *search = getenv("LD_LIBRARY_PATH") ?: "";
    if (strpbrk(folder, ":;"))
        client_fail(client, "the loader cannot search %s, because the path has a colon or a semicolon", folder);
    setenv("LD_LIBRARY_PATH", client_format(client, "%s%s%s", folder, *search ? ":" : "", search), true);
    if (is_windows_program(command[0]))
        command = wine_prepare(client, command, presentation);
    else if (presentation.frames || presentation.capture_folder)
        client_fail(client, "--frames and --capture need a Windows program, and %s is not one", command[0]);
    if (debug)
        return run_checked(client, command);
    process_become(command);
}
