/* Vertex and index formats, strides and geometry transforms. */
#include "fixture.h"

enum number { FLOAT32, FLOAT16, SNORM, UNORM };

static const struct format {
    DXGI_FORMAT format;
    enum number number;
    uint32_t bits, components, stride;
} formats[] = {
    { DXGI_FORMAT_R32G32B32_FLOAT, FLOAT32, 32, 3, 20 },
    { DXGI_FORMAT_R32G32_FLOAT, FLOAT32, 32, 2, 8 },
    { DXGI_FORMAT_R16G16B16A16_FLOAT, FLOAT16, 16, 3, 6 },
    { DXGI_FORMAT_R16G16_FLOAT, FLOAT16, 16, 2, 4 },
    { DXGI_FORMAT_R16G16B16A16_SNORM, SNORM, 16, 3, 6 },
    { DXGI_FORMAT_R16G16_SNORM, SNORM, 16, 2, 10 },
    { DXGI_FORMAT_R16G16B16A16_UNORM, UNORM, 16, 3, 8 },
    { DXGI_FORMAT_R16G16_UNORM, UNORM, 16, 2, 4 },
    { DXGI_FORMAT_R10G10B10A2_UNORM, UNORM, 10, 3, 4 },
    { DXGI_FORMAT_R8G8B8A8_UNORM, UNORM, 8, 3, 3 },
    { DXGI_FORMAT_R8G8_UNORM, UNORM, 8, 2, 2 },
    { DXGI_FORMAT_R8G8B8A8_SNORM, SNORM, 8, 3, 3 },
    { DXGI_FORMAT_R8G8_SNORM, SNORM, 8, 2, 5 },
};

/* Random bits of a component, and their value. The first is the most negative that there is. */
static uint32_t random_component(const struct format *format, bool first, float *value)
{
    uint32_t bits = first ? 1u << (format->bits - 1) : random_u32() >> (32 - format->bits),
             half = 1u << (format->bits - 1);
    switch (format->number) {
    case FLOAT32:
        *value = random_float(-1, 1);
        memcpy(&bits, value, sizeof bits);
        return bits;
    case FLOAT16:
        bits = (bits & 0x87ff) | 0x3800;
        *value = (bits & 0x8000 ? -1 : 1) * ldexpf(1024 + (bits & 1023), (int)(bits >> 10 & 31) - 25);
        return bits;
    case SNORM:
        *value = fmaxf(((int)(bits ^ half) - (int)half) / (half - 1.0f), -1);
        return bits;
    default:
        *value = bits / (2.0f * half - 1);
        return bits;
    }
}

/* Gives the mesh new vertices, and returns a buffer that ends with the last byte of the last. */
static ID3D12Resource *encode_vertices(struct client *t, const struct format *format, struct mesh mesh)
{
    size_t size = (mesh.vertex_count - 1) * format->stride + (format->bits * format->components + 7) / 8;
    uint8_t *bytes = memset(client_alloc(t, size), 0xff, size);
    for (uint32_t i = 0; i < mesh.vertex_count; i++) {
        mesh.vertices[i][2] = 0;
        for (uint32_t axis = 0; axis < format->components; axis++) {
            uint32_t bits = random_component(format, i == 0, &mesh.vertices[i][axis]);
            for (uint32_t bit = 0, at = 8 * i * format->stride + axis * format->bits; bit < format->bits; bit++, at++)
                bytes[at / 8] ^= (~bits >> bit & 1) << at % 8;
        }
    }
    return client_buffer(t, bytes, size);
}

TEST(every_vertex_format_is_read_at_its_stride_and_transformed)
{
    static const float transform[3][4] = { { 0, 2, 0.5f, 1 }, { 1, 0, 1, -3 }, { 0.25f, 1, -1, 2 } };
    for (size_t i = 0; i < 2 * COUNT(formats); i++) {
        const struct format *format = &formats[i / 2];
        struct mesh mesh = make_sheet(t, 2);
        geometry_desc geometry = mesh_geometry(t, mesh);
        geometry.Triangles.VertexFormat = format->format;
        /* Only the low half of the stride counts. */
        geometry.Triangles.VertexBuffer =
            (D3D12_GPU_VIRTUAL_ADDRESS_AND_STRIDE){ ADDRESS(encode_vertices(t, format, mesh)),
                                                    format->stride | 7ull << 32 };
        geometry.Triangles.Transform3x4 = i % 2 ? ADDRESS(client_buffer(t, transform, sizeof transform)) : 0;
        struct world world = { 0 };
        world_add(t, &world, mesh, i % 2 ? transform : NULL, 0, 0);
        expect_world(
            t, top_over(t, client_build(t, client_bottom_inputs(&geometry, 1, build_modes[i % COUNT(build_modes)]))),
            &world, 64);
    }
}

TEST(sixteen_bit_indices_need_only_two_byte_alignment)
{
    struct mesh mesh = make_sheet(t, 9);
    uint16_t *indices = client_alloc(t, (3 * mesh.count + 1) * sizeof *indices);
    for (uint32_t i = 0; i < 3 * mesh.count; i++)
        indices[i + 1] = mesh.indices[i];
    geometry_desc geometry = mesh_geometry(t, mesh);
    geometry.Triangles.IndexFormat = DXGI_FORMAT_R16_UINT;
    geometry.Triangles.IndexBuffer = ADDRESS(client_buffer(t, indices, (3 * mesh.count + 1) * sizeof *indices)) + 2;
    for (size_t i = 0; i < COUNT(build_modes); i++)
        expect_mesh(t, client_build(t, client_bottom_inputs(&geometry, 1, build_modes[i])), mesh);
}

TEST(triangles_without_indices_are_read_in_order_and_spare_vertices_ignored)
{
    struct mesh mesh = make_sheet(t, 9);
    float(*corners)[3] = client_alloc(t, (3 * mesh.count + 2) * sizeof *corners);
    for (uint32_t i = 0; i < 3 * mesh.count; i++)
        memcpy(corners[i], mesh.vertices[mesh.indices[i]], sizeof *corners);
    geometry_desc geometry = client_triangles(t, corners, 3 * mesh.count + 2, NULL, 0);
    for (size_t i = 0; i < COUNT(build_modes); i++)
        expect_mesh(t, client_build(t, client_bottom_inputs(&geometry, 1, build_modes[i])), mesh);
}

TEST(too_large_a_vertex_count_is_harmless_while_the_indices_stay_in_the_buffer)
{
    struct mesh mesh = make_sheet(t, 3);
    geometry_desc geometry = mesh_geometry(t, mesh);
    geometry.Triangles.VertexCount = UINT32_MAX;
    expect_mesh(t, client_build(t, client_bottom_inputs(&geometry, 1, 0)), mesh);
}

TEST(a_mirrored_geometry_flips_the_facing_and_a_mirrored_instance_does_not)
{
    static const float vertices[][3] = { { -1, -1, 0 }, { 1, -1, 0 }, { 0, 1, 0 } };
    static const float mirror[3][4] = { { -1 }, { 0, 1 }, { 0, 0, 1 } };
    geometry_desc geometry = client_triangles(t, vertices, 3, NULL, 0);
    instance_desc instance = client_instance(client_build(t, client_bottom_inputs(&geometry, 1, 0)));
    /* Seen from +z in a left-handed space, x points left, so these run clockwise. */
    assert_true(trace_down(t, top_over(t, instance.AccelerationStructure), 0, 0).front);
    memcpy(instance.Transform, mirror, sizeof mirror);
    assert_true(trace_down(t, client_build(t, client_top_inputs(t, &instance, 1, 0)), 0, 0).front);
    geometry.Triangles.Transform3x4 = ADDRESS(client_buffer(t, mirror, sizeof mirror));
    struct hit hit = trace_down(t, client_simple_scene(t, &geometry, 1), 0, 0);
    assert_true(hit.t > 0 && !hit.front);
}
