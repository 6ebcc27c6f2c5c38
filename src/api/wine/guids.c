/* Defines DXGI's interface identifiers. Those of Direct3D 12 come from Microsoft's library. */
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <ole2.h>

#include <initguid.h>

#include <dxgi1_6.h>
