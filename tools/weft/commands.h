/* The subcommands of `weft`. Each gets the arguments from its own name on, and returns the exit status. */
#pragma once

#include "client/client.h"

int command_info(struct client *client, int argc, char **argv);
int command_render(struct client *client, int argc, char **argv);
int command_run(struct client *client, int argc, char **argv);
