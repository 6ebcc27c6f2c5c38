/* The names in a library or state object, and how they pass from one to another, perhaps renamed. */
#include "core/rays/state.h"

#include <stdio.h>

struct export *exports_find(const struct exports *exports, const char *name)
{
    name = plain_symbol(name);
    return table_get(&exports->names, name, strlen(name));
}

static struct export *append(struct state_object *object, struct exports *exports, const struct export *model)
{
    struct export *export = holdings_alloc(&object->holdings, sizeof *export);
    if (!export)
        return NULL;
    *export = *model;
    export->next = export->overload = NULL;
    *(exports->last ? &exports->last->next : &exports->first) = export;
    exports->count++;
    return exports->last = export;
}

static bool is_entry_point(const struct export *export)
{
    return export->kind == EXPORT_HIT_GROUP || export->entry || export->group;
}

static bool are_overloads(const struct export *a, const struct export *b)
{
    return a->symbol && b->symbol && strcmp(a->symbol, b->symbol) != 0;
}

/* Libraries that include one header all define its functions and subobjects. The first keeps the name. */
HRESULT exports_add(struct state_object *object, struct exports *exports, const struct export *model)
{
    struct export *same_name = exports_find(exports, model->name);
    struct export *same_symbol = model->symbol ? exports_find(exports, model->symbol) : NULL;
    bool overloads = same_name && !same_symbol && are_overloads(same_name, model);
    if (same_name && (overloads ? is_entry_point(same_name) && is_entry_point(model)
                                : is_entry_point(same_name) || is_entry_point(model)))
        return FAIL(E_INVALIDARG, "%s: \"%s\" is exported twice; each shader and hit group needs a name of its own",
                    object->call, model->name);

    struct export *export = append(object, exports, model);
    if (!export)
        return state_out_of_memory(object);
    bool takes_name = !same_name || (overloads && !is_entry_point(same_name));
    if (overloads && takes_name) {
        export->overload = same_name;
    } else if (overloads) {
        export->overload = same_name->overload;
        same_name->overload = export;
    }
    if ((takes_name && !table_set(&exports->names, export->name, strlen(export->name), export)) ||
        (export->symbol && !same_symbol && !table_set(&exports->names, export->symbol, strlen(export->symbol), export)))
        return state_out_of_memory(object);
    return S_OK;
}

/* A symbol is "?name@" and then the signature, which a rename keeps. */
static bool rename_export(struct state_object *object, struct export *export, const char *name)
{
    export->name = holdings_string(&object->holdings, name);
    const char *signature = export->symbol && export->symbol[0] == '?' ? strchr(export->symbol, '@') : NULL;
    if (!signature) {
        export->symbol = export->symbol ? export->name : NULL;
        return export->name;
    }
    size_t size = 1 + strlen(name) + strlen(signature) + 1;
    char *symbol = holdings_alloc(&object->holdings, size);
    if (symbol)
        snprintf(symbol, size, "?%s%s", name, signature);
    export->symbol = symbol;
    return export->name && symbol;
}

static struct export imported(const struct export *origin, struct scope *scope)
{
    struct export copy = *origin;
    copy.origin = origin;
    copy.scope = scope;
    copy.associated = copy.in_hit_group = false;
    for (int kind = 0; kind < SETTING_COUNT; kind++) {
        copy.settings[kind].rank = RANK_COLLECTION;
        if (!setting_is_present(&origin->settings[kind]))
            copy.settings[kind] = (struct setting){ RANK_NONE };
    }
    return copy;
}

static HRESULT import_one(struct state_object *object, const struct export *origin, const char *new_name,
                          struct scope *scope)
{
    struct export copy = imported(origin, scope);
    if (new_name && !rename_export(object, &copy, new_name))
        return state_out_of_memory(object);
    HRESULT hr = exports_add(object, &object->exports, &copy);
    if (SUCCEEDED(hr) && copy.kind == EXPORT_SUBOBJECT &&
        !table_set(&scope->subobjects, origin->name, strlen(origin->name), object->exports.last))
        return state_out_of_memory(object);
    return hr;
}

/* A plain name brings all its overloads, and a mangled name one of them. */
static HRESULT import_named(struct state_object *object, const struct exports *source, const struct export_name *name,
                            const char *what, struct scope *scope)
{
    const char *wanted = name->original ? name->original : name->name;
    const struct export *origin = exports_find(source, wanted);
    if (!origin)
        return FAIL(E_INVALIDARG, "%s has no export named \"%s\"", what, plain_symbol(wanted));
    bool mangled = strcmp(wanted, origin->name) != 0;
    HRESULT hr = S_OK;
    for (; origin && SUCCEEDED(hr); origin = mangled ? NULL : origin->overload)
        hr = import_one(object, origin, name->original ? name->name : NULL, scope);
    return hr;
}

/* A hit group that a collection left unfinished needs its shaders in this object, with or without their names. */
static HRESULT import_members(struct state_object *object, struct export *hit_group)
{
    for (int i = 0; i < SHADERS_IN_GROUP; i++) {
        const struct export *origin = hit_group->members[i];
        if (!origin || origin->code)
            continue;
        struct export *member = exports_find(&object->exports, origin->name);
        if (!member || member->origin != origin) {
            struct export copy = imported(origin, hit_group->scope);
            if (!(member = append(object, &object->exports, &copy)))
                return state_out_of_memory(object);
        }
        hit_group->members[i] = member;
    }
    return S_OK;
}

HRESULT exports_import(struct state_object *object, const struct exports *source, const struct subobject *subobject,
                       const char *what, struct scope **out)
{
    struct scope *scope = *out = holdings_alloc(&object->holdings, sizeof *scope);
    if (!scope)
        return state_out_of_memory(object);
    scope->next = object->scope.next;
    object->scope.next = scope;

    struct export **added = object->exports.last ? &object->exports.last->next : &object->exports.first;
    HRESULT hr = S_OK;
    for (uint32_t i = 0; i < subobject->export_count && SUCCEEDED(hr); i++)
        hr = import_named(object, source, &subobject->exports[i], what, scope);
    if (!subobject->export_count)
        for (const struct export *origin = source->first; origin && SUCCEEDED(hr); origin = origin->next)
            hr = import_one(object, origin, NULL, scope);
    for (struct export *export = *added; export && SUCCEEDED(hr); export = export->next)
        if (export->kind == EXPORT_HIT_GROUP)
            hr = import_members(object, export);
    return hr;
}
