#pragma once

#include "module.h"

/* Runs a launch's blocks one after another. After a fault it prints what went wrong, and gives false. */
bool execute(const struct function *entry, const uint32_t blocks[3], const uint32_t threads[3], uint32_t shared_bytes);
