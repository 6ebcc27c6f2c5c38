#include "rays/description.h"

#include <string.h>

struct description *describe(struct client *t)
{
    struct description *d = client_alloc(t, sizeof *d);
    d->t = t;
    return d;
}

D3D12_STATE_SUBOBJECT *add_subobject(struct description *d, D3D12_STATE_SUBOBJECT_TYPE type, const void *desc,
                                     size_t size)
{
    assert_true(d->count < COUNT(d->subobjects));
    d->subobjects[d->count] = (D3D12_STATE_SUBOBJECT){ type, memcpy(client_alloc(d->t, size), desc, size) };
    return &d->subobjects[d->count++];
}

static D3D12_EXPORT_DESC *split_exports(struct client *t, const char *list, UINT *count)
{
    char *rest = client_format(t, "%s", list ? list : ""), *name;
    D3D12_EXPORT_DESC *exports = client_alloc(t, (strlen(rest) + 1) * sizeof *exports);
    for (*count = 0; list && (name = strsep(&rest, " ")); ++*count) {
        exports[*count].Name = client_wide(t, strsep(&name, "="));
        exports[*count].ExportToRename = client_wide(t, name);
    }
    return exports;
}

static LPCWSTR *split_names(struct client *t, const char *list, UINT *count)
{
    D3D12_EXPORT_DESC *exports = split_exports(t, list, count);
    LPCWSTR *names = client_alloc(t, (*count + 1) * sizeof *names);
    for (uint32_t i = 0; i < *count; i++)
        names[i] = exports[i].Name;
    return names;
}

void add_library(struct description *d, D3D12_SHADER_BYTECODE library, const char *exports)
{
    D3D12_DXIL_LIBRARY_DESC desc = { library };
    desc.pExports = split_exports(d->t, exports, &desc.NumExports);
    add_subobject(d, D3D12_STATE_SUBOBJECT_TYPE_DXIL_LIBRARY, &desc, sizeof desc);
}

void add_collection(struct description *d, ID3D12StateObject *collection, const char *exports)
{
    D3D12_EXISTING_COLLECTION_DESC desc = { collection };
    desc.pExports = split_exports(d->t, exports, &desc.NumExports);
    add_subobject(d, D3D12_STATE_SUBOBJECT_TYPE_EXISTING_COLLECTION, &desc, sizeof desc);
}

void add_configs(struct description *d, uint32_t payload_size, uint32_t recursion,
                 D3D12_RAYTRACING_PIPELINE_FLAGS flags)
{
    ADD(d, RAYTRACING_SHADER_CONFIG, payload_size, D3D12_RAYTRACING_MAX_ATTRIBUTE_SIZE_IN_BYTES);
    ADD(d, RAYTRACING_PIPELINE_CONFIG1, recursion, flags);
}

D3D12_STATE_SUBOBJECT *add_global(struct description *d, ID3D12RootSignature *signature)
{
    return ADD(d, GLOBAL_ROOT_SIGNATURE, signature);
}
D3D12_STATE_SUBOBJECT *add_local(struct description *d, ID3D12RootSignature *signature)
{
    return ADD(d, LOCAL_ROOT_SIGNATURE, signature);
}

void add_hit_group(struct description *d, const char *name, const char *closest_hit, const char *any_hit,
                   const char *intersection)
{
    D3D12_HIT_GROUP_DESC desc = {
        client_wide(d->t, name),
        intersection ? D3D12_HIT_GROUP_TYPE_PROCEDURAL_PRIMITIVE : D3D12_HIT_GROUP_TYPE_TRIANGLES,
        client_wide(d->t, any_hit),
        client_wide(d->t, closest_hit),
        client_wide(d->t, intersection),
    };
    add_subobject(d, D3D12_STATE_SUBOBJECT_TYPE_HIT_GROUP, &desc, sizeof desc);
}

void associate(struct description *d, const D3D12_STATE_SUBOBJECT *subobject, const char *exports)
{
    UINT count;
    LPCWSTR *names = split_names(d->t, exports, &count);
    ADD(d, SUBOBJECT_TO_EXPORTS_ASSOCIATION, subobject, count, names);
}

void associate_by_name(struct description *d, const char *subobject, const char *exports)
{
    UINT count;
    LPCWSTR *names = split_names(d->t, exports, &count);
    ADD(d, DXIL_SUBOBJECT_TO_EXPORTS_ASSOCIATION, client_wide(d->t, subobject), count, names);
}

HRESULT try_create(struct description *d, D3D12_STATE_OBJECT_TYPE type, ID3D12StateObject *parent,
                   ID3D12StateObject **out)
{
    D3D12_STATE_OBJECT_DESC desc = { type, d->count, d->subobjects };
    ID3D12Device7 *device;
    void *object = NULL;
    EXPECT_OK(ID3D12Device5_QueryInterface(d->t->device, &IID_ID3D12Device7, (void **)&device));
    client_own(d->t, device);
    HRESULT hr = parent ? ID3D12Device7_AddToStateObject(device, &desc, parent, &IID_ID3D12StateObject, &object)
                        : ID3D12Device7_CreateStateObject(device, &desc, &IID_ID3D12StateObject, &object);
    assert_int_equal(object != NULL, SUCCEEDED(hr));
    if (object)
        client_own(d->t, object);
    if (out)
        *out = object;
    return hr;
}

ID3D12StateObject *create_pipeline(struct description *d)
{
    ID3D12StateObject *object;
    EXPECT_OK(try_create(d, D3D12_STATE_OBJECT_TYPE_RAYTRACING_PIPELINE, NULL, &object));
    return object;
}

ID3D12StateObject *create_collection(struct description *d)
{
    ID3D12StateObject *object;
    EXPECT_OK(try_create(d, D3D12_STATE_OBJECT_TYPE_COLLECTION, NULL, &object));
    return object;
}

/* It lives as long as the object, and holds no reference of its own. */
ID3D12StateObjectProperties *properties_of(struct client *t, ID3D12StateObject *object)
{
    ID3D12StateObjectProperties *properties;
    EXPECT_OK(ID3D12StateObject_QueryInterface(object, &IID_ID3D12StateObjectProperties, (void **)&properties));
    ID3D12StateObjectProperties_Release(properties);
    return properties;
}

const void *identifier_of(struct client *t, ID3D12StateObject *object, const char *name)
{
    return ID3D12StateObjectProperties_GetShaderIdentifier(properties_of(t, object), client_wide(t, name));
}
