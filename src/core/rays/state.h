/* The inside of a state object. Creation gathers the exports (exports.c, library.c), gives each shader its settings
 * (associations.c), and compiles whatever is then complete (resolve.c). After that nothing changes. */
#pragma once

#include "core/rays/group.h"
#include "core/rays/runtime_data.h"
#include "core/root_signature.h"
#include "util/log.h"
#include "util/table.h"

/* The subobjects that are associated with shaders. */
enum setting_kind { GLOBAL_SIGNATURE, LOCAL_SIGNATURE, SHADER_CONFIG, PIPELINE_CONFIG, SETTING_COUNT };
extern const char *const setting_names[SETTING_COUNT];

/* Of two associations the higher ranked wins ("Subobject association behavior" in Raytracing.md). A subobject that is
 * only declared is a weaker default than one that is associated with an empty list. */
enum rank {
    RANK_NONE,
    RANK_LIBRARY_DECLARED,
    RANK_LIBRARY_DEFAULT,
    RANK_LIBRARY_EXPLICIT,
    RANK_DECLARED,
    RANK_DEFAULT,
    RANK_EXPLICIT,
    RANK_COLLECTION, /* Settled in an earlier state object. */
};

struct setting {
    enum rank rank;
    bool ambiguous; /* Two different defaults of this rank: the shader gets neither. */
    struct root_signature *signature;
    uint32_t values[2];
};

/* The state object itself, or one library or collection in it. */
struct scope {
    struct setting defaults[SETTING_COUNT];
    struct table subobjects; /* A library's, by the names that its own associations use. */
    struct scope *next;
};

struct export
{
    enum export_kind { EXPORT_FUNCTION, EXPORT_HIT_GROUP, EXPORT_SUBOBJECT } kind;
    const char *name;
    const char *symbol; /* A function's mangled name, without the leading \1. */
    struct export *next;
    struct export *overload;     /* Another function of the same name. */
    const struct export *origin; /* In the library or collection that it came from. */
    struct scope *scope;

    /* A function. */
    struct shader *shader;
    const struct library_function *function;
    const struct shader_entry *entry; /* NULL unless it is a ray tracing shader. */
    struct setting settings[SETTING_COUNT];
    bool in_hit_group;
    bool needs_linking;                         /* Its library calls functions that it lacks. */
    struct export *reached_from, *next_reached; /* While a shader's calls are followed. */
    struct counted *code, **awaited;            /* The second while it is being compiled. */

    /* A hit group, or another subobject from a library. */
    const struct subobject *subobject;
    struct export *members[SHADERS_IN_GROUP];
    bool associated; /* Named by an association in its own scope, so it is no default. */

    struct group *group; /* Once it has an identifier. */
};

struct exports {
    struct export *first, *last;
    size_t count;
    struct table names; /* By name and by symbol. */
};

/* An association in a collection whose subobject or export only the pipeline will have. */
struct pending_association {
    struct pending_association *next;
    struct subobject association, target;
    struct export_name export;
};

struct state_object {
    struct pipeline pipeline;
    struct weft_device *device;
    const char *call; /* For messages. */
    bool is_collection;
    uint32_t flags; /* D3D12_STATE_OBJECT_FLAGS. */
    struct holdings holdings;
    struct exports exports;
    struct scope scope; /* The first of a list. */
    /* While it is created: libraries by the address of their bytes, and linked ones by their hashes. */
    struct table libraries;
    struct pending_association *pending;
    /* The configurations that all its shaders share, and their global root signature, which may be ambiguous. */
    struct setting settings[SETTING_COUNT];
};

static inline HRESULT state_out_of_memory(const struct state_object *object)
{
    return FAIL(E_OUTOFMEMORY, "%s: no memory for the state object", object->call);
}

/* Whether what is missing may still come from a pipeline that includes it. */
static inline bool state_may_defer(const struct state_object *object)
{
    return object->is_collection &&
           object->flags & D3D12_STATE_OBJECT_FLAG_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITIONS;
}

/* Of a library that this object includes itself; a collection has already applied those of its libraries. */
static inline bool export_is_library_subobject(const struct export *export)
{
    return export->kind == EXPORT_SUBOBJECT && !export->origin->origin;
}

/* exports.c */
struct export *exports_find(const struct exports *exports, const char *name);
/* Appends a copy, and enters its names. Its memory and the messages are the object's. */
HRESULT exports_add(struct state_object *object, struct exports *exports, const struct export *model);
/* Adds to the object what `subobject` lists of `source`, or all of it, in a new scope. */
HRESULT exports_import(struct state_object *object, const struct exports *source, const struct subobject *subobject,
                       const char *what, struct scope **out);

/* library.c. The library lives as long as the object. */
HRESULT library_load(struct state_object *object, const struct subobject *subobject, const char *what,
                     const struct exports **out);

/* The shader's library, joined with those that it calls. */
HRESULT library_link(struct state_object *object, const struct export *shader, struct shader **out);

/* associations.c */
bool setting_is_present(const struct setting *setting);
bool settings_match(const struct setting *a, const struct setting *b);
HRESULT associate(struct state_object *object, const struct subobject *subobjects, uint32_t count,
                  struct scope *const *scopes);

/* resolve.c */
HRESULT resolve_hit_groups(struct state_object *object);
/* Makes `setting` the one that the whole object has, or fails if it differs. */
HRESULT share_setting(struct state_object *object, enum setting_kind kind, const struct setting *setting,
                      const char *owner);
HRESULT resolve_shaders(struct state_object *object);
