/* What every Direct3D 12 program has to write, once, for the tools, the tests and the benchmark. It uses the public
 * API only, and works on any library with either Linux ABI.
 *
 * Nothing here returns an error: a failure goes to `fail`, which does not return. The client owns what these functions
 * create. Only the functions under "Recording" touch `list`; the others finish their work before they return. */
#pragma once

#include <wsl/winadapter.h>

#include <d3d12.h>

#include <stdbool.h>

#ifndef COUNT
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#endif

struct client {
    ID3D12Device5 *device;
    ID3D12CommandQueue *queue;
    ID3D12GraphicsCommandList4 *list; /* A direct list, always open. */
    void (*fail)(const char *message);

    void *library;
    bool windows_layout; /* 2-byte WCHAR, and structs returned through a pointer. */
    ID3D12CommandAllocator *allocator, *transfer_allocator;
    ID3D12GraphicsCommandList4 *transfer_list;
    ID3D12Fence *fence;
    uint64_t fence_value;
    ID3D12DescriptorHeap *views, *samplers;
    uint32_t views_used, samplers_used;
    struct client_owned *owned;
};

/* Devices and ownership. */

/* Loads the library at that path, or else weft's own, and creates a device. `client` starts zeroed but for `fail`. */
void client_open(struct client *client, const char *library);
/* Releases everything. It accepts a client that failed half-way, and leaves one that can be opened again. */
void client_close(struct client *client);
void *client_symbol(struct client *client, const char *name);
__attribute__((format(printf, 2, 3))) _Noreturn void client_fail(struct client *client, const char *format, ...);
void client_check(struct client *client, HRESULT result, const char *call);
#define CHECK(client, call) client_check(client, call, #call)

/* Takes over a reference to a COM object, and returns the object. */
void *client_own(struct client *client, void *object);
void *client_alloc(struct client *client, size_t size); /* Zeroed. */
__attribute__((format(printf, 2, 3))) char *client_format(struct client *client, const char *format, ...);
/* Releases or frees one owned thing early. */
void client_drop(struct client *client, const void *owned);
/* Drops everything that became owned after the mark. */
void *client_mark(struct client *client);
void client_drop_since(struct client *client, void *mark);
/* A file's bytes, followed by a zero. */
void *client_read_file(struct client *client, const char *path, size_t *size);
/* A path given relative to the folder of the running program. */
char *client_program_path(struct client *client, const char *relative);
/* Where weft's libraries are, in a build folder or an installation. */
char *client_library_folder(struct client *client);

/* The differences between the ABIs. */

const WCHAR *client_wide(struct client *client, const char *ascii); /* Null stays null. */
D3D12_RESOURCE_DESC client_resource_desc(struct client *client, ID3D12Resource *resource);
D3D12_CPU_DESCRIPTOR_HANDLE client_cpu_start(struct client *client, ID3D12DescriptorHeap *heap);
D3D12_GPU_DESCRIPTOR_HANDLE client_gpu_start(struct client *client, ID3D12DescriptorHeap *heap);

/* Resources. */

#define ADDRESS(resource) ID3D12Resource_GetGPUVirtualAddress(resource)
D3D12_RESOURCE_DESC client_buffer_desc(uint64_t size, D3D12_RESOURCE_FLAGS flags);
D3D12_RESOURCE_DESC client_texture_desc(DXGI_FORMAT format, uint32_t width, uint32_t height,
                                        D3D12_RESOURCE_FLAGS flags); /* 2D, one level. */
ID3D12Resource *client_resource(struct client *client, D3D12_HEAP_TYPE heap, const D3D12_RESOURCE_DESC *desc,
                                D3D12_RESOURCE_STATES state);
/* A buffer in the default heap that allows UAVs. Without data it is zeroed. */
ID3D12Resource *client_buffer(struct client *client, const void *data, size_t size);
ID3D12Resource *client_upload_buffer(struct client *client, const void *data, size_t size);
void *client_map(struct client *client, ID3D12Resource *buffer);
void client_write(struct client *client, ID3D12Resource *buffer, uint64_t offset, const void *data, size_t size);
/* `texels` holds every subresource in order with no padding, or is null. */
ID3D12Resource *client_texture(struct client *client, const D3D12_RESOURCE_DESC *desc, const void *texels,
                               D3D12_RESOURCE_STATES state);
/* These two submit `list` first. The texture is in `state` before and after, and its rows come back unpadded. */
void *client_read(struct client *client, ID3D12Resource *buffer, uint64_t offset, size_t size);
void *client_read_texture(struct client *client, ID3D12Resource *texture, uint32_t subresource,
                          D3D12_RESOURCE_STATES state);

/* Descriptors and root signatures. */

struct client_descriptors {
    D3D12_CPU_DESCRIPTOR_HANDLE cpu;
    D3D12_GPU_DESCRIPTOR_HANDLE gpu;
    uint32_t stride, index; /* `index` counts from the heap's start. */
};
/* Views and samplers come from the two shader-visible heaps that client_bind_heaps() sets. */
struct client_descriptors client_descriptors(struct client *client, D3D12_DESCRIPTOR_HEAP_TYPE type, uint32_t count);
D3D12_CPU_DESCRIPTOR_HANDLE client_descriptor(struct client_descriptors descriptors, uint32_t index);

#define CLIENT_ARRAY(type, ...) \
    (const type[]) { __VA_ARGS__ }
#define CLIENT_COUNTED(type, ...) COUNT((CLIENT_ARRAY(type, __VA_ARGS__))), CLIENT_ARRAY(type, __VA_ARGS__)
// clang-format off
#define ROOT_CONSTANTS(slot, count) { D3D12_ROOT_PARAMETER_TYPE_32BIT_CONSTANTS, .Constants = { slot, 0, count } }
#define ROOT_CBV(slot) { D3D12_ROOT_PARAMETER_TYPE_CBV, .Descriptor = { slot } }
#define ROOT_SRV(slot) { D3D12_ROOT_PARAMETER_TYPE_SRV, .Descriptor = { slot } }
#define ROOT_UAV(slot) { D3D12_ROOT_PARAMETER_TYPE_UAV, .Descriptor = { slot } }
#define ROOT_RANGE(type, slot, count, space) \
    { D3D12_DESCRIPTOR_RANGE_TYPE_##type, count, slot, space, D3D12_DESCRIPTOR_RANGE_OFFSET_APPEND }
#define ROOT_TABLE(...) { .DescriptorTable = { CLIENT_COUNTED(D3D12_DESCRIPTOR_RANGE, __VA_ARGS__) } }
// clang-format on
ID3D12RootSignature *client_root_signature(struct client *client, const D3D12_ROOT_SIGNATURE_DESC *desc);
/* ROOT_SIGNATURE(client, 0, ROOT_UAV(0), ROOT_TABLE(ROOT_RANGE(SRV, 0, 4, 0))) */
#define ROOT_SIGNATURE(client, flags, ...) \
    client_root_signature(                 \
        client, &(D3D12_ROOT_SIGNATURE_DESC){ CLIENT_COUNTED(D3D12_ROOT_PARAMETER, __VA_ARGS__), .Flags = flags })

/* Pipelines. */

ID3D12PipelineState *client_compute_pipeline(struct client *client, ID3D12RootSignature *root,
                                             D3D12_SHADER_BYTECODE shader);

struct client_hit_group {
    const char *name, *closest_hit, *any_hit, *intersection;
    ID3D12RootSignature *local_root;
};
struct client_ray_pipeline {
    D3D12_SHADER_BYTECODE library;
    ID3D12RootSignature *root;
    struct client_hit_group groups[8];                /* Up to the first without a name. */
    uint32_t payload_size, attribute_size, recursion; /* Zero means 64, 32 and 1. */
    D3D12_RAYTRACING_PIPELINE_FLAGS flags;
};
ID3D12StateObject *client_ray_pipeline(struct client *client, const struct client_ray_pipeline *desc);

struct client_record {
    const char *name; /* Null for the all-zero identifier. */
    const void *arguments;
    size_t size;
};
D3D12_GPU_VIRTUAL_ADDRESS_RANGE_AND_STRIDE client_shader_table(struct client *client, ID3D12StateObject *pipeline,
                                                               size_t count, const struct client_record *records);
/* SHADER_TABLE(client, pipeline, { "miss" }, { "shadow", &value, sizeof value }) */
#define SHADER_TABLE(client, pipeline, ...) \
    client_shader_table(client, pipeline, CLIENT_COUNTED(struct client_record, __VA_ARGS__))
/* A grid with one record in each table. `miss` and `hit_group` may be null. */
D3D12_DISPATCH_RAYS_DESC client_rays(struct client *client, ID3D12StateObject *pipeline, const char *generation,
                                     const char *miss, const char *hit_group, uint32_t width, uint32_t height);

/* Acceleration structures. The geometry is uploaded, and starts out opaque. */

typedef D3D12_RAYTRACING_ACCELERATION_STRUCTURE_BUILD_FLAGS client_build_flags;
typedef D3D12_BUILD_RAYTRACING_ACCELERATION_STRUCTURE_INPUTS client_build_inputs;
typedef D3D12_BUILD_RAYTRACING_ACCELERATION_STRUCTURE_DESC client_build_desc;
#define BUILD_FLAG(name) D3D12_RAYTRACING_ACCELERATION_STRUCTURE_BUILD_FLAG_##name

D3D12_RAYTRACING_GEOMETRY_DESC client_triangles(struct client *client, const void *xyz, uint32_t vertex_count,
                                                const uint32_t *indices, uint32_t index_count);
D3D12_RAYTRACING_GEOMETRY_DESC client_strided_triangles(struct client *client, const void *vertices, size_t stride,
                                                        uint32_t vertex_count, const uint32_t *indices,
                                                        uint32_t index_count);
D3D12_RAYTRACING_GEOMETRY_DESC client_boxes(struct client *client, const D3D12_RAYTRACING_AABB *boxes, uint32_t count);
/* Untransformed, with every mask bit set. */
D3D12_RAYTRACING_INSTANCE_DESC client_instance(D3D12_GPU_VIRTUAL_ADDRESS bottom_level);
client_build_inputs client_bottom_inputs(const D3D12_RAYTRACING_GEOMETRY_DESC *geometry, uint32_t count,
                                         client_build_flags flags);
client_build_inputs client_top_inputs(struct client *client, const D3D12_RAYTRACING_INSTANCE_DESC *instances,
                                      uint32_t count, client_build_flags flags);
ID3D12Resource *client_structure_buffer(struct client *client, uint64_t size);
/* Allocates the destination, and scratch memory that is enough for updates too. Builds nothing. */
client_build_desc client_prepare_build(struct client *client, client_build_inputs inputs);
D3D12_GPU_VIRTUAL_ADDRESS client_build(struct client *client, client_build_inputs inputs);
/* A top level with one instance of a bottom level that holds the geometry. */
D3D12_GPU_VIRTUAL_ADDRESS client_simple_scene(struct client *client, const D3D12_RAYTRACING_GEOMETRY_DESC *geometry,
                                              uint32_t count);

/* Recording. */

void client_bind_heaps(struct client *client);
void client_transition(ID3D12GraphicsCommandList4 *list, ID3D12Resource *resource, D3D12_RESOURCE_STATES before,
                       D3D12_RESOURCE_STATES after);
void client_uav_barrier(ID3D12GraphicsCommandList4 *list);
/* Closes `list`, runs it, waits, and opens it again with nothing bound. Returns the seconds from submission to fence.
 */
double client_submit(struct client *client);
/* The same, but returns the error from Close, or the reason why the device was removed. */
HRESULT client_try_submit(struct client *client);
/* Waits for everything submitted to the queue. */
HRESULT client_wait(struct client *client, ID3D12CommandQueue *queue);
double client_seconds(void);
