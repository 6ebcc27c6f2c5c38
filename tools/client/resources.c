/* Buffers and textures, and moving their contents to and from the host. */
#include "client/private.h"

D3D12_RESOURCE_DESC client_buffer_desc(uint64_t size, D3D12_RESOURCE_FLAGS flags)
{
    return (D3D12_RESOURCE_DESC){ D3D12_RESOURCE_DIMENSION_BUFFER, .Width = size,  .Height = 1,
                                  .DepthOrArraySize = 1,           .MipLevels = 1, .SampleDesc = { 1 },
                                  D3D12_TEXTURE_LAYOUT_ROW_MAJOR,  flags };
}

D3D12_RESOURCE_DESC client_texture_desc(DXGI_FORMAT format, uint32_t width, uint32_t height, D3D12_RESOURCE_FLAGS flags)
{
    return (D3D12_RESOURCE_DESC){ D3D12_RESOURCE_DIMENSION_TEXTURE2D, 0, width, height, 1, 1, format, { 1 }, 0, flags };
}

ID3D12Resource *client_resource(struct client *client, D3D12_HEAP_TYPE heap, const D3D12_RESOURCE_DESC *desc,
                                D3D12_RESOURCE_STATES state)
{
    void *resource;
    CHECK(client, ID3D12Device5_CreateCommittedResource(client->device, &(D3D12_HEAP_PROPERTIES){ heap }, 0, desc,
                                                        state, NULL, &IID_ID3D12Resource, &resource));
    return client_own(client, resource);
}

void *client_map(struct client *client, ID3D12Resource *buffer)
{
    void *bytes;
    CHECK(client, ID3D12Resource_Map(buffer, 0, NULL, &bytes));
    return bytes;
}

static ID3D12Resource *buffer(struct client *client, D3D12_HEAP_TYPE heap, uint64_t size, D3D12_RESOURCE_FLAGS flags,
                              D3D12_RESOURCE_STATES state)
{
    D3D12_RESOURCE_DESC desc = client_buffer_desc(size ? size : 4, flags);
    return client_resource(client, heap, &desc, state);
}

static ID3D12Resource *readback_buffer(struct client *client, uint64_t size)
{
    return buffer(client, D3D12_HEAP_TYPE_READBACK, size, 0, D3D12_RESOURCE_STATE_COPY_DEST);
}

ID3D12Resource *client_structure_buffer(struct client *client, uint64_t size)
{
    return buffer(client, D3D12_HEAP_TYPE_DEFAULT, size, D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS,
                  D3D12_RESOURCE_STATE_RAYTRACING_ACCELERATION_STRUCTURE);
}

ID3D12Resource *client_upload_buffer(struct client *client, const void *data, size_t size)
{
    ID3D12Resource *upload = buffer(client, D3D12_HEAP_TYPE_UPLOAD, size, 0, D3D12_RESOURCE_STATE_GENERIC_READ);
    if (data)
        memcpy(client_map(client, upload), data, size);
    return upload;
}

ID3D12Resource *client_buffer(struct client *client, const void *data, size_t size)
{
    ID3D12Resource *result = buffer(client, D3D12_HEAP_TYPE_DEFAULT, size, D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS,
                                    D3D12_RESOURCE_STATE_COMMON);
    if (data && size)
        client_write(client, result, 0, data, size);
    return result;
}

void client_write(struct client *client, ID3D12Resource *buffer, uint64_t offset, const void *data, size_t size)
{
    ID3D12Resource *upload = client_upload_buffer(client, data, size);
    ID3D12GraphicsCommandList4_CopyBufferRegion(client->transfer_list, buffer, offset, upload, 0, size);
    client_submit_transfer(client);
    client_drop(client, upload);
}

void *client_read(struct client *client, ID3D12Resource *buffer, uint64_t offset, size_t size)
{
    client_submit(client);
    ID3D12Resource *readback = readback_buffer(client, size);
    ID3D12GraphicsCommandList4_CopyBufferRegion(client->transfer_list, readback, 0, buffer, offset, size);
    client_submit_transfer(client);
    void *bytes = memcpy(client_alloc(client, size), client_map(client, readback), size);
    client_drop(client, readback);
    return bytes;
}

/* One subresource, and how it lies in a buffer. */
struct staging {
    D3D12_TEXTURE_COPY_LOCATION texture, buffer;
    uint32_t rows, pitch;
    uint64_t row_size, size;
};

static struct staging plan_staging(struct client *client, ID3D12Resource *texture, uint32_t subresource)
{
    struct staging staging = {
        .texture = { texture, D3D12_TEXTURE_COPY_TYPE_SUBRESOURCE_INDEX, .SubresourceIndex = subresource },
        .buffer.Type = D3D12_TEXTURE_COPY_TYPE_PLACED_FOOTPRINT,
    };
    D3D12_RESOURCE_DESC desc = client_resource_desc(client, texture);
    ID3D12Device5_GetCopyableFootprints(client->device, &desc, subresource, 1, 0, &staging.buffer.PlacedFootprint,
                                        &staging.rows, &staging.row_size, &staging.size);
    staging.rows *= staging.buffer.PlacedFootprint.Footprint.Depth;
    staging.pitch = staging.buffer.PlacedFootprint.Footprint.RowPitch;
    return staging;
}

ID3D12Resource *client_texture(struct client *client, const D3D12_RESOURCE_DESC *desc, const void *texels,
                               D3D12_RESOURCE_STATES state)
{
    if (!texels)
        return client_resource(client, D3D12_HEAP_TYPE_DEFAULT, desc, state);
    ID3D12Resource *texture = client_resource(client, D3D12_HEAP_TYPE_DEFAULT, desc, D3D12_RESOURCE_STATE_COPY_DEST);
    uint32_t layers = desc->Dimension == D3D12_RESOURCE_DIMENSION_TEXTURE3D ? 1 : desc->DepthOrArraySize;
    uint32_t subresources = layers * client_resource_desc(client, texture).MipLevels;
    const char *source = texels;
    void *mark = client_mark(client);
    for (uint32_t i = 0; i < subresources; i++) {
        struct staging staging = plan_staging(client, texture, i);
        staging.buffer.pResource = client_upload_buffer(client, NULL, staging.size);
        char *padded = client_map(client, staging.buffer.pResource);
        for (size_t row = 0; row < staging.rows; row++, source += staging.row_size)
            memcpy(padded + row * staging.pitch, source, staging.row_size);
        ID3D12GraphicsCommandList4_CopyTextureRegion(client->transfer_list, &staging.texture, 0, 0, 0, &staging.buffer,
                                                     NULL);
    }
    client_transition(client->transfer_list, texture, D3D12_RESOURCE_STATE_COPY_DEST, state);
    client_submit_transfer(client);
    client_drop_since(client, mark);
    return texture;
}

void *client_read_texture(struct client *client, ID3D12Resource *texture, uint32_t subresource,
                          D3D12_RESOURCE_STATES state)
{
    client_submit(client);
    struct staging staging = plan_staging(client, texture, subresource);
    staging.buffer.pResource = readback_buffer(client, staging.size);
    client_transition(client->transfer_list, texture, state, D3D12_RESOURCE_STATE_COPY_SOURCE);
    ID3D12GraphicsCommandList4_CopyTextureRegion(client->transfer_list, &staging.buffer, 0, 0, 0, &staging.texture,
                                                 NULL);
    client_transition(client->transfer_list, texture, D3D12_RESOURCE_STATE_COPY_SOURCE, state);
    client_submit_transfer(client);

    const char *padded = client_map(client, staging.buffer.pResource);
    char *texels = client_alloc(client, staging.rows * staging.row_size);
    for (size_t row = 0; row < staging.rows; row++)
        memcpy(texels + row * staging.row_size, padded + row * staging.pitch, staging.row_size);
    client_drop(client, staging.buffer.pResource);
    return texels;
}
