/* ID3D12Fence. */
#pragma once

#include "api/device.h"
#include "core/fence.h"

/* NULL when the pointer is NULL or no fence. */
struct fence *fence_from(const ID3D12Fence *fence);
