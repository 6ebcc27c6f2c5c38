/* The command list's copies, unordered-access clears and discards. */
#include "api/descriptor_heap.h"
#include "api/resource.h"
#include "api/resource_methods.h"
#include "core/transfer.h"

struct copy_call {
    struct command_list *list;
    const char *name;
    struct resource *to, *from;
    struct reason why;
};

static bool copy_begin(struct copy_call *call, struct command_list *list, const char *name, ID3D12Resource *to,
                       ID3D12Resource *from)
{
    call->list = list;
    call->name = name;
    call->to = device_resource(list->base.device, to);
    call->from = device_resource(list->base.device, from);
    if (!list_accepts(list, name, ON_DIRECT | ON_COMPUTE | ON_COPY))
        return false;
    if (!call->to)
        return LIST_FAIL(list, name, "the destination is not a resource of this device");
    if (!call->from)
        return LIST_FAIL(list, name, "the source is not a resource of this device");
    return true;
}

static void copy_refuse(const struct copy_call *call)
{
    LIST_FAIL(call->list, call->name, "from %s to %s: %s", OBJECT_NAME(call->from), OBJECT_NAME(call->to),
              call->why.text);
}

static void copy_buffer(struct command_list *list, const char *name, ID3D12Resource *to, uint64_t to_offset,
                        ID3D12Resource *from, uint64_t from_offset, uint64_t size)
{
    struct copy_call call;
    if (copy_begin(&call, list, name, to, from) &&
        !weft_record_copy_buffer(list->recorder, name, call.to->core, to_offset, call.from->core, from_offset, size,
                                 &call.why))
        copy_refuse(&call);
}

void METHOD list_CopyBufferRegion(struct command_list *list, ID3D12Resource *to_buffer, UINT64 to_offset,
                                  ID3D12Resource *from_buffer, UINT64 from_offset, UINT64 byte_count)
{
    copy_buffer(list, "CopyBufferRegion", to_buffer, to_offset, from_buffer, from_offset, byte_count);
}

/* Commands run in order, so what the copy depends on has finished; and an aligned word is moved whole. */
static void copy_word(struct command_list *list, const char *name, ID3D12Resource *to, uint64_t to_offset,
                      ID3D12Resource *from, uint64_t from_offset, uint32_t size)
{
    if ((to_offset | from_offset) % size)
        LIST_FAIL(list, name, "the offsets are %llu and %llu; both must be multiples of %u",
                  (unsigned long long)to_offset, (unsigned long long)from_offset, size);
    else
        copy_buffer(list, name, to, to_offset, from, from_offset, size);
}

void METHOD list_AtomicCopyBufferUINT(struct command_list *list, ID3D12Resource *to_buffer, UINT64 to_offset,
                                      ID3D12Resource *from_buffer, UINT64 from_offset, UINT dependencies,
                                      ID3D12Resource *const *dependent_resources,
                                      const D3D12_SUBRESOURCE_RANGE_UINT64 *dependent_subresource_ranges)
{
    copy_word(list, "AtomicCopyBufferUINT", to_buffer, to_offset, from_buffer, from_offset, sizeof(UINT));
}

void METHOD list_AtomicCopyBufferUINT64(struct command_list *list, ID3D12Resource *to_buffer, UINT64 to_offset,
                                        ID3D12Resource *from_buffer, UINT64 from_offset, UINT dependencies,
                                        ID3D12Resource *const *dependent_resources,
                                        const D3D12_SUBRESOURCE_RANGE_UINT64 *dependent_subresource_ranges)
{
    copy_word(list, "AtomicCopyBufferUINT64", to_buffer, to_offset, from_buffer, from_offset, sizeof(UINT64));
}

void METHOD list_CopyResource(struct command_list *list, ID3D12Resource *to_resource, ID3D12Resource *from_resource)
{
    struct copy_call call;
    if (copy_begin(&call, list, "CopyResource", to_resource, from_resource) &&
        !weft_record_copy_resource(list->recorder, call.to->core, call.from->core, &call.why))
        copy_refuse(&call);
}

void METHOD list_CopyTextureRegion(struct command_list *list, const D3D12_TEXTURE_COPY_LOCATION *to, UINT to_x,
                                   UINT to_y, UINT to_z, const D3D12_TEXTURE_COPY_LOCATION *from,
                                   const D3D12_BOX *from_box)
{
    struct copy_call call;
    if (copy_begin(&call, list, "CopyTextureRegion", to ? to->pResource : NULL, from ? from->pResource : NULL) &&
        !weft_record_copy_texture(list->recorder, (struct copy_location){ call.to->core, to },
                                  (uint32_t[]){ to_x, to_y, to_z }, (struct copy_location){ call.from->core, from },
                                  from_box, &call.why))
        copy_refuse(&call);
}

static void clear_view(struct command_list *list, const char *call, D3D12_CPU_DESCRIPTOR_HANDLE handle,
                       const void *values, bool convert, uint32_t rect_count, const D3D12_RECT *rects)
{
    const struct descriptor *view = NULL;
    struct reason why;
    if (!list_accepts(list, call, ON_DIRECT | ON_COMPUTE))
        return;
    if (FAILED(descriptor_range(handle, D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV, 1, call, &view)))
        list_fail(list, E_INVALIDARG);
    else if (!weft_record_clear_view(list->recorder, view, values, convert, rect_count, rects, &why))
        LIST_FAIL(list, call, "%s", why.text);
}

void METHOD list_ClearUnorderedAccessViewUint(struct command_list *list,
                                              D3D12_GPU_DESCRIPTOR_HANDLE view_gpu_handle_in_current_heap,
                                              D3D12_CPU_DESCRIPTOR_HANDLE view_cpu_handle, ID3D12Resource *resource,
                                              const UINT values[4], UINT rect_count, const D3D12_RECT *rects)
{
    clear_view(list, "ClearUnorderedAccessViewUint", view_cpu_handle, values, false, rect_count, rects);
}

void METHOD list_ClearUnorderedAccessViewFloat(struct command_list *list,
                                               D3D12_GPU_DESCRIPTOR_HANDLE view_gpu_handle_in_current_heap,
                                               D3D12_CPU_DESCRIPTOR_HANDLE view_cpu_handle, ID3D12Resource *resource,
                                               const FLOAT values[4], UINT rect_count, const D3D12_RECT *rects)
{
    clear_view(list, "ClearUnorderedAccessViewFloat", view_cpu_handle, values, true, rect_count, rects);
}

/* Textures have no metadata to initialise, so keeping the contents is a valid way to discard them. */
void METHOD list_DiscardResource(struct command_list *list, ID3D12Resource *resource,
                                 const D3D12_DISCARD_REGION *region)
{
    const char *call = "DiscardResource";
    struct resource *discarded = resource_from(resource);
    if (!list_accepts(list, call, ON_DIRECT | ON_COMPUTE))
        return;
    if (!discarded)
        LIST_FAIL(list, call, "pResource is not a resource");
    else if (region &&
             (uint64_t)region->FirstSubresource + region->NumSubresources > weft_subresource_count(discarded->core))
        WARN("%s: the region has %u subresources from number %u, but %s has %u", call, region->NumSubresources,
             region->FirstSubresource, OBJECT_NAME(discarded), weft_subresource_count(discarded->core));
}
