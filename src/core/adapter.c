/* The one place above the back ends that knows which there are. */
#include "core/adapter.h"

#include "cpu/cpu.h"
#include "cuda/cuda.h"
#include "util/log.h"

#include <stdio.h>
#include <unistd.h>

static uint32_t list_cpu(struct adapter *out, uint32_t room)
{
    *out = (struct adapter){ .backend = &cpu_backend, .name = "weft CPU", .unified_memory = true };
    return 1;
}

/* `list` fills in each adapter's back end, ordinal, name and own memory. It may load a driver, so it is called only at
 * need. */
static const struct kind {
    const char *id;
    uint32_t (*list)(struct adapter *out, uint32_t room);
    const char *(*absence)(void); /* Why it lists none. */
} kinds[] = {
    { "cpu", list_cpu },
    { "cuda", cuda_list_adapters, cuda_absence },
};

static const LONG first_luid = 0x77656600; /* "wef", then the kind. */

static uint32_t list_kind(const struct kind *kind, struct adapter *out, uint32_t room)
{
    uint32_t count = kind->list(out, room);
    for (uint32_t i = 0; i < count; i++) {
        out[i].luid = (LUID){ .LowPart = i + 1, .HighPart = first_luid + (LONG)(kind - kinds) };
        out[i].shared_memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
        snprintf(out[i].id, sizeof out[i].id, i ? "%s:%u" : "%s", kind->id, i);
    }
    return count;
}

static bool is_chosen(const struct settings *settings, const struct adapter *adapter)
{
    size_t length = strlen(adapter->id);
    const char *rest = settings->adapter + length;
    return !strncmp(settings->adapter, adapter->id, length) &&
           (!*rest || (!strchr(adapter->id, ':') && !strcmp(rest, ":0")));
}

uint32_t weft_adapters(const struct settings *settings, struct adapter out[ADAPTERS_MAX])
{
    uint32_t count = 0;
    for (size_t i = 0; i < COUNT(kinds); i++)
        count += list_kind(&kinds[i], out + count, ADAPTERS_MAX - count);
    for (uint32_t i = 1; i < count; i++) {
        if (is_chosen(settings, &out[i])) {
            struct adapter chosen = out[i];
            memmove(out + 1, out, i * sizeof *out);
            out[0] = chosen;
        }
    }
    return count;
}

static HRESULT refuse_setting(const struct settings *settings)
{
    struct adapter all[ADAPTERS_MAX];
    for (const struct kind *kind = kinds; kind < kinds + COUNT(kinds); kind++)
        if (!strncmp(settings->adapter, kind->id, strlen(kind->id)) && !kind->list(all, ADAPTERS_MAX))
            return FAIL(DXGI_ERROR_UNSUPPORTED, "WEFT_ADAPTER is \"%s\", but %s", settings->adapter, kind->absence());
    char ids[ADAPTERS_MAX * (sizeof all->id + 2)] = "", *end = ids;
    for (uint32_t i = 0, count = weft_adapters(settings, all); i < count; i++)
        end += sprintf(end, i ? ", %s" : "%s", all[i].id);
    return FAIL(DXGI_ERROR_UNSUPPORTED, "WEFT_ADAPTER is \"%s\"; on this machine it can be one of: %s",
                settings->adapter, ids);
}

HRESULT weft_adapter_find(const struct settings *settings, const LUID *luid, struct adapter *out)
{
    struct adapter all[ADAPTERS_MAX];
    for (size_t kind = 0; kind < COUNT(kinds); kind++) {
        for (uint32_t i = 0, count = list_kind(&kinds[kind], all, ADAPTERS_MAX); i < count; i++) {
            if (luid ? !memcmp(luid, &all[i].luid, sizeof *luid) : is_chosen(settings, &all[i])) {
                *out = all[i];
                return S_OK;
            }
        }
    }
    if (!luid)
        return refuse_setting(settings);
    return FAIL(E_INVALIDARG, "no adapter of weft's has the LUID %08x:%08x", luid->HighPart, luid->LowPart);
}
