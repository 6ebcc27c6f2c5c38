/* Resolves a pixel with each thread. */
#include "device/graphics/resolve.h"

#include "cuda/kernels/raster/kernels.h"
#include "cuda/kernels/warp.h"

void resolve_kernel(const struct resolve_arguments *in)
{
    const struct resolve_constants *constants = (const void *)&kernel_constants;
    uint32_t x = thread_in_grid(), y = __nvvm_read_ptx_sreg_ctaid_y(), bytes = format_info(constants->format)->bytes;
    uint32_t elements[SAMPLES_MAX][4], differences = 0;
    if (x >= in->width)
        return;
    UNROLL
    for (uint32_t sample = 0; sample < constants->samples; sample++) {
        element_load(surface_element(&in->from, bytes, in->x + x, in->y + y, in->layer, sample), bytes,
                     elements[sample]);
        UNROLL
        for (uint32_t i = 0; i < 4; i++)
            differences |= elements[sample][i] ^ elements[0][i];
    }
    if (differences)
        resolve_element(constants->format, constants->mode, constants->samples, elements, elements[0]);
    element_store(surface_element(&in->to, bytes, in->to_x + x, in->to_y + y, 0, 0), bytes, elements[0]);
}
