/* Descriptor copies, and shaders on typed unordered access views. */
#include "helpers.h"

static void move_typed_values(struct client *t)
{
    enum { SOURCES = 40, WIDTH = 7, HEIGHT = 6 };
    const uint32_t *words = (const uint32_t *)random_bytes(t, 4 * 64);
    D3D12_RESOURCE_DESC flat = client_texture_desc(DXGI_FORMAT_R8G8B8A8_UNORM, WIDTH, HEIGHT, ALLOW_UAV);
    D3D12_RESOURCE_DESC deep = client_texture_desc(DXGI_FORMAT_R32_UINT, 3, 3, ALLOW_UAV);
    flat.DepthOrArraySize = deep.DepthOrArraySize = 2;
    deep.Dimension = D3D12_RESOURCE_DIMENSION_TEXTURE3D;
    ID3D12Resource *picture = client_texture(t, &flat, NULL, COMMON), *counts = client_texture(t, &deep, NULL, COMMON),
                   *sizes = client_buffer(t, NULL, 64);
    D3D12_UNORDERED_ACCESS_VIEW_DESC source = buffer_uav(flat.Format, 2, SOURCES),
                                     small = buffer_uav(DXGI_FORMAT_R8_SINT, 0, 6);
    struct client_descriptors first = make_uav(t, client_buffer(t, words, 4 * 64), &source);
    make_uav(t, picture, NULL);
    make_uav(t, counts, NULL);
    make_uav(t, sizes, &small);
    dispatch_on_uavs(t, "typed", first, 4);

    uint32_t want[WIDTH * HEIGHT];
    for (uint32_t i = 0; i < COUNT(want); i++) {
        uint32_t index = i / WIDTH * 8 + i % WIDTH;
        want[i] = index < SOURCES ? __builtin_bswap32(words[2 + index]) : 0;
    }
    EXPECT_U32S(t, client_read_texture(t, picture, 1, COMMON), want, COUNT(want));
    EXPECT_U32S(t, client_read_texture(t, counts, 0, COMMON), ((uint32_t[]){ [9] = 4, 4, 4, 4, 4, 4, 4, 4, 4 }), 18);
    assert_memory_equal(client_read(t, sizes, 0, 8), ((int8_t[8]){ 0, -40, -80, -120, -128, -128 }), 8);
}

TEST(typed_views_convert_and_stop_at_their_ends) { move_typed_values(t); }

HOST_TEST(the_debug_layer_reports_typed_accesses_out_of_bounds)
{
    open_device(t, "WEFT_DEBUG=1");
    capture_messages();
    move_typed_values(t);
    EXPECT_MESSAGE(t, "main", "is outside a texture's or typed buffer's view");
}

TEST(narrow_integers_are_stored_with_their_own_signedness)
{
    ID3D12Resource *buffer = client_buffer(t, NULL, 8);
    D3D12_UNORDERED_ACCESS_VIEW_DESC without_sign = buffer_uav(DXGI_FORMAT_R32_UINT, 0, 1),
                                     with_sign = buffer_uav(DXGI_FORMAT_R32_SINT, 1, 1);
    struct client_descriptors first = make_uav(t, buffer, &without_sign);
    make_uav(t, buffer, &with_sign);
    dispatch_on_uavs(t, "narrow", first, 2);
    EXPECT_U32S(t, client_read(t, buffer, 0, 8), ((int32_t[]){ 0x8001, -2 }), 2);
}

TEST(a_compressed_level_is_written_through_an_uncompressed_view)
{
    D3D12_RESOURCE_DESC1 desc = {
        D3D12_RESOURCE_DIMENSION_TEXTURE2D, 0, 36, 20, 1, 3, DXGI_FORMAT_BC1_UNORM, { 1 }, .Flags = ALLOW_UAV
    };
    D3D12_UNORDERED_ACCESS_VIEW_DESC level = { DXGI_FORMAT_R32G32_UINT, D3D12_UAV_DIMENSION_TEXTURE2D,
                                               .Texture2D = { 1 } };
    ID3D12Device10 *device;
    ID3D12Resource *texture;
    EXPECT_OK(ID3D12Device5_QueryInterface(t->device, &IID_ID3D12Device10, (void **)&device));
    client_own(t, device);
    EXPECT_OK(ID3D12Device10_CreateCommittedResource3(device, &(D3D12_HEAP_PROPERTIES){ D3D12_HEAP_TYPE_DEFAULT }, 0,
                                                      &desc, D3D12_BARRIER_LAYOUT_COMMON, NULL, NULL, 1, &level.Format,
                                                      &IID_ID3D12Resource, (void **)&texture));
    struct client_descriptors view = make_uav(t, client_own(t, texture), &level);
    ID3D12GraphicsCommandList4_ClearUnorderedAccessViewUint(t->list, view.gpu, view.cpu, texture, ((UINT[4]){ 5, 6 }),
                                                            0, NULL);
    const uint64_t *blocks = client_read_texture(t, texture, 1, COMMON);
    for (uint32_t i = 0; i < 5 * 3; i++)
        assert_int_equal(blocks[i], 6ull << 32 | 5);
    assert_int_equal(*(const uint64_t *)client_read_texture(t, texture, 2, COMMON), 0);
}

TEST(descriptors_copy_between_ranges_that_do_not_line_up)
{
    enum { COPIED = 6 };
    ID3D12Resource *buffer = client_buffer(t, NULL, 4 * COPIED);
    struct client_descriptors to = client_descriptors(t, VIEWS, COPIED), from = to;
    from.cpu = client_cpu_start(t, make_descriptor_heap(t, VIEWS, COPIED));
    for (uint32_t i = 0; i < COPIED; i++) {
        D3D12_UNORDERED_ACCESS_VIEW_DESC desc = buffer_uav(DXGI_FORMAT_R32_UINT, i, 1);
        ID3D12Device5_CreateUnorderedAccessView(t->device, buffer, NULL, &desc, client_descriptor(from, i));
    }
    const D3D12_CPU_DESCRIPTOR_HANDLE targets[] = { client_descriptor(to, 2), to.cpu, to.cpu };
    const D3D12_CPU_DESCRIPTOR_HANDLE sources[] = { client_descriptor(from, 4), from.cpu };
    ID3D12Device5_CopyDescriptors(t->device, 3, targets, ((UINT[]){ 3, 0, 2 }), 2, sources, ((UINT[]){ 2, 3 }), VIEWS);
    ID3D12Device5_CopyDescriptorsSimple(t->device, 1, client_descriptor(to, 5), client_descriptor(from, 3), VIEWS);
    for (uint32_t i = 0; i < COPIED; i++)
        ID3D12GraphicsCommandList4_ClearUnorderedAccessViewUint(t->list, to.gpu, client_descriptor(to, i), buffer,
                                                                (UINT[4]){ i }, 0, NULL);
    EXPECT_U32S(t, client_read(t, buffer, 0, 4 * COPIED), ((uint32_t[]){ 4, 0, 1, 5, 2, 3 }), COPIED);
}
