/* GEMM and convolution as the back ends get them, and the rules that both apply to single elements. */
#pragma once

#include "device/builtins.h"

/* Transposes, flips and broadcasts are all in the strides. */
struct tensor {
    uint8_t *data;     /* Element (0, 0, 0, 0). NULL for an absent tensor. */
    int64_t stride[4]; /* In elements. */
    uint32_t size[4];
    bool half;
};

/* Numbered as in weft/meta_commands.h, which has the formulas. */
enum activation_kind {
    ACTIVATION_ELU,
    ACTIVATION_HARD_SIGMOID = 2,
    ACTIVATION_IDENTITY,
    ACTIVATION_LEAKY_RELU,
    ACTIVATION_LINEAR,
    ACTIVATION_PARAMETRIC_SOFTPLUS = 8,
    ACTIVATION_RELU,
    ACTIVATION_SCALED_ELU,
    ACTIVATION_SCALED_TANH,
    ACTIVATION_SIGMOID,
    ACTIVATION_SOFTPLUS = 14,
    ACTIVATION_SOFTSIGN,
    ACTIVATION_TANH,
    ACTIVATION_THRESHOLDED_RELU,
};

/* The core turns the plain ELU, softplus and tanh into their scaled forms. */
struct activation {
    enum activation_kind kind;
    float a, b;
};

/* All four have the same first two sizes; a is M x K, b is K x N, and c and out are M x N. */
struct gemm {
    struct tensor a, b, c, out;
    float alpha, beta;
    struct activation activation;
};

/* A cross-correlation. Forward, output position o and tap t meet input position o * stride + t * dilation - padding;
 * backward, the input and the output change places in that. */
struct convolution {
    struct tensor input, filter, out;
    struct tensor bias; /* With the output's sizes. */
    uint32_t stride[2], dilation[2], padding[2], groups;
    bool backward;
    struct activation activation;
};

INLINE uint8_t *tensor_at(const struct tensor *tensor, int64_t n, int64_t c, int64_t y, int64_t x)
{
    const int64_t *stride = tensor->stride;
    return tensor->data + (n * stride[0] + c * stride[1] + y * stride[2] + x * stride[3]) * (tensor->half ? 2 : 4);
}

INLINE void tensor_swap(struct tensor *tensor, int a, int b)
{
    struct tensor old = *tensor;
    tensor->size[a] = old.size[b];
    tensor->size[b] = old.size[a];
    tensor->stride[a] = old.stride[b];
    tensor->stride[b] = old.stride[a];
}

/* The leading dimension that BLAS could use, with dimension 2 or 3 as the dense one; 0 if there is none. */
INLINE int64_t tensor_pitch(const struct tensor *tensor, int dense)
{
    int other = 5 - dense;
    int64_t pitch = tensor->size[other] > 1 ? tensor->stride[other] : tensor->size[dense];
    return (tensor->stride[dense] == 1 || tensor->size[dense] == 1) && pitch >= tensor->size[dense] ? pitch : 0;
}

/* The input position along an axis, 0 or 1, or -1 where the tap falls on padding or between inputs. */
INLINE int64_t convolution_source(const struct convolution *convolution, int axis, int64_t position, int64_t tap)
{
    int64_t stride = convolution->stride[axis], reach = tap * convolution->dilation[axis] - convolution->padding[axis];
    int64_t source = !convolution->backward        ? position * stride + reach
                     : (position - reach) % stride ? -1
                                                   : (position - reach) / stride;
    return source >= 0 && source < convolution->input.size[2 + axis] ? source : -1;
}

#ifdef __NVPTX__
INLINE float natural_exp(float x) { return __nvvm_ex2_approx_f(x * 1.44269502f); }
INLINE float natural_log(float x) { return __nvvm_lg2_approx_f(x) * 0.693147182f; }
#else
INLINE float natural_exp(float x) { return __builtin_expf(x); }
INLINE float natural_log(float x) { return __builtin_logf(x); }
#endif

INLINE float activate(enum activation_kind kind, float a, float b, float x)
{
    switch (kind) {
    case ACTIVATION_HARD_SIGMOID:
        return MIN(MAX(a * x + b, 0), 1);
    case ACTIVATION_LEAKY_RELU:
        return x > 0 ? x : a * x;
    case ACTIVATION_LINEAR:
        return a * x + b;
    case ACTIVATION_PARAMETRIC_SOFTPLUS: /* In a form that cannot overflow. */
        return a * (MAX(b * x, 0) + natural_log(1 + natural_exp(-__builtin_fabsf(b * x))));
    case ACTIVATION_RELU:
        return MAX(x, 0);
    case ACTIVATION_SCALED_ELU:
        return b * (x > 0 ? x : a * (natural_exp(x) - 1));
    case ACTIVATION_SCALED_TANH:
        return a * (1 - 2 / (natural_exp(2 * b * x) + 1));
    case ACTIVATION_SIGMOID:
        return 1 / (1 + natural_exp(-x));
    case ACTIVATION_SOFTSIGN:
        return x / (1 + __builtin_fabsf(x));
    case ACTIVATION_THRESHOLDED_RELU:
        return x > a ? x : 0;
    default:
        return x;
    }
}
