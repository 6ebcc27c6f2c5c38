/* What a library's RDAT part says about its functions and subobjects. */
#pragma once

#include "core/state_object.h"
#include "util/holdings.h"

struct library_function {
    const char *name, *symbol; /* The symbol is mangled, and lacks LLVM's leading \1. */
    enum shader_stage stage;   /* STAGE_LIBRARY when it is no entry point. */
    uint32_t payload_bytes, attribute_bytes;
    uint32_t resource_count, dependency_count;
    struct shader_resource *resources; /* Those that it uses: their classes, registers and names. */
    const char **dependencies;         /* The symbols of the functions that it calls and the library lacks. */
};

struct runtime_data {
    uint32_t function_count, subobject_count;
    struct library_function *functions;
    struct subobject *subobjects;
};

static inline const char *plain_symbol(const char *symbol) { return symbol + (symbol[0] == '\1'); }

/* The result points into the container and into `holdings`. */
HRESULT runtime_data_read(const struct container *container, const char *what, struct holdings *holdings,
                          struct runtime_data *out);
