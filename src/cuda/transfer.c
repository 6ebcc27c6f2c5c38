/* Launches the kernel that copies and fills, with the widest accesses that the box and its ends allow. */
#include "core/transfer.h"

#include "cuda/code.h"
#include "cuda/kernels/transfer.h"

/* A thread takes several rows, so that its address arithmetic is shared and several loads are in flight. */
enum { ROWS_OF_A_THREAD = 4 };

/* A number that each of the image's runs of bytes begins at a multiple of, in its low bits. */
static uint64_t run_starts(const struct image *image, uint32_t bytes)
{
    return (uintptr_t)image->data | (uint64_t)image->x * bytes | image->layer_bytes |
           (image->in_cells ? CELL_EDGE * bytes : image->row_bytes);
}

static HRESULT run(struct stream *stream, const struct transfer *transfer)
{
    uint32_t bytes = transfer->bytes;
    uint64_t row_bytes = (uint64_t)transfer->width * bytes;
    uint64_t starts = row_bytes | run_starts(&transfer->to, bytes) | run_starts(&transfer->from, bytes) |
                      (bytes == 12 ? 4 : TRANSFER_UNIT_MAX);
    struct transfer_arguments arguments = { *transfer, starts & -starts, transfer->height > 1 ? CELL_EDGE : 1 };
    uint8_t *pattern = (uint8_t *)arguments.transfer.element;
    for (uint32_t i = bytes; i < sizeof transfer->element; i++)
        pattern[i] = pattern[i - bytes];
    struct cuda_grid grid = {
        { divide_up(row_bytes / arguments.unit, TRANSFER_THREADS / arguments.rows),
          MIN(divide_up(transfer->height, ROWS_OF_A_THREAD * arguments.rows), GRID_SIDE_MAX), transfer->layers },
        { TRANSFER_THREADS },
    };
    return cuda_run(stream, "transfer_kernel", grid, &arguments, sizeof arguments);
}

const struct transfer_ops cuda_transfer = { run };
