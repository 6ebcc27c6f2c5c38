// What most of the tests' shaders pass on.
#ifndef MODE
#define MODE
#endif

struct Point {
    float4 position : SV_Position;
    MODE float4 color : COLOR;
};

cbuffer Constants : register(b0) { float4 constant; };
