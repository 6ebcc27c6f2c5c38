/* Microsoft's Direct3D 12 declarations. Include this, never <d3d12.h> itself. */
#pragma once

#include <wsl/winadapter.h>

#include <d3d12.h>

#include "util/base.h"
