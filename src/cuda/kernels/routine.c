/* How a shader on a GPU reaches the texture routine. A kernel cannot wait for the compiler, so it carries one general
 * copy for each kind of operation that it uses. The commonest samples have copies whose keys are nearly constant, and
 * the plainest of them is inlined. */
#include "device/textures/texture.h"

#include "cuda/kernels/tiles.h"
#include "cuda/kernels/warp.h"

#define ARGUMENTS                                                                                 \
    const struct launch *launch, const struct descriptor *view, const struct descriptor *sampler, \
        struct request *request
#define FORWARDED launch, view, sampler, request

enum {
    SHAPE_BITS = 15 << KEY_SHAPE_SHIFT,
    ADDRESS_U = 1 << (KEY_SAMPLER_SHIFT + SAMPLER_ADDRESS_SHIFT),
    ADDRESS_V = ADDRESS_U << 3,
    /* Linear filtering, each axis wrapped or clamped. */
    COMMON_SET =
        (SAMPLER_MIN_LINEAR | SAMPLER_MAG_LINEAR) << KEY_SAMPLER_SHIFT | ADDRESS_WRAP * (ADDRESS_U | ADDRESS_V),
    PLAIN_FREE = SAMPLER_MIP_LINEAR << KEY_SAMPLER_SHIFT | VIEW_MIPMAPPED,
    COMMON_FREE = PLAIN_FREE | SAMPLER_ANISOTROPIC << KEY_SAMPLER_SHIFT |
                  (ADDRESS_WRAP ^ ADDRESS_CLAMP) * (ADDRESS_U | ADDRESS_V),
};

/* It is large, and most shaders need few of its copies. See compiler/specialise.h for this name and for folded_sample.
 */
__attribute__((optnone)) OUT_OF_LINE static void deferred_routine(uint64_t key, ARGUMENTS)
{
    routine_run(key, FORWARDED);
}

/* `free_high` selects the bits of the high word that vary. */
INLINE uint64_t general_key(uint32_t low, uint32_t high, uint32_t free_high, uint32_t fixed_high)
{
    uint32_t has_tiles;
    __asm__("mov.u32 %0, " WITHOUT_TILES : "=r"(has_tiles));
    /* The assembler folds a condition, but not the mask that LLVM would make of it in 32 bits. */
    uint64_t key = (uint64_t)((high & (free_high | SHAPE_BITS)) | fixed_high | KEY_GENERAL) << 32 | (low & ~VIEW_TILED);
    return key | (has_tiles && low & VIEW_TILED ? VIEW_TILED : 0);
}

OUT_OF_LINE static void load(uint32_t low, uint32_t high, ARGUMENTS)
{
    deferred_routine(general_key(low, high, KEY_CHECKED, ROUTINE_LOAD), FORWARDED);
}

OUT_OF_LINE static void store(uint32_t low, uint32_t high, ARGUMENTS)
{
    deferred_routine(general_key(low, high, KEY_CHECKED, ROUTINE_STORE | 15 << KEY_UNUSED_SHIFT), FORWARDED);
}

OUT_OF_LINE static void gather(uint32_t low, uint32_t high, ARGUMENTS)
{
    deferred_routine(general_key(low, high, 3 << KEY_CHANNEL_SHIFT | KEY_COMPARE, ROUTINE_GATHER), FORWARDED);
}

OUT_OF_LINE static void level_of_detail(uint32_t low, uint32_t high, ARGUMENTS)
{
    deferred_routine(general_key(low, high, 0, ROUTINE_LEVEL_OF_DETAIL), FORWARDED);
}

/* The two kinds of sample differ in one bit. */
enum { GRADIENT_BIT = ROUTINE_SAMPLE_LEVEL ^ ROUTINE_SAMPLE_GRADIENT };

/* ptx.c looks for this name, and limits the registers of a kernel that has it. */
OUT_OF_LINE static void sample(uint32_t low, uint32_t high, ARGUMENTS)
{
    deferred_routine(general_key(low, high, GRADIENT_BIT | KEY_COMPARE, ROUTINE_SAMPLE_LEVEL), FORWARDED);
}

enum { LINEAR = COMMON_SET | DXGI_FORMAT_R8G8B8A8_UNORM, GAMMA = COMMON_SET | DXGI_FORMAT_R8G8B8A8_UNORM_SRGB };

/* A request to sample a 2D texture, in a form that travels in registers. */
#define PLAIN_ARGUMENTS                                                                      \
    uint32_t low, uint32_t high, const struct launch *launch, const struct descriptor *view, \
        const struct descriptor *sampler, u32x4 place, u32x4 gradients, uint32_t offsets
#define PLAIN_FORWARDED low, high, launch, view, sampler, place, gradients, offsets

INLINE struct request plain_request(u32x4 place, u32x4 gradients, uint32_t offsets)
{
    return (struct request){ { place.x, place.y },
                             offsets,
                             place.z,
                             bits_float(place.w),
                             .gradients = { { bits_float(gradients.x), bits_float(gradients.y) },
                                            { bits_float(gradients.z), bits_float(gradients.w) } } };
}

INLINE u32x4 result_of(const struct request *request)
{
    return (u32x4){ request->value[0], request->value[1], request->value[2], request->value[3] };
}

/* `fixed` is all of the key's low word but the bits in `free`. */
INLINE u32x4 sample_common(uint32_t fixed, uint32_t free, PLAIN_ARGUMENTS)
{
    struct request request = plain_request(place, gradients, offsets);
    uint32_t operation = (high & (GRADIENT_BIT | 15 << KEY_UNUSED_SHIFT)) | ROUTINE_SAMPLE_LEVEL;
    deferred_routine((uint64_t)(operation | SHAPE_2D << KEY_SHAPE_SHIFT) << 32 | (low & free) | fixed | VIEW_MIPMAPPED,
                     launch, view, sampler, &request);
    return result_of(&request);
}

OUT_OF_LINE static u32x4 folded_sample(PLAIN_ARGUMENTS) { return sample_common(LINEAR, PLAIN_FREE, PLAIN_FORWARDED); }

OUT_OF_LINE static u32x4 sample_2d(PLAIN_ARGUMENTS)
{
    if ((low & ~COMMON_FREE) == LINEAR)
        return sample_common(LINEAR, COMMON_FREE, PLAIN_FORWARDED);
    if ((low & ~COMMON_FREE) == GAMMA)
        return sample_common(GAMMA, COMMON_FREE, PLAIN_FORWARDED);
    struct request request = plain_request(place, gradients, offsets);
    sample(low, high, launch, view, sampler, &request);
    return result_of(&request);
}

/* Few shaders ask whether the tiles were mapped, and in the others this call is dropped. */
__attribute__((pure)) OUT_OF_LINE static uint32_t status_2d(PLAIN_ARGUMENTS)
{
    struct request request = plain_request(place, gradients, offsets);
    sample(low, high, launch, view, sampler, &request);
    return request.status;
}

static void call_sample_2d(uint32_t low, uint32_t high, ARGUMENTS)
{
    u32x4 place = { request->coordinates[0], request->coordinates[1], request->level }, gradients = 0;
    if ((high & GRADIENT_BIT) == (ROUTINE_SAMPLE_GRADIENT & GRADIENT_BIT)) {
        place.w = float_bits(request->min_lod);
        gradients = (u32x4){ float_bits(request->gradients[0][0]), float_bits(request->gradients[0][1]),
                             float_bits(request->gradients[1][0]), float_bits(request->gradients[1][1]) };
    }
    uint32_t offsets = low & KEY_OFFSET ? request->offsets : 0;
    /* A warp runs many of a pipeline's ray tracing shaders, and they should all fit the instruction cache. */
    bool is_inlined = shader_constants.stage < STAGE_RAY_GENERATION && LIKELY((low & ~PLAIN_FREE) == LINEAR);
    u32x4 result = is_inlined ? folded_sample(PLAIN_FORWARDED) : sample_2d(PLAIN_FORWARDED);
    UNROLL
    for (uint32_t i = 0; i < 4; i++)
        request->value[i] = result[i];
    if (low & VIEW_TILED)
        request->status = status_2d(PLAIN_FORWARDED);
}

void routine_call(uint32_t key_low, uint32_t key_high, ARGUMENTS)
{
    uint64_t key = (uint64_t)key_high << 32;
    if (key_operation(key) == ROUTINE_LOAD)
        load(key_low, key_high, FORWARDED);
    else if (key_operation(key) == ROUTINE_STORE)
        store(key_low, key_high, FORWARDED);
    else if (key_operation(key) == ROUTINE_GATHER)
        gather(key_low, key_high, FORWARDED);
    else if (key_operation(key) == ROUTINE_LEVEL_OF_DETAIL)
        level_of_detail(key_low, key_high, FORWARDED);
    else if (key_shape(key) == SHAPE_2D && !key_compares(key))
        call_sample_2d(key_low, key_high, FORWARDED);
    else
        sample(key_low, key_high, FORWARDED);
}

void footprint_load(uint64_t key, const uint8_t *data, const uint32_t offsets[4], uint32_t elements[4][4])
{
    UNROLL
    for (uint32_t i = 0; i < 4; i++)
        if (key_info(key)->bytes == 4)
            elements[i][0] = *GLOBAL(const uint32_t, data + offsets[i]);
        else
            element_load(data + offsets[i], key_info(key)->bytes, elements[i]);
}
