/* Filtering within one mip level. */
#pragma once

#include "device/textures/texture.h"

/* Where to filter, and how. */
struct probe {
    float at[3];    /* Normalised. On a cube, the first two, within the face. */
    uint32_t layer; /* On a cube, that of its first face. */
    uint32_t face;
    int32_t offsets[3];
    bool linear;
    float border[4], reference; /* In the units of texels. */
};

void filter_level(uint64_t key, struct texture *texture, const struct probe *probe, uint32_t level, float out[4]);
/* The four texels of a bilinear footprint in level 0, row by row. */
void filter_gather(uint64_t key, struct texture *texture, const struct probe *probe, float taps[4][4]);
/* Starts a sum, or moves it toward the texel by a weight below 1, or takes their minimum or maximum. */
void filter_accumulate(uint64_t key, float sum[4], const float texel[4], float weight, bool is_first);

/* The face that a direction points at. Ties go to z, then y. */
INLINE uint32_t cube_face(const float direction[3])
{
    float x = direction[0], y = direction[1], z = direction[2];
    float across = __builtin_fabsf(x), up = __builtin_fabsf(y), deep = __builtin_fabsf(z);
    return deep >= across && deep >= up ? 4 + (z < 0) : up >= across ? 2 + (y < 0) : x < 0;
}

/* A vector along the face's u, its v, and out of it. */
INLINE void cube_to_face(uint32_t face, const float vector[3], float out[3])
{
    float x = vector[0], y = vector[1], z = vector[2], sign = face & 1 ? -1 : 1;
    out[0] = face < 2 ? -sign * z : face < 4 ? x : sign * x;
    out[1] = face / 2 == 1 ? sign * z : -y;
    out[2] = sign * (face < 2 ? x : face < 4 ? y : z);
}

INLINE void cube_from_face(uint32_t face, float u, float v, float out_of_face, float vector[3])
{
    float sign = face & 1 ? -1 : 1, major = sign * out_of_face;
    vector[0] = face < 2 ? major : face < 4 ? u : sign * u;
    vector[1] = face / 2 == 1 ? major : -v;
    vector[2] = face < 2 ? -sign * u : face < 4 ? sign * v : major;
}
