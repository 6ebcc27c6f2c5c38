/* What the runner does around each test. */
#pragma once

#include "harness/test.h"

void begin_test(const char *name);
void end_test(bool passed);
