// Random numbers and directions. Each pair comes from its own shuffled and scrambled Sobol sequence (Burley, "Practical
// Hash-based Owen Scrambling", 2020).
static const float PI = 3.14159265;

uint hash(uint x)
{
    x = (x ^ x >> 16) * 0x7feb352d;
    x = (x ^ x >> 15) * 0x846ca68b;
    return x ^ x >> 16;
}

// Each bit is flipped according to the bits below it.
uint scramble(uint x, uint seed)
{
    x += seed;
    x ^= x * 0x6c50b47c;
    x ^= x * 0xb82f1e52;
    x ^= x * 0xc7afe638;
    return x ^ x * 0x8d22f6e6;
}

struct Sampler {
    uint reversed_index, seed;

    float2 next()
    {
        seed = hash(seed + 1);
        uint x = reversebits(scramble(reversed_index, seed)), y = x;
        // The second dimension's matrix is Pascal's triangle modulo 2.
        y ^= y >> 1 & 0x55555555;
        y ^= y >> 2 & 0x33333333;
        y ^= y >> 4 & 0x0f0f0f0f;
        y ^= y >> 8 & 0x00ff00ff;
        y ^= y >> 16;
        uint2 bits = reversebits(uint2(scramble(x, seed * 0x9e3779b9), scramble(y, seed * 0x85ebca6b)));
        return (bits >> 8) / 16777216.0;
    }
};

float2 circle_point(float turns) { return float2(cos(2 * PI * turns), sin(2 * PI * turns)); }

// Evenly over the part of the unit sphere above the height `lowest`.
float3 cap_point(float2 random, float lowest)
{
    float z = lerp(1, lowest, random.x);
    return float3(sqrt(saturate(1 - z * z)) * circle_point(random.y), z);
}

// Rows that are at right angles, the last being `z`.
float3x3 frame_around(float3 z)
{
    float3 x = normalize(cross(z, abs(z.x) < 0.7 ? float3(1, 0, 0) : float3(0, 1, 0)));
    return float3x3(x, cross(z, x), z);
}

// The share of a sample that one of two strategies takes: the power heuristic.
float share(float density, float other_density)
{
    float ratio = other_density / density;
    return 1 / (1 + ratio * ratio);
}
