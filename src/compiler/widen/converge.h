/* For a GPU, whose lanes are threads that part at a branch and need not meet again.
 *
 * Afterwards, if the kernel calls wave_mask(), the lanes that enter it together walk all its blocks together, in the
 * order in which a widened kernel would, and each lane runs those that it has chosen. So the mask is exact, and a
 * wave operation sees the same lanes as on the CPU.
 *
 * A kernel that schedules its own lanes keeps the shader in an out-of-line function named converged_part, whose first
 * argument is the lanes that call it. Only that function is changed then. */
#pragma once

#include "compiler/program.h"

HRESULT converge(struct program *program);
