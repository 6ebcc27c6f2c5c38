#include "core/structures/inputs.h"

#include "core/resource.h"
#include "util/log.h"

#include <stdio.h>

/* Those of later tiers are hints that change nothing here. */
enum { KNOWN_BUILD_FLAGS = 0x1ff };

static const struct vertex_format {
    DXGI_FORMAT format;
    uint8_t encoding, flat, bytes, alignment;
} vertex_formats[] = {
    { DXGI_FORMAT_R32G32B32_FLOAT, VERTEX_FLOAT32, false, 12, 4 },
    { DXGI_FORMAT_R32G32_FLOAT, VERTEX_FLOAT32, true, 8, 4 },
    { DXGI_FORMAT_R16G16B16A16_FLOAT, VERTEX_FLOAT16, false, 6, 2 },
    { DXGI_FORMAT_R16G16_FLOAT, VERTEX_FLOAT16, true, 4, 2 },
    { DXGI_FORMAT_R16G16B16A16_SNORM, VERTEX_SNORM16, false, 6, 2 },
    { DXGI_FORMAT_R16G16_SNORM, VERTEX_SNORM16, true, 4, 2 },
    { DXGI_FORMAT_R16G16B16A16_UNORM, VERTEX_UNORM16, false, 6, 2 },
    { DXGI_FORMAT_R16G16_UNORM, VERTEX_UNORM16, true, 4, 2 },
    { DXGI_FORMAT_R10G10B10A2_UNORM, VERTEX_UNORM10, false, 4, 4 },
    { DXGI_FORMAT_R8G8B8A8_SNORM, VERTEX_SNORM8, false, 3, 1 },
    { DXGI_FORMAT_R8G8_SNORM, VERTEX_SNORM8, true, 2, 1 },
    { DXGI_FORMAT_R8G8B8A8_UNORM, VERTEX_UNORM8, false, 3, 1 },
    { DXGI_FORMAT_R8G8_UNORM, VERTEX_UNORM8, true, 2, 1 },
};

HRESULT check_address(const char *where, const char *what, uint64_t address, uint32_t alignment)
{
    if (!address)
        return FAIL(E_INVALIDARG, "%s: %s is null", where, what);
    if (address % alignment)
        return FAIL(E_INVALIDARG, "%s: %s is 0x%lx, which is not aligned to %u bytes", where, what, address, alignment);
    return S_OK;
}

static HRESULT describe_triangles(const char *where, uint32_t index,
                                  const D3D12_RAYTRACING_GEOMETRY_TRIANGLES_DESC *desc, struct geometry_desc *out)
{
    /* A size query may come before the index buffer exists, and some programs leave a format on unindexed triangles. */
    bool indexed = desc->IndexFormat != DXGI_FORMAT_UNKNOWN && (desc->IndexBuffer || desc->IndexCount);
    out->geometry.count = (indexed ? desc->IndexCount : desc->VertexCount) / 3;
    if (!out->geometry.count)
        return S_OK;
    if (indexed && desc->IndexFormat != DXGI_FORMAT_R16_UINT && desc->IndexFormat != DXGI_FORMAT_R32_UINT)
        return FAIL(E_INVALIDARG, "%s: geometry %u has the IndexFormat %s; it must be R16_UINT, R32_UINT or UNKNOWN",
                    where, index, weft_format_name(desc->IndexFormat));
    const struct vertex_format *format = vertex_formats;
    while (format->format != desc->VertexFormat)
        if (++format == vertex_formats + COUNT(vertex_formats))
            return FAIL(E_INVALIDARG,
                        "%s: geometry %u has the VertexFormat %s; it must be R32G32(B32)_FLOAT, R16G16(B16A16)_FLOAT, "
                        "_SNORM or _UNORM, R8G8(B8A8)_SNORM or _UNORM, or R10G10B10A2_UNORM",
                        where, index, weft_format_name(desc->VertexFormat));
    out->geometry.index_bytes = !indexed ? 0 : desc->IndexFormat == DXGI_FORMAT_R16_UINT ? 2 : 4;
    out->geometry.encoding = format->encoding;
    out->geometry.flat = format->flat;
    out->geometry.stride = (uint32_t)desc->VertexBuffer.StrideInBytes;
    out->geometry.vertex_count = indexed ? desc->VertexCount : 3 * out->geometry.count;
    out->data = desc->VertexBuffer.StartAddress;
    out->indices = indexed ? desc->IndexBuffer : 0;
    out->transform = desc->Transform3x4;
    out->element_bytes = format->bytes;
    out->alignment = format->alignment;
    return S_OK;
}

static HRESULT describe_geometry(const char *where, const structure_inputs *inputs, uint32_t index,
                                 struct geometry_desc *out)
{
    const D3D12_RAYTRACING_GEOMETRY_DESC *desc = inputs->DescsLayout == D3D12_ELEMENTS_LAYOUT_ARRAY
                                                     ? &inputs->pGeometryDescs[index]
                                                     : inputs->ppGeometryDescs[index];
    if (!desc)
        return FAIL(E_INVALIDARG, "%s: the pointer to geometry %u is null", where, index);
    *out = (struct geometry_desc){ .geometry.flags = desc->Flags & (GEOMETRY_OPAQUE | GEOMETRY_NO_DUPLICATES) };
    if (desc->Type == D3D12_RAYTRACING_GEOMETRY_TYPE_TRIANGLES)
        return describe_triangles(where, index, &desc->Triangles, out);
    if (desc->Type != D3D12_RAYTRACING_GEOMETRY_TYPE_PROCEDURAL_PRIMITIVE_AABBS)
        return FAIL(E_INVALIDARG, "%s: geometry %u has the Type %d; it must be TRIANGLES or PROCEDURAL_PRIMITIVE_AABBS",
                    where, index, desc->Type);
    out->geometry.flags |= GEOMETRY_BOXES;
    out->geometry.count = out->geometry.vertex_count = MIN(desc->AABBs.AABBCount, UINT32_MAX);
    out->geometry.stride = (uint32_t)desc->AABBs.AABBs.StrideInBytes;
    out->data = desc->AABBs.AABBs.StartAddress;
    out->element_bytes = sizeof(D3D12_RAYTRACING_AABB);
    out->alignment = D3D12_RAYTRACING_AABB_BYTE_ALIGNMENT;
    return S_OK;
}

static HRESULT describe_bottom(const char *where, const structure_inputs *inputs, struct build *out)
{
    if (inputs->NumDescs > STRUCTURE_MAX_GEOMETRIES)
        return FAIL(E_INVALIDARG, "%s: %u geometries are more than the limit of 2^24", where, inputs->NumDescs);
    if (inputs->NumDescs && !inputs->pGeometryDescs)
        return FAIL(E_INVALIDARG, "%s: NumDescs is %u, but the geometries' array is null", where, inputs->NumDescs);
    for (uint32_t i = 0; i < inputs->NumDescs; i++) {
        struct geometry_desc desc;
        HRESULT hr = describe_geometry(where, inputs, i, &desc);
        if (FAILED(hr))
            return hr;
        if (!desc.geometry.count)
            continue;
        enum build_kind kind = desc.geometry.flags & GEOMETRY_BOXES ? BUILD_BOXES : BUILD_TRIANGLES;
        if (out->primitive_count && kind != out->kind)
            return FAIL(E_INVALIDARG, "%s: geometry %u has %s, unlike those before it; a bottom level holds one kind",
                        where, i, kind == BUILD_BOXES ? "boxes" : "triangles");
        if (desc.geometry.count > STRUCTURE_MAX_PRIMITIVES - out->primitive_count)
            return FAIL(E_INVALIDARG, "%s: with geometry %u there are more primitives than the limit of 2^29", where,
                        i);
        out->kind = kind;
        out->primitive_count += desc.geometry.count;
    }
    return S_OK;
}

static HRESULT describe_top(const char *where, const structure_inputs *inputs, struct build *out)
{
    if (inputs->NumDescs > STRUCTURE_MAX_INSTANCES)
        return FAIL(E_INVALIDARG, "%s: %u instances are more than the limit of 2^24", where, inputs->NumDescs);
    out->kind = BUILD_INSTANCES;
    out->primitive_count = inputs->NumDescs;
    out->instance_pointers = inputs->DescsLayout == D3D12_ELEMENTS_LAYOUT_ARRAY_OF_POINTERS;
    return S_OK;
}

HRESULT inputs_describe(const struct weft_device *device, const char *where, const structure_inputs *inputs,
                        struct build *out)
{
    const struct structure_ops *ops = device->backend->structures;
    if ((uint32_t)inputs->Type > D3D12_RAYTRACING_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL)
        return FAIL(E_INVALIDARG, "%s: Type is %d; it must be TOP_LEVEL or BOTTOM_LEVEL", where, inputs->Type);
    if ((uint32_t)inputs->DescsLayout > D3D12_ELEMENTS_LAYOUT_ARRAY_OF_POINTERS)
        return FAIL(E_INVALIDARG, "%s: DescsLayout is %d; it must be ARRAY or ARRAY_OF_POINTERS", where,
                    inputs->DescsLayout);
    if (inputs->Flags & ~KNOWN_BUILD_FLAGS)
        return FAIL(E_INVALIDARG, "%s: Flags has the unknown bits 0x%x", where, inputs->Flags & ~KNOWN_BUILD_FLAGS);
    *out = (struct build){ .flags = inputs->Flags, .count = inputs->NumDescs };
    if (out->flags & BUILD_FAST_TRACE && out->flags & BUILD_FAST_BUILD) {
        WARN("%s: PREFER_FAST_TRACE and PREFER_FAST_BUILD exclude each other; the first is used", where);
        out->flags &= ~BUILD_FAST_BUILD;
    }
    bool top = inputs->Type == D3D12_RAYTRACING_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL;
    HRESULT hr = (top ? describe_top : describe_bottom)(where, inputs, out);
    if (FAILED(hr))
        return hr;
    out->sizes = ops->measure(out->kind, out->count, out->primitive_count);
    if (out->sizes.result > ops->max_size)
        return FAIL(E_INVALIDARG,
                    "%s: %u primitives need %lu bytes, and a structure has at most %lu; divide them among "
                    "several bottom levels",
                    where, out->primitive_count, out->sizes.result, ops->max_size);
    return S_OK;
}

static HRESULT check_geometry_address(const char *where, uint32_t index, const char *member, uint64_t address,
                                      uint32_t alignment)
{
    if (address && address % alignment == 0)
        return S_OK;
    char what[64];
    snprintf(what, sizeof what, "%s of geometry %u", member, index);
    return check_address(where, what, address, alignment);
}

static HRESULT locate_geometry(const char *where, uint32_t index, const struct geometry_desc *desc)
{
    const struct geometry *geometry = &desc->geometry;
    if (geometry->stride % desc->alignment)
        return FAIL(E_INVALIDARG, "%s: geometry %u has a stride of %u; it must be a multiple of %u", where, index,
                    geometry->stride, desc->alignment);
    if (!geometry->vertex_count)
        return FAIL(E_INVALIDARG, "%s: geometry %u has indices, but its VertexCount is 0", where, index);
    const char *member = geometry->flags & GEOMETRY_BOXES ? "AABBs" : "VertexBuffer";
    HRESULT hr = check_geometry_address(where, index, member, desc->data, desc->alignment);
    if (SUCCEEDED(hr) && geometry->index_bytes)
        hr = check_geometry_address(where, index, "IndexBuffer", desc->indices, geometry->index_bytes);
    if (SUCCEEDED(hr) && desc->transform)
        hr = check_geometry_address(where, index, "Transform3x4", desc->transform,
                                    D3D12_RAYTRACING_TRANSFORM3X4_BYTE_ALIGNMENT);
    return hr;
}

HRESULT inputs_locate(const char *where, const structure_inputs *inputs, struct geometry_desc *out)
{
    if (inputs->Type == D3D12_RAYTRACING_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL) {
        uint32_t alignment = inputs->DescsLayout == D3D12_ELEMENTS_LAYOUT_ARRAY
                                 ? D3D12_RAYTRACING_INSTANCE_DESCS_BYTE_ALIGNMENT
                                 : sizeof(D3D12_GPU_VIRTUAL_ADDRESS);
        return inputs->NumDescs ? check_address(where, "InstanceDescs", inputs->InstanceDescs, alignment) : S_OK;
    }
    HRESULT hr = S_OK;
    for (uint32_t i = 0, first = 0; i < inputs->NumDescs && SUCCEEDED(hr); first += out[i++].geometry.count) {
        hr = describe_geometry(where, inputs, i, &out[i]);
        out[i].geometry.first = first;
        if (SUCCEEDED(hr) && out[i].geometry.count)
            hr = locate_geometry(where, i, &out[i]);
    }
    return hr;
}

HRESULT weft_structure_sizes(const struct weft_device *device, const char *where, const structure_inputs *inputs,
                             D3D12_RAYTRACING_ACCELERATION_STRUCTURE_PREBUILD_INFO *info)
{
    struct build build;
    HRESULT hr = inputs_describe(device, where, inputs, &build);
    if (FAILED(hr))
        return hr;
    info->ResultDataMaxSizeInBytes = build.sizes.result;
    info->ScratchDataSizeInBytes = build.sizes.scratch;
    info->UpdateScratchDataSizeInBytes =
        build.flags & (BUILD_ALLOW_UPDATE | BUILD_PERFORM_UPDATE) ? build.sizes.update_scratch : 0;
    return S_OK;
}
