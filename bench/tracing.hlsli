// The bindings of every ray row. tracing.h has the same structs.
#define FIRST_HIT (RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH | RAY_FLAG_SKIP_CLOSEST_HIT_SHADER)
static const float MISS = -1;

struct Hit {
    float distance;
    uint primitive;
};

cbuffer Constants : register(b0)
{
    float3 light;
    float epsilon;
    uint2 size;
};
RaytracingAccelerationStructure scene : register(t0);
StructuredBuffer<RayDesc> rays : register(t1);
RWStructuredBuffer<Hit> hits : register(u0);

uint pixel_index(uint2 pixel) { return pixel.y * size.x + pixel.x; }
