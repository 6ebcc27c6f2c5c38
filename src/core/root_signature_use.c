/* A root signature against the shaders that use it. */
#include "core/root_signature.h"

#include "compiler/shader.h"
#include "util/log.h"

const struct binding *root_signature_find(const struct root_signature *signature, uint32_t resource_class,
                                          uint32_t space, uint32_t number, uint32_t stage)
{
    const struct binding_layout *layout = signature->layout;
    for (const struct binding *binding = layout->bindings; binding < layout->bindings + layout->count; binding++)
        if (binding->resource_class == resource_class && binding->space == space && binding->stages >> stage & 1 &&
            number >= binding->first_register && number - binding->first_register < binding->count)
            return binding;
    return NULL;
}

HRESULT root_signature_check_shader(const struct root_signature *signature, const struct shader *shader,
                                    const char *what)
{
    for (uint32_t i = 0; i < shader->resource_count; i++) {
        const struct shader_resource *resource = &shader->resources[i];
        uint32_t first = resource->first_register, count = resource->count == UINT32_MAX ? 1 : resource->count;
        const struct binding *binding =
            root_signature_find(signature, resource->resource_class, resource->space, first, shader->entries->stage);
        char letter = "tubs"[resource->resource_class];
        const char *gap = *resource->name ? " for " : "";
        if (!binding)
            return FAIL(E_INVALIDARG,
                        "%s declares register(%c%u, space%u)%s%s, which no root signature of its pipeline gives it",
                        what, letter, first, resource->space, gap, resource->name);
        if (binding->count != UINT32_MAX &&
            (uint64_t)first + count > (uint64_t)binding->first_register + binding->count)
            return FAIL(E_INVALIDARG,
                        "%s declares %u registers from register(%c%u, space%u)%s%s, but the root signature's range "
                        "ends at %c%u; an array must lie in one range",
                        what, count, letter, first, resource->space, gap, resource->name, letter,
                        binding->first_register + binding->count - 1);
    }
    return S_OK;
}
