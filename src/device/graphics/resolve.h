/* How a pixel's samples become one value. */
#pragma once

#include "device/format.h"

/* As D3D12_RESOLVE_MODE numbers them. Integers cannot be averaged. */
enum resolve_mode { RESOLVE_MIN = 1, RESOLVE_MAX, RESOLVE_AVERAGE };

INLINE uint32_t resolve_pair(uint32_t encoding, uint32_t mode, uint32_t a, uint32_t b)
{
    if (mode == RESOLVE_AVERAGE)
        return float_bits(bits_float(a) + bits_float(b));
    bool less = encoding == ENCODING_UINT   ? a < b
                : encoding == ENCODING_SINT ? (int32_t)a < (int32_t)b
                                            : bits_float(a) < bits_float(b);
    return less == (mode == RESOLVE_MIN) ? a : b;
}

INLINE void resolve_element(uint32_t format, uint32_t mode, uint32_t samples, const uint32_t (*elements)[4],
                            uint32_t out[4])
{
    uint32_t result[4], value[4];
    format_unpack(format, elements[0], result);
    UNROLL
    for (uint32_t sample = 1; sample < samples; sample++) {
        format_unpack(format, elements[sample], value);
        UNROLL
        for (uint32_t i = 0; i < 4; i++)
            result[i] = resolve_pair(format_info(format)->encoding, mode, result[i], value[i]);
    }
    UNROLL
    for (uint32_t i = 0; i < 4; i++)
        result[i] = mode == RESOLVE_AVERAGE ? float_bits(bits_float(result[i]) / (float)samples) : result[i];
    format_pack(format, result, out);
}
