#include "compiler/widen/widen.h"

#include "util/log.h"

HRESULT widen(struct program *program, uint32_t lanes, enum isa isa)
{
    return FAIL(E_NOTIMPL, "waves of %u lanes cannot be compiled yet", lanes);
}
