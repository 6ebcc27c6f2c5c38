/* ID3D12CommandSignature, and recording ExecuteIndirect. */
#include "api/device_methods.h"
#include "api/list_methods.h"
#include "api/resource.h"
#include "api/root_signature.h"
#include "core/indirect.h"

struct signature_object {
    struct object base;
    struct command_signature *core;
};

static void signature_destroy(struct object *object) { counted_drop(((struct signature_object *)object)->core); }

static const ID3D12CommandSignatureVtbl signature_vtbl = { COM_DEVICE_CHILD_SLOTS };
static const struct object_class signature_class = {
    "ID3D12CommandSignature",
    &signature_vtbl,
    sizeof(struct signature_object),
    signature_destroy,
    .iids = { &IID_ID3D12CommandSignature, &IID_ID3D12Pageable },
};

HRESULT METHOD device_CreateCommandSignature(struct device *device, const D3D12_COMMAND_SIGNATURE_DESC *desc,
                                             ID3D12RootSignature *root_signature, REFIID iid, void **out)
{
    HRESULT hr = device_begin_create(device, "CreateCommandSignature", desc ? desc->NodeMask : 0, out);
    if (FAILED(hr))
        return hr;
    if (!desc)
        return FAIL(E_INVALIDARG, "CreateCommandSignature: the description is null");
    struct signature_object *object = object_new(device, &signature_class);
    if (!object)
        return E_OUTOFMEMORY;
    hr = weft_command_signature_create(desc, root_signature_from(root_signature), &object->core);
    return object_finish(&object->base, hr, iid, out);
}

void METHOD list_ExecuteIndirect(struct command_list *list, ID3D12CommandSignature *command_signature,
                                 UINT max_command_count, ID3D12Resource *argument_buffer, UINT64 argument_buffer_offset,
                                 ID3D12Resource *count_buffer, UINT64 count_buffer_offset)
{
    static const char call[] = "ExecuteIndirect";
    static const char *const kinds[] = {
        [PIPELINE_COMPUTE] = "compute", [PIPELINE_GRAPHICS] = "graphics", [PIPELINE_RAYS] = "ray tracing"
    };
    const struct signature_object *object = object_from(command_signature, &signature_class);
    if (!object) {
        LIST_FAIL(list, call, "the signature is no command signature");
        return;
    }
    struct command_signature *signature = object->core;
    if (!list_accepts(list, call,
                      ON_DIRECT | ON_BUNDLE | (signature->kind == PIPELINE_GRAPHICS ? IN_PASS : ON_COMPUTE)) ||
        !max_command_count)
        return;
    if (!list->state.pipeline || list->state.pipeline->kind != signature->kind) {
        LIST_FAIL(list, call, "%s needs a %s pipeline to be set", OBJECT_NAME(object), kinds[signature->kind]);
        return;
    }
    /* With a count buffer, programs pass a loose maximum; the true count is checked when it is read. */
    uint64_t size = count_buffer ? 0 : (max_command_count - 1ull) * signature->stride + signature->command_bytes;
    struct indirect indirect = { signature, max_command_count };
    if (!(indirect.arguments =
              list_buffer_address(list, call, "argument buffer", argument_buffer, argument_buffer_offset, size, 4)))
        return;
    indirect.argument_bytes = resource_from(argument_buffer)->core->desc.Width - argument_buffer_offset;
    if (count_buffer)
        indirect.count = list_buffer_address(list, call, "count buffer", count_buffer, count_buffer_offset, 4, 4);
    weft_record_indirect(list->recorder, &indirect);
}
