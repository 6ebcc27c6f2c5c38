/* Turns a DXIL library into exports: its functions, and the subobjects that it declares. */
#include "compiler/link.h"
#include "core/rays/state.h"

#include <stdio.h>

struct library {
    struct counted counted;
    const void *address; /* Of the program's bytes. */
    size_t size;
    struct exports exports;
};

static void library_destroy(struct counted *counted)
{
    table_free(&((struct library *)counted)->exports.names);
    free(counted);
}

static HRESULT add_functions(struct state_object *object, struct library *library, struct shader *shader,
                             const struct runtime_data *data)
{
    bool needs_linking = false;
    for (uint32_t i = 0; i < data->function_count; i++)
        needs_linking |= data->functions[i].dependency_count > 0;
    HRESULT hr = S_OK;
    for (uint32_t i = 0; i < data->function_count && SUCCEEDED(hr); i++) {
        const struct library_function *function = &data->functions[i];
        struct export export = { EXPORT_FUNCTION,  function->name,       function->symbol,
                                 .shader = shader, .function = function, .needs_linking = needs_linking };
        hr = exports_add(object, &library->exports, &export);
    }
    for (uint32_t i = 0; i < shader->entry_count && SUCCEEDED(hr); i++) {
        const struct shader_entry *entry = &shader->entries[i];
        if (entry->stage < STAGE_RAY_GENERATION || entry->stage > STAGE_CALLABLE)
            continue;
        struct export *export = exports_find(&library->exports, entry->symbol);
        if (export)
            export->entry = entry;
    }
    return hr;
}

static HRESULT add_subobject(struct state_object *object, struct library *library, struct subobject *subobject,
                             const char *what)
{
    if (subobject->bytes) {
        HRESULT hr = weft_root_signature_create(subobject->bytes, subobject->size, what, &subobject->signature);
        if (FAILED(hr))
            return hr;
        if (!holdings_take(&object->holdings, subobject->signature))
            return state_out_of_memory(object);
    }
    bool hit_group = subobject->type == D3D12_STATE_SUBOBJECT_TYPE_HIT_GROUP;
    struct export export = { hit_group ? EXPORT_HIT_GROUP : EXPORT_SUBOBJECT, subobject->name, .subobject = subobject };
    return exports_add(object, &library->exports, &export);
}

static HRESULT read_library(struct state_object *object, struct library *library, const char *what)
{
    struct shader *shader;
    HRESULT hr = weft_shader_create(library->address, library->size, what, &shader);
    if (FAILED(hr))
        return hr;
    if (!holdings_take(&object->holdings, shader))
        return state_out_of_memory(object);

    struct container container;
    struct runtime_data data;
    if (FAILED(hr = weft_container_check(shader->container, shader->size, what, &container)) ||
        FAILED(hr = runtime_data_read(&container, what, &object->holdings, &data)))
        return hr;
    for (uint32_t i = 0; i < data.subobject_count && SUCCEEDED(hr); i++)
        hr = add_subobject(object, library, &data.subobjects[i], what);
    return SUCCEEDED(hr) ? add_functions(object, library, shader, &data) : hr;
}

/* Programs often list one library again and again, with one export each time. It is read once. */
HRESULT library_load(struct state_object *object, const struct subobject *subobject, const char *what,
                     const struct exports **out)
{
    struct library *library = table_get(&object->libraries, &subobject->bytes, sizeof subobject->bytes);
    if (library && library->size == subobject->size) {
        *out = &library->exports;
        return S_OK;
    }
    if (!(library = calloc(1, sizeof *library)))
        return state_out_of_memory(object);
    counted_init(&library->counted, library_destroy);
    library->address = subobject->bytes;
    library->size = subobject->size;
    *out = &library->exports;
    if (!holdings_take(&object->holdings, library) ||
        !table_set(&object->libraries, &library->address, sizeof library->address, library))
        return state_out_of_memory(object);
    return read_library(object, library, what);
}

static const struct shader *find_definition(void *context, const char *symbol, const char **defined_as)
{
    const struct export *export = exports_find(context, symbol);
    if (!export || !export->function)
        return NULL;
    *defined_as = export->function->symbol;
    return export->shader;
}

HRESULT library_link(struct state_object *object, const struct export *shader, struct shader **out)
{
    const uint64_t *hash = shader->shader->hash;
    *out = shader->needs_linking ? table_get(&object->libraries, hash, sizeof shader->shader->hash) : shader->shader;
    if (*out)
        return S_OK;
    char what[160];
    snprintf(what, sizeof what, "%s: \"%s\"", object->call, shader->name);
    HRESULT hr = link_libraries(shader->shader, find_definition, &object->exports, what, out);
    if (SUCCEEDED(hr) && !(holdings_take(&object->holdings, *out) &&
                           table_set(&object->libraries, hash, sizeof shader->shader->hash, *out)))
        return state_out_of_memory(object);
    return hr;
}
