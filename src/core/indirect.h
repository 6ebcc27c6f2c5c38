/* Command signatures and ExecuteIndirect. */
#pragma once

#include "core/commands.h"
#include "core/root_signature.h"

struct command_signature {
    struct counted counted;
    enum pipeline_kind kind;
    uint32_t stride, command_bytes;
    uint32_t count;
    D3D12_INDIRECT_ARGUMENT_DESC arguments[];
};

HRESULT weft_command_signature_create(const D3D12_COMMAND_SIGNATURE_DESC *desc, const struct root_signature *root,
                                      struct command_signature **out);

struct indirect {
    struct command_signature *signature;
    uint32_t max_count;
    uint64_t arguments, argument_bytes; /* An address, and what its buffer has from there on. */
    uint64_t count;                     /* An address, or 0. */
};

void weft_record_indirect(struct recorder *recorder, const struct indirect *indirect);
