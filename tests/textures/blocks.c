/* The block-compressed formats, on blocks of random bits. */
#include "query.h"

#include <math.h>

enum { ACROSS = 32, BLOCKS = ACROSS * ACROSS, TEXELS = 16 * BLOCKS };

/* Always the same, since checksums depend on them. */
static uint8_t *make_blocks(struct client *t)
{
    uint8_t *bytes = client_alloc(t, BLOCKS * 16);
    for (uint32_t i = 0, state = 1; i < BLOCKS * 16; i++) {
        state = state * 1664525 + 1013904223;
        bytes[i] = state >> 24;
    }
    return bytes;
}

/* Every texel, block by block. */
static const float *decode(struct client *t, const struct asker *asker, DXGI_FORMAT format, const uint8_t *blocks,
                           enum operation operation)
{
    struct query *queries = client_alloc(t, TEXELS * sizeof *queries);
    float scale = operation == LOAD ? 1 : 4 * ACROSS;
    for (uint32_t i = 0; i < TEXELS; i++) {
        uint32_t x = i / 16 % ACROSS * 4 + i % 4, y = i / 16 / ACROSS * 4 + i / 4 % 4;
        queries[i] = (struct query){ { (x + 0.5f) / scale, (y + 0.5f) / scale } };
    }
    D3D12_RESOURCE_DESC desc = client_texture_desc(format, 4 * ACROSS, 4 * ACROSS, 0);
    set_view(t, asker, 0, client_texture(t, &desc, blocks, D3D12_RESOURCE_STATE_COMMON), NULL);
    return ask(t, asker, NULL, operation, queries, TEXELS);
}

/* Sections 19.5.6 to 19.5.12 of the Direct3D 11.3 functional specification. */
static void color_block(const uint8_t *block, uint32_t texel, bool always_four, float out[4])
{
    uint32_t ends[2] = { block[0] | block[1] << 8, block[2] | block[3] << 8 },
             code = block[4 + texel / 4] >> texel % 4 * 2 & 3;
    bool four = always_four || ends[0] > ends[1];
    for (uint32_t channel = 0; channel < 3; channel++) {
        float palette[4];
        for (uint32_t i = 0; i < 2; i++) {
            uint32_t field = channel == 0 ? ends[i] >> 11 : channel == 1 ? ends[i] >> 5 & 63 : ends[i] & 31;
            palette[i] = channel == 1 ? field << 2 | field >> 4 : field << 3 | field >> 2;
        }
        palette[2] = four ? (2 * palette[0] + palette[1]) / 3 : (palette[0] + palette[1]) / 2;
        palette[3] = four ? (palette[0] + 2 * palette[1]) / 3 : 0;
        out[channel] = palette[code] / 255;
    }
    out[3] = four || code != 3;
}

static float scalar_block(const uint8_t *block, uint32_t texel, bool is_signed)
{
    uint64_t bits;
    memcpy(&bits, block, sizeof bits);
    float palette[8] = { [6] = is_signed ? -1 : 0, [7] = 1 };
    for (uint32_t i = 0; i < 2; i++)
        palette[i] = is_signed ? fmaxf((int8_t)block[i] / 127.0f, -1) : block[i] / 255.0f;
    uint32_t steps = (is_signed ? (int8_t)block[0] > (int8_t)block[1] : block[0] > block[1]) ? 7 : 5;
    for (uint32_t i = 1; i < steps; i++)
        palette[i + 1] = ((steps - i) * palette[0] + i * palette[1]) / steps;
    return palette[bits >> (16 + 3 * texel) & 7];
}

static void reference_block(DXGI_FORMAT format, const uint8_t *blocks, uint32_t index, uint32_t texel, float out[4])
{
    const uint8_t *block =
        blocks + index * (format == DXGI_FORMAT_BC1_UNORM || format == DXGI_FORMAT_BC4_UNORM ? 8 : 16);
    out[1] = out[2] = 0, out[3] = 1;
    if (format >= DXGI_FORMAT_BC4_UNORM)
        out[0] = scalar_block(block, texel, format == DXGI_FORMAT_BC5_SNORM);
    else
        color_block(format == DXGI_FORMAT_BC1_UNORM ? block : block + 8, texel, format != DXGI_FORMAT_BC1_UNORM, out);
    if (format == DXGI_FORMAT_BC5_SNORM)
        out[1] = scalar_block(block + 8, texel, true);
    if (format == DXGI_FORMAT_BC2_UNORM)
        out[3] = (block[texel / 2] >> texel % 2 * 4 & 15) / 15.0f;
    if (format == DXGI_FORMAT_BC3_UNORM)
        out[3] = scalar_block(block, texel, false);
}

TEST(bc1_to_bc5_follow_the_specification)
{
    static const DXGI_FORMAT formats[] = { DXGI_FORMAT_BC1_UNORM, DXGI_FORMAT_BC2_UNORM, DXGI_FORMAT_BC3_UNORM,
                                           DXGI_FORMAT_BC4_UNORM, DXGI_FORMAT_BC5_SNORM };
    struct asker asker = make_asker(t, PLAIN_2D);
    const uint8_t *blocks = make_blocks(t);
    float *want = client_alloc(t, TEXELS * sizeof(float[4]));
    for (size_t i = 0; i < COUNT(formats); i++) {
        for (size_t texel = 0; texel < TEXELS; texel++)
            reference_block(formats[i], blocks, texel / 16, texel % 16, want + 4 * texel);
        EXPECT_FLOATS(t, decode(t, &asker, formats[i], blocks, i % 2 ? LOAD : SAMPLE_LEVEL), want, 4 * TEXELS, 1e-6f);
    }
}

static uint32_t checksum(const float *values)
{
    uint32_t sum = 2166136261;
    for (uint32_t i = 0, bits; i < 4 * TEXELS; i++) {
        memcpy(&bits, &values[i], sizeof bits);
        sum = (sum ^ bits ^ bits >> 15) * 16777619;
    }
    return sum;
}

/* These formats are exact. The sums are of what an independent decoder, bcdec, makes of the same blocks. */
TEST(bc6h_and_bc7_are_exact_in_every_mode)
{
    struct asker asker = make_asker(t, PLAIN_2D);
    uint8_t *blocks = make_blocks(t);
    assert_int_equal(checksum(decode(t, &asker, DXGI_FORMAT_BC6H_UF16, blocks, LOAD)), 0xfd9d7ebf);
    assert_int_equal(checksum(decode(t, &asker, DXGI_FORMAT_BC6H_SF16, blocks, LOAD)), 0xb8fa879c);
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[16 * i] = (blocks[16 * i] | 1) << i % 9;
    assert_int_equal(checksum(decode(t, &asker, DXGI_FORMAT_BC7_UNORM, blocks, SAMPLE_LEVEL)), 0x7eebf6fa);
}
