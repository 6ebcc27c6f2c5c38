/* State objects: ray tracing pipelines, and the collections that they are made of. All names are UTF-8. */
#pragma once

#include "compiler/container.h"
#include "core/commands.h"

struct state_object; /* Begins with a struct pipeline. */

struct export_name {
    const char *name;
    const char *original; /* NULL unless the export is renamed. */
};

/* A subobject, from the program or from a library. Each type uses the members that its D3D12 description has. */
struct subobject {
    D3D12_STATE_SUBOBJECT_TYPE type;
    const char *name; /* Of a hit group, or of anything in a library. */
    /* The members of a configuration or node mask, in order; a hit group's type. */
    uint32_t values[2];
    const char *members[SHADERS_IN_GROUP]; /* NULL for a shader that the hit group lacks. */
    struct root_signature *signature;
    struct state_object *collection;
    const void *bytes; /* A library, or a root signature in a library. */
    size_t size;
    const struct subobject *target; /* What an association refers to, in the same array or by name. */
    const char *target_name;
    uint32_t export_count;
    const struct export_name *exports;
};

/* With a parent, this is AddToStateObject. Nothing that the subobjects point to need outlive the call. */
HRESULT weft_state_object_create(struct weft_device *device, D3D12_STATE_OBJECT_TYPE type,
                                 const struct subobject *subobjects, uint32_t count, struct state_object *parent,
                                 struct state_object **out);
/* 32 bytes that live as long as the object. NULL for a name that is not a fully resolved shader or hit group. */
const void *weft_state_object_identifier(const struct state_object *object, const char *name);
/* UINT32_MAX for a name that is not a fully resolved shader, or "group::member". */
uint32_t weft_state_object_stack_size(const struct state_object *object, const char *name);

/* The serialized root signature (as in an RTS0 part) that a library declares under that name. With a NULL name, its
 * only global root signature. */
HRESULT weft_library_root_signature(const struct container *container, const char *name, const char *what,
                                    struct container_part *out);

void weft_record_dispatch_rays(struct recorder *recorder, const D3D12_DISPATCH_RAYS_DESC *desc);
/* Checks and runs one dispatch of ExecuteIndirect. */
HRESULT replay_dispatch_rays(struct replay *replay, const D3D12_DISPATCH_RAYS_DESC *desc);
