/* Shader model 4 and 5 bytecode, decoded into the form of DXIL so that every later pass is shared. */
#pragma once

#include "compiler/container.h"

#include <llvm-c/Types.h>

/* From the SHEX or SHDR part and the signatures. The module, or what there is of it after a failure, is the
 * context's. */
HRESULT sm5_decode(const struct container *container, LLVMContextRef context, const char *what, LLVMModuleRef *out);
