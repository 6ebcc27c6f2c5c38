/* Reading the values of command-line options. A bad one fails with a message that names the option. */
#pragma once

#include "client/client.h"

#include <getopt.h>

/* As getopt_long(), but it fails on an unknown option or a missing value. `letters` must hold a leading ':'. */
int option_next(struct client *client, int argc, char **argv, const char *letters, const struct option *options);
uint32_t option_count(struct client *client, const char *option, const char *text, uint32_t low, uint32_t high);
float option_number(struct client *client, const char *option, const char *text, float low, float high);
void option_size(struct client *client, const char *option, const char *text, uint32_t *width, uint32_t *height);
void option_point(struct client *client, const char *option, const char *text, float point[3]);
