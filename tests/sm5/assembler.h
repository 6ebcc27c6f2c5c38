/* A small assembler for shader model 5, so that the tests need no compiler for it.
 *
 * The syntax is close to Microsoft's listings. Lines or semicolons part the instructions, and the first is the profile,
 * as in cs_5_0. After an instruction's name, _sat, _z and _nz set those controls, #N sets others, and @U,V sets texel
 * offsets. Plain numbers after the operands are further tokens. A signature's entry is written
 * `input|output|patch SEMANTIC INDEX SYSTEM-VALUE COMPONENT-TYPE REGISTER MASK`. */
#pragma once

#include "harness/test.h"

D3D12_SHADER_BYTECODE assemble(struct client *t, const char *text);
