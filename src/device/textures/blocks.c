/* One texel of a BC1 to BC5 block (section 19.5 of the Direct3D 11.3 functional specification), or of a pair that
 * shares its red and blue. No palette is built, and nothing branches on the data. */
#include "device/textures/texture.h"

/* One channel of two 5:6:5 colours at once, each widened to 8 bits by repeating its top ones. */
INLINE uint32_t color_channel(uint32_t ends, uint32_t channel)
{
    uint32_t bits = channel == 1 ? 6 : 5, top = channel == 0 ? ends >> 8 : channel == 1 ? ends >> 3 : ends << 3;
    uint32_t repeated = 0x10001 * (0xff >> bits);
    return (top & (0x10001 * 0xff - repeated)) | (top >> bits & repeated);
}

static void decode_color(uint32_t ends, uint32_t codes, uint32_t texel, bool may_cut_out, float out[4])
{
    /* For each code, a byte: how far it is toward the second colour, in sixths. */
    enum { FOUR_COLORS = 0x04020600, THREE_COLORS = 0x01030600, CLEAR = 1 };
    bool three = may_cut_out && (int32_t)(ends & 0xffff) <= (int32_t)(ends >> 16);
    int32_t sixths = (three ? THREE_COLORS : FOUR_COLORS) >> 8 * (codes >> 2 * texel & 3) & 7;
    bool clear = may_cut_out && sixths == CLEAR;
    float weight = (float)sixths * (1.0f / 6);
    ends = clear ? 0 : ends;
    UNROLL
    for (uint32_t channel = 0; channel < 3; channel++) {
        uint32_t both = color_channel(ends, channel);
        int32_t from = (int32_t)(both & 0xffff);
        out[channel] = mad((float)((int32_t)(both >> 16) - from), weight, (float)from);
    }
    out[3] = clear ? 0 : 255;
}

static float decode_scalar(uint32_t low, uint32_t high, uint32_t texel, bool is_signed)
{
    int32_t first = is_signed ? sign_extend(low, 8) : (int32_t)(low & 0xff);
    int32_t second = is_signed ? sign_extend(low >> 8, 8) : (int32_t)(low >> 8 & 0xff);
    int32_t code = (int32_t)((texel < 8 ? low >> 16 | high << 16 : high >> 8) >> 3 * (texel & 7) & 7);
    bool eight = first > second;
    float from = (float)MAX(first, -127), to = (float)MAX(second, -127);
    float weight = code < 2 ? (float)code : (float)(code - 1) * (eight ? 1.0f / 7 : 1.0f / 5);
    float end = code == 6 ? (is_signed ? -127 : 0) : (is_signed ? 127 : 255);
    return eight || code < 6 ? mad(to - from, weight, from) : end;
}

void block_decode(const struct format *info, const uint32_t block[4], uint32_t texel, float out[4])
{
    uint32_t kind = info->block_kind;
    bool is_signed = info->encoding == ENCODING_SNORM;
    out[1] = out[2] = 0;
    out[3] = 1;
    if (kind == BLOCK_RGBG || kind == BLOCK_GRGB) {
        uint32_t shared = kind == BLOCK_RGBG ? block[0] : block[0] >> 8,
                 greens = kind == BLOCK_RGBG ? block[0] >> 8 : block[0];
        out[0] = (float)(int32_t)(shared & 0xff);
        out[1] = (float)(int32_t)(greens >> 16 * texel & 0xff);
        out[2] = (float)(int32_t)(shared >> 16 & 0xff);
    } else if (kind == BLOCK_BC1) {
        decode_color(block[0], block[1], texel, true, out);
    } else if (kind == BLOCK_BC2) {
        uint32_t low = block[0], high = block[1];
        decode_color(block[2], block[3], texel, false, out);
        out[3] = (float)(int32_t)((texel < 8 ? low : high) >> 4 * (texel & 7) & 15) * 17;
    } else if (kind == BLOCK_BC3) {
        decode_color(block[2], block[3], texel, false, out);
        out[3] = decode_scalar(block[0], block[1], texel, false);
    } else if (kind == BLOCK_BC4 || kind == BLOCK_BC5) {
        out[0] = decode_scalar(block[0], block[1], texel, is_signed);
        if (kind == BLOCK_BC5)
            out[1] = decode_scalar(block[2], block[3], texel, is_signed);
    } else if (kind == BLOCK_BC7) {
        bc7_decode(block, texel, out);
    } else {
        bc6h_decode(block, texel, kind == BLOCK_BC6H_SIGNED, out);
    }
}
