/* A stack of ID3D12InfoQueue's message filters. NULL is an empty stack, which lets everything through. */
#pragma once

#include "util/d3d.h"

struct filter;

/* Pushes the union of two filters, either of which may be NULL. */
HRESULT filter_push(struct filter **stack, const D3D12_INFO_QUEUE_FILTER *first, const D3D12_INFO_QUEUE_FILTER *second);
void filter_pop(struct filter **stack);
/* Replaces the top with the union of two filters, either of which may be the top itself. */
HRESULT filter_replace(struct filter **stack, const D3D12_INFO_QUEUE_FILTER *first,
                       const D3D12_INFO_QUEUE_FILTER *second);
UINT filter_depth(const struct filter *stack);
const D3D12_INFO_QUEUE_FILTER *filter_top(const struct filter *stack);
/* Copies the top, followed by its lists, as GetStorageFilter does. */
HRESULT filter_get(const struct filter *stack, D3D12_INFO_QUEUE_FILTER *out, SIZE_T *size);
bool filter_passes(const struct filter *stack, const D3D12_MESSAGE *message);
