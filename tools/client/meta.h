/* Calling meta commands, and making GDeflate streams for them. */
#pragma once

#include "client/client.h"

#include <weft/meta_commands.h>

ID3D12MetaCommand *client_meta_command(struct client *client, const GUID *id, const void *creation, size_t size);
/* Dense, with the last dimension innermost. */
WEFT_TENSOR_DESC client_tensor(uint32_t data_type, uint32_t n, uint32_t c, uint32_t h, uint32_t w);
/* A typed view of the first PhysicalSizeInElements of the buffer. */
D3D12_GPU_DESCRIPTOR_HANDLE client_tensor_view(struct client *client, ID3D12Resource *buffer,
                                               const WEFT_TENSOR_DESC *tensor);

/* Deals bits out to GDeflate's lanes, and reserves each word at the moment when a decoder would read it. */
struct client_lanes {
    uint32_t *words, word_count;
    struct {
        uint32_t words[2], used, room;
    } lanes[32];
};
/* `words` is zeroed, and has room for the tile. */
void client_lanes_begin(struct client_lanes *lanes, uint32_t *words);
/* A turn is any number of puts, of 32 bits at most, and then a refill. */
void client_lanes_put(struct client_lanes *lanes, uint32_t lane, uint32_t bits, uint32_t count);
void client_lanes_refill(struct client_lanes *lanes, uint32_t lane);

/* Writes raw DEFLATE, of at most CLIENT_DEFLATE_MAX bytes, for the input of one tile. */
typedef void client_deflate(void *context, const uint8_t *data, size_t size, uint8_t *out);
enum { CLIENT_TILE_BYTES = 1 << 16, CLIENT_DEFLATE_MAX = 2 * CLIENT_TILE_BYTES };
/* A DirectStorage stream whose tiles have the same blocks, codes and symbols as that DEFLATE. */
void *client_gdeflate(struct client *client, const void *data, size_t size, client_deflate *deflate, void *context,
                      size_t *stream_size);
