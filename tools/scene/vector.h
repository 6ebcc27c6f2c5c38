/* Three-component vectors and affine transforms. */
#pragma once

#include <math.h>

#define PI 3.14159265f

typedef float float3 __attribute__((ext_vector_type(3)));
#define FLOAT3(x, y, z) ((float3){ x, y, z })

static inline float3 load3(const float *from) { return FLOAT3(from[0], from[1], from[2]); }
static inline void store3(float *to, float3 v) { to[0] = v.x, to[1] = v.y, to[2] = v.z; }
static inline float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline float3 cross(float3 a, float3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }
static inline float length(float3 v) { return sqrtf(dot(v, v)); }
static inline float3 normalize(float3 v) { return v * (1 / length(v)); }

static inline float3 transform_point(const float rows[3][4], float3 p)
{
    return FLOAT3(dot(load3(rows[0]), p) + rows[0][3], dot(load3(rows[1]), p) + rows[1][3],
                  dot(load3(rows[2]), p) + rows[2][3]);
}

/* Spreads the unit square evenly over the unit sphere. */
static inline float3 sphere_point(float u, float v)
{
    float y = 1 - 2 * u, radius = sqrtf(1 - y * y);
    return FLOAT3(radius * cosf(2 * PI * v), y, radius * sinf(2 * PI * v));
}
