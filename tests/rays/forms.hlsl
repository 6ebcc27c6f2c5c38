// dxc: -T lib_6_6 -enable-16bit-types
// dxc: plain -T lib_6_5 -enable-16bit-types -Od
// Unusual ways to hold payloads, queries and structures. Each ray generation shader stores a number for each lane.
// The scene is one triangle, which the rays of odd lanes hit at a t of lane + 1.

RaytracingAccelerationStructure scenes[2] : register(t0); // The second is null.
RWStructuredBuffer<uint> results : register(u0);

uint lane() { return DispatchRaysIndex().x; }
uint mask() { return lane() % 2; }

RayDesc ray()
{
    RayDesc desc = { float3(0.25, 0.25, -1.0 - lane()), 0, float3(0, 0, 1), 1000 };
    return desc;
}

struct Small {
    uint value;
};
struct Odd {
    float16_t a;
    double b;
    uint16_t c[3];
    float2x3 d;
    bool e;
    uint16_t3 f;
    Small g[2];
};
struct Large {
    uint values[300];
};

[shader("miss")] void small_miss(inout Small payload) { payload.value += 1000; }
[shader("miss")] void odd_miss(inout Odd payload)
{
    payload.a += 1;
    payload.b *= 2;
    payload.c[lane() % 3] += 4;
    payload.d[1][2] += payload.d[0][1];
    payload.e = !payload.e;
    payload.f.z = payload.f.x;
    payload.g[lane() / 2 % 2].value = 7;
}
[shader("miss")] void large_miss(inout Large payload) { payload.values[299 - lane()] += payload.values[lane()]; }
[shader("closesthit")] void hit(inout Small payload, BuiltInTriangleIntersectionAttributes attributes) { payload.value += RayTCurrent(); }

enum { SMALL, ODD, LARGE };

[shader("raygeneration")] void element_of_an_array()
{
    Small payloads[3] = { 1, 2, 3 };
    TraceRay(scenes[0], 0, mask(), 0, 0, SMALL, ray(), payloads[lane() % 3]);
    results[lane()] = payloads[0].value + payloads[1].value + payloads[2].value - 6;
}

[shader("raygeneration")] void member_of_a_struct()
{
    Odd odd = (Odd)0;
    TraceRay(scenes[0], 0, mask(), 0, 0, SMALL, ray(), odd.g[1]);
    results[lane()] = odd.g[1].value + odd.g[0].value;
}

static Small kept;

[noinline] void trace_apart(inout Small payload) { TraceRay(scenes[0], 0, mask(), 0, 0, SMALL, ray(), payload); }

[shader("raygeneration")] void static_payload_through_a_function()
{
    kept.value = 0;
    trace_apart(kept);
    results[lane()] = kept.value;
}

[shader("raygeneration")] void one_of_two_payloads()
{
    Small first = { 0 }, second = { 0 };
    if (lane() % 3)
        TraceRay(scenes[0], 0, mask(), 0, 0, SMALL, ray(), first);
    else
        TraceRay(scenes[0], 0, mask(), 0, 0, SMALL, ray(), second);
    results[lane()] = lane() % 3 ? first.value + 2 * second.value : second.value + 2 * first.value;
}

[shader("raygeneration")] void structure_by_lane()
{
    Small payload = { 0 };
    TraceRay(scenes[NonUniformResourceIndex(1 - mask())], 0, 1, 0, 0, SMALL, ray(), payload);
    results[lane()] = payload.value;
}

[shader("raygeneration")] void payloads_of_three_types()
{
    Small small = { 0 };
    bool right = true;
    if (mask()) {
        TraceRay(scenes[0], 0, 1, 0, 0, SMALL, ray(), small);
    } else if (lane() % 8) {
        Odd odd = { 1.5, 2.5, 1, 2, 3, 1, 2, 3, 4, 5, 6, true, 7, 8, 9, 10, 11 };
        TraceRay(scenes[0], 0, 0, 0, 0, ODD, ray(), odd);
        right = odd.a == 2.5 && odd.b == 5 && odd.c[lane() % 3] == 5 + lane() % 3 && odd.d[1][2] == 8 && odd.d[1][1] == 5 && !odd.e &&
                all(odd.f == uint3(7, 8, 7)) && odd.g[0].value + odd.g[1].value == 18 - lane() / 2 % 2;
    } else {
        Large large;
        for (uint i = 0; i < 300; i++)
            large.values[i] = i;
        TraceRay(scenes[0], 0, 0, 0, 0, LARGE, ray(), large);
        right = large.values[299 - lane()] == 299;
    }
    results[lane()] = mask() ? small.value : 1000 * right;
}

uint outcome(RayQuery<RAY_FLAG_NONE> query) { return query.CommittedStatus() ? query.CommittedRayT() : 1000; }

[shader("raygeneration")] void query_of_an_array()
{
    RayQuery<RAY_FLAG_NONE> queries[3];
    for (uint i = 0; i < 3; i++)
        queries[i].TraceRayInline(scenes[0], 0, i == lane() % 3 ? mask() : 0, ray());
    queries[lane() % 3].Proceed();
    results[lane()] = outcome(queries[lane() % 3]);
}

[shader("raygeneration")] void query_by_assignment()
{
    RayQuery<RAY_FLAG_NONE> hits, misses;
    hits.TraceRayInline(scenes[0], 0, 1, ray());
    misses.TraceRayInline(scenes[1], 0, 1, ray());
    RayQuery<RAY_FLAG_NONE> chosen = misses;
    if (mask())
        chosen = hits;
    chosen.Proceed();
    results[lane()] = outcome(chosen);
}

// Lanes restart their queries at different times, and trace a ray while one is suspended.
[shader("raygeneration")] void query_around_a_trace()
{
    Small payload = { 0 };
    RayQuery<RAY_FLAG_NONE> query;
    uint rounds = 1 + lane() % 3;
    query.TraceRayInline(scenes[0], RAY_FLAG_FORCE_NON_OPAQUE, 1, ray());
    for (uint left = rounds; left;) {
        if (query.Proceed()) {
            TraceRay(scenes[0], 0, mask(), 0, 0, SMALL, ray(), payload);
            query.CommitNonOpaqueTriangleHit();
        } else if (--left) {
            query.TraceRayInline(scenes[0], RAY_FLAG_FORCE_NON_OPAQUE, 1, ray());
        }
    }
    results[lane()] = payload.value / rounds + outcome(query) - (lane() + 1);
}
