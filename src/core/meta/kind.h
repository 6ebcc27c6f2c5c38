/* A kind of meta command. Its tables of fields drive enumeration, the checks of sizes, and the names in messages. */
#pragma once

#include "core/meta.h"
#include "util/log.h"

#include <weft/meta_commands.h>

enum field_type { FIELD_NUMBER, FIELD_FLOAT, FIELD_ADDRESS, FIELD_HANDLE, FIELD_TENSOR };

/* The fields of a structure follow each other without gaps, and end with one that has no name. */
struct meta_field {
    const char *name;
    enum field_type type;
    uint32_t count; /* Of an array; otherwise 0. */
    bool output;
};

struct meta_kind {
    const GUID *id;
    const char *name;
    const struct meta_field *fields[META_STAGES]; /* NULL for a stage without parameters. */
    size_t size;                                  /* Of its struct, which begins with a struct meta_command. */
    /* The parameters have the right size and alignment. */
    HRESULT (*create)(struct meta_command *command, struct weft_device *device, const void *parameters);
    HRESULT (*execute)(const struct meta_command *command, struct replay *replay, const void *parameters);
    HRESULT (*query)(const D3D12_FEATURE_DATA_QUERY_META_COMMAND *query); /* Optional. */
};

enum { META_RESOURCES_MAX = 6 };

struct meta_command {
    struct counted counted;
    const struct meta_kind *kind;
    uint64_t resource_sizes[META_STAGES][META_RESOURCES_MAX]; /* By the parameter's index. */
};

extern const struct meta_kind meta_identity, meta_gemm, meta_convolution, meta_storage;

#define CREATION_FAIL(command, code, format, ...) \
    FAIL(code, "CreateMetaCommand of %s: " format, ((const struct meta_command *)(command))->kind->name, ##__VA_ARGS__)
#define EXECUTION_FAIL(command, format, ...)                           \
    FAIL(DXGI_ERROR_INVALID_CALL, "ExecuteMetaCommand of %s: " format, \
         ((const struct meta_command *)(command))->kind->name, ##__VA_ARGS__)

/* replay_resolve() for the execution's parameter of that index. */
HRESULT meta_resolve(const struct meta_command *command, const struct replay *replay, uint32_t index, uint64_t address,
                     uint64_t size, void *out);
