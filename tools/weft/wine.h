/* Running Windows programs, in a Wine prefix of weft's own. */
#pragma once

#include "client/client.h"

struct presentation {
    uint32_t frames; /* Zero for no limit. */
    const char *capture_folder;
};

bool is_windows_program(const char *path);
/* Sets up the prefix and the environment, and returns the command that runs the program. */
char **wine_prepare(struct client *client, char **command, struct presentation presentation);
