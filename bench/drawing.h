/* What the rows that draw have in common. */
#pragma once

#include "bench.h"
#include "client/graphics.h"

#define PICTURE_FORMAT DXGI_FORMAT_R8G8B8A8_UNORM

/* Compares the first layer of weft's picture with the peer's, if there is one. */
static inline void check_pictures(struct bench *bench, struct result *result, struct client_target ours,
                                  struct client_target theirs, double tolerance)
{
    if (!result->values[SIDE_PEER])
        return;
    const uint8_t *a = client_read_target(&bench->clients[0], ours, 0);
    const uint8_t *b = client_read_target(&bench->clients[1], theirs, 0);
    size_t bytes = 4 * (size_t)bench->width * bench->height;
    double different = 0;
    for (size_t i = 0; i < bytes; i++)
        different += a[i] > b[i] + 8 || b[i] > a[i] + 8;
    bench_check(bench, result, "the share of channels that differ", different / (double)bytes, tolerance);
}
