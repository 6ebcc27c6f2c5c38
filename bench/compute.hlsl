// dxc: march -T cs_6_0 -E march
// dxc: blur -T cs_6_0 -E blur
// dxc: reduce -T cs_6_0 -E reduce
// The compute rows. Each reads a picture of floats, or makes one.
cbuffer Constants : register(b0) { uint2 size; };
StructuredBuffer<float> input : register(t0);
RWStructuredBuffer<float> output : register(u0);

// A rippled floor under a lattice of rounded boxes with balls cut out of them.
float field(float3 p)
{
    float3 cell = float3(frac(p.x / 3) * 3 - 1.5, p.y - 0.7, frac(p.z / 3) * 3 - 1.5);
    float box = length(max(abs(cell) - 0.55, 0)) - 0.1;
    return min(max(box, 0.78 - length(cell)), p.y + 0.05 * sin(3 * p.x) * sin(3 * p.z));
}

// Sphere tracing, with a normal and a soft shadow: neighbours take very different numbers of steps.
[numthreads(8, 8, 1)] void march(uint2 pixel : SV_DispatchThreadID)
{
    if (any(pixel >= size))
        return;
    float2 screen = (2 * float2(pixel) + 1 - size) / size.y;
    float3 origin = float3(0.3, 2.2, 0), direction = normalize(float3(screen.x, -0.55 - screen.y, 1.7));
    float along = 0, shade = 0.6;
    for (int step = 0; step < 96 && along < 40; step++) {
        float3 p = origin + along * direction;
        float gap = field(p);
        along += gap;
        if (gap < 0.001 * along) {
            float2 e = float2(0.01, 0);
            float3 sun = normalize(float3(0.5, 0.7, -0.4));
            float3 normal = normalize(float3(field(p + e.xyy), field(p + e.yxy), field(p + e.yyx)) - gap);
            float lit = saturate(dot(normal, sun));
            for (float t = 0.05; t < 4 && lit > 0.01;) {
                float clearance = field(p + t * sun);
                lit = min(lit, 8 * clearance / t);
                t += max(clearance, 0.05);
            }
            shade = 0.1 + saturate(lit);
            break;
        }
    }
    output[pixel.y * size.x + pixel.x] = shade;
}

static const int RADIUS = 4, SIDE = 16, PADDED = SIDE + 2 * RADIUS;
static const float weights[2 * RADIUS + 1] = { 1, 8, 28, 56, 70, 56, 28, 8, 1 };
groupshared float tile[PADDED][PADDED], across[PADDED][SIDE];

// A separable 9 x 9 blur through group memory.
[numthreads(SIDE, SIDE, 1)] void blur(uint2 group : SV_GroupID, uint2 thread : SV_GroupThreadID, uint index : SV_GroupIndex)
{
    for (uint i = index; i < PADDED * PADDED; i += SIDE * SIDE) {
        int2 from = clamp(int2(group * SIDE + uint2(i % PADDED, i / PADDED)) - RADIUS, 0, int2(size) - 1);
        tile[i / PADDED][i % PADDED] = input[from.y * size.x + from.x];
    }
    GroupMemoryBarrierWithGroupSync();
    for (uint y = thread.y; y < PADDED; y += SIDE) {
        float sum = 0;
        [unroll] for (int k = 0; k <= 2 * RADIUS; k++) sum += weights[k] * tile[y][thread.x + k];
        across[y][thread.x] = sum;
    }
    GroupMemoryBarrierWithGroupSync();
    float sum = 0;
    [unroll] for (int k = 0; k <= 2 * RADIUS; k++) sum += weights[k] * across[thread.y + k][thread.x];
    uint2 pixel = group * SIDE + thread;
    if (all(pixel < size))
        output[pixel.y * size.x + pixel.x] = sum / 65536;
}

groupshared uint total;

// The sum of each 256 pixels of a row: within waves first, then through group memory.
[numthreads(256, 1, 1)] void reduce(uint2 pixel : SV_DispatchThreadID, uint index : SV_GroupIndex)
{
    if (index == 0)
        total = 0;
    GroupMemoryBarrierWithGroupSync();
    uint sum = WaveActiveSum(pixel.x < size.x ? uint(input[pixel.y * size.x + pixel.x] * 1024) : 0);
    if (WaveIsFirstLane())
        InterlockedAdd(total, sum);
    GroupMemoryBarrierWithGroupSync();
    if (index == 0)
        output[pixel.y * size.x + pixel.x] = total;
}
