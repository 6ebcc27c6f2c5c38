/* Checks descriptions of tensors and activations at creation, and finds the tensors' memory at execution. */
#include "core/meta/tensors.h"

#include <inttypes.h>

/* The libraries count in 32-bit integers. */
static const uint64_t elements_max = INT32_MAX;

/* Fewer than four dimensions are the last of the four. */
static HRESULT describe(const struct tensor_command *command, const WEFT_TENSOR_DESC *desc, const char *name,
                        struct tensor_layout *layout)
{
    if (desc->DataType > WEFT_DATA_FLOAT16)
        return CREATION_FAIL(command, DXGI_ERROR_UNSUPPORTED,
                             "%s.DataType is %" PRIu64 "; only 0 (f32) and 1 (f16) are "
                             "supported",
                             name, desc->DataType);
    if (desc->DimensionCount < 1 || desc->DimensionCount > 4)
        return CREATION_FAIL(command, desc->DimensionCount == 5 ? DXGI_ERROR_UNSUPPORTED : E_INVALIDARG,
                             "%s.DimensionCount is %" PRIu64 "; it must be 1 to 4", name, desc->DimensionCount);
    struct tensor *tensor = &layout->tensor;
    *tensor = (struct tensor){ .size = { 1, 1, 1, 1 }, .half = desc->DataType == WEFT_DATA_FLOAT16 };
    uint64_t elements = 1, span = 1;
    for (uint32_t i = 0, at = 4 - desc->DimensionCount; at < 4; i++, at++) {
        uint64_t size = desc->Size[i], stride = size > 1 ? desc->Stride[i] : 0;
        if (!size)
            return CREATION_FAIL(command, E_INVALIDARG, "%s.Size[%u] is 0", name, i);
        if (size > elements_max || stride > elements_max || (elements *= size) > elements_max ||
            (span += (size - 1) * stride) > elements_max)
            return CREATION_FAIL(command, DXGI_ERROR_UNSUPPORTED, "%s has or spans more than 2^31 - 1 elements", name);
        tensor->size[at] = size;
        tensor->stride[at] = stride;
    }
    layout->bytes = span * (tensor->half ? 2 : 4);
    return S_OK;
}

/* Holds when the dimensions nest, in whatever order. */
static bool elements_are_apart(const struct tensor *tensor)
{
    for (int i = 0; i < 4; i++) {
        int64_t inner = 0;
        for (int j = 0; j < 4; j++)
            inner += j != i && tensor->stride[j] <= tensor->stride[i] ? (tensor->size[j] - 1) * tensor->stride[j] : 0;
        if (tensor->size[i] > 1 && tensor->stride[i] <= inner)
            return false;
    }
    return true;
}

HRESULT tensors_describe(struct tensor_command *command, const WEFT_TENSOR_DESC *const descs[TENSOR_COUNT],
                         const char *const names[TENSOR_COUNT])
{
    for (int i = 0; i < TENSOR_COUNT; i++) {
        HRESULT hr = descs[i] ? describe(command, descs[i], names[i], &command->layouts[i]) : S_OK;
        if (FAILED(hr))
            return hr;
        uint64_t size = align_up(command->layouts[i].bytes, 4);
        command->base.resource_sizes[D3D12_META_COMMAND_PARAMETER_STAGE_EXECUTION][i] = size;
        command->base.resource_sizes[D3D12_META_COMMAND_PARAMETER_STAGE_INITIALIZATION][i] =
            i < TENSOR_OUTPUT ? size : 0;
    }
    if (!elements_are_apart(&command->layouts[TENSOR_OUTPUT].tensor))
        return CREATION_FAIL(command, E_INVALIDARG, "OutputDesc.Stride makes elements overlap or interleave");
    return S_OK;
}

HRESULT tensors_activation(const struct tensor_command *command, const WEFT_ACTIVATION_DESC *desc, uint64_t precision,
                           struct activation *out)
{
    /* Products are always summed in f32, which is at least what each precision asks. */
    if (precision > WEFT_PRECISION_MIXED)
        return CREATION_FAIL(command, E_INVALIDARG, "Attributes.Precision is %" PRIu64 "; it must be 0, 1 or 2",
                             precision);
    uint64_t function = desc->IsNull ? ACTIVATION_IDENTITY : desc->Function;
    float a = desc->Params[0], steepness = a ? a : 1;
    switch (function) {
    case ACTIVATION_ELU:
        *out = (struct activation){ ACTIVATION_SCALED_ELU, a, 1 };
        return S_OK;
    case ACTIVATION_SOFTPLUS:
        *out = (struct activation){ ACTIVATION_PARAMETRIC_SOFTPLUS, 1 / steepness, steepness };
        return S_OK;
    case ACTIVATION_TANH:
        *out = (struct activation){ ACTIVATION_SCALED_TANH, 1, 1 };
        return S_OK;
    case ACTIVATION_HARD_SIGMOID ... ACTIVATION_LINEAR:
    case ACTIVATION_PARAMETRIC_SOFTPLUS ... ACTIVATION_SIGMOID:
    case ACTIVATION_SOFTSIGN:
    case ACTIVATION_THRESHOLDED_RELU:
        *out = (struct activation){ function, a, desc->Params[1] };
        return S_OK;
    default:
        return CREATION_FAIL(command, function > ACTIVATION_THRESHOLDED_RELU ? E_INVALIDARG : DXGI_ERROR_UNSUPPORTED,
                             "Attributes.Activation.Function is %" PRIu64
                             "; only the functions of one element, 0, 2 to "
                             "5, 8 to 12 and 14 to 17, can be fused",
                             function);
    }
}

bool tensor_broadcast(struct tensor *tensor, int dimension, uint32_t size)
{
    if (tensor->size[dimension] == 1)
        tensor->size[dimension] = size;
    return tensor->size[dimension] == size;
}

static HRESULT bind(const struct tensor_command *command, const struct replay *replay, uint32_t index, uint64_t handle,
                    struct tensor *out)
{
    const struct tensor_layout *layout = &command->layouts[index];
    const char *name = command->base.kind->fields[D3D12_META_COMMAND_PARAMETER_STAGE_EXECUTION][index].name;
    if (!handle)
        return EXECUTION_FAIL(command, "the handle of %s is 0", name);
    if (address_number(handle) != address_number(replay->resource_heap) || handle % sizeof(struct descriptor))
        return EXECUTION_FAIL(command, "the handle of %s is not in the descriptor heap that SetDescriptorHeaps set",
                              name);
    /* Descriptors are the host's to write, so reading one need not wait for the work before it. */
    const struct descriptor *view;
    HRESULT hr = meta_resolve(&command->base, replay, index, handle, sizeof *view, &view);
    if (FAILED(hr))
        return hr;
    if (view->kind != DESCRIPTOR_BUFFER || !view->address)
        return EXECUTION_FAIL(command, "the handle of %s names no view of a buffer", name);
    if (view->buffer.size < layout->bytes)
        return EXECUTION_FAIL(command, "the tensor in %s takes %" PRIu64 " bytes, but its view has %u", name,
                              layout->bytes, view->buffer.size);
    if (view->address % (layout->tensor.half ? 2 : 4))
        return EXECUTION_FAIL(command, "the view of %s does not start on a multiple of its elements' size", name);
    *out = layout->tensor;
    if (SUCCEEDED(hr = meta_resolve(&command->base, replay, index, view->address, layout->bytes, &out->data)))
        out->data += layout->origin;
    return hr;
}

HRESULT tensors_bind(const struct tensor_command *command, const struct replay *replay,
                     const WEFT_TENSOR_EXECUTION *views, struct tensor *const out[TENSOR_COUNT])
{
    HRESULT hr = S_OK;
    for (uint32_t i = 0; i < TENSOR_COUNT && SUCCEEDED(hr); i++)
        if (command->layouts[i].bytes)
            hr = bind(command, replay, i, i == TENSOR_OUTPUT ? views->Output.ptr : views->Inputs[i].ptr, out[i]);
    return hr;
}
