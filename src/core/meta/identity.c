/* Identity copies a buffer. It is the smallest example of a meta command. */
#include "core/meta/kind.h"

struct identity {
    struct meta_command base;
    uint64_t size;
};

static HRESULT create(struct meta_command *command, struct weft_device *device, const void *parameters)
{
    uint64_t size = ((struct identity *)command)->size = ((const WEFT_IDENTITY_CREATION *)parameters)->Size;
    uint64_t *sizes = command->resource_sizes[D3D12_META_COMMAND_PARAMETER_STAGE_EXECUTION];
    sizes[0] = sizes[1] = size;
    return S_OK;
}

static HRESULT execute(const struct meta_command *command, struct replay *replay, const void *parameters)
{
    const WEFT_IDENTITY_EXECUTION *buffers = parameters;
    uint64_t size = ((const struct identity *)command)->size;
    void *from, *to;
    HRESULT hr = meta_resolve(command, replay, 0, buffers->InputBuffer, size, &from);
    if (SUCCEEDED(hr))
        hr = meta_resolve(command, replay, 1, buffers->OutputBuffer, size, &to);
    return FAILED(hr) || !size ? hr : replay->device->backend->copy(replay->stream, to, from, size);
}

static const struct meta_field creation[] = { { "Size" }, { 0 } };
static const struct meta_field execution[] = { { "InputBuffer", FIELD_ADDRESS },
                                               { "OutputBuffer", FIELD_ADDRESS, .output = true },
                                               { 0 } };

const struct meta_kind meta_identity = {
    &WEFT_META_IDENTITY, "Identity", { creation, NULL, execution }, sizeof(struct identity), create, execute,
};
