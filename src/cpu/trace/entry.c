/* Names the traversal kernels for generated code. */
#include "cpu/host_function.h"
#include "device/builtins.h"

ISA_DECLARE(wave_function, trace_wave);
HOST_FUNCTION_PER_ISA(trace_wave);
