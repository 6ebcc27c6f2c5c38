/* The debug layer of a command list: methods that call the real ones, and then record checks of what those recorded. */
#pragma once

#include "api/command_list.h"

/* Replaces the methods that have something to check. */
void list_layer_install(ID3D12GraphicsCommandList8Vtbl *vtbl);
