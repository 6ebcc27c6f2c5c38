/* Included before each file of the COM layer, to give it the Windows x64 calling convention without windows.h. */
#pragma once

#include <basetsd.h>

#undef __stdcall
#undef STDMETHODCALLTYPE
#undef WINAPI
#define __stdcall __attribute__((ms_abi))
#define STDMETHODCALLTYPE __stdcall
#define WINAPI __stdcall
