/* IDXCoreAdapter. */
#pragma once

#include "api/object.h"
#include "core/adapter.h"

HRESULT dxcore_adapter_create(const struct adapter *adapter, REFIID iid, void **out);
bool dxcore_has_attribute(REFGUID attribute);
/* GetFactory, of an adapter or a list. */
HRESULT METHOD dxcore_GetFactory(struct object *object, REFIID iid, void **out);
