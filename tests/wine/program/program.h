/* A Windows program that the tests run under Wine: `program.exe CHECK [FILE]`. It prints "passed" if the check did. */
#pragma once

#include "client/client.h"

#define REQUIRE(condition) ((condition) ? (void)0 : client_fail(client, "%s:%d: %s", __FILE__, __LINE__, #condition))

void check_slots(struct client *client, const char *shaders);
void check_events(struct client *client, const char *unused);
void check_adapters(struct client *client, const char *unused);
void check_swap_chain_mistakes(struct client *client, const char *unused);
/* Expects a screen of 320 x 200. */
void check_window(struct client *client, const char *unused);
/* Presents for ever: red, green, then at another size and format blue, and so on. */
void present_frames(struct client *client, const char *unused);
