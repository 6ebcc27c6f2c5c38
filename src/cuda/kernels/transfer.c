/* Copies and fills of textures, an element for each thread. */
#include "device/transfer.h"

#include "cuda/kernels/warp.h"

void transfer_kernel(const struct transfer *transfer)
{
    uint32_t x = thread_in_grid();
    if (x >= transfer->width)
        return;
    uint32_t first_row = __nvvm_read_ptx_sreg_ctaid_y() * __nvvm_read_ptx_sreg_ntid_y() + __nvvm_read_ptx_sreg_tid_y();
    uint32_t rows = __nvvm_read_ptx_sreg_nctaid_y() * __nvvm_read_ptx_sreg_ntid_y();
    uint32_t layer = __nvvm_read_ptx_sreg_ctaid_z();
    for (uint32_t y = first_row; y < transfer->height; y += rows) {
        for (uint32_t sample = 0; sample < transfer->samples; sample++) {
            UNROLL
            for (uint32_t bytes = 1; bytes <= 16; bytes += bytes < 4 ? bytes : 4)
                if (transfer->bytes == bytes)
                    transfer_element(transfer, bytes, x, y, layer, sample);
        }
    }
}
