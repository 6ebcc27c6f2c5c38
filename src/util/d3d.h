/* Microsoft's Direct3D 12 declarations. Include this, never <d3d12.h> itself. */
#pragma once

#include <wsl/winadapter.h>

/* The header returns structs through a pointer only for Windows. */
#if defined(ABI_STRUCTS_BY_POINTER) && !defined(_WIN32)
#define _WIN32
#include <d3d12.h>
#undef _WIN32
#else
#include <d3d12.h>
#endif

#include <d3d12sdklayers.h>

#include "util/base.h"
#include "util/d3d_additions.h"
