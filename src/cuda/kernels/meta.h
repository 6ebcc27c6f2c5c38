/* The arguments of the meta commands' kernels. */
#pragma once

#include "device/gdeflate.h"
#include "device/tensor.h"

/* to = activation(from + beta addend), for each element of `to`. `from` is read at a shifted row and column, and is
 * zero outside its rows and columns. */
struct tensor_move {
    struct tensor to, from, addend;
    int32_t shift[2];
    float beta;
    struct activation activation;
};

enum { INFLATE_WARPS = 4 }; /* In a block; each takes one tile. */

struct inflation {
    const struct gdeflate_tile *tiles;
    uint32_t *corrupt; /* Lowered to the first tile that is. */
    uint32_t count;
};
