/* Lays tensors out for cuBLAS and cuDNN, and finishes their results. */
#include "cuda/kernels/meta.h"
#include "cuda/kernels/warp.h"

INLINE float element(const struct tensor *tensor, uint32_t n, uint32_t c, uint32_t y, uint32_t x)
{
    const uint8_t *at = tensor_at(tensor, n, c, y, x);
    return tensor->half ? (float)*GLOBAL(const _Float16, at) : *GLOBAL(const float, at);
}

INLINE uint32_t split_off(uint32_t *index, uint32_t size)
{
    uint32_t part = *index % size;
    *index /= size;
    return part;
}

void tensor_kernel(const struct tensor_move *move)
{
    const struct tensor *to = &move->to;
    bool channels_last = to->stride[1] == 1;
    uint32_t n = thread_in_grid(), c = channels_last ? split_off(&n, to->size[1]) : 0;
    uint32_t x = split_off(&n, to->size[3]), y = split_off(&n, to->size[2]);
    c = channels_last ? c : split_off(&n, to->size[1]);
    if (n >= to->size[0])
        return;

    uint32_t row = y + move->shift[0], column = x + move->shift[1];
    float value = row < move->from.size[2] && column < move->from.size[3] ? element(&move->from, n, c, row, column) : 0;
    if (move->addend.data)
        value = mad(move->beta, element(&move->addend, n, c, y, x), value);
    value = activate(move->activation.kind, move->activation.a, move->activation.b, value);
    if (to->half)
        *GLOBAL(_Float16, tensor_at(to, n, c, y, x)) = (_Float16)value;
    else
        *GLOBAL(float, tensor_at(to, n, c, y, x)) = value;
}
