/* The `weft` program. */
#include "commands.h"

#include <stdio.h>

static const char usage[] = "weft is a Direct3D 12 device for any CPU and for CUDA.\n\n"
                            "Usage: weft info                   show the adapters and what they support\n"
                            "       weft run -- PROGRAM...      run a Linux or Windows program on weft\n"
                            "       weft render [SCENE]         path trace a picture\n"
                            "       weft --version\n\n"
                            "`weft COMMAND --help` lists a command's options.\n";

static void fail(const char *message)
{
    fprintf(stderr, "weft: %s\n", message);
    exit(1);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*run)(struct client *, int, char **);
    } commands[] = { { "info", command_info }, { "render", command_render }, { "run", command_run } };
    static struct client client = { .fail = fail };
    if (argc < 2) {
        fputs(usage, stderr);
        return 1;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0)
        return fputs(usage, stdout) < 0;
    if (strcmp(argv[1], "--version") == 0)
        return puts("weft " WEFT_VERSION) < 0;
    for (size_t i = 0; i < COUNT(commands); i++)
        if (strcmp(argv[1], commands[i].name) == 0) {
            int status = commands[i].run(&client, argc - 1, argv + 1);
            client_close(&client);
            return status;
        }
    client_fail(&client, "%s is not a command; there are info, run and render", argv[1]);
}
