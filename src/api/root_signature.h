/* ID3D12RootSignature. */
#pragma once

#include "api/device.h"
#include "core/root_signature.h"

/* NULL when the pointer is NULL or no root signature. */
struct root_signature *root_signature_from(const ID3D12RootSignature *signature);
