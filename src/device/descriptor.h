/* A descriptor: plain data that device code reads. All zeros is one that was never written. */
#pragma once

#include "device/layout.h"

enum descriptor_kind {
    DESCRIPTOR_NONE,
    DESCRIPTOR_BUFFER, /* Constant, raw, structured or typed. */
    DESCRIPTOR_STRUCTURE,
    DESCRIPTOR_TEXTURE,
    DESCRIPTOR_SAMPLER,
};

/* The key of a buffer or a texture. */
enum view_key {
    VIEW_FORMAT = 0x7f,     /* The mask of a DXGI_FORMAT. */
    VIEW_MAPPED = 0x80,     /* Its component mapping is not the identity. */
    VIEW_MIPMAPPED = 0x100, /* It has several levels, or a minimum level of detail. */
    VIEW_TILED = 0x200,     /* Of a reserved resource. */
};

/* The key of a sampler. The shifts are those of D3D12_TEXTURE_ADDRESS_MODE for u, v and w (3 bits each),
 * D3D12_FILTER_REDUCTION_TYPE (2 bits) and D3D12_COMPARISON_FUNC less one (3 bits: less, equal, greater). */
enum sampler_key {
    SAMPLER_MIP_LINEAR = 0x1,
    SAMPLER_MAG_LINEAR = 0x2,
    SAMPLER_MIN_LINEAR = 0x4,
    SAMPLER_ANISOTROPIC = 0x8,
    SAMPLER_ADDRESS_SHIFT = 4,
    SAMPLER_REDUCTION_SHIFT = 13,
    SAMPLER_COMPARE_SHIFT = 15,
    SAMPLER_IN_TEXELS = 1 << 18, /* Its coordinates are not normalised. */
};

/* Level 0 and layer 0 are the view's first. */
struct texture_view {
    uint32_t width, height; /* In texels. */
    uint32_t layers;        /* Array slices, six for each cube, or a volume's depth. */
    uint32_t levels;
    struct level_series series;
    uint32_t layer_pitch; /* In elements. */
    uint32_t elements;    /* From the address to the end of the view. */
    float min_lod;
    uint32_t mapping; /* D3D12_SHADER_COMPONENT_MAPPING, 3 bits for each channel. */
    uint32_t sample_shift;
};

struct sampler_view {
    float bias, min_lod, max_lod, max_anisotropy;
    uint32_t border[4];
};

struct descriptor {
    uint32_t kind;
    uint32_t key;     /* What the routines that read it are specialised by. */
    uint64_t address; /* GPU address of the view's first byte; 0 in a null descriptor. */
    union {
        struct {
            uint32_t size;     /* Bytes. */
            uint32_t stride;   /* Bytes of an element; 0 for raw and constant buffers. */
            uint64_t counter;  /* GPU address, or 0. */
            uint32_t mapping;  /* As in a texture. */
            uint32_t is_typed; /* Otherwise the key has the format that a typed read sees, as on NVIDIA's hardware. */
        } buffer;
        struct texture_view texture;
        struct sampler_view sampler;
        uint32_t words[12];
    };
};
_Static_assert(sizeof(struct descriptor) == 64, "a descriptor is one cache line");
