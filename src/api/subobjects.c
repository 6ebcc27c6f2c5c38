/* Checks the pointers in a state object's description, and replaces its wide strings and COM objects. */
#include "api/subobjects.h"

#include "api/root_signature.h"
#include "api/text.h"

struct converter {
    const D3D12_STATE_OBJECT_DESC *desc;
    const char *call;
    struct holdings *holdings;
    struct subobject *subobjects;
    uint32_t index;
    HRESULT hr; /* The first failure. */
};

#define REFUSE(converter, code, format, ...)                                                               \
    ((converter)->hr = FAILED((converter)->hr) ? (converter)->hr                                           \
                                               : FAIL(code, "%s: subobject %u " format, (converter)->call, \
                                                      (converter)->index, ##__VA_ARGS__))

/* An empty string counts as none. */
static const char *optional_name(struct converter *converter, const WCHAR *name)
{
    if (!name || !name[0])
        return NULL;
    char *text = utf8_from_wide(name), *held = text ? holdings_string(converter->holdings, text) : NULL;
    free(text);
    if (!held)
        REFUSE(converter, E_OUTOFMEMORY, "needs more memory than there is");
    return held;
}

static const char *required_name(struct converter *converter, const WCHAR *name, const char *member)
{
    if (!name || !name[0])
        REFUSE(converter, E_INVALIDARG, "has a null or empty %s", member);
    return optional_name(converter, name);
}

static struct export_name *make_exports(struct converter *converter, struct subobject *out, UINT count,
                                        const void *array)
{
    struct export_name *exports = NULL;
    if (count && !array)
        REFUSE(converter, E_INVALIDARG, "has %u exports, but pExports is null", count);
    else if (count && !(exports = holdings_alloc(converter->holdings, count * sizeof *exports)))
        REFUSE(converter, E_OUTOFMEMORY, "needs more memory than there is");
    out->export_count = exports ? count : 0;
    out->exports = exports;
    return exports;
}

static void convert_exports(struct converter *converter, struct subobject *out, UINT count,
                            const D3D12_EXPORT_DESC *descs)
{
    struct export_name *exports = make_exports(converter, out, count, descs);
    for (uint32_t i = 0; i < out->export_count; i++) {
        exports[i].name = required_name(converter, descs[i].Name, "export name");
        exports[i].original = optional_name(converter, descs[i].ExportToRename);
    }
}

static void convert_names(struct converter *converter, struct subobject *out, UINT count, const LPCWSTR *names)
{
    struct export_name *exports = make_exports(converter, out, count, names);
    for (uint32_t i = 0; i < out->export_count; i++)
        exports[i].name = required_name(converter, names[i], "export name");
}

static void convert_library(struct converter *converter, const D3D12_DXIL_LIBRARY_DESC *desc, struct subobject *out)
{
    out->bytes = desc->DXILLibrary.pShaderBytecode;
    out->size = desc->DXILLibrary.BytecodeLength;
    convert_exports(converter, out, desc->NumExports, desc->pExports);
}

static void convert_collection(struct converter *converter, const D3D12_EXISTING_COLLECTION_DESC *desc,
                               struct subobject *out)
{
    if (!(out->collection = state_object_from(desc->pExistingCollection)))
        REFUSE(converter, E_INVALIDARG, "has a pExistingCollection that is null or no state object");
    convert_exports(converter, out, desc->NumExports, desc->pExports);
}

static void convert_hit_group(struct converter *converter, const D3D12_HIT_GROUP_DESC *desc, struct subobject *out)
{
    out->name = required_name(converter, desc->HitGroupExport, "HitGroupExport");
    out->values[0] = desc->Type;
    out->members[SHADER_MAIN] = optional_name(converter, desc->ClosestHitShaderImport);
    out->members[SHADER_ANY_HIT] = optional_name(converter, desc->AnyHitShaderImport);
    out->members[SHADER_INTERSECTION] = optional_name(converter, desc->IntersectionShaderImport);
}

static void convert_association(struct converter *converter, const D3D12_SUBOBJECT_TO_EXPORTS_ASSOCIATION *desc,
                                struct subobject *out)
{
    uintptr_t offset = (uintptr_t)desc->pSubobjectToAssociate - (uintptr_t)converter->desc->pSubobjects;
    size_t index = offset / sizeof(D3D12_STATE_SUBOBJECT);
    if (offset % sizeof(D3D12_STATE_SUBOBJECT) || index >= converter->desc->NumSubobjects)
        REFUSE(converter, E_INVALIDARG, "has a pSubobjectToAssociate that does not point into the pSubobjects array");
    else
        out->target = &converter->subobjects[index];
    convert_names(converter, out, desc->NumExports, desc->pExports);
}

static void convert_library_association(struct converter *converter,
                                        const D3D12_DXIL_SUBOBJECT_TO_EXPORTS_ASSOCIATION *desc, struct subobject *out)
{
    out->target_name = required_name(converter, desc->SubobjectToAssociate, "SubobjectToAssociate");
    convert_names(converter, out, desc->NumExports, desc->pExports);
}

/* A null root signature binds nothing. */
static void convert_root_signature(struct converter *converter, ID3D12RootSignature *const *desc, struct subobject *out)
{
    if (!(out->signature = root_signature_from(*desc)) && *desc)
        REFUSE(converter, E_INVALIDARG, "points to something that is no root signature");
}

static void convert(struct converter *converter, const D3D12_STATE_SUBOBJECT *in, struct subobject *out)
{
    switch (out->type = in->Type) {
    case D3D12_STATE_SUBOBJECT_TYPE_STATE_OBJECT_CONFIG:
    case D3D12_STATE_SUBOBJECT_TYPE_NODE_MASK:
    case D3D12_STATE_SUBOBJECT_TYPE_RAYTRACING_PIPELINE_CONFIG:
        memcpy(out->values, in->pDesc, sizeof out->values[0]);
        break;
    case D3D12_STATE_SUBOBJECT_TYPE_RAYTRACING_SHADER_CONFIG:
    case D3D12_STATE_SUBOBJECT_TYPE_RAYTRACING_PIPELINE_CONFIG1:
        memcpy(out->values, in->pDesc, sizeof out->values);
        break;
    case D3D12_STATE_SUBOBJECT_TYPE_GLOBAL_ROOT_SIGNATURE:
    case D3D12_STATE_SUBOBJECT_TYPE_LOCAL_ROOT_SIGNATURE:
        convert_root_signature(converter, in->pDesc, out);
        break;
    case D3D12_STATE_SUBOBJECT_TYPE_DXIL_LIBRARY:
        convert_library(converter, in->pDesc, out);
        break;
    case D3D12_STATE_SUBOBJECT_TYPE_EXISTING_COLLECTION:
        convert_collection(converter, in->pDesc, out);
        break;
    case D3D12_STATE_SUBOBJECT_TYPE_HIT_GROUP:
        convert_hit_group(converter, in->pDesc, out);
        break;
    case D3D12_STATE_SUBOBJECT_TYPE_SUBOBJECT_TO_EXPORTS_ASSOCIATION:
        convert_association(converter, in->pDesc, out);
        break;
    case D3D12_STATE_SUBOBJECT_TYPE_DXIL_SUBOBJECT_TO_EXPORTS_ASSOCIATION:
        convert_library_association(converter, in->pDesc, out);
        break;
    default:
        REFUSE(converter, E_INVALIDARG, "has type %u, which ray tracing pipelines and collections do not use",
               in->Type);
    }
}

HRESULT subobjects_convert(const D3D12_STATE_OBJECT_DESC *desc, const char *call, struct holdings *holdings,
                           struct subobject **out)
{
    if (!desc || (desc->NumSubobjects && !desc->pSubobjects))
        return FAIL(E_INVALIDARG, "%s: %s is null", call, desc ? "pSubobjects" : "the description");
    if (!(*out = holdings_alloc(holdings, desc->NumSubobjects * sizeof **out)))
        return FAIL(E_OUTOFMEMORY, "%s: no memory for %u subobjects", call, desc->NumSubobjects);
    struct converter converter = { desc, call, holdings, *out };
    for (; converter.index < desc->NumSubobjects && SUCCEEDED(converter.hr); converter.index++) {
        const D3D12_STATE_SUBOBJECT *subobject = &desc->pSubobjects[converter.index];
        if (subobject->pDesc)
            convert(&converter, subobject, &converter.subobjects[converter.index]);
        else
            REFUSE(&converter, E_INVALIDARG, "has a null pDesc");
    }
    return converter.hr;
}
