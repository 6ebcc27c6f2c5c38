/* What LLVM's code calls for operations that an instruction set lacks. They are named here because the host program
 * need not have these libraries in its global scope. */
#include "cpu/host_function.h"

#include <math.h>
#include <string.h>

HOST_FUNCTION(memcpy);
HOST_FUNCTION(memmove);
HOST_FUNCTION(memset);

#define REAL_FUNCTION(name) \
    HOST_FUNCTION(name);    \
    HOST_FUNCTION(name##f)
REAL_FUNCTION(ceil);
REAL_FUNCTION(floor);
REAL_FUNCTION(fma);
REAL_FUNCTION(fmax);
REAL_FUNCTION(fmin);
REAL_FUNCTION(fmod);
REAL_FUNCTION(ldexp);
REAL_FUNCTION(nearbyint);
REAL_FUNCTION(rint);
REAL_FUNCTION(round);
REAL_FUNCTION(roundeven);
REAL_FUNCTION(trunc);

float __extendhfsf2(_Float16 value);
_Float16 __truncsfhf2(float value);
_Float16 __truncdfhf2(double value);
HOST_FUNCTION(__extendhfsf2);
HOST_FUNCTION(__truncsfhf2);
HOST_FUNCTION(__truncdfhf2);
