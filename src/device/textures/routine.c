/* Opens a request's view, and hands it to the operation that the key names. */
#include "device/textures/texture.h"

typedef uint32_t aligned_words __attribute__((ext_vector_type(4)));

bool texture_open(uint64_t key, const struct launch *launch, const struct descriptor *descriptor,
                  struct texture *texture)
{
    const aligned_words *words = constant_memory(descriptor->words);
    u32x4 first = words[0], second = words[1], third = words[2];
    uint64_t address = constant_u64(&descriptor->address);
    uint32_t bytes = key_info(key)->bytes;
    texture->status = STATUS_MAPPED;
    texture->view = (struct texture_view){ .width = first.x,
                                           .height = first.y,
                                           .layers = first.z,
                                           .levels = first.w,
                                           .series = { second.x, second.y },
                                           .layer_pitch = second.z,
                                           .elements = second.w,
                                           .min_lod = bits_float(third.x),
                                           .mapping = third.y,
                                           .sample_shift = shape_has_samples(key_shape(key)) ? third.z : 0 };
    if (!bytes)
        return false;
    if (key_shape(key) == SHAPE_TYPED_BUFFER) {
        texture->view.elements = first.x / bytes;
        texture->view.mapping = constant_u32(&descriptor->buffer.mapping);
    }
    struct span span = address_resolve(constant_pointer(&launch->allocations), address);
    texture->data = span.data;
    texture->tiles = span.data + span.size + address_offset(address) / TILE_BYTES;
    texture->tile_offset = address % TILE_BYTES;
    uint64_t last = (uint64_t)(texture->view.elements - 1) * bytes;
    texture->last_offset = last;
    if (LIKELY(last + bytes <= span.size) && texture->view.elements)
        return true;
    if (address && texture->view.elements)
        fault_raise(
            constant_pointer(&launch->fault),
            "a shader used a view of the texture or typed buffer at address 0x%llx after its resource was released",
            address, 0, 0, 0);
    return false;
}

static void read_sampler(const struct descriptor *descriptor, struct sampler_view *sampler)
{
    const u32x4 *words = constant_memory(descriptor->words);
    u32x4 lod = words[0], border = words[1];
    *sampler = (struct sampler_view){ bits_float(lod.x),
                                      bits_float(lod.y),
                                      bits_float(lod.z),
                                      bits_float(lod.w),
                                      { border.x, border.y, border.z, border.w } };
}

static void operate(uint64_t key, struct texture *texture, const struct descriptor *sampler,
                    const struct request *request, uint32_t result[4])
{
    if (key_operation(key) == ROUTINE_LOAD) {
        texture_load(key, texture, request, result);
    } else if (key_operation(key) == ROUTINE_STORE) {
        texture_store(key, texture, request);
    } else {
        struct sampler_view state;
        read_sampler(sampler, &state);
        texture_sample(key, texture, &state, request, result);
    }
}

void routine_run(uint64_t key, const struct launch *launch, const struct descriptor *view,
                 const struct descriptor *sampler, struct request *request)
{
    struct texture texture;
    uint32_t result[4] = { 0 };
    if (texture_open(key, launch, view, &texture))
        operate(key, &texture, sampler, request, result);
    UNROLL
    for (uint32_t i = 0; i < 4; i++)
        if (!(key >> (32 + KEY_UNUSED_SHIFT + i) & 1))
            request->value[i] = result[i];
    if (key & VIEW_TILED || key >> 32 & KEY_CHECKED)
        request->status = texture.status;
}
