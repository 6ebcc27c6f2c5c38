/* See process.h. */
#include "process.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile pid_t child;

void process_become(char **command)
{
    execvp(command[0], command);
    int status = errno == ENOENT ? 127 : 126;
    fprintf(stderr, "weft: cannot run %s: %m\n", command[0]);
    _exit(status);
}

static void pass_on(int signal_number) { kill(child, signal_number); }

static void handle_stop_signals(void (*handler)(int))
{
    signal(SIGHUP, handler);
    signal(SIGINT, handler);
    signal(SIGTERM, handler);
}

int process_run(char **command, const char *log)
{
    if ((child = fork()) == 0) {
        if (log && freopen(log, "a", stdout))
            dup2(STDOUT_FILENO, STDERR_FILENO);
        process_become(command);
    }
    if (child < 0) {
        fprintf(stderr, "weft: cannot start %s: %m\n", command[0]);
        return 126;
    }
    int status = 0;
    handle_stop_signals(pass_on);
    waitpid(child, &status, 0);
    handle_stop_signals(SIG_DFL);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
