/* ID3DDestructionNotifier, which every object has. */
#pragma once

#include "api/object.h"

extern const IID destruction_notifier_iid;
extern const ID3DDestructionNotifierVtbl destruction_notifier_vtbl;

/* Calls the object's callbacks, and frees them. */
void destruction_notify(struct object *object);
