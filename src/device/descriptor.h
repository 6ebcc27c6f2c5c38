/* A descriptor: plain data that device code reads. All zeros is one that was never written. */
#pragma once

#include "util/base.h"

enum descriptor_kind {
    DESCRIPTOR_NONE,
    DESCRIPTOR_BUFFER, /* Constant, raw, structured or typed. */
    DESCRIPTOR_STRUCTURE,
    DESCRIPTOR_TEXTURE,
    DESCRIPTOR_SAMPLER,
};

struct descriptor {
    uint32_t kind;
    uint32_t key;     /* What the routines that read it are specialised by. */
    uint64_t address; /* GPU address of the view's first byte; 0 in a null descriptor. */
    union {
        struct {
            uint32_t size;    /* Bytes. */
            uint32_t stride;  /* Bytes of an element; 0 for raw and constant buffers. */
            uint64_t counter; /* GPU address, or 0. */
        } buffer;
        uint32_t words[12];
    };
};
_Static_assert(sizeof(struct descriptor) == 64, "a descriptor is one cache line");
