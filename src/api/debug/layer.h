/* ID3D12Debug, which turns the debug layer on. */
#pragma once

#include "api/object.h"

/* `enabled` is called with what the program asks for; it is given `owner`, which the interface keeps alive. */
typedef void debug_switch(struct object *owner, bool on);
HRESULT debug_layer_create(struct object *owner, debug_switch *enabled, REFIID iid, void **out);
