/* Shared by the files of the client library. */
#pragma once

#include "client/client.h"

void client_load_library(struct client *client, const char *library);
/* Runs what was recorded in `transfer_list`, and waits. */
void client_submit_transfer(struct client *client);
void client_release_owned(struct client *client);
