/* Works round a fault in NVIDIA's assembler (seen in CUDA 13.0, for compute capability 9.0). When it fuses two integer
 * minima or maxima into one instruction of three operands, it can drop an operand's negation: min(min(-a, -b), -c)
 * becomes min(-a, b, -c). Afterwards such a negation passes through a byte permutation that changes nothing, and that
 * the assembler does not look through. */
#pragma once

#include <llvm-c/Types.h>

/* Run it last, on scalar code. */
void hide_negations(LLVMModuleRef module);
