/* What GEMM and convolution share: descriptions of tensors and activations, and the views that hold the tensors. */
#pragma once

#include "core/meta/kind.h"

enum { TENSOR_ADDEND = 2, TENSOR_OUTPUT, TENSOR_COUNT }; /* In the order of the parameters. */

/* A tensor before it has memory. */
struct tensor_layout {
    struct tensor tensor;
    uint64_t bytes;  /* From the view's start to the end of the last element; 0 for an absent tensor. */
    uint64_t origin; /* Bytes from the view's start to element (0, 0, 0, 0). */
};

struct tensor_command {
    struct meta_command base;
    struct tensor_layout layouts[TENSOR_COUNT];
};

// clang-format off
#define ACTIVATION_FIELDS \
    { "Attributes.Activation.Function" }, { "Attributes.Activation.Params", FIELD_FLOAT, 2 }, \
    { "Attributes.Activation.IsNull" }
#define SCRATCH_FIELDS \
    { "PersistentResource", FIELD_HANDLE, .output = true }, { "TemporaryResource", FIELD_HANDLE, .output = true }
// clang-format on

#define SHAPE_FORMAT "{ %u, %u, %u, %u }"
#define SHAPE_VALUES(tensor) (tensor)->size[0], (tensor)->size[1], (tensor)->size[2], (tensor)->size[3]

/* An absent tensor's description is NULL. Also sets the sizes that the command reports. */
HRESULT tensors_describe(struct tensor_command *command, const WEFT_TENSOR_DESC *const descs[TENSOR_COUNT],
                         const char *const names[TENSOR_COUNT]);
HRESULT tensors_activation(const struct tensor_command *command, const WEFT_ACTIVATION_DESC *desc, uint64_t precision,
                           struct activation *out);
/* Gives a dimension that size, if it has it already or has a size of 1. */
bool tensor_broadcast(struct tensor *tensor, int dimension, uint32_t size);
HRESULT tensors_bind(const struct tensor_command *command, const struct replay *replay,
                     const WEFT_TENSOR_EXECUTION *views, struct tensor *const out[TENSOR_COUNT]);
