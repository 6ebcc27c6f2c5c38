/* See wine.h. */
#include "wine.h"

#include <strings.h>

bool is_windows_program(const char *path) { return strcasecmp(strrchr(path, '.') ?: "", ".exe") == 0; }

char **wine_prepare(struct client *client, char **command, struct presentation presentation)
{
    client_fail(client, "this build of weft has no Wine modules");
}
