/* The shortest complete ray tracing program: one triangle, written to standard output as a PPM picture.
 *
 *     cc hello_triangle.c $(pkg-config --cflags --libs weft) -o hello_triangle
 *     ./hello_triangle hello_triangle.dxil > triangle.ppm
 *
 * Nothing here is particular to weft. Objects live until the process ends. */
#define COBJMACROS
#include <wsl/winadapter.h>

#include <directx/d3d12.h>
#include <stdio.h>

enum { SIZE = 512 };
static ID3D12Device5 *device;
static ID3D12GraphicsCommandList4 *list;

#define ADDRESS(buffer) ID3D12Resource_GetGPUVirtualAddress(buffer)
#define CHECK(call) (FAILED(call) ? fprintf(stderr, "failed: %s\n", #call), exit(1) : (void)0)

static ID3D12Resource *create_buffer(D3D12_HEAP_TYPE heap, UINT64 size, D3D12_RESOURCE_STATES state)
{
    D3D12_RESOURCE_DESC desc = {
        D3D12_RESOURCE_DIMENSION_BUFFER,
        0,
        size,
        1,
        1,
        1,
        DXGI_FORMAT_UNKNOWN,
        { 1, 0 },
        D3D12_TEXTURE_LAYOUT_ROW_MAJOR,
        heap == D3D12_HEAP_TYPE_DEFAULT ? D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS : 0,
    };
    void *buffer;
    CHECK(ID3D12Device5_CreateCommittedResource(device, &(D3D12_HEAP_PROPERTIES){ .Type = heap }, 0, &desc, state, NULL,
                                                &IID_ID3D12Resource, &buffer));
    return buffer;
}

static D3D12_GPU_VIRTUAL_ADDRESS upload(const void *data, size_t size)
{
    ID3D12Resource *buffer = create_buffer(D3D12_HEAP_TYPE_UPLOAD, size, D3D12_RESOURCE_STATE_GENERIC_READ);
    void *mapped;
    CHECK(ID3D12Resource_Map(buffer, 0, NULL, &mapped));
    memcpy(mapped, data, size);
    return ADDRESS(buffer);
}

/* Records the build of an acceleration structure, and returns where it will be. */
static D3D12_GPU_VIRTUAL_ADDRESS build(D3D12_BUILD_RAYTRACING_ACCELERATION_STRUCTURE_INPUTS inputs)
{
    D3D12_RAYTRACING_ACCELERATION_STRUCTURE_PREBUILD_INFO sizes;
    ID3D12Device5_GetRaytracingAccelerationStructurePrebuildInfo(device, &inputs, &sizes);
    ID3D12Resource *structure = create_buffer(D3D12_HEAP_TYPE_DEFAULT, sizes.ResultDataMaxSizeInBytes,
                                              D3D12_RESOURCE_STATE_RAYTRACING_ACCELERATION_STRUCTURE);
    ID3D12Resource *scratch =
        create_buffer(D3D12_HEAP_TYPE_DEFAULT, sizes.ScratchDataSizeInBytes, D3D12_RESOURCE_STATE_COMMON);
    D3D12_BUILD_RAYTRACING_ACCELERATION_STRUCTURE_DESC desc = { ADDRESS(structure), inputs, 0, ADDRESS(scratch) };
    ID3D12GraphicsCommandList4_BuildRaytracingAccelerationStructure(list, &desc, 0, NULL);
    ID3D12GraphicsCommandList4_ResourceBarrier(list, 1,
                                               &(D3D12_RESOURCE_BARRIER){ .Type = D3D12_RESOURCE_BARRIER_TYPE_UAV });
    return ADDRESS(structure);
}

/* A bottom level holds the triangle, and a top level holds one instance of that. */
static D3D12_GPU_VIRTUAL_ADDRESS build_scene(void)
{
    static const float corners[3][3] = { { 0, 0.8f, 0 }, { 0.8f, -0.8f, 0 }, { -0.8f, -0.8f, 0 } };
    D3D12_RAYTRACING_GEOMETRY_DESC geometry = {
        .Triangles = { .VertexFormat = DXGI_FORMAT_R32G32B32_FLOAT,
                       .VertexCount = 3,
                       .VertexBuffer = { upload(corners, sizeof corners), sizeof corners[0] } },
    };
    D3D12_RAYTRACING_INSTANCE_DESC instance = {
        .Transform = { { 1, 0, 0, 0 }, { 0, 1, 0, 0 }, { 0, 0, 1, 0 } },
        .InstanceMask = 0xff,
        .AccelerationStructure = build((D3D12_BUILD_RAYTRACING_ACCELERATION_STRUCTURE_INPUTS){
            .Type = D3D12_RAYTRACING_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL,
            .NumDescs = 1,
            .pGeometryDescs = &geometry }),
    };
    return build((D3D12_BUILD_RAYTRACING_ACCELERATION_STRUCTURE_INPUTS){
        .Type = D3D12_RAYTRACING_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL,
        .NumDescs = 1,
        .InstanceDescs = upload(&instance, sizeof instance) });
}

/* Creates the pipeline and binds it. Returns a grid of rays whose shader tables have one record each. */
static D3D12_DISPATCH_RAYS_DESC bind_pipeline(D3D12_SHADER_BYTECODE dxil)
{
    D3D12_STATE_SUBOBJECT library = { D3D12_STATE_SUBOBJECT_TYPE_DXIL_LIBRARY,
                                      &(D3D12_DXIL_LIBRARY_DESC){ .DXILLibrary = dxil } };
    D3D12_STATE_OBJECT_DESC desc = { D3D12_STATE_OBJECT_TYPE_RAYTRACING_PIPELINE, 1, &library };
    ID3D12RootSignature *root;
    ID3D12StateObject *pipeline;
    ID3D12StateObjectProperties *names;
    CHECK(ID3D12Device5_CreateRootSignature(device, 0, dxil.pShaderBytecode, dxil.BytecodeLength,
                                            &IID_ID3D12RootSignature, (void **)&root));
    CHECK(ID3D12Device5_CreateStateObject(device, &desc, &IID_ID3D12StateObject, (void **)&pipeline));
    CHECK(ID3D12StateObject_QueryInterface(pipeline, &IID_ID3D12StateObjectProperties, (void **)&names));
    ID3D12GraphicsCommandList4_SetComputeRootSignature(list, root);
    ID3D12GraphicsCommandList4_SetPipelineState1(list, pipeline);

    const size_t size = D3D12_SHADER_IDENTIFIER_SIZE_IN_BYTES;
#define RECORD(name) upload(ID3D12StateObjectProperties_GetShaderIdentifier(names, name), size)
    return (D3D12_DISPATCH_RAYS_DESC){
        .RayGenerationShaderRecord = { RECORD(L"generate"), size },
        .MissShaderTable = { RECORD(L"miss"), size, size },
        .HitGroupTable = { RECORD(L"group"), size, size },
        .Width = SIZE,
        .Height = SIZE,
        .Depth = 1,
    };
}

/* Runs what was recorded, and waits for it. */
static void submit(void)
{
    ID3D12CommandQueue *queue;
    ID3D12Fence *fence;
    CHECK(ID3D12Device5_CreateCommandQueue(device, &(D3D12_COMMAND_QUEUE_DESC){ 0 }, &IID_ID3D12CommandQueue,
                                           (void **)&queue));
    CHECK(ID3D12Device5_CreateFence(device, 0, 0, &IID_ID3D12Fence, (void **)&fence));
    CHECK(ID3D12GraphicsCommandList4_Close(list));
    ID3D12CommandQueue_ExecuteCommandLists(queue, 1, (ID3D12CommandList **)&list);
    CHECK(ID3D12CommandQueue_Signal(queue, fence, 1));
    CHECK(ID3D12Fence_SetEventOnCompletion(fence, 1, NULL)); /* With no event, this call blocks. */
    CHECK(ID3D12Device5_GetDeviceRemovedReason(device));
}

int main(int argc, char **argv)
{
    static char dxil[1 << 16];
    const char *path = argc > 1 ? argv[1] : "hello_triangle.dxil";
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        return 1;
    }
    size_t dxil_size = fread(dxil, 1, sizeof dxil, file);
    fclose(file);

    ID3D12CommandAllocator *allocator;
    CHECK(D3D12CreateDevice(NULL, D3D_FEATURE_LEVEL_11_0, &IID_ID3D12Device5, (void **)&device));
    CHECK(ID3D12Device5_CreateCommandAllocator(device, D3D12_COMMAND_LIST_TYPE_DIRECT, &IID_ID3D12CommandAllocator,
                                               (void **)&allocator));
    CHECK(ID3D12Device5_CreateCommandList(device, 0, D3D12_COMMAND_LIST_TYPE_DIRECT, allocator, NULL,
                                          &IID_ID3D12GraphicsCommandList4, (void **)&list));

    const UINT64 bytes = SIZE * SIZE * sizeof(float[3]);
    ID3D12Resource *picture = create_buffer(D3D12_HEAP_TYPE_DEFAULT, bytes, D3D12_RESOURCE_STATE_COMMON);
    ID3D12Resource *readback = create_buffer(D3D12_HEAP_TYPE_READBACK, bytes, D3D12_RESOURCE_STATE_COPY_DEST);
    D3D12_DISPATCH_RAYS_DESC rays = bind_pipeline((D3D12_SHADER_BYTECODE){ dxil, dxil_size });
    ID3D12GraphicsCommandList4_SetComputeRootShaderResourceView(list, 0, build_scene());
    ID3D12GraphicsCommandList4_SetComputeRootUnorderedAccessView(list, 1, ADDRESS(picture));
    ID3D12GraphicsCommandList4_DispatchRays(list, &rays);
    D3D12_RESOURCE_BARRIER barrier = {
        .Transition = { picture, 0, D3D12_RESOURCE_STATE_UNORDERED_ACCESS, D3D12_RESOURCE_STATE_COPY_SOURCE },
    };
    ID3D12GraphicsCommandList4_ResourceBarrier(list, 1, &barrier);
    ID3D12GraphicsCommandList4_CopyResource(list, readback, picture);
    submit();

    float *colors;
    CHECK(ID3D12Resource_Map(readback, 0, NULL, (void **)&colors));
    printf("P6 %d %d 255\n", SIZE, SIZE);
    for (int i = 0; i < SIZE * SIZE * 3; i++)
        putchar((int)(255 * colors[i]));
    return 0;
}
