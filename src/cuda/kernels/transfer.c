/* Copies and fills of textures and typed buffers. A warp takes eight units of four rows, and so whole cells. */
#include "cuda/kernels/transfer.h"

#include "cuda/kernels/warp.h"

typedef uint32_t words2 __attribute__((ext_vector_type(2)));
typedef uint32_t words4 __attribute__((ext_vector_type(4)));

INLINE words4 load_unit(const uint8_t *from, uint32_t unit)
{
    words4 words = 0;
    if (unit == 16)
        words = *GLOBAL(const words4, from);
    else if (unit == 8)
        words.xy = *GLOBAL(const words2, from);
    else
        words.x = unit == 4   ? *GLOBAL(const uint32_t, from)
                  : unit == 2 ? *GLOBAL(const uint16_t, from)
                              : *GLOBAL(const uint8_t, from);
    return words;
}

INLINE void store_unit(uint8_t *to, uint32_t unit, words4 words)
{
    if (unit == 16)
        *GLOBAL(words4, to) = words;
    else if (unit == 8)
        *GLOBAL(words2, to) = words.xy;
    else if (unit == 4)
        *GLOBAL(uint32_t, to) = words.x;
    else if (unit == 2)
        *GLOBAL(uint16_t, to) = words.x;
    else
        *GLOBAL(uint8_t, to) = words.x;
}

void transfer_kernel(const struct transfer_arguments *arguments)
{
    const struct transfer *transfer = &arguments->transfer;
    uint32_t thread = thread_in_block(), rows = arguments->rows, unit = arguments->unit, bytes = transfer->bytes;
    uint32_t column = rows == 1 ? thread : thread % 8 + thread / WARP_LANES * 8;
    uint64_t offset =
        ((uint64_t)block_in_grid() * (rows == 1 ? TRANSFER_THREADS : TRANSFER_THREADS / CELL_EDGE) + column) * unit;
    if (offset >= (uint64_t)transfer->width * bytes)
        return;
    uint32_t x = bytes == 12 ? (uint32_t)offset / 12 : offset >> __builtin_ctz(bytes),
             inside = (uint32_t)offset - x * bytes;
    uint32_t layer = __nvvm_read_ptx_sreg_ctaid_z(), kept = ~(transfer->dropped >> 8 * (inside & 3));
    /* An element is filled in parts only if it has 12 bytes, or is a misaligned word. */
    words4 words = { transfer->element[0], transfer->element[1], transfer->element[2], transfer->element[3] };
    words.x = (inside >= 8 ? words.z : inside >= 4 ? words.y : words.x) >> 8 * (inside & 3);

    uint32_t first_row = __nvvm_read_ptx_sreg_ctaid_y() * rows + (thread / 8 & (rows - 1));
    for (uint32_t y = first_row; y < transfer->height; y += __nvvm_read_ptx_sreg_nctaid_y() * rows) {
        for (uint32_t sample = 0; sample < transfer->samples; sample++) {
            if (transfer->from.data)
                words = load_unit(image_element(&transfer->from, bytes, x, y, layer, sample) + inside, unit) & kept;
            store_unit(image_element(&transfer->to, bytes, x, y, layer, sample) + inside, unit, words);
        }
    }
}
