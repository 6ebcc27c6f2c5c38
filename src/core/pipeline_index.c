#include "core/pipeline_index.h"

#include "util/log.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct header {
    char magic[7];
    uint8_t version;
    uint64_t size, checksum;
};
_Static_assert(sizeof(struct header) == PIPELINE_INDEX_HEADER_BYTES, "the header has no padding");
static const struct header current = { "weftLIB", 1 };

static uint64_t checksum(const uint8_t *data, size_t size)
{
    return XXH3_64bits(data + sizeof current, size - sizeof current);
}

void weft_pipeline_index_seal(void *data, size_t size)
{
    struct header header = current;
    header.size = size;
    header.checksum = checksum(data, size);
    memcpy(data, &header, sizeof header);
}

HRESULT weft_pipeline_index_read(const void *data, size_t size, pipeline_index_visit *visit, void *context)
{
    static const char call[] = "CreatePipelineLibrary";
    struct header header;
    if (!data || size < sizeof header)
        return FAIL(E_INVALIDARG, "%s: %zu bytes are too few for a library; start an empty one", call, data ? size : 0);
    memcpy(&header, data, sizeof header);
    if (memcmp(header.magic, current.magic, sizeof header.magic) != 0 || header.version != current.version)
        return FAIL(D3D12_ERROR_DRIVER_VERSION_MISMATCH,
                    "%s: the library is from another driver or a later weft; start an empty one", call);
    HRESULT hr = S_OK;
    bool whole = header.size >= sizeof header && header.size <= size && header.checksum == checksum(data, header.size);
    const char *bytes = data;
    for (size_t at = sizeof header; whole && at < header.size && SUCCEEDED(hr);) {
        size_t name = at + FINGERPRINT_BYTES;
        const char *end = name < header.size ? memchr(bytes + name, 0, header.size - name) : NULL;
        if (!(whole = end))
            break;
        hr = visit(context, bytes + name, bytes + at);
        at = end + 1 - bytes;
    }
    return whole ? hr : FAIL(E_INVALIDARG, "%s: the library is damaged or cut short; start an empty one", call);
}
