// dxc: -T lib_6_3
// dxc: subobjects -T lib_6_3 -D SUBOBJECTS
// Shaders whose results show which root signatures they got: each stores a constant of its record.

RWStructuredBuffer<uint> results : register(u0);
cbuffer Record : register(b0) { uint constant; };

struct Payload {
    uint value;
};

[shader("raygeneration")] void first() { results[0] = 100 + constant; }
[shader("raygeneration")] void second() { results[0] = 200 + constant; }
[shader("raygeneration")] void idle() {}
[shader("miss")] void miss(inout Payload payload) { payload.value = 1; }
[shader("closesthit")] void closest(inout Payload payload, BuiltInTriangleIntersectionAttributes attributes) { payload.value = constant; }
[shader("anyhit")] void any_hit(inout Payload payload, BuiltInTriangleIntersectionAttributes attributes) { payload.value = constant; }

#ifdef SUBOBJECTS

StateObjectConfig config = { STATE_OBJECT_FLAGS_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITONS };
RaytracingShaderConfig shader_config = { 4, 8 };
RaytracingPipelineConfig pipeline_config = { 1 };
GlobalRootSignature global = { "UAV(u0)" };
LocalRootSignature at_0 = { "RootConstants(num32BitConstants = 1, b0)" };
LocalRootSignature at_1 = { "RootConstants(num32BitConstants = 1, b9), RootConstants(num32BitConstants = 1, b0)" };
TriangleHitGroup group = { "any_hit", "closest" };
SubobjectToExportsAssociation association = { "at_1", "second;group" };

#endif
