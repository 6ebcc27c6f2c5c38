/* A fence's value in a file that processes share, with a thread that reports each change. */
#pragma once

#include "util/d3d.h"

struct shared_value;
typedef void shared_value_changed(void *context);

/* With `file` -1, makes a new file that holds `initial`. Otherwise opens one, and leaves `file` to the caller. */
HRESULT shared_value_open(int file, uint64_t initial, shared_value_changed *changed, void *context,
                          struct shared_value **out);
/* Waits for the thread. NULL is fine. */
void shared_value_close(struct shared_value *shared);
/* A new descriptor for the file, or -1. */
int shared_value_export(const struct shared_value *shared);
uint64_t shared_value_get(const struct shared_value *shared);
void shared_value_set(struct shared_value *shared, uint64_t value);
