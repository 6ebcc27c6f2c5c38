/* Every format that weft knows, one a row. Nothing else switches on a format.
 *
 * Depth and stencil live in separate planes, so a row describes the plane that the format shows: stencil for the two
 * G8 formats, and depth for the rest of their families. A video format's row describes its first plane, and has the
 * uses of the plain formats that its planes are viewed in. */
#pragma once

#define USES_COLOR (USE_TEXTURE | USE_TARGET)
#define USES_ALL (USES_COLOR | USE_BUFFER | USE_VERTEX | USE_UAV)
#define USES_WORD (USES_ALL | USE_STREAM_OUT)
#define USES_VIDEO (USES_COLOR | USE_UAV | USE_VIDEO)
#define USES_TRIPLE (USE_TEXTURE | USE_BUFFER | USE_VERTEX | USE_STREAM_OUT)

/* clang-format off */
#define FORMATS(X) /* name, family, block width and height, bytes, encoding, channels, uses */ \
    X(R32G32B32A32_TYPELESS,    R32G32B32A32, 1, 1, 16, TYPELESS,  RGBA(32, 32, 32, 32), 0) \
    X(R32G32B32A32_FLOAT,       R32G32B32A32, 1, 1, 16, FLOAT,     RGBA(32, 32, 32, 32), USES_WORD) \
    X(R32G32B32A32_UINT,        R32G32B32A32, 1, 1, 16, UINT,      RGBA(32, 32, 32, 32), USES_WORD) \
    X(R32G32B32A32_SINT,        R32G32B32A32, 1, 1, 16, SINT,      RGBA(32, 32, 32, 32), USES_WORD) \
    X(R32G32B32_TYPELESS,       R32G32B32,    1, 1, 12, TYPELESS,  RGBA(32, 32, 32, 0),  0) \
    X(R32G32B32_FLOAT,          R32G32B32,    1, 1, 12, FLOAT,     RGBA(32, 32, 32, 0),  USES_TRIPLE) \
    X(R32G32B32_UINT,           R32G32B32,    1, 1, 12, UINT,      RGBA(32, 32, 32, 0),  USES_TRIPLE) \
    X(R32G32B32_SINT,           R32G32B32,    1, 1, 12, SINT,      RGBA(32, 32, 32, 0),  USES_TRIPLE) \
    X(R16G16B16A16_TYPELESS,    R16G16B16A16, 1, 1, 8,  TYPELESS,  RGBA(16, 16, 16, 16), 0) \
    X(R16G16B16A16_FLOAT,       R16G16B16A16, 1, 1, 8,  FLOAT,     RGBA(16, 16, 16, 16), USES_ALL | USE_DISPLAY) \
    X(R16G16B16A16_UNORM,       R16G16B16A16, 1, 1, 8,  UNORM,     RGBA(16, 16, 16, 16), USES_ALL) \
    X(R16G16B16A16_UINT,        R16G16B16A16, 1, 1, 8,  UINT,      RGBA(16, 16, 16, 16), USES_ALL) \
    X(R16G16B16A16_SNORM,       R16G16B16A16, 1, 1, 8,  SNORM,     RGBA(16, 16, 16, 16), USES_ALL) \
    X(R16G16B16A16_SINT,        R16G16B16A16, 1, 1, 8,  SINT,      RGBA(16, 16, 16, 16), USES_ALL) \
    X(R32G32_TYPELESS,          R32G32,       1, 1, 8,  TYPELESS,  RGBA(32, 32, 0, 0),   0) \
    X(R32G32_FLOAT,             R32G32,       1, 1, 8,  FLOAT,     RGBA(32, 32, 0, 0),   USES_WORD) \
    X(R32G32_UINT,              R32G32,       1, 1, 8,  UINT,      RGBA(32, 32, 0, 0),   USES_WORD) \
    X(R32G32_SINT,              R32G32,       1, 1, 8,  SINT,      RGBA(32, 32, 0, 0),   USES_WORD) \
    X(R32G8X24_TYPELESS,        R32G8X24,     1, 1, 4,  TYPELESS,  RGBA(32, 0, 0, 0),    0) \
    X(D32_FLOAT_S8X24_UINT,     R32G8X24,     1, 1, 4,  FLOAT,     RGBA(32, 0, 0, 0),    USE_DEPTH) \
    X(R32_FLOAT_X8X24_TYPELESS, R32G8X24,     1, 1, 4,  FLOAT,     RGBA(32, 0, 0, 0),    USE_TEXTURE | USE_COMPARE) \
    X(X32_TYPELESS_G8X24_UINT,  R32G8X24,     1, 1, 1,  UINT,      RGBA(0, 8, 0, 0),     USE_TEXTURE) \
    X(R10G10B10A2_TYPELESS,     R10G10B10A2,  1, 1, 4,  TYPELESS,  RGBA(10, 10, 10, 2),  0) \
    X(R10G10B10A2_UNORM,        R10G10B10A2,  1, 1, 4,  UNORM,     RGBA(10, 10, 10, 2),  USES_ALL | USE_DISPLAY) \
    X(R10G10B10A2_UINT,         R10G10B10A2,  1, 1, 4,  UINT,      RGBA(10, 10, 10, 2),  USES_ALL) \
    X(R10G10B10_XR_BIAS_A2_UNORM, R10G10B10A2, 1, 1, 4, TYPELESS,  RGBA(10, 10, 10, 2),  0) \
    X(R11G11B10_FLOAT,          SELF,         1, 1, 4,  FLOAT,     RGBA(11, 11, 10, 0),  USES_ALL) \
    X(R8G8B8A8_TYPELESS,        R8G8B8A8,     1, 1, 4,  TYPELESS,  RGBA(8, 8, 8, 8),     0) \
    X(R8G8B8A8_UNORM,           R8G8B8A8,     1, 1, 4,  UNORM,     RGBA(8, 8, 8, 8),     USES_ALL | USE_DISPLAY) \
    X(R8G8B8A8_UNORM_SRGB,      R8G8B8A8,     1, 1, 4,  SRGB,      RGBA(8, 8, 8, 8),     USES_COLOR | USE_DISPLAY) \
    X(R8G8B8A8_UINT,            R8G8B8A8,     1, 1, 4,  UINT,      RGBA(8, 8, 8, 8),     USES_ALL) \
    X(R8G8B8A8_SNORM,           R8G8B8A8,     1, 1, 4,  SNORM,     RGBA(8, 8, 8, 8),     USES_ALL) \
    X(R8G8B8A8_SINT,            R8G8B8A8,     1, 1, 4,  SINT,      RGBA(8, 8, 8, 8),     USES_ALL) \
    X(R16G16_TYPELESS,          R16G16,       1, 1, 4,  TYPELESS,  RGBA(16, 16, 0, 0),   0) \
    X(R16G16_FLOAT,             R16G16,       1, 1, 4,  FLOAT,     RGBA(16, 16, 0, 0),   USES_ALL) \
    X(R16G16_UNORM,             R16G16,       1, 1, 4,  UNORM,     RGBA(16, 16, 0, 0),   USES_ALL) \
    X(R16G16_UINT,              R16G16,       1, 1, 4,  UINT,      RGBA(16, 16, 0, 0),   USES_ALL) \
    X(R16G16_SNORM,             R16G16,       1, 1, 4,  SNORM,     RGBA(16, 16, 0, 0),   USES_ALL) \
    X(R16G16_SINT,              R16G16,       1, 1, 4,  SINT,      RGBA(16, 16, 0, 0),   USES_ALL) \
    X(R32_TYPELESS,             R32,          1, 1, 4,  TYPELESS,  RGBA(32, 0, 0, 0),    0) \
    X(D32_FLOAT,                R32,          1, 1, 4,  FLOAT,     RGBA(32, 0, 0, 0),    USE_DEPTH) \
    X(R32_FLOAT,                R32,          1, 1, 4,  FLOAT,     RGBA(32, 0, 0, 0),    USES_WORD | USE_COMPARE) \
    X(R32_UINT,                 R32,          1, 1, 4,  UINT,      RGBA(32, 0, 0, 0),    USES_WORD | USE_INDEX | USE_ATOMIC) \
    X(R32_SINT,                 R32,          1, 1, 4,  SINT,      RGBA(32, 0, 0, 0),    USES_WORD | USE_ATOMIC) \
    X(R24G8_TYPELESS,           R24G8,        1, 1, 4,  TYPELESS,  RGBA(24, 0, 0, 0),    0) \
    X(D24_UNORM_S8_UINT,        R24G8,        1, 1, 4,  UNORM,     RGBA(24, 0, 0, 0),    USE_DEPTH) \
    X(R24_UNORM_X8_TYPELESS,    R24G8,        1, 1, 4,  UNORM,     RGBA(24, 0, 0, 0),    USE_TEXTURE | USE_COMPARE) \
    X(X24_TYPELESS_G8_UINT,     R24G8,        1, 1, 1,  UINT,      RGBA(0, 8, 0, 0),     USE_TEXTURE) \
    X(R8G8_TYPELESS,            R8G8,         1, 1, 2,  TYPELESS,  RGBA(8, 8, 0, 0),     0) \
    X(R8G8_UNORM,               R8G8,         1, 1, 2,  UNORM,     RGBA(8, 8, 0, 0),     USES_ALL) \
    X(R8G8_UINT,                R8G8,         1, 1, 2,  UINT,      RGBA(8, 8, 0, 0),     USES_ALL) \
    X(R8G8_SNORM,               R8G8,         1, 1, 2,  SNORM,     RGBA(8, 8, 0, 0),     USES_ALL) \
    X(R8G8_SINT,                R8G8,         1, 1, 2,  SINT,      RGBA(8, 8, 0, 0),     USES_ALL) \
    X(R16_TYPELESS,             R16,          1, 1, 2,  TYPELESS,  RGBA(16, 0, 0, 0),    0) \
    X(R16_FLOAT,                R16,          1, 1, 2,  FLOAT,     RGBA(16, 0, 0, 0),    USES_ALL) \
    X(D16_UNORM,                R16,          1, 1, 2,  UNORM,     RGBA(16, 0, 0, 0),    USE_DEPTH) \
    X(R16_UNORM,                R16,          1, 1, 2,  UNORM,     RGBA(16, 0, 0, 0),    USES_ALL | USE_COMPARE) \
    X(R16_UINT,                 R16,          1, 1, 2,  UINT,      RGBA(16, 0, 0, 0),    USES_ALL | USE_INDEX) \
    X(R16_SNORM,                R16,          1, 1, 2,  SNORM,     RGBA(16, 0, 0, 0),    USES_ALL) \
    X(R16_SINT,                 R16,          1, 1, 2,  SINT,      RGBA(16, 0, 0, 0),    USES_ALL) \
    X(R8_TYPELESS,              R8,           1, 1, 1,  TYPELESS,  RGBA(8, 0, 0, 0),     0) \
    X(R8_UNORM,                 R8,           1, 1, 1,  UNORM,     RGBA(8, 0, 0, 0),     USES_ALL) \
    X(R8_UINT,                  R8,           1, 1, 1,  UINT,      RGBA(8, 0, 0, 0),     USES_ALL) \
    X(R8_SNORM,                 R8,           1, 1, 1,  SNORM,     RGBA(8, 0, 0, 0),     USES_ALL) \
    X(R8_SINT,                  R8,           1, 1, 1,  SINT,      RGBA(8, 0, 0, 0),     USES_ALL) \
    X(A8_UNORM,                 SELF,         1, 1, 1,  UNORM,     RGBA(0, 0, 0, 8),     USES_COLOR | USE_UAV) \
    X(R9G9B9E5_SHAREDEXP,       SELF,         1, 1, 4,  SHAREDEXP, RGBA(9, 9, 9, 0),     USES_COLOR | USE_UAV) \
    X(R8G8_B8G8_UNORM,          SELF,         2, 1, 4,  UNORM,     BLOCK(RGBG, 3),       USE_TEXTURE) \
    X(G8R8_G8B8_UNORM,          SELF,         2, 1, 4,  UNORM,     BLOCK(GRGB, 3),       USE_TEXTURE) \
    X(BC1_TYPELESS,             BC1,          4, 4, 8,  TYPELESS,  BLOCK(BC1, 4),        0) \
    X(BC1_UNORM,                BC1,          4, 4, 8,  UNORM,     BLOCK(BC1, 4),        USE_TEXTURE) \
    X(BC1_UNORM_SRGB,           BC1,          4, 4, 8,  SRGB,      BLOCK(BC1, 4),        USE_TEXTURE) \
    X(BC2_TYPELESS,             BC2,          4, 4, 16, TYPELESS,  BLOCK(BC2, 4),        0) \
    X(BC2_UNORM,                BC2,          4, 4, 16, UNORM,     BLOCK(BC2, 4),        USE_TEXTURE) \
    X(BC2_UNORM_SRGB,           BC2,          4, 4, 16, SRGB,      BLOCK(BC2, 4),        USE_TEXTURE) \
    X(BC3_TYPELESS,             BC3,          4, 4, 16, TYPELESS,  BLOCK(BC3, 4),        0) \
    X(BC3_UNORM,                BC3,          4, 4, 16, UNORM,     BLOCK(BC3, 4),        USE_TEXTURE) \
    X(BC3_UNORM_SRGB,           BC3,          4, 4, 16, SRGB,      BLOCK(BC3, 4),        USE_TEXTURE) \
    X(BC4_TYPELESS,             BC4,          4, 4, 8,  TYPELESS,  BLOCK(BC4, 1),        0) \
    X(BC4_UNORM,                BC4,          4, 4, 8,  UNORM,     BLOCK(BC4, 1),        USE_TEXTURE) \
    X(BC4_SNORM,                BC4,          4, 4, 8,  SNORM,     BLOCK(BC4, 1),        USE_TEXTURE) \
    X(BC5_TYPELESS,             BC5,          4, 4, 16, TYPELESS,  BLOCK(BC5, 2),        0) \
    X(BC5_UNORM,                BC5,          4, 4, 16, UNORM,     BLOCK(BC5, 2),        USE_TEXTURE) \
    X(BC5_SNORM,                BC5,          4, 4, 16, SNORM,     BLOCK(BC5, 2),        USE_TEXTURE) \
    X(B5G6R5_UNORM,             SELF,         1, 1, 2,  UNORM,     BGRA(5, 6, 5, 0),     USES_ALL) \
    X(B5G5R5A1_UNORM,           SELF,         1, 1, 2,  UNORM,     BGRA(5, 5, 5, 1),     USES_ALL) \
    X(B8G8R8A8_TYPELESS,        B8G8R8A8,     1, 1, 4,  TYPELESS,  BGRA(8, 8, 8, 8),     0) \
    X(B8G8R8A8_UNORM,           B8G8R8A8,     1, 1, 4,  UNORM,     BGRA(8, 8, 8, 8),     USES_ALL | USE_DISPLAY) \
    X(B8G8R8A8_UNORM_SRGB,      B8G8R8A8,     1, 1, 4,  SRGB,      BGRA(8, 8, 8, 8),     USES_COLOR | USE_DISPLAY) \
    X(B8G8R8X8_TYPELESS,        B8G8R8X8,     1, 1, 4,  TYPELESS,  BGRA(8, 8, 8, 0),     0) \
    X(B8G8R8X8_UNORM,           B8G8R8X8,     1, 1, 4,  UNORM,     BGRA(8, 8, 8, 0),     USES_ALL) \
    X(B8G8R8X8_UNORM_SRGB,      B8G8R8X8,     1, 1, 4,  SRGB,      BGRA(8, 8, 8, 0),     USES_COLOR) \
    X(BC6H_TYPELESS,            BC6H,         4, 4, 16, TYPELESS,  BLOCK(BC6H, 3),       0) \
    X(BC6H_UF16,                BC6H,         4, 4, 16, FLOAT,     BLOCK(BC6H, 3),       USE_TEXTURE) \
    X(BC6H_SF16,                BC6H,         4, 4, 16, FLOAT,     BLOCK(BC6H_SIGNED, 3), USE_TEXTURE) \
    X(BC7_TYPELESS,             BC7,          4, 4, 16, TYPELESS,  BLOCK(BC7, 4),        0) \
    X(BC7_UNORM,                BC7,          4, 4, 16, UNORM,     BLOCK(BC7, 4),        USE_TEXTURE) \
    X(BC7_UNORM_SRGB,           BC7,          4, 4, 16, SRGB,      BLOCK(BC7, 4),        USE_TEXTURE) \
    X(AYUV,                     SELF,         1, 1, 4,  TYPELESS,  RGBA(0, 0, 0, 0),     USES_VIDEO) \
    X(Y410,                     SELF,         1, 1, 4,  TYPELESS,  RGBA(0, 0, 0, 0),     USES_VIDEO) \
    X(Y416,                     SELF,         1, 1, 8,  TYPELESS,  RGBA(0, 0, 0, 0),     USES_VIDEO) \
    X(NV12,                     SELF,         1, 1, 1,  TYPELESS,  RGBA(0, 0, 0, 0),     USES_VIDEO | USE_CHROMA) \
    X(P010,                     SELF,         1, 1, 2,  TYPELESS,  RGBA(0, 0, 0, 0),     USES_VIDEO | USE_CHROMA) \
    X(P016,                     SELF,         1, 1, 2,  TYPELESS,  RGBA(0, 0, 0, 0),     USES_VIDEO | USE_CHROMA) \
    X(420_OPAQUE,               SELF,         1, 1, 1,  TYPELESS,  RGBA(0, 0, 0, 0),     USE_VIDEO | USE_CHROMA) \
    X(YUY2,                     SELF,         2, 1, 4,  TYPELESS,  RGBA(0, 0, 0, 0),     USES_VIDEO) \
    X(Y210,                     SELF,         2, 1, 8,  TYPELESS,  RGBA(0, 0, 0, 0),     USES_VIDEO) \
    X(Y216,                     SELF,         2, 1, 8,  TYPELESS,  RGBA(0, 0, 0, 0),     USES_VIDEO) \
    X(B4G4R4A4_UNORM,           SELF,         1, 1, 2,  UNORM,     BGRA(4, 4, 4, 4),     USES_ALL)
/* clang-format on */
