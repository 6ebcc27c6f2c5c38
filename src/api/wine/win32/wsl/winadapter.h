/* Takes the place of Microsoft's stubs for the files in wine/, which call Win32 and so need Wine's own headers. */
#pragma once

#define WIN32_LEAN_AND_MEAN
#define NOMINMAX
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#include <annotations.h>
#include <dxgi1_6.h>

#undef SEVERITY_ERROR
#undef near
#undef far
