/* A structure in device memory, as the queue's thread finds it. */
#pragma once

#include "core/debug/tracker.h"
#include "core/structure.h"

struct stored {
    uint64_t address;
    const uint8_t *data; /* The back end's pointer. */
    struct structure_header header;
    /* Read with it, which usually saves a second trip to the device. */
    struct geometry_record
        first_records[(STRUCTURE_ALIGNMENT - sizeof(struct structure_header)) / sizeof(struct geometry_record)];
};

/* For "0x%lx%s" in a message: an address, and the resource that it is in. */
#define NAMED(replay, address) (address), ADDRESS_NOTE((replay)->device, address)

struct extent {
    uint64_t begin, end; /* GPU addresses. */
};

INLINE struct extent extent_of(uint64_t address, uint64_t size) { return (struct extent){ address, address + size }; }
INLINE bool extents_overlap(struct extent a, struct extent b) { return a.begin < b.end && b.begin < a.end; }

INLINE bool is_top_level(const struct structure_header *header) { return header->magic == STRUCTURE_TOP; }
INLINE uint64_t compacted_size(const struct structure_header *header)
{
    return align_up(header->size, STRUCTURE_ALIGNMENT);
}

/* Whether a header is a structure's, and describes no more than `available` bytes. */
bool header_is_sound(const struct structure_header *header, uint64_t available);

/* `what` names the call and the address's part in it. */
HRESULT stored_find(const struct replay *replay, uint64_t address, const char *what, struct stored *out);
/* A host copy of the first `size` bytes, to free() whether or not the call fails. */
HRESULT stored_read(const struct replay *replay, const struct stored *stored, uint64_t size,
                    struct structure_header **out);
/* As that, up to the end of a bottom level's geometry records. */
HRESULT stored_read_records(const struct replay *replay, const struct stored *stored, struct structure_header **out);
/* Where `size` bytes that are made from `source` go. */
HRESULT copy_destination(const struct replay *replay, uint64_t address, uint64_t size, struct extent source,
                         uint8_t **out);
