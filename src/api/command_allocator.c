#include "api/command_allocator.h"

#include "api/command_list.h"
#include "api/device_methods.h"
#include "core/debug/tracker.h"

static HRESULT METHOD allocator_Reset(struct command_allocator *allocator)
{
    if (allocator->recording)
        return FAIL(E_FAIL, "Reset on %s: a list is still recording with it; Close the list first",
                    OBJECT_NAME(allocator));
    if (allocator->base.tracked)
        allocator->base.tracked->generation++;
    return S_OK;
}

static const ID3D12CommandAllocatorVtbl allocator_vtbl = { COM_DEVICE_CHILD_SLOTS, COM_SLOT(allocator, Reset) };
static const struct object_class allocator_class = {
    "ID3D12CommandAllocator",
    &allocator_vtbl,
    sizeof(struct command_allocator),
    .iids = { &IID_ID3D12CommandAllocator, &IID_ID3D12Pageable },
};

HRESULT check_list_type(D3D12_COMMAND_LIST_TYPE type, const char *call)
{
    if ((uint32_t)type > D3D12_COMMAND_LIST_TYPE_COPY)
        return FAIL(E_INVALIDARG, "%s: the type is %d; it can be DIRECT, BUNDLE, COMPUTE or COPY", call, type);
    return S_OK;
}

HRESULT METHOD device_CreateCommandAllocator(struct device *device, D3D12_COMMAND_LIST_TYPE type, REFIID iid,
                                             void **out)
{
    static const char call[] = "CreateCommandAllocator";
    HRESULT hr = device_begin_create(device, call, 0, out);
    if (FAILED(hr) || FAILED(hr = check_list_type(type, call)))
        return hr;
    struct command_allocator *allocator = object_new(device, &allocator_class);
    if (!allocator)
        return E_OUTOFMEMORY;
    allocator->type = type;
    return object_finish(&allocator->base, S_OK, iid, out);
}

HRESULT command_allocator_begin(ID3D12CommandAllocator *allocator, D3D12_COMMAND_LIST_TYPE type, const char *call,
                                struct command_allocator **out)
{
    struct command_allocator *self = object_from(allocator, &allocator_class);
    if (!self)
        return FAIL(E_INVALIDARG, "%s needs a command allocator", call);
    if (self->type != type)
        return FAIL(E_INVALIDARG, "%s: %s is for a %s, not a %s", call, OBJECT_NAME(self), list_type_name(self->type),
                    list_type_name(type));
    if (atomic_exchange(&self->recording, true))
        return FAIL(E_INVALIDARG, "%s: another list is recording with %s; Close that one first", call,
                    OBJECT_NAME(self));
    counted_keep(&self->base.counted);
    *out = self;
    return S_OK;
}

void command_allocator_end(struct command_allocator *allocator)
{
    allocator->recording = false;
    counted_drop(&allocator->base.counted);
}
