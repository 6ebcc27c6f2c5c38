/* ID3D12PipelineLibrary. */
#include "api/device_methods.h"
#include "api/pipeline_state.h"
#include "api/text.h"
#include "core/pipeline_index.h"
#include "util/table.h"

struct entry {
    struct entry *next;
    struct pipeline_state *state; /* Held without the program seeing it; NULL until first loaded. */
    uint8_t fingerprint[FINGERPRINT_BYTES];
    char name[];
};

struct library {
    struct object base;
    pthread_mutex_t lock;
    struct table by_name;
    struct entry *entries;
    size_t serialized_size;
};

static void hold(struct entry *entry, struct pipeline_state *state)
{
    counted_keep(&state->base.counted);
    entry->state = state;
}

static HRESULT add_entry(void *context, const char *name, const void *fingerprint)
{
    struct library *library = context;
    size_t length = strlen(name);
    if (table_get(&library->by_name, name, length))
        return FAIL(E_INVALIDARG, "%s has a pipeline named \"%s\" already", OBJECT_NAME(library), name);
    struct entry *entry = calloc(1, sizeof *entry + length + 1);
    if (!entry || !table_set(&library->by_name, memcpy(entry->name, name, length + 1), length, entry)) {
        free(entry);
        return FAIL(E_OUTOFMEMORY, "no memory for one more pipeline in %s", OBJECT_NAME(library));
    }
    memcpy(entry->fingerprint, fingerprint, FINGERPRINT_BYTES);
    entry->next = library->entries;
    library->entries = entry;
    library->serialized_size += FINGERPRINT_BYTES + length + 1;
    return S_OK;
}

static HRESULT read_name(const WCHAR *name, const char *call, char **out)
{
    if (!name)
        return FAIL(E_INVALIDARG, "%s: the name is null", call);
    return (*out = utf8_from_wide(name)) ? S_OK : E_OUTOFMEMORY;
}

static HRESULT METHOD library_StorePipeline(struct library *library, const WCHAR *name, ID3D12PipelineState *pipeline)
{
    struct pipeline_state *state = pipeline_state_from(pipeline);
    char *text = NULL;
    HRESULT hr =
        state ? read_name(name, "StorePipeline", &text) : FAIL(E_INVALIDARG, "StorePipeline needs a pipeline state");
    pthread_mutex_lock(&library->lock);
    if (SUCCEEDED(hr) && SUCCEEDED(hr = add_entry(library, text, state->fingerprint)))
        hold(library->entries, state);
    pthread_mutex_unlock(&library->lock);
    free(text);
    return hr;
}

static HRESULT find_entry(struct library *library, const char *name, struct pipeline_desc *desc, struct entry **out)
{
    pthread_mutex_lock(&library->lock);
    *out = table_get(&library->by_name, name, strlen(name));
    pthread_mutex_unlock(&library->lock);
    /* Programs find out what a library holds by asking, so this is no mistake. */
    if (!*out) {
        INFO("%s: %s has no pipeline named \"%s\"", desc->call, OBJECT_NAME(library), name);
        return E_INVALIDARG;
    }
    uint64_t fingerprint[2];
    HRESULT hr = pipeline_desc_find_signature(desc);
    if (SUCCEEDED(hr))
        pipeline_desc_fingerprint(desc, fingerprint);
    counted_drop(desc->signature);
    if (SUCCEEDED(hr) && memcmp(fingerprint, (*out)->fingerprint, sizeof fingerprint) != 0)
        return FAIL(E_INVALIDARG, "%s: \"%s\" was stored with another description", desc->call, name);
    return hr;
}

/* Compiles outside the lock, so that threads can load different pipelines at once. */
static HRESULT load_entry(struct library *library, struct entry *entry, struct pipeline_desc *desc, REFIID iid,
                          void **out)
{
    pthread_mutex_lock(&library->lock);
    bool compiled = entry->state;
    pthread_mutex_unlock(&library->lock);
    struct pipeline_state *state = NULL;
    HRESULT hr =
        compiled ? S_OK : pipeline_state_create(library->base.device, desc, &IID_ID3D12PipelineState, (void **)&state);
    if (FAILED(hr))
        return hr;
    pthread_mutex_lock(&library->lock);
    if (!entry->state)
        hold(entry, state);
    hr = out ? object_QueryInterface(&entry->state->base, iid, out) : S_FALSE;
    pthread_mutex_unlock(&library->lock);
    if (state)
        object_Release(&state->base);
    return hr;
}

/* `hr` is from reading the description. */
static HRESULT load(struct library *library, const WCHAR *name, HRESULT hr, struct pipeline_desc *desc, REFIID iid,
                    void **out)
{
    clear_out(out);
    char *text = NULL;
    struct entry *entry;
    if (SUCCEEDED(hr) && SUCCEEDED(hr = read_name(name, desc->call, &text)) &&
        SUCCEEDED(hr = find_entry(library, text, desc, &entry)))
        hr = load_entry(library, entry, desc, iid, out);
    free(text);
    return hr;
}

static HRESULT METHOD library_LoadGraphicsPipeline(struct library *library, const WCHAR *name,
                                                   const D3D12_GRAPHICS_PIPELINE_STATE_DESC *desc, REFIID iid,
                                                   void **out)
{
    struct pipeline_desc full;
    return load(library, name, pipeline_desc_from_graphics(desc, "LoadGraphicsPipeline", &full), &full, iid, out);
}

static HRESULT METHOD library_LoadComputePipeline(struct library *library, const WCHAR *name,
                                                  const D3D12_COMPUTE_PIPELINE_STATE_DESC *desc, REFIID iid, void **out)
{
    struct pipeline_desc full;
    return load(library, name, pipeline_desc_from_compute(desc, "LoadComputePipeline", &full), &full, iid, out);
}

static HRESULT METHOD library_LoadPipeline(struct library *library, const WCHAR *name,
                                           const D3D12_PIPELINE_STATE_STREAM_DESC *desc, REFIID iid, void **out)
{
    struct pipeline_desc full;
    return load(library, name, pipeline_desc_from_stream(desc, "LoadPipeline", &full), &full, iid, out);
}

static SIZE_T METHOD library_GetSerializedSize(struct library *library)
{
    pthread_mutex_lock(&library->lock);
    size_t size = library->serialized_size;
    pthread_mutex_unlock(&library->lock);
    return size;
}

static HRESULT METHOD library_Serialize(struct library *library, void *data, SIZE_T size)
{
    pthread_mutex_lock(&library->lock);
    size_t needed = library->serialized_size;
    bool fits = data && size >= needed;
    if (fits) {
        char *out = (char *)data + PIPELINE_INDEX_HEADER_BYTES;
        for (const struct entry *entry = library->entries; entry; entry = entry->next)
            out = stpcpy(mempcpy(out, entry->fingerprint, FINGERPRINT_BYTES), entry->name) + 1;
        weft_pipeline_index_seal(data, needed);
    }
    pthread_mutex_unlock(&library->lock);
    return fits ? S_OK
                : FAIL(E_INVALIDARG, "Serialize: %s takes %zu bytes, but there is room for %zu", OBJECT_NAME(library),
                       needed, data ? size : 0);
}

static void library_destroy(struct object *object)
{
    struct library *library = (struct library *)object;
    for (struct entry *entry; (entry = library->entries); free(entry)) {
        library->entries = entry->next;
        if (entry->state)
            counted_drop(&entry->state->base.counted);
    }
    table_free(&library->by_name);
    pthread_mutex_destroy(&library->lock);
}

static const ID3D12PipelineLibrary1Vtbl library_vtbl = {
    COM_DEVICE_CHILD_SLOTS,
    COM_SLOT(library, StorePipeline),
    COM_SLOT(library, LoadGraphicsPipeline),
    COM_SLOT(library, LoadComputePipeline),
    COM_SLOT(library, GetSerializedSize),
    COM_SLOT(library, Serialize),
    COM_SLOT(library, LoadPipeline),
};
static const struct object_class library_class = {
    "ID3D12PipelineLibrary",
    &library_vtbl,
    sizeof(struct library),
    library_destroy,
    .iids = { &IID_ID3D12PipelineLibrary, &IID_ID3D12PipelineLibrary1 },
};

HRESULT METHOD device_CreatePipelineLibrary(struct device *device, const void *blob, SIZE_T size, REFIID iid,
                                            void **out)
{
    HRESULT hr = device_begin_create(device, "CreatePipelineLibrary", 0, out);
    if (FAILED(hr))
        return hr;
    struct library *library = object_new(device, &library_class);
    if (!library)
        return E_OUTOFMEMORY;
    pthread_mutex_init(&library->lock, NULL);
    library->serialized_size = PIPELINE_INDEX_HEADER_BYTES;
    return object_finish(&library->base, size ? weft_pipeline_index_read(blob, size, add_entry, library) : S_OK, iid,
                         out);
}
