/* A wave at the start of DispatchRays. */
#include "cpu/kernels/dispatch.h"
#include "device/trace.h"

void ray_launch_kernel(const struct launch *launch, const struct wave_place *place, void *unused_c, void *unused_d)
{
    uint32_t row = wave_lane() >> place->width_bits, layer = row >> place->height_bits;
    uint32_t x = place->at[0] + wave_lane() - (row << place->width_bits);
    uint32_t y = place->at[1] + row - (layer << place->height_bits), z = place->at[2] + layer;
    if ((x < launch->grid[0]) & (y < launch->grid[1]) & (z < launch->grid[2]))
        generate_ray(launch, x, y, z);
}
