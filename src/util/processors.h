/* What the machine's processors offer this process. */
#pragma once

#include "util/base.h"
#include "util/isa.h"

enum isa processors_isa(void);
/* How many threads the affinity mask and the cgroup's quota let run at once. */
uint32_t processors_usable(void);
