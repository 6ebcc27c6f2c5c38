/* The table that bench_report() adds to. */
#pragma once

#include "bench.h"

void table_begin(const struct bench *bench);
/* Prints each row's geometric means. Returns whether every check passed. */
bool table_end(void);
