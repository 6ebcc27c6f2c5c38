/* For a GPU, whose lanes are threads that part at a branch and need not meet again.
 *
 * Afterwards, if the kernel calls wave_mask(), the lanes that enter it together walk all its blocks together, in the
 * order in which a widened kernel would, and each lane runs those that it has chosen. So the mask is exact, and a
 * wave operation sees the same lanes as on the CPU. */
#pragma once

#include "compiler/program.h"

HRESULT converge(struct program *program);
