// dxc: -T lib_6_6 -disable-payload-qualifiers
// Shaders that call each other, and the resources that they can reach.

RaytracingAccelerationStructure scene : register(t0);
RWStructuredBuffer<uint> results : register(u0);
cbuffer Argument : register(b0) { uint argument; };

struct Payload {
    uint depth, value;
};

struct Attributes {
    uint4 low, high;
};

void trace(inout Payload payload, uint mask, uint miss = 0)
{
    RayDesc ray = { float3(0.25, 0.25, -1), 0, float3(0, 0, 1), 100 };
    TraceRay(scene, 0, mask, 0, 0, miss, ray, payload);
}

uint lane() { return DispatchRaysIndex().x; }

[shader("raygeneration")] void count_visits()
{
    uint3 at = DispatchRaysIndex(), size = DispatchRaysDimensions();
    InterlockedAdd(results[(at.z * size.y + at.y) * size.x + at.x], argument);
}

[shader("raygeneration")] void trace_once()
{
    Payload payload = { 0, 0 };
    trace(payload, lane() % 2 ? 0xff : 0);
    results[lane()] = payload.value;
}

// Each lane goes to its own depth, through hits and misses in turn, and keeps a value across each call.
void descend(inout Payload payload, uint factor)
{
    uint depth = payload.depth--;
    if (payload.depth)
        trace(payload, (depth + lane()) % 2 ? 0xff : 0);
    payload.value = payload.value * factor + depth;
}

[shader("raygeneration")] void recurse()
{
    Payload payload = { lane() % argument + 1, 1 };
    trace(payload, 0xff);
    results[lane()] = payload.value;
}
[shader("closesthit")] void recurse_hit(inout Payload payload, BuiltInTriangleIntersectionAttributes attributes) { descend(payload, 3); }
[shader("miss")] void recurse_miss(inout Payload payload) { descend(payload, 5); }

// Traces up to three rays in a loop, and keeps values of every kind across them.
void branch(inout Payload payload, uint salt)
{
    uint seen[21] = (uint[21])0, children = payload.depth > 1 ? payload.value % 4 : 0;
    uint64_t wide = uint64_t(payload.value) << 32 | salt;
    bool odd = payload.value & 1;
    float sum = payload.value % 100;
    [loop] for (uint i = 0; i < children; i++) {
        Payload child = { payload.depth - 1, payload.value * 7 + i + salt };
        trace(child, child.value & 4 ? 0xff : 0);
        seen[child.value % 21] += i + 1;
        wide = wide * 3 + child.value;
        odd = odd != (child.value % 3 == 0);
        sum += child.value % 8;
    }
    payload.value = uint(wide >> 29) + seen[uint(wide) % 21] + odd + uint(sum);
}

[shader("raygeneration")] void grow_trees()
{
    uint total = 0;
    [loop] for (uint i = 0; i <= lane() % 3; i++) {
        Payload payload = { argument, lane() + i };
        trace(payload, lane() & 8 ? 0xff : 0);
        total = total * 31 + payload.value;
    }
    results[lane()] = total;
}
[shader("closesthit")] void branch_hit(inout Payload payload, BuiltInTriangleIntersectionAttributes attributes) { branch(payload, 1); }
[shader("miss")] void branch_miss(inout Payload payload)
{
    uint lanes = WaveActiveCountBits(true);
    branch(payload, 2);
    payload.value += WaveActiveSum(1) != lanes;
}
[shader("miss")] void leaf_miss(inout Payload payload) { payload.value += 5; }

// DXC packs this more tightly than C would pack vectors.
struct Mixed {
    float3 position;
    uint steps;
    bool flag;
    uint64_t wide;
    uint trail[5];
};

[shader("raygeneration")] void call()
{
    Mixed mixed = { float3(1, 2, 3), lane() % argument, true, 1ull << 40, { 0, 0, 0, 0, 0 } };
    CallShader(lane() % 2, mixed);
    uint trail = 0;
    for (uint i = 0; i < 5; i++)
        trail += mixed.trail[i] << 4 * i;
    results[3 * lane()] = mixed.position.z + 1000 * mixed.flag;
    results[3 * lane() + 1] = uint(mixed.wide >> 32);
    results[3 * lane() + 2] = trail;
}

cbuffer Step : register(b1) { uint step; };

[shader("callable")] void take_step(inout Mixed mixed)
{
    mixed.position.z += step;
    mixed.flag = !mixed.flag;
    mixed.wide += uint64_t(lane()) << 32;
    mixed.trail[mixed.steps % 5]++;
    if (mixed.steps-- > 0)
        CallShader(mixed.steps % 2, mixed);
}

// Reports hits at 5, 7, 4, 3, 2 and 1, and notes after each what ReportHit and RayTCurrent gave.
[shader("intersection")] void report_many()
{
    const float distances[] = { 5, 7, 4, 3, 2, 1 };
    for (uint i = 0; i < 6; i++) {
        Attributes attributes = { (uint4)i, (uint4)10 * i };
        bool accepted = ReportHit(distances[i], i, attributes);
        if (lane() == 1)
            results[2 + i] = 100 + 10 * accepted + RayTCurrent();
    }
}

[shader("anyhit")] void judge(inout Payload payload, Attributes attributes)
{
    payload.value = 10 * payload.value + (attributes.low.x == HitKind() ? uint(RayTCurrent()) : 9);
    if (HitKind() == 2)
        IgnoreHit();
    if (HitKind() == 4)
        AcceptHitAndEndSearch();
}

[shader("closesthit")] void note_report(inout Payload payload, Attributes attributes)
{
    payload.value = 1000 * payload.value + 100 * HitKind() + attributes.high.w + uint(RayTCurrent());
}

cbuffer Constants : register(b1, space1) { uint constant; };
cbuffer RootView : register(b2, space1) { uint in_root_view; };
ByteAddressBuffer in_table[] : register(t0, space1);
RWByteAddressBuffer root_output : register(u0, space1);

[shader("miss")] void read_local_arguments(inout Payload payload)
{
    payload.value = constant + in_root_view + in_table[NonUniformResourceIndex(lane() / 2 % 2)].Load(0);
    root_output.InterlockedAdd(0, 1);
}

[shader("raygeneration")] void miss_by_lane()
{
    Payload payload = { 0, 0 };
    trace(payload, 0, lane() % 2);
    results[lane()] = payload.value;
}

uint from_heap(uint index)
{
    ByteAddressBuffer buffer = ResourceDescriptorHeap[NonUniformResourceIndex(argument + index)];
    return buffer.Load(0);
}
[shader("miss")] void heap_miss(inout Payload payload) { payload.value = from_heap(0); }
[shader("closesthit")] void heap_hit(inout Payload payload, BuiltInTriangleIntersectionAttributes attributes) { payload.value = from_heap(1); }

Texture2D<float> picture : register(t0, space2);
SamplerState local_sampler : register(s0, space2);

uint sample_outside() { return picture.SampleLevel(local_sampler, float2(1.25, 0.5), 0); }
[shader("miss")] void sample_miss(inout Payload payload) { payload.value = sample_outside(); }
[shader("closesthit")] void sample_hit(inout Payload payload, BuiltInTriangleIntersectionAttributes attributes) { payload.value = sample_outside(); }

// Two queries that are alive at once, in a shader that TraceRay called.
[shader("miss")] void query_twice(inout Payload payload)
{
    RayDesc near = { float3(0.25, 0.25, -2), 0, float3(0, 0, 1), 100 }, far = near;
    far.Origin.z = -7;
    RayQuery<RAY_FLAG_FORCE_NON_OPAQUE> first;
    RayQuery<RAY_FLAG_NONE> second;
    first.TraceRayInline(scene, 0, 0xff, near);
    while (first.Proceed()) {
        second.TraceRayInline(scene, RAY_FLAG_CULL_BACK_FACING_TRIANGLES, 0xff, far);
        second.Proceed();
        payload.value = 100 * first.CandidateTriangleRayT() + 10 * second.CommittedRayT();
        first.CommitNonOpaqueTriangleHit();
    }
    payload.value += first.CommittedRayT() + 1000 * first.RayFlags() + 10000 * first.Proceed();
}

struct Large {
    uint values[16];
};
[shader("miss")] void overrun(inout Large payload) { payload.values[15] = 1; }
