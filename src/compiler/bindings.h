/* A root signature as the compiler needs it. Plain bytes without padding, so that it can be hashed. */
#pragma once

#include "device/invocation.h"

enum binding_kind { BINDING_TABLE, BINDING_ROOT_DESCRIPTOR, BINDING_CONSTANTS, BINDING_STATIC_SAMPLER };

struct binding {
    uint32_t kind, resource_class;
    uint32_t space, first_register;
    uint32_t count;        /* Registers; UINT32_MAX when unbounded. */
    uint32_t stages;       /* Bit (1 << enum shader_stage) for each stage that sees it. */
    uint32_t root_offset;  /* Bytes into the root arguments (device/launch.h). */
    uint32_t table_offset; /* Descriptors from the table's start; for constants, their size in bytes. */
    struct descriptor sampler;
};

struct binding_layout {
    uint32_t count;
    uint32_t root_bytes;
    struct binding bindings[];
};
