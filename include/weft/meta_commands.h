/* The meta commands that weft has: their GUIDs, and the structures for each stage. Include <d3d12.h> first.
 * The layouts come from open clients, and were not checked against a vendor's driver. See docs/meta-commands.md. */
#ifndef WEFT_META_COMMANDS_H
#define WEFT_META_COMMANDS_H

static const GUID WEFT_META_IDENTITY = {
    0x980bfe94, 0xd9fc, 0x4aa7, { 0x83, 0x7b, 0xac, 0xd6, 0x79, 0x83, 0x83, 0xf7 }
};
static const GUID WEFT_META_GEMM = { 0x1e52ebab, 0x25ba, 0x463a, { 0xa2, 0x85, 0x0a, 0x78, 0x8e, 0xef, 0x5d, 0x01 } };
static const GUID WEFT_META_CONVOLUTION = {
    0x17804d6b, 0xebfe, 0x426f, { 0x88, 0xfc, 0xfe, 0xa7, 0x2e, 0x3f, 0x33, 0x56 }
};
static const GUID WEFT_META_DIRECT_STORAGE = {
    0x1bddd090, 0xc47e, 0x459c, { 0x8f, 0x81, 0x42, 0xc9, 0xf9, 0x7a, 0x53, 0x08 }
};

/* Identity copies a buffer. */

typedef struct WEFT_IDENTITY_CREATION {
    UINT64 Size;
} WEFT_IDENTITY_CREATION;

typedef struct WEFT_IDENTITY_EXECUTION {
    D3D12_GPU_VIRTUAL_ADDRESS InputBuffer, OutputBuffer;
} WEFT_IDENTITY_EXECUTION;

/* GEMM and convolution. */

enum { WEFT_DATA_FLOAT32, WEFT_DATA_FLOAT16 };
enum { WEFT_PRECISION_FLOAT32, WEFT_PRECISION_FLOAT16, WEFT_PRECISION_MIXED };
enum { WEFT_TRANSFORM_NONE, WEFT_TRANSFORM_TRANSPOSE };
enum { WEFT_MODE_CONVOLUTION, WEFT_MODE_CROSS_CORRELATION };
enum { WEFT_DIRECTION_FORWARD, WEFT_DIRECTION_BACKWARD };
/* Of x, with the parameters a and b. */
enum {
    WEFT_ACTIVATION_ELU = 0,                 /* x > 0 ? x : a (e^x - 1) */
    WEFT_ACTIVATION_HARD_SIGMOID = 2,        /* clamp(a x + b, 0, 1) */
    WEFT_ACTIVATION_IDENTITY = 3,            /* x */
    WEFT_ACTIVATION_LEAKY_RELU = 4,          /* x > 0 ? x : a x */
    WEFT_ACTIVATION_LINEAR = 5,              /* a x + b */
    WEFT_ACTIVATION_PARAMETRIC_SOFTPLUS = 8, /* a ln(1 + e^(b x)) */
    WEFT_ACTIVATION_RELU = 9,                /* max(x, 0) */
    WEFT_ACTIVATION_SCALED_ELU = 10,         /* b (x > 0 ? x : a (e^x - 1)) */
    WEFT_ACTIVATION_SCALED_TANH = 11,        /* a tanh(b x) */
    WEFT_ACTIVATION_SIGMOID = 12,            /* 1 / (1 + e^-x) */
    WEFT_ACTIVATION_SOFTPLUS = 14,           /* ln(1 + e^(a x)) / a, where an a of 0 stands for 1 */
    WEFT_ACTIVATION_SOFTSIGN = 15,           /* x / (1 + |x|) */
    WEFT_ACTIVATION_TANH = 16,               /* tanh(x) */
    WEFT_ACTIVATION_THRESHOLDED_RELU = 17,   /* x > a ? x : 0 */
};

typedef struct WEFT_TENSOR_DESC {
    UINT64 DataType, Flags, DimensionCount;
    UINT64 Size[5], Stride[5]; /* Outermost first, in elements. */
    UINT64 StrideAlignment[5], BaseAlignmentInBytes, PhysicalSizeInElements;
} WEFT_TENSOR_DESC;

typedef struct WEFT_ACTIVATION_DESC {
    UINT64 Function;
    FLOAT Params[2];
    UINT64 IsNull;
} WEFT_ACTIVATION_DESC;

/* Output = activation(Alpha op(A) op(B) + Beta C). Sizes are { batch, 1, rows, columns }, before any transpose. */
typedef struct WEFT_GEMM_CREATION {
    WEFT_TENSOR_DESC ADesc, BDesc, CDesc;
    UINT64 CIsNull;
    WEFT_TENSOR_DESC OutputDesc;
    UINT64 Precision, ATransform, BTransform;
    FLOAT Alpha, Beta;
    WEFT_ACTIVATION_DESC Activation;
    UINT64 BindFlags;
} WEFT_GEMM_CREATION;

/* Input and output are { N, C, H, W }, and the filter is { K, C / GroupCount, height, width }. Backward, K counts the
 * input's channels and C the output's. */
typedef struct WEFT_CONVOLUTION_CREATION {
    WEFT_TENSOR_DESC InputDesc, FilterDesc, BiasDesc;
    UINT64 BiasIsNull;
    WEFT_TENSOR_DESC OutputDesc;
    UINT64 Mode, Direction, Precision;
    UINT64 Stride[3], Dilation[3], StartPadding[3], EndPadding[3]; /* H, then W. */
    UINT64 DimensionCount, OutputPadding[5], GroupCount;
    WEFT_ACTIVATION_DESC Activation;
    UINT64 BindFlags;
} WEFT_CONVOLUTION_CREATION;

/* Each handle names a buffer view, or is 0. The inputs are A, B and C, or the input, the filter and the bias. */
typedef struct WEFT_TENSOR_INITIALIZATION {
    D3D12_GPU_DESCRIPTOR_HANDLE Inputs[3], Persistent, Temporary;
} WEFT_TENSOR_INITIALIZATION;

typedef struct WEFT_TENSOR_EXECUTION {
    D3D12_GPU_DESCRIPTOR_HANDLE Inputs[3], Output, Persistent, Temporary;
} WEFT_TENSOR_EXECUTION;

/* DirectStorage decompresses GDeflate streams. */

enum { WEFT_STORAGE_VERSION = 1, WEFT_STORAGE_GDEFLATE = 1 };

/* For D3D12_FEATURE_QUERY_META_COMMAND. */
typedef struct WEFT_STORAGE_QUERY_INPUT {
    UINT16 Version, StreamCount;
    UINT32 Reserved;
    UINT64 Format;
} WEFT_STORAGE_QUERY_INPUT;

typedef struct WEFT_STORAGE_QUERY_OUTPUT {
    UINT16 Version, StreamCount;
    UINT32 Reserved;
    UINT64 ScratchBytes, Reserved2;
} WEFT_STORAGE_QUERY_OUTPUT;

typedef struct WEFT_STORAGE_CREATION {
    UINT64 Version, Format, MaxStreams, Flags;
} WEFT_STORAGE_CREATION;

typedef struct WEFT_STORAGE_BUFFER {
    D3D12_GPU_VIRTUAL_ADDRESS Address;
    UINT64 Size;
} WEFT_STORAGE_BUFFER;

/* The control buffer holds a UINT32 count of streams, then each stream's UINT32 input and output offsets. */
typedef struct WEFT_STORAGE_EXECUTION {
    WEFT_STORAGE_BUFFER Input, Output, Control, Scratch;
    UINT64 StreamCount;
    WEFT_STORAGE_BUFFER Status;
} WEFT_STORAGE_EXECUTION;

#endif
