#include "core/transfer.h"

#include "cuda/code.h"

enum { BLOCK_THREADS = 256, ROWS_MAX = 8 };

static HRESULT run(struct stream *stream, const struct transfer *transfer)
{
    uint32_t rows = transfer->height > 1 ? ROWS_MAX : 1, columns = BLOCK_THREADS / rows;
    struct cuda_grid grid = {
        { divide_up(transfer->width, columns), MIN(divide_up(transfer->height, rows), GRID_SIDE_MAX),
          transfer->layers },
        { columns, rows },
    };
    return cuda_run(stream, "transfer_kernel", grid, transfer, sizeof *transfer);
}

const struct transfer_ops cuda_transfer = { run };
