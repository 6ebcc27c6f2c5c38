#include "api/debug/filter.h"

#include "util/log.h"

/* A filter is six lists: categories, severities and IDs to allow, then the same to deny. */
enum { KINDS = 3, LISTS = 2 * KINDS };
struct list {
    UINT count;
    uint32_t *values;
};
_Static_assert(sizeof(D3D12_INFO_QUEUE_FILTER) == LISTS * sizeof(struct list), "a filter is its lists");

struct filter {
    struct filter *below;
    D3D12_INFO_QUEUE_FILTER desc; /* The values follow. */
};

static struct list list_of(const D3D12_INFO_QUEUE_FILTER *desc, int index)
{
    struct list list = desc ? ((const struct list *)desc)[index] : (struct list){ 0 };
    return list.values ? list : (struct list){ 0 };
}

static size_t values_size(const D3D12_INFO_QUEUE_FILTER *desc)
{
    size_t size = 0;
    for (int i = 0; i < LISTS; i++)
        size += list_of(desc, i).count * sizeof(uint32_t);
    return size;
}

static void write_union(D3D12_INFO_QUEUE_FILTER *out, const D3D12_INFO_QUEUE_FILTER *first,
                        const D3D12_INFO_QUEUE_FILTER *second)
{
    uint32_t *values = (uint32_t *)(out + 1);
    for (int i = 0; i < LISTS; i++) {
        struct list parts[] = { list_of(first, i), list_of(second, i) };
        UINT count = parts[0].count + parts[1].count;
        ((struct list *)out)[i] = (struct list){ count, count ? values : NULL };
        for (size_t part = 0; part < COUNT(parts); part++)
            for (UINT j = 0; j < parts[part].count; j++)
                *values++ = parts[part].values[j];
    }
}

HRESULT filter_push(struct filter **stack, const D3D12_INFO_QUEUE_FILTER *first, const D3D12_INFO_QUEUE_FILTER *second)
{
    struct filter *filter = malloc(sizeof *filter + values_size(first) + values_size(second));
    if (!filter)
        return FAIL(E_OUTOFMEMORY, "no memory for a message filter");
    write_union(&filter->desc, first, second);
    filter->below = *stack;
    *stack = filter;
    return S_OK;
}

void filter_pop(struct filter **stack)
{
    struct filter *top = *stack;
    *stack = top ? top->below : NULL;
    free(top);
}

HRESULT filter_replace(struct filter **stack, const D3D12_INFO_QUEUE_FILTER *first,
                       const D3D12_INFO_QUEUE_FILTER *second)
{
    HRESULT hr = filter_push(stack, first, second);
    if (SUCCEEDED(hr))
        filter_pop(&(*stack)->below);
    return hr;
}

UINT filter_depth(const struct filter *stack)
{
    UINT depth = 0;
    for (; stack; stack = stack->below)
        depth++;
    return depth;
}

const D3D12_INFO_QUEUE_FILTER *filter_top(const struct filter *stack) { return stack ? &stack->desc : NULL; }

HRESULT filter_get(const struct filter *stack, D3D12_INFO_QUEUE_FILTER *out, SIZE_T *size)
{
    size_t needed = sizeof *out + values_size(filter_top(stack));
    if (!size || (out && *size < needed))
        return FAIL(E_INVALIDARG, "the message filter takes %zu bytes; ask for its size first", needed);
    *size = needed;
    if (out)
        write_union(out, filter_top(stack), NULL);
    return out ? S_OK : S_FALSE;
}

static bool contains(struct list list, uint32_t value)
{
    for (UINT i = 0; i < list.count; i++)
        if (list.values[i] == value)
            return true;
    return false;
}

bool filter_passes(const struct filter *stack, const D3D12_MESSAGE *message)
{
    const uint32_t values[KINDS] = { message->Category, message->Severity, message->ID };
    for (int i = 0; i < KINDS; i++) {
        struct list allowed = list_of(filter_top(stack), i), denied = list_of(filter_top(stack), KINDS + i);
        if ((allowed.count && !contains(allowed, values[i])) || contains(denied, values[i]))
            return false;
    }
    return true;
}
