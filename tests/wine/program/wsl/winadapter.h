/* Takes the place of Microsoft's stubs when the client library is built for Windows. */
#pragma once

#define WIN32_LEAN_AND_MEAN
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <windows.h>

#include <dxgi1_6.h>
