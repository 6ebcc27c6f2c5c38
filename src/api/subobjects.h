/* A state object's description, as the core wants it. */
#pragma once

#include "core/state_object.h"
#include "util/holdings.h"

/* NULL when the pointer is NULL or no state object. */
struct state_object *state_object_from(const ID3D12StateObject *object);

/* The result, desc->NumSubobjects long, points into `holdings` and into the description. */
HRESULT subobjects_convert(const D3D12_STATE_OBJECT_DESC *desc, const char *call, struct holdings *holdings,
                           struct subobject **out);
