/* Builds descriptions of state objects. A list of names is one string, with spaces between them; "new=old" renames. */
#pragma once

#include "harness/test.h"

struct description {
    struct client *t;
    uint32_t count;
    D3D12_STATE_SUBOBJECT subobjects[2048];
};

#define LOCAL_SIGNATURE(t, ...) ROOT_SIGNATURE(t, D3D12_ROOT_SIGNATURE_FLAG_LOCAL_ROOT_SIGNATURE, __VA_ARGS__)
#define OBJECT_FLAG(name) D3D12_STATE_OBJECT_FLAG_ALLOW_##name
#define ADD(d, type, ...) \
    add_subobject(d, D3D12_STATE_SUBOBJECT_TYPE_##type, &(D3D12_##type){ __VA_ARGS__ }, sizeof(D3D12_##type))

struct description *describe(struct client *t);
D3D12_STATE_SUBOBJECT *add_subobject(struct description *d, D3D12_STATE_SUBOBJECT_TYPE type, const void *desc,
                                     size_t size);
/* Null exports everything. */
void add_library(struct description *d, D3D12_SHADER_BYTECODE library, const char *exports);
void add_collection(struct description *d, ID3D12StateObject *collection, const char *exports);
void add_configs(struct description *d, uint32_t payload_size, uint32_t recursion,
                 D3D12_RAYTRACING_PIPELINE_FLAGS flags);
D3D12_STATE_SUBOBJECT *add_global(struct description *d, ID3D12RootSignature *signature);
D3D12_STATE_SUBOBJECT *add_local(struct description *d, ID3D12RootSignature *signature);
void add_hit_group(struct description *d, const char *name, const char *closest_hit, const char *any_hit,
                   const char *intersection);
/* Null makes it a default. */
void associate(struct description *d, const D3D12_STATE_SUBOBJECT *subobject, const char *exports);
void associate_by_name(struct description *d, const char *subobject, const char *exports);

/* With a parent, this adds to it. `out` may be null. */
HRESULT try_create(struct description *d, D3D12_STATE_OBJECT_TYPE type, ID3D12StateObject *parent,
                   ID3D12StateObject **out);
ID3D12StateObject *create_pipeline(struct description *d);
ID3D12StateObject *create_collection(struct description *d);
ID3D12StateObjectProperties *properties_of(struct client *t, ID3D12StateObject *object);
const void *identifier_of(struct client *t, ID3D12StateObject *object, const char *name);
