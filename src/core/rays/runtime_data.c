/* Reads the RDAT part (DXC's DxilRuntimeReflection.h): tables of records that refer to strings, to rows of indices
 * and to raw bytes by offset. A bad offset yields something harmless and marks the part as corrupt. */
#include "core/rays/runtime_data.h"

#include "util/log.h"

enum section { STRINGS = 1, INDICES, RESOURCES, FUNCTIONS, RAW_BYTES, SUBOBJECTS, SECTION_COUNT };
enum { RDAT_VERSION = 0x10, NO_ROW = UINT32_MAX };
/* Records may share rows, so a small part could describe a huge amount. Real ones stay far below this. */
enum { MAX_REFERENCES = 1 << 24 };

struct bytes {
    const uint8_t *data;
    uint32_t size;
};

struct reader {
    struct bytes sections[SECTION_COUNT];
    struct holdings *holdings;
    uint64_t references;
    bool corrupt, out_of_memory;
};

static struct bytes slice(struct reader *reader, struct bytes whole, uint64_t offset, uint64_t size)
{
    if (whole.data && offset + size <= whole.size)
        return (struct bytes){ whole.data + offset, size };
    reader->corrupt = true;
    return (struct bytes){ 0 };
}

static uint32_t word(struct reader *reader, struct bytes bytes, uint64_t index)
{
    uint32_t value = 0;
    struct bytes at = slice(reader, bytes, 4 * index, 4);
    if (at.data)
        memcpy(&value, at.data, 4);
    return value;
}

/* The section is known to end in a zero. */
static const char *string(struct reader *reader, uint32_t offset)
{
    struct bytes at = slice(reader, reader->sections[STRINGS], offset, 1);
    return at.data ? (const char *)at.data : "";
}

static struct bytes index_row(struct reader *reader, uint32_t start)
{
    if (start == NO_ROW)
        return (struct bytes){ 0 };
    struct bytes indices = reader->sections[INDICES];
    return slice(reader, indices, 4 * (start + 1ull), 4ull * word(reader, indices, start));
}

static uint32_t record_count(struct reader *reader, enum section section)
{
    struct bytes table = reader->sections[section];
    if (!table.data)
        return 0;
    uint64_t count = word(reader, table, 0), stride = word(reader, table, 1);
    return slice(reader, table, 8, count * MAX(stride, 4)).data ? count : 0;
}

static struct bytes record(struct reader *reader, enum section section, uint64_t index)
{
    struct bytes table = reader->sections[section];
    uint32_t stride = word(reader, table, 1);
    return slice(reader, table, 8 + index * stride, stride);
}

/* On failure the count becomes 0. */
static void *make_array(struct reader *reader, uint32_t *count, size_t element_size)
{
    reader->references += *count;
    reader->corrupt |= reader->references > MAX_REFERENCES;
    void *array = *count && !reader->corrupt ? holdings_alloc(reader->holdings, *count * element_size) : NULL;
    reader->out_of_memory |= *count && !reader->corrupt && !array;
    *count = array ? *count : 0;
    return array;
}

static struct shader_resource read_resource(struct reader *reader, struct bytes at)
{
    uint32_t first = word(reader, at, 4), last = word(reader, at, 5);
    struct shader_resource resource = {
        .resource_class = word(reader, at, 0),
        .space = word(reader, at, 3),
        .first_register = first,
        .count = last == UINT32_MAX ? UINT32_MAX : last - first + 1,
        .name = (char *)string(reader, word(reader, at, 6)),
    };
    reader->corrupt |= resource.resource_class > CLASS_SAMPLER;
    return resource;
}

static void read_function(struct reader *reader, struct bytes at, struct library_function *function)
{
    struct bytes resources = index_row(reader, word(reader, at, 2));
    struct bytes dependencies = index_row(reader, word(reader, at, 3));
    *function = (struct library_function){
        .symbol = plain_symbol(string(reader, word(reader, at, 0))),
        .name = string(reader, word(reader, at, 1)),
        .stage = word(reader, at, 4),
        .payload_bytes = word(reader, at, 5),
        .attribute_bytes = word(reader, at, 6),
        .resource_count = resources.size / 4,
        .dependency_count = dependencies.size / 4,
    };
    function->resources = make_array(reader, &function->resource_count, sizeof *function->resources);
    for (uint32_t i = 0; i < function->resource_count; i++)
        function->resources[i] = read_resource(reader, record(reader, RESOURCES, word(reader, resources, i)));
    function->dependencies = make_array(reader, &function->dependency_count, sizeof *function->dependencies);
    for (uint32_t i = 0; i < function->dependency_count; i++)
        function->dependencies[i] = plain_symbol(string(reader, word(reader, dependencies, i)));
}

static void read_association(struct reader *reader, struct bytes at, struct subobject *association)
{
    struct bytes names = index_row(reader, word(reader, at, 3));
    association->target_name = string(reader, word(reader, at, 2));
    association->export_count = names.size / 4;
    struct export_name *exports = make_array(reader, &association->export_count, sizeof *exports);
    for (uint32_t i = 0; i < association->export_count; i++)
        exports[i].name = string(reader, word(reader, names, i));
    association->exports = exports;
}

static void read_hit_group(struct reader *reader, struct bytes at, struct subobject *group)
{
    static const int members[] = { SHADER_ANY_HIT, SHADER_MAIN, SHADER_INTERSECTION };
    group->values[0] = word(reader, at, 2);
    for (uint32_t i = 0; i < COUNT(members); i++) {
        const char *name = string(reader, word(reader, at, 3 + i));
        group->members[members[i]] = *name ? name : NULL;
    }
}

/* A library numbers the types as the API does. */
static void read_subobject(struct reader *reader, struct bytes at, struct subobject *subobject)
{
    subobject->type = word(reader, at, 0);
    subobject->name = string(reader, word(reader, at, 1));
    switch (subobject->type) {
    case D3D12_STATE_SUBOBJECT_TYPE_GLOBAL_ROOT_SIGNATURE:
    case D3D12_STATE_SUBOBJECT_TYPE_LOCAL_ROOT_SIGNATURE:
        subobject->size = word(reader, at, 3);
        subobject->bytes = slice(reader, reader->sections[RAW_BYTES], word(reader, at, 2), subobject->size).data;
        break;
    case D3D12_STATE_SUBOBJECT_TYPE_DXIL_SUBOBJECT_TO_EXPORTS_ASSOCIATION:
        read_association(reader, at, subobject);
        break;
    case D3D12_STATE_SUBOBJECT_TYPE_HIT_GROUP:
        read_hit_group(reader, at, subobject);
        break;
    case D3D12_STATE_SUBOBJECT_TYPE_RAYTRACING_SHADER_CONFIG:
    case D3D12_STATE_SUBOBJECT_TYPE_RAYTRACING_PIPELINE_CONFIG1:
        subobject->values[1] = word(reader, at, 3);
        /* Fall through. */
    case D3D12_STATE_SUBOBJECT_TYPE_STATE_OBJECT_CONFIG:
    case D3D12_STATE_SUBOBJECT_TYPE_RAYTRACING_PIPELINE_CONFIG:
        subobject->values[0] = word(reader, at, 2);
        break;
    default:
        reader->corrupt = true;
    }
}

static void find_sections(struct reader *reader, struct bytes part)
{
    reader->corrupt |= word(reader, part, 0) != RDAT_VERSION;
    for (uint32_t i = 0, count = word(reader, part, 1); i < count && !reader->corrupt; i++) {
        uint64_t offset = word(reader, part, 2ull + i);
        struct bytes header = slice(reader, part, offset, 8);
        uint32_t section = word(reader, header, 0);
        if (section < SECTION_COUNT)
            reader->sections[section] = slice(reader, part, offset + 8, word(reader, header, 1));
    }
    struct bytes *strings = &reader->sections[STRINGS];
    while (strings->size && strings->data[strings->size - 1])
        strings->size--;
}

HRESULT runtime_data_read(const struct container *container, const char *what, struct holdings *holdings,
                          struct runtime_data *out)
{
    struct container_part part = weft_container_find(container, "RDAT");
    if (!part.data)
        return FAIL(E_INVALIDARG, "%s is no DXIL library: it has no RDAT part. Compile it as lib_6_3 or later", what);
    struct reader reader = { .holdings = holdings };
    find_sections(&reader, (struct bytes){ part.data, part.size });

    out->function_count = record_count(&reader, FUNCTIONS);
    out->functions = make_array(&reader, &out->function_count, sizeof *out->functions);
    for (uint32_t i = 0; i < out->function_count; i++)
        read_function(&reader, record(&reader, FUNCTIONS, i), &out->functions[i]);
    out->subobject_count = record_count(&reader, SUBOBJECTS);
    out->subobjects = make_array(&reader, &out->subobject_count, sizeof *out->subobjects);
    for (uint32_t i = 0; i < out->subobject_count; i++)
        read_subobject(&reader, record(&reader, SUBOBJECTS, i), &out->subobjects[i]);

    if (reader.corrupt)
        return FAIL(E_INVALIDARG, "%s: the library's RDAT part is corrupt", what);
    return reader.out_of_memory ? FAIL(E_OUTOFMEMORY, "%s: no memory for the library's tables", what) : S_OK;
}

static bool is_root_signature_named(const struct subobject *subobject, const char *name)
{
    bool global = subobject->type == D3D12_STATE_SUBOBJECT_TYPE_GLOBAL_ROOT_SIGNATURE;
    if (!name)
        return global;
    return (global || subobject->type == D3D12_STATE_SUBOBJECT_TYPE_LOCAL_ROOT_SIGNATURE) &&
           !strcmp(subobject->name, name);
}

HRESULT weft_library_root_signature(const struct container *container, const char *name, const char *what,
                                    struct container_part *out)
{
    struct holdings holdings = { 0 };
    struct runtime_data data;
    uint32_t found = 0;
    HRESULT hr = runtime_data_read(container, what, &holdings, &data);
    for (uint32_t i = 0; SUCCEEDED(hr) && i < data.subobject_count; i++) {
        if (is_root_signature_named(&data.subobjects[i], name)) {
            *out = (struct container_part){ "RTS0", data.subobjects[i].bytes, data.subobjects[i].size };
            found++;
        }
    }
    holdings_free(&holdings);
    if (FAILED(hr) || found == 1)
        return hr;
    if (name)
        return FAIL(E_INVALIDARG, "%s: the library has no root signature named \"%s\"", what, name);
    return FAIL(E_INVALIDARG, "%s: the library declares %u global root signatures; it must declare one", what, found);
}
