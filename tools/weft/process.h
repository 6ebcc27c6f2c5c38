/* Starting other programs. Statuses are a shell's: 127 for a missing program, 128 + N after signal N. */
#pragma once

_Noreturn void process_become(char **command);
/* Passes on the signals that ask a program to stop. Its output is added to `log`, unless that is null. */
int process_run(char **command, const char *log);
