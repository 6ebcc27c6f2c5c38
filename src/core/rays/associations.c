/* Gives each shader its root signatures and configurations ("Subobject association behavior" in Raytracing.md).
 * Explicit associations go straight to the shaders. Defaults are gathered for each scope and handed out at the end,
 * so the work is linear in the size of the description. */
#include "core/rays/state.h"

const char *const setting_names[SETTING_COUNT] = {
    [GLOBAL_SIGNATURE] = "global root signature",
    [LOCAL_SIGNATURE] = "local root signature",
    [SHADER_CONFIG] = "shader config",
    [PIPELINE_CONFIG] = "pipeline config",
};

/* SETTING_COUNT for a subobject that does not depend on associations. */
static enum setting_kind kind_of(const struct subobject *subobject)
{
    switch (subobject->type) {
    case D3D12_STATE_SUBOBJECT_TYPE_GLOBAL_ROOT_SIGNATURE:
        return GLOBAL_SIGNATURE;
    case D3D12_STATE_SUBOBJECT_TYPE_LOCAL_ROOT_SIGNATURE:
        return LOCAL_SIGNATURE;
    case D3D12_STATE_SUBOBJECT_TYPE_RAYTRACING_SHADER_CONFIG:
        return SHADER_CONFIG;
    case D3D12_STATE_SUBOBJECT_TYPE_RAYTRACING_PIPELINE_CONFIG:
    case D3D12_STATE_SUBOBJECT_TYPE_RAYTRACING_PIPELINE_CONFIG1:
        return PIPELINE_CONFIG;
    default:
        return SETTING_COUNT;
    }
}

static bool is_association(const struct subobject *subobject) { return subobject->target || subobject->target_name; }

static struct setting setting_of(const struct subobject *subobject, enum rank rank)
{
    return (struct setting){ rank, false, subobject->signature, { subobject->values[0], subobject->values[1] } };
}

bool setting_is_present(const struct setting *setting) { return setting->rank && !setting->ambiguous; }

bool settings_match(const struct setting *a, const struct setting *b)
{
    if (a->signature && b->signature && a->signature != b->signature) {
        const struct binding_layout *x = a->signature->layout, *y = b->signature->layout;
        return x->count == y->count && !memcmp(x, y, sizeof *x + x->count * sizeof *x->bindings);
    }
    return a->signature == b->signature && a->values[0] == b->values[0] && a->values[1] == b->values[1];
}

static void offer_default(struct setting *held, const struct setting *offered)
{
    if (offered->rank > held->rank)
        *held = *offered;
    else if (offered->rank == held->rank && !settings_match(held, offered))
        held->ambiguous = true;
}

static HRESULT associate_function(struct state_object *object, struct export *function, enum setting_kind kind,
                                  const struct setting *offered)
{
    struct setting *held = &function->settings[kind];
    if ((held->rank == offered->rank || held->rank == RANK_COLLECTION) && !settings_match(held, offered))
        return FAIL(E_INVALIDARG, "%s: \"%s\" is associated with two different %ss%s", object->call, function->name,
                    setting_names[kind],
                    held->rank == RANK_COLLECTION ? ", and the one from its collection cannot be overridden" : "");
    if (offered->rank > held->rank && !function->code)
        *held = *offered;
    return S_OK;
}

static HRESULT associate_export(struct state_object *object, struct export *export, const char *name,
                                const struct subobject *target, enum rank rank)
{
    enum setting_kind kind = kind_of(target);
    struct setting setting = setting_of(target, rank);
    HRESULT hr = S_OK;
    for (int i = 0; i < SHADERS_IN_GROUP && SUCCEEDED(hr); i++)
        if (export->members[i])
            hr = associate_function(object, export->members[i], kind, &setting);
    bool mangled = strcmp(name, export->name) != 0;
    for (; export && export->function && SUCCEEDED(hr); export = mangled ? NULL : export->overload)
        hr = associate_function(object, export, kind, &setting);
    return hr;
}

/* Leaves one name of an association, or a default (NULL), to the pipeline that will include this collection. */
static HRESULT defer(struct state_object *object, const struct subobject *association, const struct subobject *target,
                     const char *name)
{
    struct pending_association *pending = holdings_alloc(&object->holdings, sizeof *pending);
    if (!pending || (name && !(pending->export.name = holdings_string(&object->holdings, name))))
        return state_out_of_memory(object);
    pending->association =
        (struct subobject){ .name = association->name, .export_count = name != NULL, .exports = &pending->export };
    if (target) {
        pending->target = (struct subobject){ target->type, .values = { target->values[0], target->values[1] },
                                              .signature = target->signature };
        pending->association.target = &pending->target;
    } else if (!(pending->association.target_name = holdings_string(&object->holdings, association->target_name))) {
        return state_out_of_memory(object);
    }
    pending->next = object->pending;
    object->pending = pending;
    return S_OK;
}

static HRESULT missing(struct state_object *object, const struct subobject *association, const struct subobject *target,
                       const char *name)
{
    if (object->is_collection)
        return defer(object, association, target, name);
    const char *what = target ? "export" : "subobject", *which = target ? name : association->target_name;
    if (!association->name)
        return FAIL(E_INVALIDARG, "%s: an association names the %s \"%s\", which the state object does not have",
                    object->call, what, plain_symbol(which));
    /* A library's associations speak of all its shaders, of which the program may want only some. */
    WARN("%s: the library's association \"%s\" names the %s \"%s\", which is not exported", object->call,
         association->name, what, plain_symbol(which));
    return S_OK;
}

static struct export *find_subobject(struct state_object *object, const struct scope *scope, const char *name)
{
    struct export *export = table_get(&scope->subobjects, name, strlen(name));
    export = export ? export : exports_find(&object->exports, name);
    return export && export->kind == EXPORT_SUBOBJECT ? export : NULL;
}

/* `rank` is that of a default; an explicit association has the next. */
static HRESULT apply(struct state_object *object, const struct subobject *association, struct scope *scope,
                     enum rank rank)
{
    const struct subobject *target = association->target;
    struct export *named = target ? NULL : find_subobject(object, scope, association->target_name);
    if (named) {
        target = named->subobject;
        named->associated |= named->scope == scope;
    }
    if (target && kind_of(target) == SETTING_COUNT)
        return S_OK;
    if (!association->export_count) {
        if (!target)
            return missing(object, association, NULL, NULL);
        struct setting setting = setting_of(target, rank);
        offer_default(&scope->defaults[kind_of(target)], &setting);
    }
    HRESULT hr = S_OK;
    for (uint32_t i = 0; i < association->export_count && SUCCEEDED(hr); i++) {
        const char *name = association->exports[i].name;
        struct export *export = exports_find(&object->exports, name);
        hr = target && export ? associate_export(object, export, name, target, rank + 1)
                              : missing(object, association, target, name);
    }
    return hr;
}

static void declare(struct scope *scope, const struct subobject *subobject, enum rank rank)
{
    struct setting setting = setting_of(subobject, rank);
    if (kind_of(subobject) != SETTING_COUNT)
        offer_default(&scope->defaults[kind_of(subobject)], &setting);
}

static HRESULT associate_in_libraries(struct state_object *object)
{
    HRESULT hr = S_OK;
    for (struct export *export = object->exports.first; export && SUCCEEDED(hr); export = export->next)
        if (export_is_library_subobject(export) && is_association(export->subobject))
            hr = apply(object, export->subobject, export->scope, RANK_LIBRARY_DEFAULT);
    for (struct export *export = object->exports.first; export; export = export->next)
        if (export_is_library_subobject(export) && !export->associated)
            declare(export->scope, export->subobject, RANK_LIBRARY_DECLARED);
    return hr;
}

static HRESULT associate_in_description(struct state_object *object, const struct subobject *subobjects, uint32_t count,
                                        struct scope *const *scopes)
{
    bool *associated = calloc(count + 1ull, sizeof *associated);
    if (!associated)
        return state_out_of_memory(object);
    HRESULT hr = S_OK;
    for (uint32_t i = 0; i < count && SUCCEEDED(hr); i++) {
        const struct subobject *subobject = &subobjects[i];
        if (subobject->target)
            associated[subobject->target - subobjects] = true;
        if (is_association(subobject))
            hr = apply(object, subobject, &object->scope, RANK_DEFAULT);
        const struct pending_association *pending = subobject->collection ? subobject->collection->pending : NULL;
        for (; pending && SUCCEEDED(hr); pending = pending->next)
            hr = apply(object, &pending->association, scopes[i], RANK_DEFAULT);
    }
    for (uint32_t i = 0; i < count; i++)
        if (!associated[i])
            declare(&object->scope, &subobjects[i], RANK_DECLARED);
    free(associated);
    return hr;
}

HRESULT associate(struct state_object *object, const struct subobject *subobjects, uint32_t count,
                  struct scope *const *scopes)
{
    /* The program's come first, so that a conflict within libraries does not matter once they are overridden. */
    HRESULT hr = associate_in_description(object, subobjects, count, scopes);
    if (SUCCEEDED(hr))
        hr = associate_in_libraries(object);
    for (struct export *export = object->exports.first; export && SUCCEEDED(hr); export = export->next) {
        for (int kind = 0; kind < SETTING_COUNT && export->function && !export->code; kind++) {
            offer_default(&export->settings[kind], &export->scope->defaults[kind]);
            offer_default(&export->settings[kind], &object->scope.defaults[kind]);
        }
    }
    return hr;
}
