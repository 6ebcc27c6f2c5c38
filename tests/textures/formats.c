/* Formats are held against what their names say, by section 3.2 of the Direct3D 11.3 functional specification. */
#include "reference.h"

#include "device/format.h"
#include "device/format_table.h"

#include <ctype.h>
#include <math.h>

#define NAME(name, ...) [DXGI_FORMAT_##name] = #name,
static const char *const names[FORMAT_COUNT] = { FORMATS(NAME) };

/* Those whose names list their channels, lowest bits first, and then one encoding. */
static bool is_plain(uint32_t format)
{
    const char *name = names[format];
    return name && !format_info(format)->block_kind && format_info(format)->encoding != ENCODING_TYPELESS &&
           !format_has_stencil(format);
}

static uint32_t bits_at(const uint8_t *bytes, uint32_t first, uint32_t count)
{
    uint32_t value = 0;
    for (uint32_t i = 0; i < count; i++)
        value |= (uint32_t)(bytes[(first + i) / 8] >> (first + i) % 8 & 1) << i;
    return value;
}

static double float_value(uint32_t field, uint32_t bits)
{
    if (bits == 32)
        return bits_float(field);
    uint32_t mantissa_bits = bits == 16 ? 10 : bits - 5, exponent = field >> mantissa_bits & 31;
    double fraction = (double)(field % (1 << mantissa_bits)) / (1 << mantissa_bits);
    double value = exponent == 31 ? (fraction ? NAN : INFINITY)
                   : exponent     ? ldexp(1 + fraction, (int)exponent - 15)
                                  : ldexp(fraction, -14);
    return field >> 15 ? -value : value;
}

static void decode_by_name(const char *name, const uint8_t *bytes, double out[4])
{
    const char *encoding = strchr(name, '_') + 1;
    out[0] = out[1] = out[2] = 0, out[3] = 1;
    for (uint32_t first = 0; *name != '_';) {
        const char *channel = strchr("RGBA", *name == 'D' ? 'R' : *name);
        uint32_t bits = strtol(name + 1, (char **)&name, 10), field = bits_at(bytes, first, bits);
        double steps = ldexp(1, (int)bits), signed_field = field >= steps / 2 ? field - steps : field;
        double value = !strcmp(encoding, "FLOAT")       ? float_value(field, bits)
                       : !strcmp(encoding, "UINT")      ? field
                       : !strcmp(encoding, "SINT")      ? signed_field
                       : !strcmp(encoding, "SNORM")     ? fmax(signed_field / (steps / 2 - 1), -1)
                       : !strcmp(encoding, "SHAREDEXP") ? ldexp(field, (int)bits_at(bytes, 27, 5) - 24)
                                                        : field / (steps - 1);
        if (channel)
            out[4 - strlen(channel)] = strstr(encoding, "SRGB") && *channel != 'A' ? reference_srgb(value) : value;
        first += bits;
    }
}

static void expect_texel(uint32_t format, const void *element, const uint32_t got[4])
{
    double want[4], tolerance = strstr(names[format], "SRGB") ? 5e-4 : 6e-8;
    decode_by_name(names[format], element, want);
    for (uint32_t channel = 0; channel < 4; channel++) {
        double value = strstr(names[format], "UINT")   ? (double)got[channel]
                       : strstr(names[format], "SINT") ? (double)(int32_t)got[channel]
                                                       : bits_float(got[channel]);
        bool near = !strstr(names[format], "INT") && fabs(value - want[channel]) <= tolerance * fabs(want[channel]);
        if (value != want[channel] && !near && !(isnan(value) && isnan(want[channel])))
            fail_msg("%s: channel %u is %.9g, not %.9g", names[format], channel, value, want[channel]);
    }
}

HOST_TEST(every_format_unpacks_as_its_name_says_and_packs_back)
{
    for (uint32_t format = 0; format < FORMAT_COUNT; format++) {
        for (uint32_t i = 0; is_plain(format) && i < 3000; i++) {
            uint32_t bytes[4] = { random_u32(), random_u32(), random_u32(), random_u32() }, element[4], value[4];
            element_load(bytes, format_info(format)->bytes, element);
            format_unpack(format, element, value);
            expect_texel(format, bytes, value);
            /* Some values have several encodings, so it is the value that must survive. */
            format_pack(format, value, element);
            format_unpack(format, element, value);
            expect_texel(format, bytes, value);
        }
    }
}

HOST_TEST(packing_rounds_and_clamps_as_specified)
{
    const struct {
        DXGI_FORMAT format;
        float value[4];
        uint32_t want;
    } cases[] = {
        { DXGI_FORMAT_R8G8B8A8_UNORM, { 0.5f, -3, NAN, 7 }, 0xff000080 },
        { DXGI_FORMAT_R8G8B8A8_SNORM, { -0.5f, -3, NAN, 7 }, 0x7f0081c0 },
        { DXGI_FORMAT_R8G8B8A8_UNORM_SRGB, { 0.5f, 1, 0.001f, 0.5f }, 0x8003ffbc },
        { DXGI_FORMAT_R16G16_FLOAT, { 1e9f, -INFINITY }, 0xfc007bff },
        { DXGI_FORMAT_R16G16_FLOAT, { 1.0009f, 0x1.8p-24f }, 0x00013c00 },
        { DXGI_FORMAT_R11G11B10_FLOAT, { -1, 1, INFINITY }, 0x3e0u << 22 | 0x3c0 << 11 },
        { DXGI_FORMAT_R9G9B9E5_SHAREDEXP, { 0.9999f, 0.5f, -1 }, 16u << 27 | 128 << 9 | 256 },
        { DXGI_FORMAT_D24_UNORM_S8_UINT, { 1 }, 0xffffff },
        { DXGI_FORMAT_R8G8_UINT, { bits_float(256), bits_float(3) }, 0x03ff },
        { DXGI_FORMAT_R8G8_SINT, { bits_float(200), bits_float(0x80000000) }, 0x807f },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        uint32_t element[4];
        format_pack(cases[i].format, (const uint32_t *)cases[i].value, element);
        assert_int_equal(element[0], cases[i].want);
    }
    assert_true(srgb_to_linear(0) == 0 && srgb_to_linear(255) == 1);
}

TEST(shaders_load_each_kind_of_format_and_filter_it_exactly_at_texel_centres)
{
    static const DXGI_FORMAT formats[] = { DXGI_FORMAT_R32G32B32_FLOAT, DXGI_FORMAT_R16G16B16A16_SNORM,
                                           DXGI_FORMAT_R11G11B10_FLOAT, DXGI_FORMAT_B5G6R5_UNORM,
                                           DXGI_FORMAT_A8_UNORM,        DXGI_FORMAT_R9G9B9E5_SHAREDEXP };
    enum { WIDTH = 12, HEIGHT = 8, TEXELS = WIDTH * HEIGHT };
    struct asker asker = make_asker(t, PLAIN_2D);
    for (size_t i = 0; i < COUNT(formats); i++) {
        uint8_t texels[TEXELS * 16];
        struct query queries[TEXELS];
        for (size_t byte = 0; byte < sizeof texels; byte++)
            texels[byte] = random_u32();
        for (uint32_t texel = 0, y = 0; y < HEIGHT; y++)
            for (uint32_t x = 0; x < WIDTH; x++)
                queries[texel++] =
                    (struct query){ { (x + 0.5f) / (i % 2 ? 1 : WIDTH), (y + 0.5f) / (i % 2 ? 1 : HEIGHT) } };
        D3D12_RESOURCE_DESC desc = client_texture_desc(formats[i], WIDTH, HEIGHT, 0);
        set_view(t, &asker, 0, client_texture(t, &desc, texels, D3D12_RESOURCE_STATE_COMMON), NULL);
        const uint32_t *got = (const uint32_t *)ask(t, &asker, NULL, i % 2 ? LOAD : SAMPLE_LEVEL, queries, TEXELS);
        for (size_t texel = 0; texel < TEXELS; texel++)
            expect_texel(formats[i], texels + texel * format_info(formats[i])->bytes, got + 4 * texel);
    }
}
