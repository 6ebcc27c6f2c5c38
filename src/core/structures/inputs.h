/* The rules for a build's inputs that need no look at device memory. */
#pragma once

#include "core/structure.h"

typedef D3D12_BUILD_RAYTRACING_ACCELERATION_STRUCTURE_INPUTS structure_inputs;

/* A geometry's description in its plainest form. */
struct geometry_desc {
    struct geometry geometry; /* Without its pointers. */
    uint64_t data, indices, transform;
    uint32_t element_bytes; /* Those of a vertex or a box that are read. */
    uint32_t alignment;     /* Of `data` and its stride. */
};

/* Fills a build's kind, flags, counts and sizes. Addresses are not looked at, so this serves a size query too. */
HRESULT inputs_describe(const struct weft_device *device, const char *where, const structure_inputs *inputs,
                        struct build *out);
/* Checks the addresses of inputs that inputs_describe() accepted. `out` has room for a bottom level's geometries. */
HRESULT inputs_locate(const char *where, const structure_inputs *inputs, struct geometry_desc *out);

/* Fails unless an address is aligned, and not null. */
HRESULT check_address(const char *where, const char *what, uint64_t address, uint32_t alignment);
