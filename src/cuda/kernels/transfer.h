/* What the host tells the kernel that copies and fills. */
#pragma once

#include "device/transfer.h"

enum { TRANSFER_THREADS = 256, TRANSFER_UNIT_MAX = 16 };

/* Each thread moves one unit of a row: bytes that are together and aligned at both ends. */
struct transfer_arguments {
    struct transfer transfer; /* A fill's element is repeated to the end of its array. */
    uint32_t unit;
    uint32_t rows; /* Of a block: 1, or a cell's four. */
};
