#include "api/command_list.h"

#include "api/resource.h"
#include "core/state.h"

const char *list_type_name(D3D12_COMMAND_LIST_TYPE type)
{
    static const char *const names[] = { "direct list", "bundle", "compute list", "copy list" };
    return names[type];
}

bool list_fail(struct command_list *list, HRESULT failure)
{
    if (list->open)
        weft_record_fail(list->recorder, failure);
    return false;
}

bool list_accepts(struct command_list *list, const char *call, unsigned where)
{
    if (!list->open)
        return LIST_FAIL(list, call, "the list is closed; Reset it first");
    if (!(where & 1u << list->type))
        return LIST_FAIL(list, call, "not allowed in a %s", list_type_name(list->type));
    if (list->state.in_pass && !(where & IN_PASS))
        return LIST_FAIL(list, call, "not allowed inside a render pass; call EndRenderPass first");
    return true;
}

void list_record(struct command_list *list, const struct command_type *type, const void *arguments, size_t size)
{
    weft_record_arguments(list->recorder, type, arguments, size);
}

void list_set_pipeline(struct command_list *list, struct pipeline *pipeline)
{
    list->state.pipeline = weft_record_pipeline(list->recorder, pipeline) ? pipeline : NULL;
}

uint64_t list_buffer_address(struct command_list *list, const char *call, const char *role, ID3D12Resource *buffer,
                             uint64_t offset, uint64_t size, uint32_t alignment)
{
    const struct resource *resource = resource_from(buffer);
    if (!resource || !resource_is_buffer(resource->core) || resource->base.device != list->base.device)
        return LIST_FAIL(list, call, "the %s, %s, is no buffer of this device", role, OBJECT_NAME(resource));
    uint64_t width = resource->core->desc.Width;
    if (offset % alignment)
        return LIST_FAIL(list, call, "the offset into the %s is %llu; it must be a multiple of %u", role,
                         (unsigned long long)offset, alignment);
    if (offset > width || size > width - offset)
        return LIST_FAIL(list, call, "%llu bytes at offset %llu do not fit the %s, %s, which has %llu",
                         (unsigned long long)size, (unsigned long long)offset, role, OBJECT_NAME(resource),
                         (unsigned long long)width);
    return resource->core->address + offset;
}
