/* Resolves the cells of a tile. */
#include "cpu/kernels/raster/kernels.h"

#include "device/graphics/resolve.h"
#include "device/layout.h"

void resolve_kernel(const uint32_t *from, uint32_t *to, void *cells, void *unused)
{
    const struct resolve_constants *constants = (const void *)&kernel_constants;
    uint32_t samples = constants->samples, words = divide_up(format_info(constants->format)->bytes, 4);
    for (uint32_t cell = 0; cell < (uint32_t)(uintptr_t)cells; cell++) {
        uint32_t elements[SAMPLES_MAX][4] = { 0 }, differences = 0;
        UNROLL
        for (uint32_t sample = 0; sample < samples; sample++) {
            UNROLL
            for (uint32_t i = 0; i < words; i++) {
                elements[sample][i] =
                    (from + ((i * TILE_CELLS + cell) * samples + sample) * CELL_ELEMENTS)[wave_lane()];
                differences |= elements[sample][i] ^ elements[0][i];
            }
        }
        if (differences)
            resolve_element(constants->format, constants->mode, samples, elements, elements[0]);
        UNROLL
        for (uint32_t i = 0; i < words; i++)
            (to + (i * TILE_CELLS + cell) * CELL_ELEMENTS)[wave_lane()] = elements[0][i];
    }
}
